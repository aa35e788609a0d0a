"""What the user says about files: units, axes, the task, dates and identifying columns."""

from functools import partial
from itertools import permutations

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QDoubleSpinBox, QWidget

from backvalley.core.importing.inspection import Inspection
from backvalley.core.importing.options import ImportOptions
from backvalley.core.importing.problems import ImportProblem
from backvalley.core.io.words import listed
from backvalley.core.model.errors import Cure, InputError
from backvalley.core.model.frame import LEVEL, Frame, Tilt, axes_meaning

from ..widgets.basics import GAP, column, label, literal, narrow_box, tooltip
from .base_dialog import DATE_ORDERS, UNITS, Answer, Question, add_row, empty, form_layout, worded

_INCOMPLETE = "Choose all three: one sideways, one to the front or back, and one up or down."
_MIRRORED = (
    "These axes are left-handed, so right and left are swapped to match. Check the R and L marks."
)
_GUESSES = (
    " These are guesses from the shape. Take one only if you know it to be true of your "
    "files; otherwise choose the axes below."
)
_TILT = (
    "How far the top of a plumb line leans in the scans: forward, and to the patient's left. A "
    "study keeps this for its later scans. Without it, a scan is levelled by any floor it shows."
)
_DIRECTIONS = {
    "L": "patient's left",
    "R": "patient's right",
    "P": "back",
    "A": "front",
    "S": "head (up)",
    "I": "feet (down)",
}


