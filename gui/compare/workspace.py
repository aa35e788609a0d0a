"""Methods on the left, their errors in the middle, and closer looks on the right."""

from PySide6.QtWidgets import QTabWidget, QWidget

from ..shell import Shell
from ..widgets.basics import Card, column
from ..workspace import Workspace
from .analyses_tab import AnalysesTab
from .cases_tab import CasesTab
from .focus import Focus
from .map_tab import MapTab
from .methods_card import MethodsCard
from .metric_tab import MetricTab
from .score_card import ScoreCard
from .stage import Stage
from .tab import Tab


class CompareWorkspace(Workspace):
    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self.focus = focus = Focus(shell.state, self)
        self.methods = MethodsCard(shell, focus)
        self.stage, self.scores = Stage(shell, focus), ScoreCard(shell, focus)
        self.cases = CasesTab(shell, focus, self._open_case)
        self.insight = MetricTab(shell, focus)
        self.map = MapTab(shell, focus, self._open_case)
        self.analyses = AnalysesTab(shell, focus)
        self.tabs = QTabWidget()
        tabs = {"Cases": self.cases, "Metric": self.insight, "Map": self.map}
        for name, tab in (tabs | {"Analyses": self.analyses}).items():
            self.tabs.addTab(tab, name)
        centre, layout = QWidget(), column(self.stage, self.scores)
        layout.setStretch(0, 1)
        centre.setLayout(layout)
        right = Card(self.tabs)
        right.body.setContentsMargins(10, 4, 10, 8)
        right.setMinimumWidth(340)
        self.lay_out([self.methods, centre, right], [252, 712, 370])

        focus.changed.connect(lambda: self.refresh(set()))
        self.tabs.currentChanged.connect(self._refresh_tab)
        self.stage.changed.connect(self._refresh_scores)
        self.scores.answered.connect(lambda found: self.stage.offer_subgroups(found.subgroups))

    def refresh(self, changes: set[str]) -> None:
        if "opened" in changes:
            self.focus.start_over()
            self.stage.whom.show_value(None)
        self.methods.refresh()
        self.stage.refresh()
        self._refresh_scores()
        self._refresh_tab()

    def save_view(self) -> None:
        self.stage.exports.save_image()

    def shut_down(self) -> None:
        self.methods.stop()
        self.stage.trunks.pane.shut_down()
        self.insight.player.pane.shut_down()

    def _refresh_scores(self) -> None:
        self.scores.refresh(self.stage.subgroup)

    def _refresh_tab(self) -> None:
        tab = self.tabs.currentWidget()
        assert isinstance(tab, Tab)
        tab.refresh()

    def _open_case(self) -> None:
        self.stage.show_view("side-by-side")
