"""Choosing an analysis and its particulars."""

from typing import Any

from PySide6.QtWidgets import QLineEdit, QSpinBox, QWidget

from backvalley.core.evaluation.folds import MIN_PATIENTS
from backvalley.core.evaluation.methods import MethodEntry
from backvalley.core.learn.registry import CLASSIFIERS
from backvalley.core.model.privacy import public_attributes

from ..app.state import AppState
from ..widgets.basics import button, column, label, row
from .analysis_runs import AnalysisRuns
from .focus import Focus
from .picker import Picker

_KINDS = {
    "sweep": ("Sweep a setting", "Scores each value, and the nested choice of one."),
    "learning-curve": ("Learning curves", "Trains the ticked methods on ever more cases."),
    "outside-test": ("Outside test", "Scores every trained method on a second cohort."),
    "classification": ("Classify a column", "Predicts an attribute from the curve."),
}
_USUAL_VALUES = {
    "k": "1, 3, 5, 10, 20",
    "mu": "0.3, 0.5, 0.7, 0.9",
    "n_targets": "1, 3, 5, 10",
    "n_components": "5, 10, 20, 40",
    "degree": "1, 2, 3, 5",
    "seed": "0, 1, 2, 3, 4",
    "sample": "50, 100, none",
}


class AnalysisForm(QWidget):
    def __init__(self, state: AppState, focus: Focus, runs: AnalysisRuns) -> None:
        super().__init__()
        self._state, self._focus, self._runs = state, focus, runs
        self.kind = Picker("What to run", self.refresh, [(k, v[0]) for k, v in _KINDS.items()])
        self.method = Picker("The method swept", self.refresh, letters=6)
        self.setting = Picker("The setting swept", self.refresh, letters=6)
        self.values = QLineEdit()
        self.values.setToolTip("The values to try, with commas or spaces between them")
        self.column = Picker("The attribute to predict", self.refresh)
        self.votes = QSpinBox(minimum=1, maximum=99, prefix="Neighbours: ")
        self.run = button("Run", self._run, primary=True)
        self.hint = label(role="muted", wrap=True)
        self._suggested_for: str | None = None
        self.values.returnPressed.connect(self.run.click)
        top = row(self.kind, self.run)
        top.setStretch(0, 1)
        particulars = row(self.method, self.setting, self.values, self.column, self.votes)
        for place, share in enumerate((6, 5, 5, 1, 1)):
            particulars.setStretch(place, share)
        layout = column(top, particulars, self.hint)
        layout.setSpacing(6)
        self.setLayout(layout)

    def refresh(self) -> None:
        study, kind = self._state.study, self.kind.value
        self.method.offer_methods(m for m in study.methods if not m.unavailable and m.spec.fields)
        fields: dict[str, Any] = {}
        if self.method.value:
            fields = study.method(self.method.value).spec.fields
        self.setting.offer((name, field["title"]) for name, field in fields.items())
        if (name := self.setting.value) and name != self._suggested_for:
            self.values.setText(
                ", ".join(fields[name].get("enum", ())) or _USUAL_VALUES.get(name, "")
            )
            self.values.setCursorPosition(0)
            self._suggested_for = name
        self.column.offer((name, name) for name in self._labels_first())
        for part in (self.method, self.setting, self.values):
            part.setVisible(kind == "sweep")
        for other in (self.column, self.votes):
            other.setVisible(kind == "classification")
        obstacle = self._obstacle(kind)
        self.hint.setText(obstacle or _KINDS[kind][1])
        self.run.setEnabled(not obstacle)
        self.run.setText("Choose cohort…" if kind == "outside-test" else "Run")

    def _labels_first(self) -> list[str]:
        cohort = self._state.study.cohort
        texts = {
            n for case in cohort.cases for n, v in case.attributes.items() if isinstance(v, str)
        }
        return sorted(public_attributes(cohort), key=lambda name: name not in texts)

    def _ticked(self) -> list[MethodEntry]:
        return [m for m in self._state.study.methods if self._focus.is_shown(m.key)]

    def _obstacle(self, kind: str) -> str:
        if self._runs.job:
            return "An analysis is running. Esc cancels it."
        if kind == "classification":
            return "" if self.column.value else "The cohort has no attributes to predict."
        if len(self._state.study.cohort.training) < MIN_PATIENTS:
            return "Analyses need a cohort with outcomes."
        if kind == "sweep":
            return "" if self.setting.value else "Add a method that has settings."
        if kind == "learning-curve":
            return "" if self._ticked() else "Tick at least one method on the left."
        return "" if self._focus.trained else "Train the methods first."

    def _run(self) -> None:
        kind, runs = self.kind.value, self._runs
        if kind == "sweep":
            values = [part.strip(",;") for part in self.values.text().split()]
            # With no spaces, commas part the values. With spaces, "0,5" is one, and is refused.
            values = values[0].replace(";", ",").split(",") if len(values) == 1 else values
            method = self._state.study.method(self.method.value)
            runs.sweep(method.text, self.setting.value, list(filter(None, values)))
        elif kind == "learning-curve":
            runs.learning_curve(self._ticked())
        elif kind == "outside-test":
            runs.outside_test()
        else:
            voting = (
                spec.with_settings(k=self.votes.value()) if hasattr(spec.settings, "k") else spec
                for spec in CLASSIFIERS.values()
            )
            runs.classify(self.column.value, [spec.text for spec in voting])
