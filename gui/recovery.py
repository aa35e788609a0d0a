"""A private copy of unsaved work, which outlives a crash."""

import secrets
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QLockFile, QObject, QTimer

from backvalley.core.runtime.files import remove_abandoned_parts
from backvalley.core.study.file.records import SUFFIX
from backvalley.core.study.file.saving import save_study

from . import background, folders
from .state import AppState

_DELAY_MS = 2000
# One thread, so that a copy is never written after it has been discarded.
_WRITER = background.thread_pool(1, "recovery")


class Recovery(QObject):
    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self._state = state
        self._file = folders.recovery() / f"{secrets.token_hex(8)}{SUFFIX}"
        with suppress(OSError):
            self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        _WRITER.submit(remove_abandoned_parts, self._file.parent)
        self._lock = _lock_of(self._file)
        self._lock.tryLock(0)
        self._timer = QTimer(self, singleShot=True, interval=_DELAY_MS)
        self._timer.timeout.connect(self._write)
        state.file_changed.connect(self._schedule)

    def abandoned(self) -> list[Path]:
        """Copies whose window is gone, newest first."""
        copies = folders.recovery().glob(f"[!.]*{SUFFIX}")
        free = [copy for copy in copies if _lock_of(copy).tryLock(0)]
        return sorted(free, key=lambda copy: copy.stat().st_mtime, reverse=True)

    def adopt(self, copy: Path) -> None:
        """Make a recovered copy this window's own, so that a second crash loses nothing."""
        self._timer.stop()
        _WRITER.submit(copy.replace, self._file)

    def close(self) -> None:
        self._state.file_changed.disconnect(self._schedule)
        self._discard()
        _WRITER.submit(self._lock.unlock).result()

    def _schedule(self) -> None:
        if not self._state.unsaved:
            self._discard()
        elif not self._timer.isActive():
            self._timer.start()

    def _discard(self) -> None:
        self._timer.stop()
        _WRITER.submit(self._file.unlink, missing_ok=True)

    def _write(self) -> None:
        study = self._state.study
        warning = "No recovery copy could be written: save your study."
        background.submit(
            _WRITER,
            lambda: save_study(study, self._file),
            lambda future: self._state.announced.emit(warning) if future.exception() else None,
        )


def _lock_of(copy: Path) -> QLockFile:
    lock = QLockFile(str(copy.with_suffix(".lock")))
    # A lock goes stale only when its process is gone, never through age.
    lock.setStaleLockTime(0)
    return lock
