"""Which method predicts: the recommended one, the learned metric, or any other from a menu."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QMenu, QWidget

from backvalley.core.study.study import PAPER_METHOD

from ..app.state import AppState
from ..widgets.basics import ShortLabel, column, label, literal, row, tooltip
from .parts import add_action, choice, with_menu
from .readings import Reading

_LONGEST_NAME = 14


class MethodPicker(QWidget):
    changed = Signal()

    def __init__(self, state: AppState) -> None:
        super().__init__()
        self._state = state
        self._chosen: str | None = None
        self.recommended = choice("", lambda: self.choose(None))
        self.learned = choice("", lambda: self.choose(self._learned_key))
        self.others = with_menu(choice(""), self._offer)
        self._lead = label("Predicted by ", "muted")
        self.origin = ShortLabel("muted")
        self.origin.setStyleSheet("font-size: 11px;")
        buttons = row(self._lead, self.recommended, self.learned, self.others, None)
        buttons.setSpacing(2)
        layout = column(buttons, self.origin)
        layout.setSpacing(4)
        self.setLayout(layout)

    @property
    def key(self) -> str | None:
        """None only in a study without methods."""
        keys = [method.key for method in self._state.study.methods]
        if self._chosen in keys:
            return self._chosen
        return self._state.forecaster.default_key if keys else None

    def choose(self, key: str | None) -> None:
        self._chosen = key
        self.changed.emit()

    def show_reading(self, reading: Reading | None) -> None:
        study, key = self._state.study, self.key
        default = self._state.forecaster.default_key if key else None
        fixed = bool(reading and reading.is_saved and reading.subject.case.after)
        other = None if key in (default, self._learned_key) else key
        for widget, own, tip in (
            (self.recommended, default, "the recommended method"),
            (self.learned, self._learned_key, "the mean outcome of the most similar patients"),
            (self.others, other, "click for the other methods"),
        ):
            name = study.method(own).label if own else "Other"
            short = name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 1]}…"
            widget.setText(literal(f"{short} ▾" if widget is self.others else short))
            widget.setToolTip(tooltip(f"{name}: {tip}."))
            widget.setChecked(own == key and not fixed)
            widget.setEnabled(reading is not None and not fixed)
            widget.setVisible(own is not None or (widget is self.others and key is not None))
        self.origin.say(_origin(reading) if reading else "")

    @property
    def _learned_key(self) -> str | None:
        entry = self._state.study.first_of_kind(PAPER_METHOD)
        return entry.key if entry and entry.key != self._state.forecaster.default_key else None

    def _offer(self, menu: QMenu) -> None:
        study = self._state.study
        for method in study.methods:
            text = method.label if study.result(method.key) else f"{method.label} (not trained)"
            add_action(menu, text, partial(self.choose, method.key), checked=method.key == self.key)


def _origin(reading: Reading) -> str:
    prediction = reading.subject.prediction
    if prediction is None:
        return "No prediction yet."
    if reading.is_saved:
        return f"As saved on {prediction.made_on:%Y-%m-%d}, by {prediction.method}."
    if prediction.held_out:
        return "Held out: predicted without this patient's outcome."
    members = f"{prediction.accuracy.cases:,} {reading.subject.cohort.members}"
    return f"Predicted from {members}, who do not include this one."
