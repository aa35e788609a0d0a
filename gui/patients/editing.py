"""Changes to one case. Each can be undone."""

from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtWidgets import QDialog, QFormLayout, QLineEdit, QMenu, QScrollArea, QWidget

from backvalley.core.model.cohort import Attribute
from backvalley.core.model.errors import InputError
from backvalley.core.model.stages import stage_title, stage_words
from backvalley.core.study import edits
from backvalley.core.study.history import timeline
from backvalley.core.study.study import Study

from ..app import dialogs
from ..app.shell import Shell
from ..app.state import AppState, Edit
from ..app.theme import apply_theme
from ..importing.visit_form import DateField, VisitForm
from ..widgets.attributes import TypedAttribute, attribute_text, plain_title
from ..widgets.basics import Notice, add_action, button, column, label, literal, row


def offer_edits(menu: QMenu, shell: Shell) -> None:
    case = shell.state.case
    if case is None:
        return
    add_action(menu, "Edit attributes…", lambda: edit_attributes(shell, case.id))
    cohort = shell.state.study.cohort
    patient = cohort.patient(case.id)
    for stage in (each.stage for each in timeline(cohort, patient) if each.visit):
        assert stage
        offer_visit_edits(
            menu.addMenu(literal(f"Visit: {stage_title(stage)}")), shell, case.id, stage
        )
    offer_visit_edits(menu, shell, case.id, None)
    add_action(menu, "Add a visit…", lambda: shell.importer.add_visit(case.id))
    if case.after is None:
        add_action(menu, "Attach outcome…", lambda: shell.importer.attach_outcome(case.id))
    menu.addSeparator()
    if case.exclusion is not None or edits.unaccepted(cohort, patient):
        add_action(menu, "Add to cohort", lambda: include(shell, case.id))
    if case.exclusion is None and case.after and case.after.accepted:
        add_action(menu, "Exclude from learning…", lambda: exclude(shell, case.id))
    add_action(menu, "Remove from the study…", lambda: remove(shell, case.id))


def offer_visit_edits(menu: QMenu, shell: Shell, patient_id: str, stage: str | None) -> None:
    """For one stop of a patient's timeline. The surgery has no stage."""
    if stage is None:
        add_action(menu, "Date of surgery…", partial(date_surgery, shell, patient_id))
        return
    visits = shell.state.study.cohort.patient(patient_id).visits
    add = partial(shell.importer.add_visit, patient_id, stage)
    if stage not in visits:
        add_action(menu, f"Add the visit at “{stage_words(stage)}”…", add)
        return
    add_action(menu, "Date, stage or patient…", partial(edit_visit, shell, patient_id, stage))
    if visits[stage].surface:
        add_action(menu, "Edit the curve…", partial(shell.importer.edit_curve, patient_id, stage))
    add_action(menu, "Replace with another file…", add)
    add_action(menu, "Detach", partial(detach, shell, patient_id, stage), enabled=len(visits) > 1)


def edit_visit(shell: Shell, patient_id: str, stage: str) -> None:
    state = shell.state
    visit = state.study.cohort.patient(patient_id).visits[stage]
    form = VisitForm(state.gate, patient_id, stage, visit.date)

    def change(study: Study) -> Study:
        study = edits.dated(study, patient_id, stage, form.date.day)
        return edits.moved(study, patient_id, stage, form.patient_id or patient_id, form.stage)

    note = (
        "At a stage that this patient already has, the two visits change places. A patient "
        "whose only visit goes to another is removed."
    )
    _open_form(shell, f"{state.case_name(patient_id)}, {stage_words(stage)}", form, note, change)


def date_surgery(shell: Shell, patient_id: str) -> None:
    state = shell.state
    field = DateField(state.gate, state.study.cohort.patient(patient_id).surgery)
    title = f"{state.case_name(patient_id)}, date of surgery"
    note = "Dates are shown only with their own patient, and never in a figure."
    _open_form(shell, title, field, note, lambda now: edits.dated(now, patient_id, None, field.day))


def detach(shell: Shell, patient_id: str, stage: str) -> None:
    shell.trainer.edit(lambda study: edits.without_visit(study, patient_id, stage))
    shell.state.announced.emit(
        f"The visit at “{stage_words(stage)}” is detached. Undo brings it back."
    )


def edit_attributes(shell: Shell, case_id: str) -> None:
    editor = AttributeEditor(shell.window, shell.state, case_id)
    apply_theme(editor)
    editor.accepted.connect(lambda: _change(shell, case_id, attributes=editor.attributes))
    editor.finished.connect(editor.deleteLater)
    editor.open()


