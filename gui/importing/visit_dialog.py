"""Dialogs in which one visit's curve is checked and edited, beside how its file was read."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QPushButton, QWidget

from backvalley.core.figures.look import AFTER, BEFORE
from backvalley.core.figures.scenes.subject import is_before
from backvalley.core.importing.imported import ImportedVisit
from backvalley.core.importing.problems import ImportProblem
from backvalley.core.importing.scans import confirm_curve, recropped, reopened, turned
from backvalley.core.io.meshes.reading import Box, SurfaceFile
from backvalley.core.model.cohort import ORIGIN
from backvalley.core.model.errors import BackvalleyError
from backvalley.core.model.frame import Tilt
from backvalley.core.model.stages import stage_words
from backvalley.core.study import edits

from ..app.background import Latest
from ..app.dialogs import explanation, show_error
from ..app.state import AppState
from ..app.trainer import Trainer
from ..widgets.basics import Part, button, column, label, row
from .base_dialog import Answer, Assumptions, Question, ViewportDialog, side_panel, worded
from .crop_dialog import CropDialog
from .editor import Editor, Step, first_step

# Quarter turns, each as where it takes the patient frame's +x, +y and +z. None of them mirrors.
_TURNS = {
    "Turn": ("axis-z-rotate-clockwise", "about the vertical", "PRS"),
    "Roll": ("rotate-right", "clockwise on the screen", "SPR"),
    "Tip": ("axis-x-rotate-clockwise", "top towards you", "LIP"),
}
_TURN_IT = (
    "Turn the scan until the patient stands upright with their back to you, and crop away "
    "anything else. If no curve is proposed then, click C7 and L5."
)
_GUESSED = "Does the patient stand upright here, with their back to you? If not, turn the scan."
_CLICKED = "Confirm only if you see the patient's back, upright: otherwise the sides are swapped."


class VisitDialog(ViewportDialog):
    def __init__(self, window: QWidget, state: AppState, title: str, colour: str) -> None:
        super().__init__(window, state, title, 1000, 680)
        self.editor = Editor(self.viewport, self.state.look, colour)
        self.question = Question()
        self.turns = {name: self._turn_button(name) for name in _TURNS}
        self.crop = button(
            "Crop…", self._crop, symbol="crop", tip="Where more than the patient shows."
        )
        self.orientation = QWidget()
        self.orientation.setLayout(
            column(
                label("Not upright, from behind, and alone?", "heading"),
                row(*self.turns.values(), self.crop, gap=4),
            )
        )
        self.orientation.hide()
        self.assumptions = Assumptions()
        self.status = label(role="muted")
        self._reader = Latest(self)
        self._reading = False
        self.editor.changed.connect(self.refresh)

    @property
    def tilt(self) -> Tilt | None:
        """The scanner's, for reading the scan anew."""
        return self.state.study.cohort.tilt

    def arrange(self, heading: Part, *parts: Part, last: Part = None) -> None:
        """With these in the side panel, around what every such dialog has."""
        shared = self.orientation, self.assumptions
        panel = side_panel(340, heading, self.question, *parts, *shared, last)
        middle = row(self.editor, panel)
        self.lay_out(column(middle, row(self.status, None, self.cancel, self.confirm)))

    def read(self, work: Callable[[], ImportedVisit], *, afresh: bool = True) -> None:
        """Unless it is `afresh`, the result is one more step that can be undone."""
        self._reading = True
        if afresh:
            self.editor.show_message("Reading…")
        self.refresh()
        self._reader.request(lambda: first_step(work()), self._arrive, self._fail)

    def stop_reading(self) -> None:
        self._reading = False
        self._reader.drop()
        self.editor.stop_tracing()

    @property
    def is_ready(self) -> bool:
        busy = self._reading or self.editor.is_tracing
        return bool(self.editor.imported and self.editor.imported.curve) and not busy

    def refresh(self) -> None:
        shown = self.editor.imported
        imported = shown or ImportedVisit()
        self.assumptions.state(imported.assumptions, self.state.gate.message)
        self.orientation.setVisible(imported.scan_frame is not None)
        self.orientation.setEnabled(not self._reading)
        self.editor.setEnabled(not self._reading)
        self.status.setText("Looking for the back…" if self._reading and shown else "")
        self.confirm.setEnabled(self.is_ready)
        problem = imported.problem
        if problem and imported.guessed and not imported.curve:
            go_on = "Yes: propose the curve", partial(self._turn, "LPS")
            self._say(f"{problem.cause} {_GUESSED}", [go_on])
        elif problem:
            self._say(f"{problem.cause} {_CLICKED if imported.curve else _TURN_IT}")
        elif shown or self._reading:
            self.question.ask("")

    def ask_about(self, problem: ImportProblem) -> None:
        """A problem that leaves nothing to show."""
        self.ask(f"{problem.cause} {worded(problem.cure)}", ())

    def ask(self, text: str, answers: Sequence[Answer]) -> None:
        self.editor.show_message("Answer the question on the right to see the back.")
        self._say(text, answers)

    def _say(self, text: str, answers: Sequence[Answer] = ()) -> None:
        self.question.ask(self.state.gate.message(text), answers)

    def _arrive(self, step: Step) -> None:
        self._reading, imported = False, step[0]
        if imported.problem and not imported.surface:
            self.ask_about(imported.problem)
        else:
            self.viewport.look_from("back")
            self.editor.push(step)

    def _fail(self, error: BaseException) -> None:
        self._reading = False
        if isinstance(error, BackvalleyError):
            error = BackvalleyError(error.cause, worded(error.cure), error.file)
            if self.editor.imported:
                self.refresh()
                self._say(explanation(error))
                return
        self.reject()
        show_error(error)

    def _turn_button(self, name: str) -> QPushButton:
        symbol, way, axes = _TURNS[name]
        return button(name, partial(self._turn, axes), symbol=symbol, tip=f"A quarter turn, {way}.")

    def _turn(self, axes: str) -> None:
        assert self.editor.imported
        self.read(partial(turned, self.editor.imported, axes, self.tilt), afresh=False)

    def _crop(self) -> None:
        def read(box: Box | None) -> None:
            assert scan
            self.read(partial(recropped, scan, box, self.tilt), afresh=False)

        scan = self.editor.imported
        assert scan and isinstance(scan.surface, SurfaceFile)
        CropDialog(self, self.state, scan.surface, read)


