"""A form built from a pydantic model's fields."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache
from typing import Any

from pydantic import BaseModel, ValidationError
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QDoubleSpinBox,
    QFormLayout,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QSpinBox,
    QWidget,
)

from backvalley.core.model.errors import InputError

from ..app.dialogs import show_error
from .basics import literal, narrow_box, tooltip

# For each role that a field can refer to: the values on offer, each with its label.
Choices = Mapping[str, Sequence[tuple[str, str]]]
Schema = Mapping[str, Any]
_Editor = tuple[QWidget, Callable[[], Any]]
_UNBOUNDED = 1_000_000
_DECIMALS = 12


class _DecimalBox(QDoubleSpinBox):
    def textFromValue(self, value: float) -> str:
        """Without trailing zeros."""
        return super().textFromValue(value).rstrip("0").removesuffix(self.locale().decimalPoint())


@cache
def _fields_of(kind: type[BaseModel]) -> Mapping[str, Schema]:
    return dict(kind.model_json_schema()["properties"])


class OptionsForm(QWidget):
    """A field's schema may name, as `unset`, what None means."""

    # A valid model with the user's changes.
    edited = Signal(object)

    def __init__(
        self, model: BaseModel, choices: Choices | None = None, hidden: Collection[str] = ()
    ) -> None:
        super().__init__()
        self.model = model
        self.editors: dict[str, QWidget] = {}
        self._readers: dict[str, Callable[[], Any]] = {}
        self._choices = choices or {}
        layout = QFormLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        for name, field in _fields_of(type(model)).items():
            if name in hidden:
                continue
            editor, self._readers[name] = self._editor(field, getattr(model, name))
            editor.setToolTip(tooltip(field.get("description", "")))
            self.editors[name] = editor
            if isinstance(editor, QCheckBox):
                layout.addRow(editor)
            else:
                layout.addRow(literal(field["title"]), editor)

    def _editor(self, field: Schema, value: Any) -> _Editor:
        schema, *alternatives = field.get("anyOf", [field])
        unset = field.get("unset", "Automatic") if alternatives else None
        if schema.get("type") == "array":
            return self._several(self._offered(field, schema["items"]), value)
        if "role" in field or "enum" in schema:
            offered = self._offered(field, schema)
            return self._one([(None, unset), *offered] if unset else offered, value)
        if schema["type"] == "boolean":
            box = QCheckBox(literal(field["title"]))
            box.setChecked(value)
            box.toggled.connect(self._read)
            return box, box.isChecked
        if schema["type"] == "string":
            line = QLineEdit(value or "", placeholderText=unset or "")
            line.editingFinished.connect(self._read)
            return line, lambda: line.text() or (None if unset else "")
        return self._number(schema, value, unset)

    def _offered(self, field: Schema, schema: Schema) -> Sequence[tuple[Any, str]]:
        if "role" in field:
            return self._choices.get(field["role"], ())
        return [(value, str(value)) for value in schema["enum"]]

    def _one(self, offered: Sequence[tuple[Any, str]], value: Any) -> _Editor:
        values = [each for each, _ in offered]
        box = narrow_box([text for _, text in offered])
        box.setCurrentIndex(values.index(value) if value in values else -1)
        box.currentIndexChanged.connect(self._read)
        return box, lambda: values[box.currentIndex()] if box.currentIndex() >= 0 else value

    def _several(self, offered: Sequence[tuple[Any, str]], value: Collection[Any]) -> _Editor:
        view = QListWidget()
        view.setUniformItemSizes(True)
        items = {each: QListWidgetItem(text, view) for each, text in offered}
        for each, item in items.items():
            item.setCheckState(Qt.CheckState.Checked if each in value else Qt.CheckState.Unchecked)
        view.setFixedHeight(max(view.sizeHintForRow(0), 20) * min(max(len(items), 1), 7) + 6)
        view.itemChanged.connect(self._read)
        return view, lambda: [
            each for each, item in items.items() if item.checkState() == Qt.CheckState.Checked
        ]

    def _number(self, schema: Schema, value: Any, unset: str | None) -> _Editor:
        whole = schema["type"] == "integer"
        box: Any = QSpinBox() if whole else _DecimalBox(decimals=_DECIMALS)
        low, high = schema.get("minimum", 0), min(schema.get("maximum", _UNBOUNDED), _UNBOUNDED)
        step = 1 if whole or high - low > 5 else 0.05
        # One step below the range stands for None.
        box.setRange(low - step if unset else low, high)
        box.setSingleStep(step)
        box.setSpecialValueText(unset or "")
        box.setKeyboardTracking(False)
        box.setValue(box.minimum() if value is None else value)
        box.valueChanged.connect(self._read)
        shown = box.value()

        def read() -> Any:
            # The box rounds and clips, which must not change a value that nobody has edited.
            now = round(box.value(), _DECIMALS)
            return value if now == shown else None if unset and now < low else now

        return box, read

    def _read(self) -> None:
        values = self.model.model_dump() | {name: read() for name, read in self._readers.items()}
        try:
            model = type(self.model).model_validate(values)
        except ValidationError as error:
            show_error(InputError("These settings cannot be used.", error.errors()[0]["msg"]))
            return
        if model != self.model:
            self.model = model
            self.edited.emit(model)