def exclude(shell: Shell, case_id: str) -> None:
    question = "Why is this case left out? The reason is kept with the study."
    reason = dialogs.ask_text(shell.window, "Exclude from learning", question)
    if reason is not None:
        shell.trainer.edit(lambda study: edits.excluded(study, case_id, reason))


def include(shell: Shell, case_id: str) -> None:
    shell.trainer.edit(lambda study: edits.included(study, case_id))
    shell.trainer.start()


def confirm(shell: Shell, case_id: str, stage: str) -> None:
    shell.trainer.edit(lambda study: edits.confirmed(study, case_id, stage))


def remove(shell: Shell, case_id: str) -> None:
    state = shell.state
    detail = "Its files stay where they are, and Undo brings it back."
    if dialogs.choose(shell.window, f"Remove {state.case_name(case_id)}?", detail, ["Remove"]):
        if case_id == state.case_id:
            cases, number = state.study.cohort.cases, state.study.cohort.number(case_id)
            state.select(cases[number if number < len(cases) else number - 2].id)
        shell.trainer.edit(lambda study: study.without_case(case_id))


def _change(shell: Shell, case_id: str, **changes: Any) -> None:
    case = shell.state.study.cohort[case_id]
    if any(getattr(case, name) != value for name, value in changes.items()):
        shell.trainer.edit(lambda study: study.with_case(replace(case, **changes)))


def _open_form(shell: Shell, title: str, fields: QWidget, note: str, change: Edit) -> None:
    """The form stays open, with the reason, while its change is refused."""
    dialog, problem = QDialog(shell.window), Notice("warning")
    dialog.setMinimumWidth(400)

    def save() -> None:
        try:
            shell.trainer.edit(change)
        except InputError as error:
            problem.say(shell.state.gate.message(str(error)))
        else:
            dialog.accept()

    done = button("Save", save, primary=True)
    done.setDefault(True)
    parts = label(title, "title", wrap=True), fields, label(note, "muted", wrap=True), problem
    buttons = row(None, button("Cancel", dialog.reject), done)
    dialog.setLayout(column(*parts, buttons, gap=12, margins=(14, 14, 14, 14)))
    apply_theme(dialog)
    dialog.setWindowTitle("Visits")
    dialog.finished.connect(dialog.deleteLater)
    dialog.open()


class AttributeEditor(QDialog):
    """A form for one case's attributes."""

    def __init__(self, parent: QWidget, state: AppState, case_id: str) -> None:
        super().__init__(parent)
        self.setWindowTitle("Attributes")
        self._cohort, self._case = state.study.cohort, state.study.cohort[case_id]
        self.attributes = dict(self._case.attributes)
        self.fields: dict[str, QLineEdit] = {}
        self.new_name = QLineEdit(placeholderText="New attribute")
        self.new_name.setMaximumWidth(130)
        self.new_value = QLineEdit(placeholderText="Its value")
        self.problem = Notice("warning")
        sheet = QWidget()
        form = QFormLayout(sheet)
        for name in state.gate.attributes:
            value = self._case.attributes.get(name)
            text = "" if value is None else attribute_text(value)
            self.fields[name] = QLineEdit(text, placeholderText="Not known")
            form.addRow(label(plain_title(name)), self.fields[name])
        form.addRow(self.new_name, self.new_value)
        scroller = QScrollArea(widgetResizable=True)
        scroller.setMinimumWidth(380)
        scroller.setWidget(sheet)
        self.save = button("Save", self._save, primary=True)
        self.save.setDefault(True)
        title = label(state.case_name(case_id), "title", wrap=True)
        buttons = row(None, button("Cancel", self.reject), self.save)
        self.setLayout(column(title, scroller, self.problem, buttons, margins=(14, 14, 14, 14)))

    def _save(self) -> None:
        typed = {name: field.text().strip() for name, field in self.fields.items()}
        name, value = self.new_name.text().strip(), self.new_value.text().strip()
        try:
            if bool(name) != bool(value):
                raise InputError("A new attribute needs both a name and a value.")
            if name:
                known = {
                    plain_title(each).casefold(): each for each in self._cohort.attribute_names
                }
                typed[known.get(plain_title(name).casefold(), name)] = value
            read = {each: self._value(each, text) for each, text in typed.items()}
        except InputError as error:
            self.problem.say(str(error))
            return
        self.attributes |= {
            each: value for each, value in read.items() if value != self.attributes.get(each)
        }
        self.accept()

    def _value(self, name: str, text: str) -> Attribute:
        value = self._case.attributes.get(name)
        if text == attribute_text(value):
            return value
        others = (case for case in self._cohort.cases if case is not self._case)
        return TypedAttribute(name, others).read(text)
