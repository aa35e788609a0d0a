"""A scan or curve that has just come in: a new patient, or the outcome of one."""

from functools import partial
from typing import Literal

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QButtonGroup, QComboBox, QLineEdit, QPushButton, QWidget

from backvalley.core.evaluation.folds import MIN_PATIENTS
from backvalley.core.figures.look import AFTER, BEFORE
from backvalley.core.importing.options import ImportOptions
from backvalley.core.importing.problems import ImportProblem
from backvalley.core.importing.scans import confirm_curve
from backvalley.core.importing.visits import Dropped, import_visit
from backvalley.core.io.tables.cells import cleaned
from backvalley.core.model.cohort import ORIGIN, Attribute, Case, Visit
from backvalley.core.model.errors import InputError
from backvalley.core.model.frame import axes_meaning
from backvalley.core.model.privacy import public_attributes
from backvalley.core.study import edits
from backvalley.core.study.edits import is_taken, namesake, unique_id

from ..app.background import Latest
from ..app.state import AppState
from ..app.trainer import Trainer
from ..widgets.attributes import TypedAttribute, plain_title
from ..widgets.basics import Notice, ShortLabel, button, column, literal, narrow_box, row, tooltip
from .base_dialog import add_row, form_layout
from .option_forms import FrameForm
from .visit_dialog import VisitDialog

Role = Literal["new", "outcome", "outcome only"]
_TOO_FEW = f"A prediction needs at least {MIN_PATIENTS} past patients with an outcome."

_INPUT = "The prediction uses this. Left empty, the cohort's average stands in."
_SAME = "If this is another visit of someone in the study, their own outcome is not learned from."
# A column with more values holds notes or names, not categories to pick from.
_MOST_CATEGORIES = 30


def outcome_offer(state: AppState, files: Dropped) -> tuple[str | None, Role]:
    """Whose outcome the files could be, and whether their name says that they are."""
    named = edits.namesake(state.study.cohort, files.name)
    if named and named.after is None:
        return named.id, "outcome" if files.stage == "post" else "new"
    return (state.case.id if state.case and state.case.after is None else None), "new"


