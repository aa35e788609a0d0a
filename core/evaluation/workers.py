"""Running tasks on all cores, in processes that can be stopped at any moment."""

from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor
from importlib import import_module
from typing import TypeVar

from ..model.errors import BackvalleyError
from ..runtime.pool import ProcessPool
from ..runtime.progress import Progress, silent

Result = TypeVar("Result")

# Folds already fill the cores, and these small matrices run slower on several threads.
_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
# The workers fill every core, and the window must still get its turn at once.
_POOL = ProcessPool(idle_seconds=300, background=True, environment=_ONE_THREAD)
# For one patient's refit, which must neither wait for training nor die when that is cancelled.
REFIT_POOL = ProcessPool(idle_seconds=300, most=1, environment=_ONE_THREAD)


def run_tasks(
    tasks: Sequence[Callable[[], Result]],
    progress: Progress = silent,
    message: str = "",
    describe: Callable[[Result], str] | None = None,
    pool: ProcessPool = _POOL,
) -> list[Result]:
    """Results in the tasks' order. `progress` is called ten times a second, so it can cancel.

    `describe` turns the latest result into a remark that follows the message.
    """
    done, remark = 0, ""

    def watch(results: list[Result]) -> None:
        nonlocal done, remark
        done += len(results)
        for result in results:
            remark = (describe(result) if describe else "") or remark
        progress(done, len(tasks), message + remark)

    try:
        return pool.run(tasks, watch)
    except BrokenExecutor as error:
        raise BackvalleyError(
            "A background process stopped unexpectedly, perhaps for lack of memory.",
            "Nothing was changed: close other programs and run it again.",
        ) from error


def start_workers() -> None:
    """Let the workers load their libraries while the caller reads its files."""
    for _ in range(_POOL.size):
        _POOL.submit(_load_estimators)


def _load_estimators() -> None:
    import_module("..learn.lmnn", __package__)
