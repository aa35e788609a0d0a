"""What the window shows. It knows no widgets."""

from collections import deque
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import ClassVar
from weakref import ref

from PySide6.QtCore import QObject, Signal

from backvalley.core.figures.look import DARK, LIGHT, Look
from backvalley.core.model.cohort import Case, Cohort
from backvalley.core.model.privacy import Gate
from backvalley.core.model.stages import Task
from backvalley.core.study.forecaster import Forecaster
from backvalley.core.study.study import Study

Edit = Callable[[Study], Study]
_UNDO_STEPS = 30


def window_gate() -> Gate:
    """For message boxes and plots, which are given no state."""
    state = AppState.newest()
    return state.gate if state else Gate(Cohort(()))


class AppState(QObject):
    # Another study took this one's place. `study_changed` follows.
    study_opened = Signal()
    study_changed = Signal()
    selection_changed = Signal()
    # The theme or presentation mode changed.
    look_changed = Signal()
    # The file's name, or whether there is unsaved work, changed.
    file_changed = Signal()
    # A sentence for the status bar.
    announced = Signal(str)
    # "patients", "compare" or "figures".
    workspace_requested = Signal(str)
    # The selected patient's maps are wanted.
    maps_requested = Signal()
    # A `Panel` to open in the Figures workspace.
    figure_requested = Signal(object)
    # A process has one window.
    newest: "ClassVar[Callable[[], AppState | None]]" = staticmethod(lambda: None)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.study = Study(Cohort(()))
        self.forecaster = Forecaster(self.study)
        self.path: Path | None = None
        self.case_id: str | None = None
        self.dark = False
        self.gate = Gate(self.study.cohort)
        AppState.newest = ref(self)
        self._saved: Study | None = self.study
        self._undo: deque[Study] = deque(maxlen=_UNDO_STEPS)
        self._redo: list[Study] = []
        # The selected patient, while the task leaves them out.
        self._set_aside: str | None = None
        self._run: object = None

    @property
    def case(self) -> Case | None:
        return None if self.case_id is None else self.study.cohort[self.case_id]

    @property
    def look(self) -> Look:
        return replace(DARK if self.dark else LIGHT, shows_ids=not self.gate.presenting)

    @property
    def figure_names(self) -> list[str]:
        figures = enumerate(self.study.figures, 1)
        return [self.gate.text(figure.name, f"Figure {number}") for number, figure in figures]

    @property
    def analysis_names(self) -> dict[str, str]:
        """By title. An outside test's title holds the other cohort's name."""
        return {
            each.title: self.gate.text(each.title, f"Outside test ({number})")
            if each.kind == "outside-test"
            else each.title
            for number, each in enumerate(self.study.analyses, 1)
        }

    @property
    def unsaved(self) -> bool:
        return self.study is not self._saved

    @property
    def can_undo(self) -> bool:
        return bool(self._undo)

    @property
    def can_redo(self) -> bool:
        return bool(self._redo)

    def case_name(self, case_id: str) -> str:
        return self.gate.case_name(case_id)

    def open(self, study: Study, path: Path | None = None, *, unsaved: bool = False) -> None:
        self.path, self._saved, self.case_id = path, None if unsaved else study, None
        self._set_aside = None
        self._undo.clear()
        self._redo.clear()
        self._show(study, opened=True)

    def edit(self, change: Edit, *, run: object = None) -> None:
        """A change by the user, which can be undone. Those of one `run` are undone as one."""
        changed = change(self.study)
        if changed is not self.study:
            if run is None or run is not self._run:
                self._undo.append(self.study)
            self._run = run
            self._redo.clear()
            self._show(changed)

    def record(self, change: Edit) -> None:
        """A result from a job. The untouched demo's results are not work that could be lost."""
        changed = change(self.study)
        if not self.unsaved and self.path is None:
            self._saved = changed
        self._show(changed)

    def choose_task(self, task: Task) -> None:
        """Like the selection, this is no edit: there is nothing to undo, and nothing to save."""
        changed = self.study.with_stages(*task)
        if not self.unsaved:
            self._saved = changed
        self._show(changed)

    def undo(self) -> None:
        if self._undo:
            self._redo.append(self.study)
            self._return_to(self._undo.pop())

    def redo(self) -> None:
        if self._redo:
            self._undo.append(self.study)
            self._return_to(self._redo.pop())

    def mark_saved(self, study: Study, path: Path) -> None:
        self._saved, self.path = study, path
        self.file_changed.emit()

    def select(self, case_id: str | None) -> None:
        if case_id != self.case_id and (case_id is None or case_id in self.study.cohort):
            self.case_id, self._set_aside = case_id, None
            self.selection_changed.emit()

    def set_look(self, *, dark: bool | None = None, presenting: bool | None = None) -> None:
        self.dark = self.dark if dark is None else dark
        if presenting is not None:
            self.gate = replace(self.gate, presenting=presenting)
        self.look_changed.emit()

    def _return_to(self, study: Study) -> None:
        """Go back to other choices, keeping the task and the results that have arrived since."""
        task = self.study.cohort.stages
        if set(task) <= set(study.cohort.all_stages):
            study = study.with_stages(*task)
        self._show(study.with_results_of(self.study))

    def _show(self, study: Study, *, opened: bool = False) -> None:
        self.study, self.forecaster = study, Forecaster(study)
        if study.cohort is not self.gate.cohort:
            self.gate = replace(self.gate, cohort=study.cohort)
        cohort, was = study.cohort, self.case_id
        if self._set_aside in cohort:
            self.case_id, self._set_aside = self._set_aside, None
        elif was not in cohort:
            self._set_aside = self._set_aside or was
            self.case_id = cohort.cases[0].id if cohort.cases else None
        if opened:
            self.study_opened.emit()
        self.study_changed.emit()
        self.file_changed.emit()
        if self.case_id != was or was is None:
            self.selection_changed.emit()
