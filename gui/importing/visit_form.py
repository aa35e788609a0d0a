"""Whose a visit is, its stage and its date."""

from datetime import date

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from backvalley.core.io.tables.cells import cleaned
from backvalley.core.model.errors import InputError
from backvalley.core.model.privacy import HIDDEN, Gate
from backvalley.core.model.stages import stage_title
from backvalley.core.study import edits

from ..widgets.basics import narrow_box, tooltip
from .base_dialog import add_row, form_layout


class DateField(QLineEdit):
    """A date that the gate hides stays as it is, unless another is typed."""

    def __init__(self, gate: Gate, day: date | None) -> None:
        super().__init__(gate.text(day.isoformat()) if day else "")
        self._unseen = day if gate.presenting else None
        self.setPlaceholderText(HIDDEN if self._unseen else "YYYY-MM-DD, if known")

    @property
    def day(self) -> date | None:
        return edits.read_date(self.text()) or self._unseen


class VisitForm(QWidget):
    changed = Signal()

    def __init__(
        self, gate: Gate, patient_id: str | None, stage: str, day: date | None = None
    ) -> None:
        super().__init__()
        self._cohort = cohort = gate.cohort
        self._ids = [each.id for each in cohort.patients]
        self.patient = narrow_box([gate.case_name(each) for each in self._ids])
        self.patient.setPlaceholderText("Choose the patient")
        self.patient.setCurrentIndex(self._ids.index(patient_id) if patient_id else -1)
        self.stage_box = narrow_box([stage_title(each) for each in cohort.all_stages])
        self.stage_box.setEditable(True)
        self.stage_box.setCompleter(None)  # type: ignore[arg-type]
        self.stage_box.setToolTip(tooltip("Pick a stage, or type a new one, such as 5 years."))
        self.show_stage(stage)
        self.date = DateField(gate, day)
        self.rows = form_layout(self)
        for title, field in (
            ("Patient", self.patient),
            ("Stage", self.stage_box),
            ("Date", self.date),
        ):
            add_row(self.rows, title, field)
        self.patient.currentIndexChanged.connect(self.changed)
        self.stage_box.editTextChanged.connect(self.changed)
        self.date.textChanged.connect(self.changed)

    def show_stage(self, stage: str) -> None:
        self.stage_box.setCurrentIndex(self.stage_box.findText(stage_title(stage)))
        self.stage_box.setEditText(stage_title(stage))

    @property
    def patient_id(self) -> str | None:
        place = self.patient.currentIndex()
        return self._ids[place] if place >= 0 else None

    @property
    def stage(self) -> str:
        return self._cohort.stage_for(cleaned(self.stage_box.currentText()))

    @property
    def fault(self) -> str:
        try:
            _ = self.stage, self.date.day
        except InputError as error:
            return str(error)
        return ""
