"""Writing files so that a crash or a mistake loses nothing."""

import os
import platform
import re
import secrets
import stat
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from ..model.errors import BackvalleyError, InputError

# A part file's name says which computer and process are writing it. Version 0.1's did not.
_PART = re.compile(
    r"\.(?:(?P<host>[0-9a-f]{8})-(?P<process>\d{1,9})-)?[0-9a-f]{12}\.part(\.[^.]*)?"
)
_HOST = f"{zlib.crc32(os.fsencode(platform.node())):08x}"
_LONGEST_WRITE_SECONDS = 24 * 3600


@contextmanager
def replacing(path: Path, *, private: bool = False) -> Iterator[Path]:
    """Yield a scratch file with the same ending, which takes `path`'s place once it is whole.

    A read-only file is never replaced. Only its owner can read a `private` one.
    """
    target = Path(os.path.realpath(path))
    scratch = target.with_name(f".{_HOST}-{os.getpid()}-{secrets.token_hex(6)}.part{path.suffix}")
    # Listing the folder for each file of a large cohort would take minutes.
    (remove_abandoned_parts if private else _remove_parts_once)(target.parent)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        scratch.touch(mode=0o600 if private else 0o666, exist_ok=False)
        try:
            yield scratch
            with scratch.open("rb+") as written:
                os.fsync(written.fileno())
            _refuse_read_only(path)
            scratch.replace(target)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise BackvalleyError(
            f"Could not be written: {error.strerror or error}.",
            "Free some space, or choose a folder that you can write to.",
            path,
        ) from error


def remove_abandoned_parts(folder: Path) -> None:
    """Delete what killed writers left in `folder`. A write that is still running keeps its file."""
    names = []
    with suppress(OSError):
        names = os.listdir(folder)  # noqa: PTH208
    for part in filter(None, map(_PART.fullmatch, names)):
        import psutil

        file = folder / part[0]
        with suppress(OSError):
            if part["host"] == _HOST:
                running = psutil.pid_exists(int(part["process"]))
            else:
                running = time.time() - file.stat().st_mtime < _LONGEST_WRITE_SECONDS
            if not running:
                file.unlink()


_remove_parts_once = cache(remove_abandoned_parts)


def path_from(folder: Path, path: Path) -> str:
    """The way to `path` from the resolved `folder`, with forward slashes."""
    path = path.resolve()
    # No relative path leads to another Windows drive.
    return (
        Path(os.path.relpath(path, folder)) if path.anchor == folder.anchor else path
    ).as_posix()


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
    _refuse_read_only(output)
    folder = next(filter(os.path.lexists, output.parents), None)
    if folder and not os.path.isdir(folder):  # noqa: PTH112
        raise InputError("This is a file, where a folder is needed.", "Name a folder.", folder)
    if folder and not os.access(folder, os.W_OK):
        raise InputError("You may not write in this folder.", "Choose another.", folder)


def _refuse_read_only(path: Path) -> None:
    # A rename takes no notice of the file's permissions, and `access` none for an administrator.
    with suppress(OSError):
        if not (path.stat().st_mode & stat.S_IWUSR and os.access(path, os.W_OK)):
            raise InputError(
                "This file is read-only.", "Choose another name, or make it writable.", path
            )