class CurveDialog(VisitDialog):
    """Editing the curve of a scan that is already in the study."""

    def __init__(
        self,
        window: QWidget,
        state: AppState,
        trainer: Trainer,
        case_id: str,
        stage: str,
    ) -> None:
        cohort = state.study.cohort
        colour = BEFORE if is_before(cohort, stage) else AFTER
        super().__init__(window, state, "Edit the curve", colour)
        self._trainer, self._case_id, self._stage = trainer, case_id, stage
        self._trains = case_id in cohort and cohort[case_id].trains and stage in cohort.stages
        patient = cohort.patient(case_id)
        visit = self._visit = patient.visits[stage]
        notes = [
            ""
            if visit.confirmed
            else "C7 and L5 were found automatically: nobody has checked them.",
            "The study learns from this case: a change trains it again." * self._trains,
        ]
        self.confirm.setText("Confirm the curve")
        self.arrange(
            label(
                f"{self.state.case_name(case_id)}, {stage_words(stage)}",
                "title",
                wrap=True,
            ),
            *(label(note, "muted", wrap=True) for note in notes if note),
        )
        synthetic = cohort.synthetic or patient.attributes.get(ORIGIN) == "synthetic"
        self.read(lambda: replace(reopened(visit), synthetic=synthetic))

    def finish(self) -> None:
        assert self.editor.imported
        visit = confirm_curve(self.editor.imported)
        self.accept()
        if visit is not self._visit:
            self.state.edit(lambda now: edits.with_visit(now, self._case_id, self._stage, visit))
            if self._trains or self._visit.waits:
                self._trainer.start()
