"""Dialogs in which one visit's curve is checked and edited, beside how its file was read."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Literal

import numpy as np
from PySide6.QtWidgets import QPushButton, QWidget

from backvalley.core.figures.look import AFTER, BEFORE
from backvalley.core.importing.options import ImportOptions
from backvalley.core.importing.visit_import import ImportedVisit, read_scanned, reopened, turned
from backvalley.core.io.meshes.reading import SurfaceFile
from backvalley.core.model.arrays import Floats
from backvalley.core.model.errors import BackvalleyError

from ..app.background import Latest
from ..app.dialogs import explanation, show_error
from ..app.shell import Shell
from ..widgets.basics import Part, button, column, label, row
from .base_dialog import Answer, Assumptions, Question, ViewportDialog, side_panel
from .editor import Editor, Snapshot
from .wording import plain, question_for

# Quarter turns in the patient frame. None of them mirrors.
_TURNS = {
    "Turn": ("axis-z-rotate-clockwise", "about the vertical", [[0, -1, 0], [1, 0, 0], [0, 0, 1]]),
    "Roll": ("rotate-right", "clockwise on the screen", [[0, 0, -1], [0, 1, 0], [1, 0, 0]]),
    "Tip": ("axis-x-rotate-clockwise", "top towards you", [[1, 0, 0], [0, 0, 1], [0, -1, 0]]),
}
_TURN_IT = (
    "Turn the scan until the patient stands upright with their back to you. If no curve is "
    "proposed then, click C7 and L5."
)
_GUESSED = "Does the patient stand upright here, with their back to you? If not, turn the scan."
_CLICKED = "Confirm only if you see the patient's back, upright: otherwise the sides are swapped."


class VisitDialog(ViewportDialog):
    def __init__(self, shell: Shell, title: str, colour: str) -> None:
        super().__init__(shell, title, 1000, 680)
        self.editor = Editor(self.viewport, self.state.look, colour)
        self.question = Question()
        self.turns = {name: self._turn_button(name) for name in _TURNS}
        self.orientation = QWidget()
        self.orientation.setLayout(
            column(label("Not upright, or not from behind?", "heading"), row(*self.turns.values()))
        )
        self.orientation.hide()
        self.assumptions = Assumptions()
        self.status = label(role="muted")
        self._reader = Latest(self)
        self._reading = False
        self.editor.changed.connect(self.refresh)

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
        self._reader.request(lambda: Snapshot.of(work()), self._arrive, self._fail)

    def stop_reading(self) -> None:
        self._reading = False
        self._reader.drop()

    @property
    def is_ready(self) -> bool:
        return bool(self.editor.snapshot and self.editor.snapshot.curve) and not self._reading

    def refresh(self) -> None:
        snapshot = self.editor.snapshot
        imported = snapshot.imported if snapshot else ImportedVisit()
        self.assumptions.state(tuple(map(self.state.gate.message, imported.assumptions)))
        self.orientation.setVisible(imported.scan_frame is not None)
        self.orientation.setEnabled(not self._reading)
        self.editor.setEnabled(not self._reading)
        self.status.setText("Looking for the back…" if self._reading and snapshot else "")
        self.confirm.setEnabled(self.is_ready)
        question = imported.question
        if snapshot and question and imported.guessed and not snapshot.curve:
            go_on = "Yes: propose the curve", partial(self._turn, np.eye(3))
            self._say(f"{question.cause} {_GUESSED}", [go_on])
        elif snapshot and question:
            self._say(f"{question.cause} {_CLICKED if snapshot.curve else _TURN_IT}")
        elif snapshot or self._reading:
            self.question.ask("")

    def answers(self, cure: str) -> Sequence[Answer]:
        """Buttons for what a reader advises."""
        return ()

    def ask(self, text: str, answers: Sequence[Answer]) -> None:
        self.editor.show_message("Answer the question on the right to see the back.")
        self._say(text, answers)

    def _say(self, text: str, answers: Sequence[Answer] = ()) -> None:
        self.question.ask(self.state.gate.message(text), answers)

    def _arrive(self, snapshot: Snapshot) -> None:
        self._reading = False
        question = snapshot.imported.question
        if question and not snapshot.mesh:
            self.ask(question_for(question.cause, question.cure), self.answers(question.cure))
        else:
            self.viewport.look_from("back")
            self.editor.push(snapshot)

    def _fail(self, error: BaseException) -> None:
        self._reading = False
        if not isinstance(error, BackvalleyError):
            self.reject()
            show_error(error)
        elif self.editor.snapshot:
            self.refresh()
            self._say(plain(explanation(error)))
        else:
            self.reject()
            show_error(BackvalleyError(error.cause, plain(error.cure), error.file))

    def _turn_button(self, name: str) -> QPushButton:
        symbol, way, matrix = _TURNS[name]
        turn = partial(self._turn, np.array(matrix, dtype=float))
        return button(name, turn, symbol=symbol, tip=f"A quarter turn, {way}.")

    def _turn(self, matrix: Floats) -> None:
        assert self.editor.snapshot
        imported = self.editor.snapshot.imported
        frame, source = imported.scan_frame, imported.source
        assert frame and isinstance(source, SurfaceFile)
        options = ImportOptions(frame.units, turned(frame.axes, matrix))
        self.read(partial(read_scanned, source.path, options), afresh=False)


class CurveDialog(VisitDialog):
    """Editing the curve of a scan that is already in the study."""

    def __init__(self, shell: Shell, case_id: str, stage: Literal["before", "after"]) -> None:
        super().__init__(shell, "Edit the curve", BEFORE if stage == "before" else AFTER)
        cohort = self.state.study.cohort
        case, self._case_id, self._stage = cohort[case_id], case_id, stage
        visit = getattr(case, stage)
        notes = [
            ""
            if visit.confirmed
            else "C7 and L5 were found automatically: nobody has checked them.",
            "The study learns from this case: a change trains it again." * case.trains,
        ]
        self.confirm.setText("Confirm the curve")
        self.arrange(
            label(
                f"{self.state.case_name(case_id)}, {cohort.stages[stage == 'after']}",
                "title",
                wrap=True,
            ),
            *(label(note, "muted", wrap=True) for note in notes if note),
        )
        synthetic = cohort.synthetic or case.is_stray
        self.read(lambda: replace(reopened(visit), synthetic=synthetic))

    def finish(self) -> None:
        assert self.editor.snapshot
        visit, cohort = self.editor.snapshot.confirmed(), self.state.study.cohort
        self.accept()
        if self._case_id in cohort and visit is not getattr(cohort[self._case_id], self._stage):
            case = cohort[self._case_id]
            edited = (
                replace(case, before=visit)
                if self._stage == "before"
                else replace(case, after=visit)
            )
            self.state.edit(lambda study: study.with_case(edited))
            if case.trains:
                self.shell.trainer.start()
