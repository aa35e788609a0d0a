"""Parsing large files in child processes, so that the window goes on meanwhile."""

import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import BrokenExecutor
from contextlib import chdir, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from ..model.errors import BackvalleyError

Result = TypeVar("Result")

# Below this, no step of a parse holds the interpreter for more than a few hundredths of a second.
LARGE_BYTES = 8 * 1024**2
_ZIPPED, _ZIP_RATIO = (".xlsx", ".xlsm", ".ods"), 8
_MOST_PROCESSES = 4
_IDLE_SECONDS = 10


def apart(parse: Callable[[], Result], files: Iterable[Path]) -> Result:
    """What `parse` returns or raises. The main thread has nobody waiting, and parses for itself."""
    is_main = threading.current_thread() is threading.main_thread()
    large = None if is_main else next(filter(_is_large, files), None)
    if large is None:
        return parse()
    try:
        result: Result = _pool().submit(_from_folder, Path.cwd(), parse).result()
    except BrokenExecutor:
        _pool.cache_clear()
        raise BackvalleyError(
            "Reading stopped unexpectedly, perhaps for lack of memory.",
            "Close other programs and try again.",
            large,
        ) from None
    return result


def _is_large(path: Path) -> bool:
    with suppress(OSError):
        ratio = _ZIP_RATIO if path.suffix.lower() in _ZIPPED else 1
        return path.stat().st_size * ratio > LARGE_BYTES
    return False


@cache
def _pool() -> Any:
    from loky import ProcessPoolExecutor, cpu_count

    from ..model.processes import follow_parent

    return ProcessPoolExecutor(
        min(_MOST_PROCESSES, cpu_count()),
        timeout=_IDLE_SECONDS,
        initializer=follow_parent,
        initargs=(os.getpid(),),
    )


def _from_folder(folder: Path, parse: Callable[[], Result]) -> Result:
    with chdir(folder):
        return parse()