class FrameForm(QWidget):
    """The units and axes of files, in plain words."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setToolTip(tooltip("What a file declares about itself comes before these."))
        form = form_layout(self)
        self.unit_box = self._box(UNITS)
        add_row(form, "Units", self.unit_box)
        self.axis_boxes = [self._box(_DIRECTIONS) for _ in range(3)]
        for axis, box in zip("xyz", self.axis_boxes, strict=True):
            add_row(form, f"+{axis} points to", box)
        self.hint = label(role="muted", wrap=True)
        form.addRow(self.hint)
        self.hint.hide()
        self.tilted = QCheckBox("The scanner's tilt is known")
        self.tilted.setToolTip(tooltip(_TILT))
        self.angles = [self._angle_box() for _ in LEVEL]
        tilt = QWidget()
        tilt_form = form_layout(tilt)
        for title, angle in zip(("Leans forward", "Leans left"), self.angles, strict=True):
            add_row(tilt_form, title, angle)
        form.addRow(self.tilted)
        form.addRow(tilt)
        tilt.hide()
        self.tilted.toggled.connect(tilt.setVisible)
        self.tilted.clicked.connect(self.changed)

    @property
    def tilt(self) -> Tilt | None:
        pitch, roll = (box.value() for box in self.angles)
        return (pitch, roll) if self.tilted.isChecked() else None

    def show_tilt(self, tilt: Tilt | None) -> None:
        self.tilted.setChecked(tilt is not None)
        for box, angle in zip(self.angles, tilt or LEVEL, strict=True):
            with QSignalBlocker(box):
                box.setValue(angle)

    @property
    def units(self) -> str | None:
        return self.unit_box.currentData() or None

    @property
    def axes(self) -> str | None:
        return "".join(box.currentData() for box in self.axis_boxes) or None

    @property
    def is_complete(self) -> bool:
        return self._advice() != _INCOMPLETE

    def question(self, *problems: ImportProblem) -> tuple[str, list[Answer]]:
        """The problems in words, and an answer for each unit and axes that their cures name."""
        options = [option for problem in problems for option in Cure(problem.cure).options]
        units, axes = ([str(v) for n, v in options if v and n == k] for k in ("units", "axes"))
        text = "\n\n".join(f"{problem.cause} {worded(problem.cure)}" for problem in problems)
        return text + _GUESSES * bool(axes), [
            *((f"In {UNITS[u]}", partial(self._set_units, u)) for u in units),
            *((f"{a}: {axes_meaning(a)}", partial(self.choose_axes, a)) for a in axes),
        ]

    def show_axes(self, axes: str) -> None:
        for box, letter in zip(self.axis_boxes, axes, strict=True):
            box.setCurrentIndex(box.findData(letter))

    def choose_axes(self, axes: str) -> None:
        self.show_axes(axes)
        self._announce()

    def reset(self) -> None:
        for box in (self.unit_box, *self.axis_boxes):
            box.setCurrentIndex(0)
        self.hint.hide()

    def _box(self, choices: dict[str, str]) -> QComboBox:
        box = narrow_box()
        box.addItem("Automatic", "")
        for value, words in choices.items():
            box.addItem(words.capitalize(), value)
        box.activated.connect(self._announce)
        return box

    def _angle_box(self) -> QDoubleSpinBox:
        box = QDoubleSpinBox(minimum=-90, maximum=90, singleStep=0.5, suffix="°")
        box.setKeyboardTracking(False)
        box.setToolTip(tooltip(_TILT))
        box.valueChanged.connect(self.changed)
        return box

    def _set_units(self, units: str) -> None:
        self.unit_box.setCurrentIndex(self.unit_box.findData(units))
        self._announce()

    def _advice(self) -> str:
        try:
            return _MIRRORED if Frame(self.axes or "LPS").is_mirrored else ""
        except InputError:
            return _INCOMPLETE

    def _announce(self) -> None:
        self.hint.setText(self._advice())
        self.hint.setVisible(bool(self.hint.text()))
        self.changed.emit()


class ImportChoices(QWidget):
    changed = Signal()
    # Only the stages have changed, so the files need not be read again.
    task_changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.question = Question()
        self.frame_form = FrameForm()
        self.frame_form.changed.connect(self.changed)
        self.stages = QWidget()
        self.stage_boxes = narrow_box(), narrow_box()
        form = form_layout(self.stages)
        for title, box in zip(("Predict from", "Outcome"), self.stage_boxes, strict=True):
            box.setPlaceholderText("Choose a stage")
            box.activated.connect(self._choose_task)
            add_row(form, title, box)
        self.dates, self.date_box = QWidget(), narrow_box()
        for order, words in ((None, "Automatic"), *DATE_ORDERS.items()):
            self.date_box.addItem(words, order)
        self.date_box.activated.connect(self.changed)
        add_row(form_layout(self.dates), "Dates", self.date_box)
        self.ticks: dict[str, QCheckBox] = {}
        self._tick_column = column()
        self._tick_column.setSpacing(GAP // 2)
        self.columns = QWidget()
        self.columns.setLayout(
            column(
                label("Columns that identify people", "heading"),
                label("They stay out of the study unless you tick them.", "muted", wrap=True),
                self._tick_column,
            )
        )
        self.columns.setContentsMargins(0, GAP, 0, 0)
        heading = label("How the files are read", "heading")
        layout = column(
            self.question, heading, self.stages, self.frame_form, self.dates, self.columns
        )
        layout.setSpacing(GAP - 2)
        self.setLayout(layout)
        self.reset()

    @property
    def options(self) -> ImportOptions | None:
        """None while the choices are half made."""
        first, second = (box.currentText() for box in self.stage_boxes)
        chosen = len({first, second} - {""}) if self._is_chosen else 0
        if not self.frame_form.is_complete or chosen == 1:
            return None
        return ImportOptions(
            self.frame_form.units,
            self.frame_form.axes,
            (first, second) if chosen else None,
            tuple(name for name, tick in self.ticks.items() if tick.isChecked()),
            dates=self.date_box.currentData(),
            tilt=self.frame_form.tilt,
        )

    def reset(self) -> None:
        self.frame_form.reset()
        self.question.ask("")
        self._offer_columns(())
        for box in self.stage_boxes:
            box.clear()
        self._is_chosen = False
        self.stages.hide()
        self.date_box.setCurrentIndex(0)
        self.dates.hide()

    def adapt(self, inspection: Inspection) -> None:
        """Offer the stages and columns that were found, and ask what is unclear."""
        asks_stages = any(question.kind == "stages" for question in inspection.questions)
        found = inspection.stages
        for box, stage in zip(self.stage_boxes, inspection.task or ("", ""), strict=True):
            box.clear()
            box.addItems(found)
            box.setCurrentIndex(box.findText(stage))
        self.stages.setVisible(len(found) > 1 and set(found) != {"before", "after"})
        if any(p.kind == "dates" and p.case_id is None for p in inspection.problems):
            self.dates.show()
        if inspection.identifying_columns and not self.ticks:
            self._offer_columns(inspection.identifying_columns)
        text, answers = self.frame_form.question(*inspection.questions)
        if asks_stages and len(found) > 1:
            text = f"These files have the stages {listed(found)}. Which is predicted from which?"
        if asks_stages and len(found) == 2:
            answers = [self._stage_answer(*pair) for pair in permutations(found)]
        self.question.ask(text, answers)

    def _stage_answer(self, first: str, second: str) -> Answer:
        return f"Predict “{second}” from “{first}”", partial(self._set_stages, first, second)

    def _set_stages(self, *stages: str) -> None:
        for box, stage in zip(self.stage_boxes, stages, strict=True):
            box.setCurrentIndex(box.findText(stage))
        self._choose_task()

    def _choose_task(self) -> None:
        self._is_chosen = True
        self.task_changed.emit()

    def _offer_columns(self, names: tuple[str, ...]) -> None:
        empty(self._tick_column)
        self.ticks = {name: QCheckBox(literal(name)) for name in names}
        for tick in self.ticks.values():
            tick.setMinimumWidth(1)
            tick.clicked.connect(self.changed)
            self._tick_column.addWidget(tick)
        self.columns.setVisible(bool(names))
