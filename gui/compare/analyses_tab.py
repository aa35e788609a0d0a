"""Choosing an analysis, running it in the background, and looking at those the study holds."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QLineEdit, QSpinBox, QWidget

from backvalley.core.evaluation.analyses.classification import Classification, classify
from backvalley.core.evaluation.analyses.learning_curve import LearningCurve, learning_curve
from backvalley.core.evaluation.analyses.outside import outside_test
from backvalley.core.evaluation.analyses.sweep import Sweep, sweep
from backvalley.core.evaluation.folds import MIN_PATIENTS
from backvalley.core.evaluation.methods import MethodEntry
from backvalley.core.learn.registry import CLASSIFIERS
from backvalley.core.model.cohort import Cohort
from backvalley.core.model.privacy import public_attributes
from backvalley.core.runtime.progress import Progress
from backvalley.core.study.results import AnyAnalysis
from backvalley.core.study.study import Study

from ..app import dialogs, exporting
from ..app.jobs import Job
from ..app.shell import Shell
from ..app.state import AppState
from ..widgets.basics import Notice, button, column, label, row, tool_button
from .focus import Focus
from .panes import FigurePane, Tab
from .pickers import Picker

_STALE = "The cases or the shared settings have changed since this was run."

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


class AnalysesTab(Tab):
    def __init__(self, shell: Shell, focus: Focus) -> None:
        super().__init__(shell, focus, FigurePane(shell))
        self.runs = AnalysisRuns(shell, self)
        self.form = AnalysisForm(shell.state, focus, self.runs)
        self.stored = Picker("The study's analyses", self.refresh)
        self.classifier = Picker("The classifier, with its held-out accuracy", self.refresh)
        self.accuracies = tool_button("table-check", "Export all accuracies", self._save_accuracies)
        self.remove = tool_button("trash-can-outline", "Remove this analysis", self._remove)
        self.stale, self.sentence = Notice("warning"), label(wrap=True)
        self.runs.changed.connect(self.refresh)
        self.runs.stored.connect(self.stored.show_value)
        results = row(self.stored, self.remove, self.exports, gap=2, grow=0)
        heading, accuracy = label("Results", "heading"), row(self.classifier, self.accuracies)
        self.lay_out(self.form, heading, results, accuracy, self.stale, self.plot, self.sentence)

    @property
    def analysis(self) -> AnyAnalysis | None:
        return next((a for a in self.state.study.analyses if a.title == self.stored.value), None)

    def show_study(self) -> None:
        study = self.state.study
        self.form.refresh()
        stale = {each.title for each in study.analyses if not study.is_current(each)}
        self.stored.offer(
            (title, "Out of date: " * (title in stale) + name)
            for title, name in reversed(self.state.analysis_names.items())
        )
        analysis = self.analysis
        self.remove.setEnabled(analysis is not None)
        current = analysis if analysis and analysis.title not in stale else None
        again = None if self.runs.job else ("Run again", self._repeat)
        self.stale.say(_STALE if analysis and not current else "", again)
        self.sentence.setText(current.sentence if isinstance(current, Sweep) else "")
        self.sentence.setVisible(isinstance(current, Sweep))
        for part in (self.classifier, self.accuracies):
            part.setVisible(isinstance(current, Classification))
        if current is None:
            self.plot.say("" if analysis else "Choose an analysis above, and run it.")
        elif isinstance(current, Classification):
            self.classifier.offer(
                (s.method, f"{s.label}: {s.accuracy:.0%} right ({s.low:.0%} to {s.high:.0%})")
                for s in current.scores
            )
            self.plot.show_kind(
                "confusion", analysis=current.title, classifier=self.classifier.value
            )
        else:
            self.plot.show_kind(current.kind, analysis=current.title)

    def _repeat(self) -> None:
        if self.analysis:
            self.runs.repeat(self.analysis)

    def _save_accuracies(self) -> None:
        if self.analysis:
            exporting.save_table(self.shell, "accuracies", self.analysis.table())

    def _remove(self) -> None:
        title = self.stored.value
        question = f"Remove this analysis: {self.state.analysis_names[title]}?"
        if dialogs.choose(self, question, "This cannot be undone.", ["Remove"]):
            self.state.record(
                lambda s: replace(s, analyses=tuple(a for a in s.analyses if a.title != title))
            )


class AnalysisRuns(QObject):
    """Starting each kind of analysis in the background, and storing what it finds."""

    # A run started or ended.
    changed = Signal()
    # The title of the analysis that has just been stored.
    stored = Signal(str)

    def __init__(self, shell: Shell, parent: QObject) -> None:
        super().__init__(parent)
        self._shell = shell
        self.job: Job | None = None

    def sweep(self, method: str, setting: str, values: Sequence[str]) -> None:
        self._start(
            f"Sweeping {setting}",
            lambda s, progress: sweep(s.cohort, method, setting, values, s.settings, progress),
        )

    def learning_curve(self, methods: Sequence[MethodEntry]) -> None:
        self._start(
            "Learning curves",
            lambda s, progress: learning_curve(s.cohort, methods, s.settings, progress),
        )

    def outside_test(self) -> None:
        def test(outside: Cohort) -> None:
            self._start(
                "Testing on the outside cohort",
                lambda s, progress: outside_test(s.evaluation, outside, progress),
            )

        self._shell.importer.choose_cohort(test)

    def classify(self, column: str, methods: Sequence[str]) -> None:
        self._start(
            f"Classifying {column}",
            lambda s, progress: classify(s.cohort, column, methods, s.settings, progress),
        )

    def repeat(self, old: AnyAnalysis) -> None:
        """A study does not keep an outside cohort, so that one is asked for again."""
        if isinstance(old, Sweep):
            self.sweep(old.method, old.setting, old.values)
        elif isinstance(old, LearningCurve):
            self.learning_curve(old.methods)
        elif isinstance(old, Classification):
            self.classify(old.column, [score.method for score in old.scores])
        else:
            self.outside_test()

    def _start(self, title: str, work: Callable[[Study, Progress], AnyAnalysis]) -> None:
        state = self._shell.state
        study = state.study

        def store(analysis: AnyAnalysis) -> None:
            state.record(lambda now: now.with_analysis(analysis))
            self.stored.emit(analysis.title)

        self.job = self._shell.jobs.start(
            title,
            lambda progress: work(study, progress),
            store,
            ended=self._ended,
            uses_workers=True,
        )
        self.changed.emit()

    def _ended(self) -> None:
        self.job = None
        self.changed.emit()


class AnalysisForm(QWidget):
    """Choosing an analysis and its particulars."""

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
        top = row(self.kind, self.run, grow=0)
        particulars = row(self.method, self.setting, self.values, self.column, self.votes)
        for place, share in enumerate((6, 5, 5, 1, 1)):
            particulars.setStretch(place, share)
        self.setLayout(column(top, particulars, self.hint, gap=6))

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
