"""The ways in for files. The readers load off the window's thread, when first needed."""

from collections.abc import Callable, Sequence
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from backvalley.core.model.cohort import Cohort
from backvalley.core.model.errors import InputError
from backvalley.core.runtime.progress import Progress
from backvalley.core.study import edits
from backvalley.core.study.review import Place, unchecked

from ..app import dialogs
from ..app.auto_predict import AutoPredictor
from ..app.documents import Documents
from ..app.jobs import Jobs
from ..app.state import AppState
from ..app.trainer import Trainer

if TYPE_CHECKING:
    from backvalley.core.importing.visits import Dropped

Result = TypeVar("Result")

_DIALOGS = (".patient_dialog", ".visit_dialog", ".import_dialog", ".review_dialog")


class Importer:
    def __init__(
        self, window: QWidget, state: AppState, jobs: Jobs, trainer: Trainer, documents: Documents
    ) -> None:
        self._window, self._state, self._jobs = window, state, jobs
        self._trainer, self._documents = trainer, documents
        self._auto_predictor = AutoPredictor(state, jobs, trainer)

    def take(self, paths: Sequence[Path]) -> None:
        """A cohort is imported. One visit is a new patient, or someone's follow-up."""

        def route(files: "Dropped | None") -> None:
            if files:
                self._admit(files)
            else:
                self._open_import(paths, self._start_study)

        if paths:
            self._with_readers(partial(_one_visit, paths, self._state.study.cohort), route)

    def import_cohort(self, paths: Sequence[Path] | None = None) -> None:
        start = self._start_study
        self._with_readers(lambda: None, lambda _: self._open_import(paths or (), start))

    def choose_cohort(self, done: Callable[[Cohort], None]) -> None:
        """Other patients, to test the open study on."""

        def accept(cohort: Cohort) -> bool:
            done(cohort)
            return True

        self._with_readers(lambda: None, lambda _: self._open_import((), accept, outside=True))

    def choose_additions(self, paths: Sequence[Path], accept: Callable[[Cohort], bool]) -> None:
        """Patients or visits for the open study."""
        joins = self._state.study.cohort
        self._with_readers(lambda: None, lambda _: self._open_import(paths, accept, joins=joins))

    def add_patient(self, path: Path | None = None) -> None:
        self._ask_for_visit("The new patient's scan or curve", self._admit, path)

    def measure_scan(self, path: Path | None = None) -> None:
        """Into the open study. In place of a synthetic one, a new study is started."""

        def admit(files: "Dropped") -> None:
            is_demo = self._state.study.cohort.is_generated
            if not is_demo or self._documents.open_cohort(Cohort(()), unsaved=False):
                self._admit(files, measuring=True)

        self._ask_for_visit("The scan to measure", admit, path)

    def attach_outcome(self, case_id: str) -> None:
        self.add_visit(case_id, self._state.study.cohort.stages[1])

    def add_visit(self, patient_id: str, stage: str | None = None) -> None:
        """At `stage`, or else the one that the file is named for, or the next one lacking."""

        def attach(files: "Dropped") -> None:
            from .patient_dialog import PatientDialog

            cohort = self._state.study.cohort
            named = edits.offer_for(cohort, files.name, files.stage)
            at = stage or (named.stage if files.stage or not named.is_new else "")
            at = at or edits.next_stage(cohort, patient_id)
            offer = edits.Offer(False, patient_id, at, at)
            PatientDialog(self._window, self._state, self._trainer, files, offer, visit_only=True)

        self._ask_for_visit("The visit's scan or curve", attach)

    def edit_curve(self, case_id: str, stage: str) -> None:
        def edit(_: None) -> None:
            from .visit_dialog import CurveDialog

            cohort = self._state.study.cohort
            visit = cohort.patient(case_id).visits.get(stage)
            if visit and visit.surface:
                CurveDialog(self._window, self._state, self._trainer, case_id, stage)
            else:
                dialogs.tell("This visit has no scan.", "A curve can be edited only on its scan.")

        self._with_readers(lambda: None, edit)

    def review(self, first: Place | None = None) -> None:
        """Open the queue of unconfirmed scans, at `first` or else at the least sure."""

        def open_queue(_: None) -> None:
            from .review_dialog import ReviewDialog

            if unchecked(self._state.study.cohort):
                ReviewDialog(self._window, self._state, self._trainer, first)

        self._with_readers(lambda: None, open_queue)

    def offer_review(self) -> None:
        """After an import, once its own dialog has closed."""

        def ask() -> None:
            cohort = self._state.study.cohort
            if not (places := unchecked(cohort)):
                return
            question = f"Curves that were found automatically on scans: {len(places)}. Check them?"
            waiting = sum(place.visit(cohort).waits for place in places)
            detail = f"Unsure, and not used until you do: {waiting}. " * bool(waiting)
            detail += "It takes one key a scan. Study > Check the scans does it later."
            if dialogs.choose(self._window, question, detail, ["Check them now"]):
                self.review()

        QTimer.singleShot(0, self._window, ask)

    def _start_study(self, cohort: Cohort) -> bool:
        if opened := self._documents.open_cohort(cohort):
            self.offer_review()
        return opened

    def _ask_for_visit(
        self, title: str, then: Callable[["Dropped"], None], path: Path | None = None
    ) -> None:
        cohort = self._state.study.cohort
        chosen = path or dialogs.ask_open_path(self._window, title, _visit_files())

        def sort_out(path: Path) -> "Dropped":
            if files := _one_visit([path], cohort):
                return files
            cure = "Choose one scan or curve, or use File > Import a cohort."
            raise InputError("This is a cohort, not one patient.", cure, path)

        if chosen:
            self._with_readers(lambda: sort_out(chosen), then)

    def _admit(self, files: "Dropped", *, measuring: bool = False) -> None:
        from .patient_dialog import PatientDialog

        state = self._state
        offer = edits.offer_for(state.study.cohort, files.name, files.stage, state.case_id)
        dialog = PatientDialog(self._window, state, self._trainer, files, offer)
        if measuring:
            dialog.accepted.connect(state.maps_requested)

    def _open_import(
        self, paths: Sequence[Path], accept: Callable[[Cohort], bool], **purpose: Any
    ) -> None:
        from .import_dialog import ImportDialog

        if self._state.gate.presenting:
            question = "Importing shows patients' IDs and their files' names."
            if not dialogs.choose(self._window, question, "", ["Leave presentation mode"]):
                return
            self._state.set_look(presenting=False)
        ImportDialog(self._window, self._state, self._jobs, paths, accept, **purpose)

    def _with_readers(self, work: Callable[[], Result], then: Callable[[Result], Any]) -> None:
        """As a job, so that opening another study or closing the window calls it off."""

        def run(_: Progress) -> Result:
            for name in _DIALOGS:
                import_module(name, __package__)
            return work()

        self._jobs.start("Getting ready to read", run, then)


def _visit_files() -> str:
    from backvalley.core.io.curves.reading import CURVE_SUFFIXES
    from backvalley.core.io.meshes.reading import MESH_SUFFIXES

    patterns = " ".join(f"*{suffix}" for suffix in dict.fromkeys(MESH_SUFFIXES + CURVE_SUFFIXES))
    return f"Scans and curves ({patterns});;All files (*)"


def _one_visit(paths: Sequence[Path], cohort: Cohort) -> "Dropped | None":
    from backvalley.core.importing.sources import one_visit

    return one_visit(paths, cohort.all_stages)
