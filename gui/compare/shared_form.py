"""The settings that every method shares."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QFormLayout, QSizePolicy, QWidget

from backvalley.core.evaluation.settings import Settings
from backvalley.core.study.study import Study

from ..widgets.basics import column, label, literal, tooltip
from ..widgets.options_form import OptionsForm
from .picker import Picker

_FOLD_COUNTS = (3, 5, 10, 20)
_KNOWN_BEFORE = (
    "Ticked attributes join the curve as inputs. Tick only what is known before surgery: "
    "anything else leaks the outcome."
)


class SharedForm(QWidget):
    # Valid `Settings` with the user's changes.
    edited = Signal(object)

    def __init__(self, study: Study) -> None:
        super().__init__()
        self.settings, self.names = study.settings, study.cohort.attribute_names
        self.form = OptionsForm(self.settings, hidden=("folds", "attributes"))
        self.form.edited.connect(self._read)
        counts = {*_FOLD_COUNTS, self.settings.folds} - {"auto", "loo"}
        self.folds = Picker(
            "Every method is judged on the same folds. Automatic is leave-one-out in small "
            "cohorts, and 10-fold in large ones.",
            self._read,
            [("auto", "Automatic"), ("loo", "Leave one out")]
            + [(count, f"{count}-fold") for count in sorted(map(int, counts))],
        )
        self.folds.show_value(self.settings.folds)
        rows = self.form.layout()
        assert isinstance(rows, QFormLayout)
        rows.insertRow(2, "Folds", self.folds)
        self.inputs = {name: QCheckBox(literal(name)) for name in self.names}
        for name, box in self.inputs.items():
            box.setChecked(name in self.settings.attributes)
            box.setToolTip(tooltip(name))
            box.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            box.toggled.connect(self._read)
        hint = _KNOWN_BEFORE if self.names else "This cohort has no attributes to add as inputs."
        self.setLayout(
            column(
                self.form,
                label("Known before surgery", "heading"),
                *self.inputs.values(),
                label(hint, "muted", wrap=True),
                None,
            )
        )

    def shows(self, study: Study) -> bool:
        return (self.settings, self.names) == (study.settings, study.cohort.attribute_names)

    def _read(self) -> None:
        assert isinstance(self.form.model, Settings)
        ticked = [name for name, box in self.inputs.items() if box.isChecked()]
        # The order of inputs is part of what makes a result current.
        ticked = list(
            dict.fromkeys([*(n for n in self.settings.attributes if n in ticked), *ticked])
        )
        self.settings = self.form.model.changed(folds=self.folds.value, attributes=ticked)
        self.edited.emit(self.settings)
