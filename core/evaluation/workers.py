"""Running tasks on all cores, in processes that can be stopped at any moment."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, wait
from contextlib import suppress
from functools import cache
from importlib import import_module
from typing import Any, TypeVar

import loky
import psutil

from ..model.errors import BackvalleyError
from ..model.processes import follow_parent
from ..model.progress import Progress, silent

Result = TypeVar("Result")

# Folds already fill the cores, and these small matrices run slower on several threads.
_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
_POLL_SECONDS = 0.1
_IDLE_SECONDS = 300


def run_tasks(
    tasks: Sequence[Callable[[], Result]],
    progress: Progress = silent,
    message: str = "",
    describe: Callable[[Result], str] | None = None,
) -> list[Result]:
    """Results in the tasks' order. `progress` is called ten times a second, so it can cancel.

    `describe` turns the latest result into a remark that follows the message.
    """
    pool = _pool()
    remark = ""
    try:
        futures = [pool.submit(task) for task in tasks]
        pending = set(futures)
        while pending:
            progress(len(futures) - len(pending), len(futures), message + remark)
            finished, pending = wait(pending, _POLL_SECONDS, FIRST_COMPLETED)
            for future in finished:
                result = future.result()
                remark = (describe(result) if describe else "") or remark
        return [future.result() for future in futures]
    except BaseException as error:
        _pool.cache_clear()
        pool.shutdown(wait=True, kill_workers=True)
        if isinstance(error, BrokenExecutor):
            raise BackvalleyError(
                "A background process stopped unexpectedly, perhaps for lack of memory.",
                "Nothing was changed: close other programs and run it again.",
            ) from error
        raise


def start_workers() -> None:
    """Let the workers load their libraries while the caller reads its files."""
    pool = _pool()
    for _ in range(loky.cpu_count()):
        pool.submit(_load_estimators)


@cache
def _pool() -> Any:
    """One for the whole process: loky's reusable executor would start one for each thread."""
    return loky.ProcessPoolExecutor(
        max_workers=loky.cpu_count(),
        timeout=_IDLE_SECONDS,
        initializer=_start_worker,
        initargs=(os.getpid(),),
        env=_ONE_THREAD,
    )


def _load_estimators() -> None:
    import_module("..learn.lmnn", __package__)


def _start_worker(parent_id: int) -> None:
    follow_parent(parent_id)
    # The workers fill every core, and the window must still get its turn at once.
    with suppress(psutil.Error):
        psutil.Process().nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 19))
