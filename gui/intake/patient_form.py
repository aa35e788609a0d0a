"""A new patient's ID and attributes."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from backvalley.core.io.tables.cells import cleaned
from backvalley.core.model.cohort import ORIGIN, Attribute
from backvalley.core.model.errors import InputError
from backvalley.core.model.privacy import public_attributes
from backvalley.core.study.edits import is_taken, namesake, unique_id

from ..app.state import AppState
from ..widgets.attributes import TypedAttribute, plain_title
from ..widgets.basics import narrow_box, tooltip
from .parts import add_row, form_layout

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
        gate = state.gate
        proposed = unique_id(cohort, name)
        self.case_id = QLineEdit(gate.text(proposed))
        # Where the file's name is hidden, it still gives the ID unless one is typed.
        self._unseen_id = gate.text("", proposed)
        self.case_id.setPlaceholderText(gate.text("", "The file's name"))
        self.case_id.textChanged.connect(self.changed)
        add_row(form, "ID", self.case_id)
        self.same_as = narrow_box(["Nobody in this study", *gate.case_names])
        self.same_as.setToolTip(tooltip(_SAME))
        if member := namesake(cohort, name):
            self.same_as.setCurrentIndex(cohort.number(member.id))
        add_row(form, "Same person as", self.same_as)
        self.fields: dict[str, QLineEdit] = {}
        self._kinds: dict[str, TypedAttribute] = {}
        inputs = state.study.settings.attributes
        others = (each for each in gate.attributes if each != ORIGIN)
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
        return cleaned(self.case_id.text()) or self._unseen_id

    @property
    def attributes(self) -> dict[str, Attribute]:
        return {name: self._kinds[name].read(field.text()) for name, field in self.fields.items()}

    @property
    def fault(self) -> str:
        if not self.chosen_id:
            return "Give the patient an ID."
        if is_taken(self._cohort, self.chosen_id):
            return "Another case has this ID. Choose a new one."
        try:
            _ = self.attributes
        except InputError as error:
            return str(error)
        return ""

    def _field(self, name: str, is_input: bool) -> QWidget:
        self._kinds[name] = kind = TypedAttribute(name, self._cohort.cases)
        widget: QLineEdit | QComboBox
        widget = self.fields[name] = line = QLineEdit()
        if 0 < len(kind.words) <= _MOST_CATEGORIES and name in public_attributes(self._cohort):
            widget = narrow_box()
            widget.setLineEdit(line)
            widget.setCompleter(None)  # type: ignore[arg-type]
            widget.addItems(["", *kind.words])
        line.setPlaceholderText("Cohort's average" if is_input else "Optional")
        line.textChanged.connect(self.changed)
        return widget
