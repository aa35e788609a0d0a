"""A new patient's ID and attributes."""

from math import isnan

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from backvalley.core.io.tables.cells import cleaned, folded, is_missing, number
from backvalley.core.model.cohort import Attribute
from backvalley.core.study.admission import ORIGIN, is_taken, namesake, unique_id

from ..patients.columns import plain_title, shown_attributes
from ..state import AppState
from ..widgets.basics import tooltip
from .parts import add_row, form_layout, narrow_box

_INPUT = "The prediction uses this. Left empty, the cohort's average stands in."
_SAME = "If this is another visit of someone in the study, their own outcome is not learned from."
# A column with more values holds notes or names, not categories to pick from.
_MOST_CATEGORIES = 30


class PatientForm(QWidget):
    changed = Signal()

    def __init__(self, state: AppState, name: str) -> None:
        super().__init__()
        self._cohort = cohort = state.study.cohort
        form = form_layout(self)
        self.case_id = QLineEdit(unique_id(cohort, name))
        self.case_id.textChanged.connect(self.changed)
        add_row(form, "ID", self.case_id)
        self.same_as = narrow_box()
        self.same_as.addItems(
            ["Nobody in this study", *(state.case_name(c.id) for c in cohort.cases)]
        )
        self.same_as.setToolTip(tooltip(_SAME))
        if member := namesake(cohort, name):
            self.same_as.setCurrentIndex(cohort.number(member.id))
        add_row(form, "Same person as", self.same_as)
        self.fields: dict[str, QLineEdit] = {}
        self._categories: dict[str, dict[str, str]] = {}
        inputs = state.study.settings.attributes
        others = (each for each in shown_attributes(cohort, state.presenting) if each != ORIGIN)
        for each in dict.fromkeys((*inputs, *others)):
            field, title = self._field(each, each in inputs), plain_title(each)
            if each in inputs:
                add_row(form, f"{title} (input)", field, "heading").setToolTip(tooltip(_INPUT))
            else:
                add_row(form, title, field).setToolTip(tooltip(title))

    @property
    def member(self) -> str | None:
        """The case of the same person, if there is one."""
        place = self.same_as.currentIndex()
        return self._cohort.cases[place - 1].id if place else None

    @property
    def chosen_id(self) -> str:
        return cleaned(self.case_id.text())

    @property
    def attributes(self) -> dict[str, Attribute]:
        return {name: self._value(name) for name in self.fields}

    @property
    def fault(self) -> str:
        if not self.chosen_id:
            return "Give the patient an ID."
        if is_taken(self._cohort, self.chosen_id):
            return "Another case has this ID. Choose a new one."
        for name, value in self.attributes.items():
            if isinstance(value, float) and isnan(value):
                return f"'{name}' must be a number, as it is in the cohort."
        return ""

    def _field(self, name: str, is_input: bool) -> QWidget:
        values = {case.attributes.get(name) for case in self._cohort.cases}
        texts = sorted(value for value in values if isinstance(value, str))
        widget: QLineEdit | QComboBox
        widget = self.fields[name] = line = QLineEdit()
        if not any(isinstance(value, float) for value in values):
            self._categories[name] = {folded(text): text for text in texts}
        if 0 < len(texts) <= _MOST_CATEGORIES:
            widget = narrow_box()
            widget.setLineEdit(line)
            widget.setCompleter(None)  # type: ignore[arg-type]
            widget.addItems(["", *texts])
        line.setPlaceholderText("Cohort's average" if is_input else "Optional")
        line.textChanged.connect(self.changed)
        return widget

    def _value(self, name: str) -> Attribute:
        text = cleaned(self.fields[name].text())
        if is_missing(text):
            return None
        if name in self._categories:
            return self._categories[name].get(folded(text), text)
        return number(text, decimal_comma="," in text)
