"""A form for one case's attributes."""

from PySide6.QtWidgets import QDialog, QFormLayout, QLineEdit, QScrollArea, QWidget

from backvalley.core.model.cohort import Attribute
from backvalley.core.model.errors import InputError

from ..app.state import AppState
from ..widgets.attributes import TypedAttribute, attribute_text, plain_title
from ..widgets.basics import Notice, button, column, label, row


class AttributeEditor(QDialog):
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
        layout = column(
            label(state.case_name(case_id), "title", wrap=True),
            scroller,
            self.problem,
            row(None, button("Cancel", self.reject), self.save),
        )
        layout.setContentsMargins(14, 14, 14, 14)
        self.setLayout(layout)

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
