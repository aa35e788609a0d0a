"""The units and axes of files, in plain words."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QWidget

from backvalley.core.importing.visit_import import is_mirrored
from backvalley.core.model.errors import InputError
from backvalley.core.model.frame import axes_meaning

from ..widgets.basics import label, narrow_box, tooltip
from .parts import Answer, add_row, form_layout
from .wording import DIRECTIONS, UNITS, named_axes, named_units

_INCOMPLETE = "Choose all three: one sideways, one to the front or back, and one up or down."
_MIRRORED = (
    "These axes are left-handed, so right and left are swapped to match. Check the R and L marks."
)


class FrameForm(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setToolTip(tooltip("What a file declares about itself comes before these."))
        form = form_layout(self)
        self.unit_box = self._box(UNITS)
        add_row(form, "Units", self.unit_box)
        self.axis_boxes = [self._box(DIRECTIONS) for _ in range(3)]
        for axis, box in zip("xyz", self.axis_boxes, strict=True):
            add_row(form, f"+{axis} points to", box)
        self.hint = label(role="muted", wrap=True)
        form.addRow(self.hint)
        self.hint.hide()

    @property
    def units(self) -> str | None:
        return self.unit_box.currentData() or None

    @property
    def axes(self) -> str | None:
        return "".join(box.currentData() for box in self.axis_boxes) or None

    @property
    def is_complete(self) -> bool:
        return self._advice() != _INCOMPLETE

    def answers(self, cure: str) -> list[Answer]:
        """One for each of the units and axes that a reader's advice names."""
        return [
            *((f"In {UNITS[u]}", partial(self._set_units, u)) for u in named_units(cure)),
            *((f"{a}: {axes_meaning(a)}", partial(self.choose_axes, a)) for a in named_axes(cure)),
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

    def _set_units(self, units: str) -> None:
        self.unit_box.setCurrentIndex(self.unit_box.findData(units))
        self._announce()

    def _advice(self) -> str:
        try:
            return _MIRRORED if is_mirrored(self.axes or "LPS") else ""
        except InputError:
            return _INCOMPLETE

    def _announce(self) -> None:
        self.hint.setText(self._advice())
        self.hint.setVisible(bool(self.hint.text()))
        self.changed.emit()
