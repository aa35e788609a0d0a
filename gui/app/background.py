"""Work off the window's thread, with answers delivered back on it."""

import os
import sys
from collections.abc import Callable, Iterable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, Signal, SignalInstance
from shiboken6 import isValid

from .dialogs import show_error

Result = TypeVar("Result")

_NICENESS = 8


def thread_pool(threads: int, name: str) -> ThreadPoolExecutor:
    """Its threads, and any process that they start, give way to the window."""
    return ThreadPoolExecutor(threads, name, _give_way)


def _give_way() -> None:
    # Only on Linux does a thread have a niceness of its own. Some sandboxes forbid changing it.
    if sys.platform == "linux":
        with suppress(OSError):
            os.nice(_NICENESS)


GENERAL = thread_pool(8, "general")
# matplotlib draws one figure at a time, so plots queue here and leave the other threads free.
PLOTTING = thread_pool(1, "plotting")


class _MainThreadCaller(QObject):
    posted = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.unanswered = 0
        self.posted.connect(self._call, Qt.ConnectionType.QueuedConnection)

    def _call(self, function: Callable[[], None]) -> None:
        function()


@cache
def _main_thread_caller() -> _MainThreadCaller:
    return _MainThreadCaller()


def post(function: Callable[[], None]) -> None:
    """Call `function` on the window's thread. Only work started by `submit` may use this."""
    _main_thread_caller().posted.emit(function)


def submit(
    executor: Executor, work: Callable[[], Result], then: Callable[[Future[Result]], None]
) -> None:
    """Run `work` there, and `then` on the window's thread."""
    caller = _main_thread_caller()
    caller.unanswered += 1

    def answer(future: Future[Result]) -> None:
        caller.unanswered -= 1
        then(future)

    executor.submit(work).add_done_callback(lambda future: post(lambda: answer(future)))


def is_idle() -> bool:
    return _main_thread_caller().unanswered == 0


class Latest(QObject):
    """Runs one request at a time, and answers only the newest.

    A signal in `dropped_by` says that what was asked about has changed, so no answer is given.
    """

    def __init__(
        self,
        parent: QObject,
        executor: Executor = GENERAL,
        dropped_by: Iterable[SignalInstance] = (),
    ) -> None:
        super().__init__(parent)
        self._executor = executor
        self._generation = 0
        self._running = False
        self._waiting: Callable[[], None] | None = None
        for signal in dropped_by:
            signal.connect(self.drop)

    def request(
        self,
        work: Callable[[], Result],
        done: Callable[[Result], Any],
        failed: Callable[[BaseException], Any] = show_error,
    ) -> None:
        self.drop()
        generation = self._generation

        def answer(future: Future[Result]) -> None:
            self._running = False
            if not isValid(self):
                return
            self._start_waiting()
            if generation != self._generation:
                return
            if error := future.exception():
                failed(error)
            else:
                done(future.result())

        self._waiting = lambda: submit(self._executor, work, answer)
        self._start_waiting()

    def drop(self) -> None:
        """Forget what was asked."""
        self._generation += 1
        self._waiting = None

    def _start_waiting(self) -> None:
        if self._waiting and not self._running:
            start, self._waiting, self._running = self._waiting, None, True
            start()
