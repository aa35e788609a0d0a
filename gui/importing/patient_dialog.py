"""A scan or curve that has just come in: a new patient, or another visit of one."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QButtonGroup, QComboBox, QLineEdit, QPushButton, QWidget

from backvalley.core.figures.look import AFTER, BEFORE
from backvalley.core.figures.scenes.subject import is_before
from backvalley.core.importing.options import ImportOptions
from backvalley.core.importing.problems import ImportProblem
from backvalley.core.importing.scans import confirm_curve
from backvalley.core.importing.visits import Dropped, import_visit
from backvalley.core.io.tables.cells import cleaned
from backvalley.core.model.cohort import ORIGIN, Attribute, Case, Visit
from backvalley.core.model.errors import InputError
from backvalley.core.model.frame import Tilt, axes_meaning
from backvalley.core.model.privacy import public_attributes
from backvalley.core.model.stages import stage_words
from backvalley.core.study import edits
from backvalley.core.study.edits import is_taken, namesake, unique_id

from ..app.background import Latest
from ..app.state import AppState
from ..app.trainer import Trainer
from ..widgets.attributes import TypedAttribute, plain_title
from ..widgets.basics import Notice, ShortLabel, button, column, narrow_box, row, tooltip
from .base_dialog import add_row, form_layout
from .option_forms import FrameForm
from .visit_dialog import VisitDialog
from .visit_form import VisitForm

_INPUT = "The prediction uses this. Left empty, the cohort's average stands in."
_SAME = "If this is another visit of someone in the study, their own outcome is not learned from."
# A column with more values holds notes or names, not categories to pick from.
_MOST_CATEGORIES = 30


class PatientDialog(VisitDialog):
    def __init__(
        self,
        window: QWidget,
        state: AppState,
        trainer: Trainer,
        files: Dropped,
        offer: edits.Offer,
        *,
        visit_only: bool = False,
    ) -> None:
        super().__init__(window, state, "", BEFORE)
        self._trainer, self._files, self._offer = trainer, files, offer
        self.heading = ShortLabel("title")
        self.as_new, self.as_outcome = self._role_buttons(offer.is_new)
        names = ShortLabel("muted")
        listed = ", ".join(path.name for path in files.paths), "\n".join(map(str, files.paths))
        names.say(*map(self.state.gate.text, listed))
        top = column(self.heading, names)
        top.setSpacing(2)
        self.form = PatientForm(self.state, files.name)
        self.visit_form = VisitForm(state.gate, offer.patient_id, offer.stage)
        self.warning = Notice("warning")
        self.frame_form = FrameForm()
        self.frame_form.show_tilt(state.study.cohort.tilt)
        self.frame_form.hide()
        self.correct = button("Correct the units, axes or tilt…", self._offer_frame)
        last = column(row(self.correct, None), self.frame_form)
        roles = row(self.as_new, self.as_outcome)
        self.arrange(top, roles, self.warning, column(self.visit_form, self.form, gap=6), last=last)
        for choice in (self.as_new, self.as_outcome):
            choice.setVisible(not visit_only and bool(state.study.cohort.patients))
        self.as_outcome.toggled.connect(self._change_role)
        self.form.changed.connect(self.refresh)
        self.visit_form.changed.connect(self.refresh)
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

    @property
    def tilt(self) -> Tilt | None:
        return self.frame_form.tilt

    def ask_about(self, problem: ImportProblem) -> None:
        self._offer_frame()
        self.ask(*self.frame_form.question(problem))

    def refresh(self) -> None:
        super().refresh()
        cohort, form, is_new = self.state.study.cohort, self.visit_form, self.as_new.isChecked()
        if is_new:
            fault = form.fault or self.form.fault
        else:
            fault = form.fault if form.patient_id else "Choose whose visit this is."
        warnings = []
        if (imported := self.editor.imported) and imported.curve:
            warnings.append(self._owner_warning(Visit(imported.curve, imported.surface)))
            if not fault:
                whose, span = None if is_new else form.patient_id, imported.curve.span
                warnings.append(edits.placing_warning(cohort, whose, form.stage, span))
            warnings.append(edits.mixing_warning(cohort, imported.synthetic))
        self.warning.say("\n\n".join(filter(None, (fault, *warnings))))
        self.confirm.setEnabled(self.is_ready and not fault)
        self._show_role()

    def finish(self) -> None:
        imported, state = self.editor.imported, self.state
        assert imported
        visit = replace(confirm_curve(imported), date=self.visit_form.date.day)
        add = self._add_patient if self.as_new.isChecked() else self._attach
        self.accept()
        state.select(add(visit, self.visit_form.stage, imported.synthetic))
        state.workspace_requested.emit("patients")

    def _add_patient(self, visit: Visit, stage: str, synthetic: bool) -> str:
        state, form = self.state, self.form
        case = edits.new_case(
            state.study.cohort,
            form.chosen_id,
            visit,
            form.attributes,
            synthetic=synthetic,
            same_as=form.member,
        )
        state.edit(lambda study: edits.with_new_patient(study, case, stage))
        if state.study.methods and not state.study.result(state.forecaster.default_key):
            self._trainer.start()
        return case.id

    def _attach(self, visit: Visit, stage: str, synthetic: bool) -> str:
        whose = self.visit_form.patient_id
        assert whose
        self._trainer.edit(
            lambda now: edits.with_visit(now, whose, stage, visit, synthetic=synthetic)
        )
        return whose

    def _owner_warning(self, visit: Visit) -> str:
        if (owner := edits.owner_of(self.state.study.cohort, visit)) is None:
            return ""
        name, stage = self.state.case_name(owner[0]), stage_words(owner[1])
        return f"The study already has this file, as the visit of {name} at “{stage}”."

    def _role_buttons(self, is_new: bool) -> list[QPushButton]:
        group, made = QButtonGroup(self), []
        for title in ("New patient", "Another visit"):
            made.append(QPushButton(title))
            made[-1].setCheckable(True)
            group.addButton(made[-1])
        made[not is_new].setChecked(True)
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
        is_new, offer = not self.as_outcome.isChecked(), self._offer
        self.setWindowTitle("New patient" if is_new else "Attach a visit")
        self.form.setVisible(is_new)
        self.visit_form.rows.setRowVisible(0, not is_new)
        self.visit_form.show_stage(offer.first_stage if is_new else offer.stage)
        self.refresh()

    def _show_role(self) -> None:
        cohort, form, is_new = self.state.study.cohort, self.visit_form, self.as_new.isChecked()
        stage = "" if form.fault else form.stage
        whose = (
            f"Visit of {self.state.case_name(form.patient_id)}" if form.patient_id else "A visit"
        )
        self.heading.say("New patient" if is_new else whose)
        verb = "attach" if not is_new else "predict" if stage == cohort.stages[0] else "add"
        is_listed = stage == cohort.stages[0] or not cohort.patients
        verb = "measure" if is_new and is_listed and self.state.study.only_measures else verb
        self.confirm.setText(f"Confirm and {verb}")
        colour = BEFORE if is_before(cohort, stage) else AFTER
        if stage and colour != self.editor.colour:
            self.editor.colour = colour
            self.editor.redraw()

    def _read_files(self) -> None:
        form = self.frame_form
        if form.is_complete:
            self.read(
                partial(
                    import_visit, self._files, ImportOptions(form.units, form.axes, tilt=form.tilt)
                )
            )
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
        form.setRowVisible(self.same_as, bool(cohort.cases))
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
