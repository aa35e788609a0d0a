"""Opening and saving studies, with a private copy of unsaved work that outlives a crash."""

import secrets
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QEventLoop, QLockFile, QObject, QTimer
from PySide6.QtWidgets import QWidget

from backvalley.core.demo.cohort import demo_cohort
from backvalley.core.model.cohort import Cohort
from backvalley.core.runtime.files import remove_abandoned_parts
from backvalley.core.runtime.progress import Progress
from backvalley.core.study.file.loading import load_study
from backvalley.core.study.file.records import SUFFIX
from backvalley.core.study.file.saving import save_study
from backvalley.core.study.relinking import find_surfaces, missing_surfaces, relinked
from backvalley.core.study.study import Study

from . import background, dialogs, folders
from .dialogs import show_error
from .jobs import Jobs
from .state import AppState
from .trainer import Trainer

_RECENT = "recent_studies"
_RECENT_KEPT = 8

# Tells whether a file is still the one that was read.
Stamp = tuple[int, int] | None

_DELAY_MS = 2000
# One thread, so that a copy is never written after it has been discarded.
_WRITER = background.thread_pool(1, "recovery")


class Documents(QObject):
    def __init__(self, window: QWidget, state: AppState, jobs: Jobs, trainer: Trainer) -> None:
        super().__init__(window)
        self._window = window
        self._state = state
        self._jobs = jobs
        self._trainer = trainer
        self._stamp: Stamp = None
        self._saving = False
        self.recovery = Recovery(state)

    @property
    def recent(self) -> list[Path]:
        stored = folders.preferences().value(_RECENT, [], list)
        return [Path(text) for text in stored] if isinstance(stored, list) else []

    def open_demo(self) -> None:
        self.open_cohort(demo_cohort(), unsaved=False)

    def open_cohort(self, cohort: Cohort, *, unsaved: bool = True) -> bool:
        """Start a study of `cohort` and train it. False if the user chose to keep the open one."""
        if not self._replace(Study(cohort), None, unsaved):
            return False
        self._trainer.start()
        return True

    def ask_to_open(self) -> None:
        if path := dialogs.ask_open_path(self._window, "Open a study", f"Studies (*{SUFFIX})"):
            self.open_study(path)

    def open_study(self, path: Path, failed: Callable[[BaseException], None] = show_error) -> None:
        def read(_: Progress) -> tuple[Stamp, Study]:
            remove_abandoned_parts(path.resolve().parent)
            return _stamp_of(path), load_study(path)

        def show(found: tuple[Stamp, Study]) -> None:
            if self._replace(found[1], path.resolve(), unsaved=False):
                self._stamp = found[0]
                self._remember(path)

        self._jobs.start(f"Opening {self._state.gate.file(path)}", read, show, failed)

    def offer_recovery(self) -> bool:
        """True if work from a window that crashed is being opened."""
        for copy in self.recovery.abandoned():
            answer = dialogs.choose(
                self._window,
                "backvalley closed with unsaved work.",
                "Cancel keeps it for the next start.",
                ["Recover", "Discard"],
            )
            if answer == "Discard":
                copy.unlink(missing_ok=True)
            elif answer == "Recover":
                self._recover(copy)
                return True
        return False

    def save(self) -> bool:
        path = self._state.path
        if path is None:
            return self.save_as()
        if _stamp_of(path) not in (self._stamp, None):
            answer = dialogs.choose(
                self._window,
                f"{self._state.gate.text(path.name, 'The file')} has changed since you opened it.",
                "It may be open in another window. Replacing it would lose the work saved there.",
                ["Save under another name", "Replace"],
            )
            if answer != "Replace":
                return answer is not None and self.save_as()
        return self._write(path)

    def save_as(self) -> bool:
        name = self._state.path.name if self._state.path else self._state.study.cohort.name + SUFFIX
        name = self._state.gate.text(name, f"Study{SUFFIX}")
        path = dialogs.ask_save_path(self._window, "Save the study", name, {SUFFIX: "Study"})
        return path is not None and self._write(path)

    def may_discard(self) -> bool:
        """Ask about unsaved work. False if the user wants to keep it open."""
        if self._saving:
            return False
        if not self._state.unsaved:
            return True
        answer = dialogs.choose(
            self._window, "This study has unsaved work.", "", ["Save", "Close without saving"]
        )
        return self.save() if answer == "Save" else answer is not None

    def find_surfaces(self) -> None:
        folder = dialogs.ask_folder(self._window, "Which folder holds the surfaces?")
        cohort = self._state.study.cohort

        def relink(found: dict[str, Path]) -> None:
            if found:
                self._state.edit(lambda study: relinked(study, found))
            left = len(missing_surfaces(self._state.study.cohort))
            self._state.announced.emit(f"Found {len(found)} surfaces; {left} are still missing.")

        if folder:
            self._jobs.start(
                "Looking for the surfaces", lambda p: find_surfaces(cohort, folder, p), relink
            )

    def _recover(self, copy: Path) -> None:
        def show(study: Study) -> None:
            if self._replace(study, None, unsaved=True):
                self.recovery.adopt(copy)

        self._jobs.start("Recovering", lambda _: load_study(copy), show)

    def _replace(self, study: Study, path: Path | None, unsaved: bool) -> bool:
        if not self.may_discard():
            return False
        self._trainer.cancel()
        self._jobs.cancel_all()
        self._state.open(study, path, unsaved=unsaved)
        return True

    def _write(self, path: Path) -> bool:
        """The window keeps painting meanwhile, and the caller learns whether it worked."""
        if self._saving:
            return False
        study, waiting, saved = self._state.study, QEventLoop(), False

        def succeed(_: None) -> None:
            nonlocal saved
            saved, self._stamp = True, _stamp_of(path)
            self._state.mark_saved(study, path.resolve())
            self._state.announced.emit(f"Saved {self._state.gate.file(path)}")
            self._remember(path)

        self._saving = True
        self._jobs.start(
            "Saving",
            lambda _: save_study(study, path),
            succeed,
            ended=waiting.quit,
            cancellable=False,
        )
        waiting.exec(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)
        self._saving = False
        return saved

    def _remember(self, path: Path) -> None:
        recent = list(dict.fromkeys([path.resolve(), *self.recent]))[:_RECENT_KEPT]
        folders.preferences().setValue(_RECENT, [str(each) for each in recent])


def _stamp_of(path: Path) -> Stamp:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size


class Recovery(QObject):
    """A private copy of unsaved work, which outlives a crash."""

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
