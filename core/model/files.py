"""Writing files so that a crash or a mistake loses nothing."""

import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import BackvalleyError, InputError


@contextmanager
def replacing(path: Path, *, private: bool = False) -> Iterator[Path]:
    """Yield a scratch file with the same ending, which takes `path`'s place once it is whole."""
    target = Path(os.path.realpath(path))
    scratch = target.with_name(f".{secrets.token_hex(6)}.part{path.suffix}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        scratch.touch(mode=0o600 if private else 0o666, exist_ok=False)
        try:
            yield scratch
            with scratch.open("rb+") as written:
                os.fsync(written.fileno())
            scratch.replace(target)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise BackvalleyError(
            f"Could not be written: {error.strerror or error}.",
            "Free some space, or choose a folder that you can write to.",
            path,
        ) from error


def refuse_collisions(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Raise, before any work is done, if an output is an input, another output or unwritable."""

    def identity(path: Path) -> str:
        # Windows and macOS take names that differ only in case for one file.
        return os.path.realpath(path).casefold()

    read = {identity(path) for path in inputs}
    written: set[str] = set()
    for output in outputs:
        if identity(output) in read:
            raise InputError("This would overwrite an input.", "Choose another output.", output)
        if identity(output) in written:
            raise InputError(
                "Two results would get this name.", "Rename one of the input files.", output
            )
        written.add(identity(output))
        _refuse_unwritable(output)


def _refuse_unwritable(output: Path) -> None:
    # Unlike Path's, these tests do not raise in a closed folder or on an overlong name.
    if os.path.isdir(output):  # noqa: PTH112
        raise InputError("This is a folder, where a file is needed.", "Name a file.", output)
    folder = next(filter(os.path.lexists, output.parents), None)
    if folder and not os.path.isdir(folder):  # noqa: PTH112
        raise InputError("This is a file, where a folder is needed.", "Name a folder.", folder)
    if folder and not os.access(folder, os.W_OK):
        raise InputError("You may not write in this folder.", "Choose another.", folder)
