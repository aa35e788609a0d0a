"""A scan or curve that has just come in: a new patient, or the outcome of one."""

from functools import partial
from typing import Literal

from PySide6.QtWidgets import QRadioButton

from backvalley.core.evaluation.folds import MIN_PATIENTS
from backvalley.core.figures.look import AFTER, BEFORE
from backvalley.core.io.options import ImportOptions
from backvalley.core.model.cohort import Visit
from backvalley.core.study import admission
from backvalley.core.study.arrivals import read_arrival
from backvalley.core.study.dropped import Dropped

from ..shell import Shell
from ..state import AppState
from ..widgets.basics import Notice, column, label, literal, tooltip
from .patient_form import PatientForm
from .visit_dialog import VisitDialog

Role = Literal["new", "outcome", "outcome only"]
_TOO_FEW = f"A prediction needs at least {MIN_PATIENTS} past patients with an outcome."


def outcome_offer(state: AppState, files: Dropped) -> tuple[str | None, Role]:
    """Whose outcome the files could be, and whether their name says that they are."""
    named = admission.namesake(state.study.cohort, files.name)
    if named and named.after is None:
        return named.id, "outcome" if files.stage == "post" else "new"
    return (state.case.id if state.case and state.case.after is None else None), "new"


class PatientDialog(VisitDialog):
    def __init__(
        self, shell: Shell, files: Dropped, outcome_of: str | None = None, role: Role = "new"
    ) -> None:
        super().__init__(shell, "", BEFORE)
        self._files = files
        self._outcome_of = outcome_of
        self.heading = label(role="title", wrap=True)
        names = label(", ".join(path.name for path in files.paths), "muted")
        names.setMinimumWidth(1)
        names.setToolTip(tooltip("\n".join(map(str, files.paths))))
        self.as_new = QRadioButton("A new patient")
        whose = self.state.case_name(outcome_of) if outcome_of else ""
        self.as_outcome = QRadioButton(literal(f"The outcome of {whose}"), minimumWidth=1)
        self._whose = whose
        top = column(self.heading, names, self.as_new, self.as_outcome)
        top.setSpacing(4)
        self.form = PatientForm(self.state, files.name)
        self.warning = Notice("warning")
        self.arrange(top, self.warning, self.form)
        (self.as_new if role == "new" else self.as_outcome).setChecked(True)
        for choice in (self.as_new, self.as_outcome):
            choice.setVisible(outcome_of is not None and role != "outcome only")
        self.frame_form.setVisible(files.curve is not None)
        self.as_outcome.toggled.connect(self._change_role)
        self.form.changed.connect(self.refresh)
        self.frame_form.changed.connect(self._read_files)
        self._change_role()
        self._read_files()
        self.form.case_id.setFocus()

    def refresh(self) -> None:
        super().refresh()
        cohort, sheet, is_new = self.state.study.cohort, self.editor.sheet, self.as_new.isChecked()
        warnings = [_TOO_FEW] if is_new and len(cohort.training) < MIN_PATIENTS else []
        if sheet and sheet.curve:
            warnings.append(admission.mixing_warning(cohort, sheet.arrival.synthetic))
            if not is_new and self._outcome_of in cohort:
                assert self._outcome_of
                case = cohort[self._outcome_of]
                warnings.append(admission.outcome_warning(case, sheet.curve.span))
        fault = self.form.fault if is_new else ""
        self.warning.say("\n\n".join(filter(None, (fault, *warnings))))
        self.confirm.setEnabled(self.is_ready and not fault)

    def finish(self) -> None:
        sheet = self.editor.sheet
        assert sheet
        add = self._add_patient if self.as_new.isChecked() else self._attach_outcome
        self.accept()
        self.state.select(add(sheet.confirmed(), sheet.arrival.synthetic))
        self.state.workspace_requested.emit("patients")

    def _add_patient(self, visit: Visit, synthetic: bool) -> str:
        state, form = self.state, self.form
        case = admission.new_case(
            state.study.cohort,
            form.chosen_id,
            visit,
            form.attributes,
            synthetic=synthetic,
            same_as=form.member,
        )
        state.edit(lambda study: study.with_case(case))
        if state.study.methods and not state.study.result(state.forecaster.default_key):
            self.shell.trainer.start()
        return case.id

    def _attach_outcome(self, visit: Visit, synthetic: bool) -> str:
        case_id = self._outcome_of
        assert case_id
        self.state.edit(
            lambda now: admission.with_outcome(now, case_id, visit, synthetic=synthetic)
        )
        return case_id

    def _change_role(self) -> None:
        is_new = not self.as_outcome.isChecked()
        self.setWindowTitle("New patient" if is_new else "Attach an outcome")
        self.heading.setText("New patient" if is_new else f"Outcome of {self._whose}")
        self.confirm.setText("Confirm and predict" if is_new else "Confirm and attach")
        self.form.setVisible(is_new)
        self.editor.colour = BEFORE if is_new else AFTER
        self.editor.redraw()
        self.refresh()

    def _read_files(self) -> None:
        form = self.frame_form
        if form.is_complete:
            self.read(partial(read_arrival, self._files, ImportOptions(form.units, form.axes)))
        else:
            self.stop_reading()
            self.editor.show_message("Choose where all three axes point.")
