"""Starting each kind of analysis in the background, and storing what it finds."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QObject, Signal

from backvalley.core.evaluation.analyses.classification import Classification, classify
from backvalley.core.evaluation.analyses.learning_curve import LearningCurve, learning_curve
from backvalley.core.evaluation.analyses.outside import outside_test
from backvalley.core.evaluation.analyses.sweep import Sweep, sweep
from backvalley.core.evaluation.methods import MethodEntry
from backvalley.core.model.cohort import Cohort
from backvalley.core.runtime.progress import Progress
from backvalley.core.study.results import AnyAnalysis
from backvalley.core.study.study import Study

from ..app.jobs import Job
from ..app.shell import Shell


class AnalysisRuns(QObject):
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

        self._shell.intake.choose_cohort(test)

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