class PatientDialog(VisitDialog):
    def __init__(
        self,
        window: QWidget,
        state: AppState,
        trainer: Trainer,
        files: Dropped,
        outcome_of: str | None = None,
        role: Role = "new",
    ) -> None:
        super().__init__(window, state, "", BEFORE)
        self._trainer, self._files, self._outcome_of = trainer, files, outcome_of
        self._whose = self.state.case_name(outcome_of) if outcome_of else ""
        self.heading = ShortLabel("title")
        self.as_new, self.as_outcome = self._role_buttons(role)
        names = ShortLabel("muted")
        listed = ", ".join(path.name for path in files.paths), "\n".join(map(str, files.paths))
        names.say(*map(self.state.gate.text, listed))
        top = column(self.heading, names)
        top.setSpacing(2)
        self.form = PatientForm(self.state, files.name)
        self.warning = Notice("warning")
        self.frame_form = FrameForm()
        self.frame_form.hide()
        self.correct = button("Correct the units or axes…", self._offer_frame)
        last = column(row(self.correct, None), self.frame_form)
        roles = row(self.as_new, self.as_outcome)
        self.arrange(top, roles, self.warning, self.form, last=last)
        for choice in (self.as_new, self.as_outcome):
            choice.setVisible(outcome_of is not None and role != "outcome only")
        self.as_outcome.toggled.connect(self._change_role)
        self.form.changed.connect(self.refresh)
        self.frame_form.changed.connect(self._read_files)
        self.editor.changed.connect(self._follow_turns)
        self._warm_up_request: Latest | None = None
        self.editor.changed.connect(self._warm_up)
        self._change_role()
        self.form.case_id.setFocus()
        if mirrored := [frame for frame in state.study.cohort.frames if frame.is_mirrored]:
            self._ask_if_mirrored(mirrored[0].axes)
        else:
            self._read_files()

    def ask_about(self, problem: ImportProblem) -> None:
        self._offer_frame()
        self.ask(*self.frame_form.question(problem))

    def refresh(self) -> None:
        super().refresh()
        cohort, imported = self.state.study.cohort, self.editor.imported
        is_new = self.as_new.isChecked()
        warnings = [_TOO_FEW] if is_new and len(cohort.training) < MIN_PATIENTS else []
        if imported and imported.curve:
            warnings.append(edits.mixing_warning(cohort, imported.synthetic))
            if not is_new and self._outcome_of in cohort:
                assert self._outcome_of
                case = cohort[self._outcome_of]
                warnings.append(edits.outcome_warning(case, imported.curve.span))
        fault = self.form.fault if is_new else ""
        self.warning.say("\n\n".join(filter(None, (fault, *warnings))))
        self.confirm.setEnabled(self.is_ready and not fault)

    def finish(self) -> None:
        imported = self.editor.imported
        assert imported
        add = self._add_patient if self.as_new.isChecked() else self._attach_outcome
        self.accept()
        self.state.select(add(confirm_curve(imported), imported.synthetic))
        self.state.workspace_requested.emit("patients")

    def _add_patient(self, visit: Visit, synthetic: bool) -> str:
        state, form = self.state, self.form
        case = edits.new_case(
            state.study.cohort,
            form.chosen_id,
            visit,
            form.attributes,
            synthetic=synthetic,
            same_as=form.member,
        )
        state.edit(lambda study: study.with_case(case))
        if state.study.methods and not state.study.result(state.forecaster.default_key):
            self._trainer.start()
        return case.id

    def _attach_outcome(self, visit: Visit, synthetic: bool) -> str:
        case_id = self._outcome_of
        assert case_id
        stage = self.state.study.cohort.stages[1]
        self.state.edit(
            lambda now: edits.with_visit(now, case_id, stage, visit, synthetic=synthetic)
        )
        return case_id

    def _role_buttons(self, role: Role) -> list[QPushButton]:
        whose = self.fontMetrics().elidedText(self._whose, Qt.TextElideMode.ElideMiddle, 90)
        group, made = QButtonGroup(self), []
        for title in ("New patient", f"Outcome of {literal(whose)}"):
            made.append(QPushButton(title))
            made[-1].setCheckable(True)
            group.addButton(made[-1])
        made[role != "new"].setChecked(True)
        return made

    def _offer_frame(self) -> None:
        self.correct.hide()
        self.frame_form.show()

    def _ask_if_mirrored(self, axes: str) -> None:
        self.ask(
            f"The study's files had the left-handed axes {axes} ({axes_meaning(axes)}). A back's "
            "shape cannot show that, and a wrong answer swaps right and left. Has this file too?",
            [
                ("Yes, it is from the same system", partial(self.frame_form.choose_axes, axes)),
                ("No, its axes are right-handed", self._read_files),
            ],
        )

    def _follow_turns(self) -> None:
        imported = self.editor.imported
        frame = imported.scan_frame if imported else None
        if frame and self.frame_form.axes and self._files.curve is None:
            self.frame_form.show_axes(frame.axes)

    def _warm_up(self) -> None:
        """A prediction that is thrown away, so that its libraries load while the user looks."""
        imported, forecaster = self.editor.imported, self.state.forecaster
        if imported and imported.curve and self.as_new.isChecked() and not self._warm_up_request:
            case = Case("", Visit(imported.curve))
            self._warm_up_request = Latest(self)
            self._warm_up_request.request(
                lambda: (forecaster.predict(case), forecaster.similar(case)), _ignore, _ignore
            )

    def _change_role(self) -> None:
        is_new = not self.as_outcome.isChecked()
        self.setWindowTitle("New patient" if is_new else "Attach an outcome")
        self.heading.say("New patient" if is_new else f"Outcome of {self._whose}")
        self.confirm.setText("Confirm and predict" if is_new else "Confirm and attach")
        self.form.setVisible(is_new)
        self.editor.colour = BEFORE if is_new else AFTER
        self.editor.redraw()
        self.refresh()

    def _read_files(self) -> None:
        form = self.frame_form
        if form.is_complete:
            self.read(partial(import_visit, self._files, ImportOptions(form.units, form.axes)))
        else:
            self.stop_reading()
            self.editor.show_message("Choose where all three axes point.")


def _ignore(_: object) -> None:
    """Whatever fails here is reported when the real prediction is made."""


class PatientForm(QWidget):
    """A new patient's ID and attributes."""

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
