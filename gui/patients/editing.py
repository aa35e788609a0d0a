"""Changes to one case. Each can be undone."""

from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtWidgets import QDialog, QFormLayout, QLineEdit, QMenu, QScrollArea, QWidget

from backvalley.core.model.cohort import Attribute
from backvalley.core.model.errors import InputError
from backvalley.core.model.stages import stage_words
from backvalley.core.study import edits

from ..app import dialogs
from ..app.shell import Shell
from ..app.state import AppState, Edit
from ..app.theme import apply_theme
from ..widgets.attributes import TypedAttribute, attribute_text, plain_title
from ..widgets.basics import Notice, add_action, button, column, label, row


def offer_edits(menu: QMenu, shell: Shell) -> None:
    case = shell.state.case
    if case is None:
        return
    add_action(menu, "Edit attributes…", lambda: edit_attributes(shell, case.id))
    for stage, visit in case.as_patient(shell.state.study.cohort.stages).visits.items():
        if visit.surface:
            text = f"Edit the “{stage_words(stage)}” curve…"
            add_action(menu, text, partial(shell.importer.edit_curve, case.id, stage))
    if case.after is None:
        add_action(menu, "Attach outcome…", lambda: shell.importer.attach_outcome(case.id))
    menu.addSeparator()
    if case.exclusion is not None or (case.after and not case.after.accepted):
        add_action(menu, "Add to cohort", lambda: include(shell, case.id))
    elif case.after:
        add_action(menu, "Exclude from learning…", lambda: exclude(shell, case.id))
    add_action(menu, "Remove from the study…", lambda: remove(shell, case.id))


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
        edit(shell, lambda study: edits.excluded(study, case_id, reason))


def include(shell: Shell, case_id: str) -> None:
    edit(shell, lambda study: edits.included(study, case_id))
    shell.trainer.start()


def confirm(shell: Shell, case_id: str, stage: str) -> None:
    edit(shell, lambda study: edits.confirmed(study, case_id, stage))


def remove(shell: Shell, case_id: str) -> None:
    state = shell.state
    detail = "Its files stay where they are, and Undo brings it back."
    if dialogs.choose(shell.window, f"Remove {state.case_name(case_id)}?", detail, ["Remove"]):
        cases, number = state.study.cohort.cases, state.study.cohort.number(case_id)
        state.select(cases[number if number < len(cases) else number - 2].id)
        edit(shell, lambda study: study.without_case(case_id))


def _change(shell: Shell, case_id: str, **changes: Any) -> None:
    case = shell.state.study.cohort[case_id]
    if any(getattr(case, name) != value for name, value in changes.items()):
        edit(shell, lambda study: study.with_case(replace(case, **changes)))


def edit(shell: Shell, change: Edit) -> None:
    """Make it, and train again: otherwise it could leave every patient without a prediction."""
    shell.state.edit(change)
    study = shell.state.study
    if any(study.status(method.key) == "stale" for method in study.methods):
        shell.trainer.start()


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
