"""Errors whose message is meant for the user, and the sizes past which input is refused."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, NamedTuple, Self

MAX_CASES = 20_000
MAX_TRIANGLES = 20_000_000
MAX_STUDY_BYTES = 4 * 1024**3


class Option(NamedTuple):
    """An option that a cure tells the user to set, and the value to give it if one is known."""

    name: Literal["units", "axes", "stages", "dates", "leave_out", "replace", "accept_unsure"]
    value: str | tuple[str, ...] = ""

    def __str__(self) -> str:
        if self.name == "accept_unsure":
            return "accept_unsure=True"
        return f"{self.name}={self.value!r}" if self.value else f"the {self.name}"


class Cure(str):
    """Advice made of text and options. As a string, it names them as Python's keywords."""

    parts: tuple[str | Option, ...]

    def __new__(cls, *parts: str | Option) -> Self:
        cure = super().__new__(cls, "".join(map(str, parts)))
        cure.parts = tuple(p for part in parts for p in getattr(part, "parts", [part]))
        return cure

    @classmethod
    def either(cls, choices: "list[Cure] | list[Option]") -> Self:
        """The choices with "or" between them."""
        return cls(*[part for choice in choices for part in (" or ", choice)][1:])

    @property
    def options(self) -> list[Option]:
        return [part for part in self.parts if isinstance(part, Option)]

    def worded(self, word: Callable[[Option], str]) -> str:
        """With each option as the window or the command line calls it."""
        return "".join(word(part) if isinstance(part, Option) else part for part in self.parts)


class BackvalleyError(Exception):
    """A failure with a known cause: its text names the file, the cause and the cure."""

    def __init__(self, cause: str, cure: str = "", file: Path | str | None = None) -> None:
        super().__init__(cause, cure, file)
        self.cause = cause
        self.cure = cure
        self.file = file

    def __str__(self) -> str:
        place = f"{self.file}: " if self.file else ""
        return f"{place}{self.cause} {self.cure}".strip()


class InputError(BackvalleyError, ValueError):
    """A file, an array or a setting cannot be used as it is."""


class FitError(BackvalleyError, RuntimeError):
    """A method found no usable answer on these cases."""


class Cancelled(Exception):
    """Raised by a progress callback to stop the job that called it."""


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Name this file in any InputError raised inside."""
    try:
        yield
    except InputError as error:
        raise InputError(error.cause, error.cure, path) from error
