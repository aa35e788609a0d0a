"""Long jobs, which the status bar shows and the user can cancel."""

import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Signal
from shiboken6 import isValid

from backvalley.core.model.errors import Cancelled
from backvalley.core.runtime.progress import Progress

from . import background
from .dialogs import show_error

Result = TypeVar("Result")

# Cancelling a job kills the worker processes, so jobs that use them take turns.
_WORKER_QUEUE = background.thread_pool(1, "workers")
_REPORT_SECONDS = 0.1


@dataclass(eq=False)
class Job:
    message: str
    cancellable: bool
    done: int = 0
    total: int = 0
    cancelled: bool = False

    def cancel(self) -> None:
        self.cancelled = self.cancellable


class Jobs(QObject):
    # A job started, made progress or ended.
    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.active: list[Job] = []

    def start(
        self,
        title: str,
        work: Callable[[Progress], Result],
        done: Callable[[Result], Any],
        failed: Callable[[BaseException], Any] = show_error,
        *,
        ended: Callable[[], Any] = lambda: None,
        uses_workers: bool = False,
        cancellable: bool = True,
    ) -> Job:
        """`done` or `failed` follows unless the job is cancelled; `ended` always comes last.

        Set `uses_workers` for anything that reaches `run_tasks`. Opening another study cancels
        every cancellable job.
        """
        job = Job(title, cancellable)
        reported = 0.0

        def progress(steps: int, total: int, message: str) -> None:
            nonlocal reported
            if job.cancelled:
                raise Cancelled
            job.done, job.total, job.message = steps, total, message or title
            if time.monotonic() - reported > _REPORT_SECONDS:
                reported = time.monotonic()
                background.post(self._announce)

        def run() -> Result:
            progress(0, 0, title)
            return work(progress)

        def finish(future: Future[Result]) -> None:
            self.active.remove(job)
            if not isValid(self):
                return
            error = future.exception()
            try:
                if not job.cancelled:
                    failed(error) if error else done(future.result())
            finally:
                ended()
                self._announce()

        self.active.append(job)
        background.submit(_WORKER_QUEUE if uses_workers else background.GENERAL, run, finish)
        self._announce()
        return job

    def cancel_all(self) -> None:
        for job in self.active:
            job.cancel()
        self._announce()

    def _announce(self) -> None:
        if isValid(self):
            self.changed.emit()
