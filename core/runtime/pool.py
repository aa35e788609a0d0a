"""Child processes that can be stopped at any moment, and never outlive their parent."""

import atexit
import os
import signal
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import suppress
from itertools import islice
from typing import Any, TypeVar, cast

Result = TypeVar("Result")

_POLL_SECONDS = 0.1


class ProcessPool:
    """Starts when first used, and again after it broke or was cancelled.

    It has a process for each core, up to `most`, and each ends after `idle_seconds` without work.
    A `quiet` pool discards its standard error, and a `background` one runs at a low priority.
    The tasks that were under way when a process died raise `BrokenExecutor`.
    """

    def __init__(
        self,
        *,
        idle_seconds: float,
        most: int | None = None,
        quiet: bool = False,
        background: bool = False,
        environment: Mapping[str, str] | None = None,
    ) -> None:
        self._idle_seconds = idle_seconds
        self._most = most
        self._manner = quiet, background
        self._environment = environment
        self._executor: Any = None
        self._lock = threading.Lock()
        # loky complains of an executor that is still there when Python takes its modules down.
        atexit.register(self._kill)

    @property
    def size(self) -> int:
        from loky import cpu_count

        cores: int = cpu_count()
        return min(cores, self._most or cores)

    def submit(self, task: Callable[..., Result], *arguments: object) -> Future[Result]:
        from loky import ProcessPoolExecutor

        with self._lock:
            with suppress(BrokenExecutor):
                if self._executor:
                    return cast(Future[Result], self._executor.submit(task, *arguments))
            self._executor = ProcessPoolExecutor(
                self.size,
                timeout=self._idle_seconds,
                initializer=_begin,
                initargs=(os.getpid(), *self._manner),
                env=self._environment,
            )
            return cast(Future[Result], self._executor.submit(task, *arguments))

    def run(
        self, tasks: Iterable[Callable[[], Result]], watch: Callable[[list[Result]], None]
    ) -> list[Result]:
        """The results, in the tasks' order.

        `watch` gets the newest results at least ten times a second. If it raises, the processes
        are killed in mid-task. If a task raises, no more are handed out, and the processes live on.
        """
        waiting, ahead = iter(tasks), 2 * self.size
        futures: list[Future[Result]] = []
        running: set[Future[Result]] = set()
        newest: list[Result] = []
        try:
            while True:
                # A few at a time, since a task that has been handed out cannot be taken back.
                for task in islice(waiting, ahead - len(running)):
                    futures.append(self.submit(task))
                    running.add(futures[-1])
                if not running:
                    break
                watch(newest)
                finished, running = wait(running, _POLL_SECONDS, FIRST_COMPLETED)
                newest = [future.result() for future in finished if not future.exception()]
                if len(newest) < len(finished):
                    waiting = iter(())
        except BaseException:
            self._kill()
            raise
        return [future.result() for future in futures]

    def _kill(self) -> None:
        with self._lock:
            executor, self._executor = self._executor, None
        if executor:
            executor.shutdown(wait=True, kill_workers=True)


def _begin(parent_id: int, quiet: bool, background: bool) -> None:
    import psutil

    _follow_parent(parent_id)
    if quiet:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    if background:
        with suppress(psutil.Error):
            psutil.Process().nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 19))


def _follow_parent(parent_id: int) -> None:
    """Leave Ctrl-C to the parent, and never outlive it, even if it is killed."""
    import psutil

    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        try:
            parent = psutil.Process(parent_id)
            while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        finally:
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
