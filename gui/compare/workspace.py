"""Methods on the left, their errors in the middle, and closer looks on the right."""

from collections.abc import Callable
from functools import cached_property
from typing import Generic, TypeVar

from PySide6.QtWidgets import QTabWidget, QWidget

from ..app.shell import Shell
from ..app.workspace import Workspace
from ..widgets.basics import Card, column
from .analyses_tab import AnalysesTab
from .case_tabs import CasesTab, MapTab
from .errors_card import ErrorsCard
from .focus import Focus
from .methods_card import MethodsCard
from .metric_tab import MetricTab
from .panes import ScenePane, Tab
from .score_card import ScoreCard, ScoreSummary

Content = TypeVar("Content", bound=QWidget)


class CompareWorkspace(Workspace):
    def __init__(self, shell: Shell, parent: QWidget) -> None:
        super().__init__(shell, parent)
        self.focus = focus = Focus(shell.state, self)
        self.methods = MethodsCard(shell, focus)
        self.errors_card, self.scores = ErrorsCard(shell, focus), ScoreCard(shell, focus)
        self._pages: dict[str, LazyPage[Tab]] = {
            "Cases": LazyPage(lambda: CasesTab(shell, focus, self._open_case)),
            "Metric": LazyPage(lambda: MetricTab(shell, focus)),
            "Map": LazyPage(lambda: MapTab(shell, focus, self._open_case)),
            "Analyses": LazyPage(lambda: AnalysesTab(shell, focus)),
        }
        self.tabs = QTabWidget()
        for name, page in self._pages.items():
            self.tabs.addTab(page, name)
        centre = QWidget()
        centre.setLayout(column(self.errors_card, self.scores, grow=0))
        right = Card(self.tabs, margins=(10, 4, 10, 8))
        right.setMinimumWidth(340)
        self.lay_out([self.methods, centre, right], [252, 712, 370])

        focus.changed.connect(lambda: self.refresh(set()))
        self.tabs.currentChanged.connect(self._refresh_tab)
        self.errors_card.changed.connect(self._refresh_scores)
        self.scores.answered.connect(self._offer_subgroups)

    @property
    def tab(self) -> Tab:
        """The one on show."""
        return self._pages[self.tabs.tabText(self.tabs.currentIndex())].content

    def refresh(self, changes: set[str]) -> None:
        if "opened" in changes:
            self.focus.start_over()
            self.errors_card.whom.show_value(None)
        self.methods.refresh()
        self.errors_card.refresh()
        self._refresh_scores()
        # The tabs after the first describe what was learned about curves.
        if self.focus.surfaces:
            self.tabs.setCurrentIndex(0)
        for place in range(1, self.tabs.count()):
            if self.tabs.isTabVisible(place) == self.focus.surfaces:
                self.tabs.setTabVisible(place, not self.focus.surfaces)
        self._refresh_tab()

    def save_view(self) -> None:
        self.errors_card.exports.save_image()

    def shut_down(self) -> None:
        self.methods.stop()
        for pane in self.findChildren(ScenePane):
            pane.shut_down()

    def _refresh_scores(self) -> None:
        self.scores.refresh(self.errors_card.subgroup)

    def _offer_subgroups(self, found: ScoreSummary) -> None:
        if not self.focus.surfaces:
            self.errors_card.offer_subgroups(found.subgroups)

    def _refresh_tab(self) -> None:
        self.tab.refresh()

    def _open_case(self) -> None:
        self.errors_card.show_view("side-by-side")


class LazyPage(QWidget, Generic[Content]):
    """A page of a tab widget, whose content is built when it is first needed."""

    def __init__(self, build: Callable[[], Content]) -> None:
        super().__init__()
        self._build = build
        self._layout = column()
        self.setLayout(self._layout)

    @cached_property
    def content(self) -> Content:
        made = self._build()
        self._layout.addWidget(made)
        # A layout shows it only at the next event, and what cannot be seen is not drawn.
        made.show()
        return made
