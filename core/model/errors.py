"""Errors whose message is meant for the user, and the sizes past which input is refused."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

MAX_CASES = 20_000
MAX_TRIANGLES = 20_000_000
MAX_STUDY_BYTES = 4 * 1024**3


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
