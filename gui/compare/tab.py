"""What the tabs on the right share."""

from PySide6.QtWidgets import QWidget

from backvalley.core.study.saved_figures import Panel

from ..app.shell import Shell
from ..widgets.basics import Part, column
from .figure_pane import Exports, FigurePane
from .focus import Focus


class Tab(QWidget):
    """Built around one plot. Only the tab on show is refreshed."""

    def __init__(self, shell: Shell, focus: Focus, plot: FigurePane) -> None:
        super().__init__()
        self.shell, self.state, self.focus, self.plot = shell, shell.state, focus, plot
        self.exports = Exports(shell, self.panel, lambda: plot.current)
        plot.drawn.connect(self.exports.refresh)

    def lay_out(self, *parts: Part) -> None:
        self.body = column(*parts)
        self.body.setContentsMargins(0, 8, 0, 0)
        self.body.setSpacing(6)
        self.setLayout(self.body)

    def panel(self) -> Panel | None:
        return self.plot.panel if self.plot.current else None

    def refresh(self) -> None:
        self.show_study()
        self.exports.refresh()

    def show_study(self) -> None:
        raise NotImplementedError
