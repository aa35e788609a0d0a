"""Running analyses, and looking at those that the study holds."""

from dataclasses import replace

from backvalley.core.evaluation.analyses.classification import Classification
from backvalley.core.evaluation.analyses.sweep import Sweep
from backvalley.core.study.results import AnyAnalysis

from ..app import dialogs, exporting
from ..app.background import Latest
from ..app.shell import Shell
from ..widgets.basics import Notice, label, row, tool_button
from .analysis_form import AnalysisForm
from .analysis_runs import AnalysisRuns
from .figure_pane import FigurePane
from .focus import Focus
from .picker import Picker
from .tab import Tab

_STALE = "The cases or the shared settings have changed since this was run."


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
        self._latest = Latest(self)
        self._checked: object = None
        self._stale_titles: set[str] = set()
        self.runs.changed.connect(self.refresh)
        self.runs.stored.connect(self.stored.show_value)
        results = row(self.stored, self.remove, self.exports)
        results.setSpacing(2)
        results.setStretch(0, 1)
        self.lay_out(
            self.form,
            label("Results", "heading"),
            results,
            row(self.classifier, self.accuracies),
            self.stale,
            self.plot,
            self.sentence,
        )

    @property
    def analysis(self) -> AnyAnalysis | None:
        return next((a for a in self.state.study.analyses if a.title == self.stored.value), None)

    def show_study(self) -> None:
        study = self.state.study
        self.form.refresh()
        if study is not self._checked:
            self._checked = study
            self._latest.request(
                lambda: {each.title for each in study.analyses if not study.is_current(each)},
                self._mark_stale,
            )
        self.stored.offer(
            (title, "Out of date: " * (title in self._stale_titles) + name)
            for title, name in reversed(self.state.analysis_names.items())
        )
        analysis = self.analysis
        self.remove.setEnabled(analysis is not None)
        current = analysis if analysis and analysis.title not in self._stale_titles else None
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

    def _mark_stale(self, titles: set[str]) -> None:
        self._stale_titles = titles
        self.refresh()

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
