"""A figure kind on screen, with the ways to take it out of the window."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QWidget

from backvalley.core.figures.base import Context, Drawn
from backvalley.core.figures.registry import kind_named, options_of
from backvalley.core.study.saved_figures import Panel

from ..app import dialogs, exporting
from ..app.shell import Shell
from ..widgets.basics import label, row, tool_button
from ..widgets.plot_view import PlotView, Spot


class Exports(QWidget):
    """`panel` and `drawn` say what is on show when a button is pressed."""

    def __init__(
        self,
        shell: Shell,
        panel: Callable[[], Panel | None],
        drawn: Callable[[], Drawn | None] = lambda: None,
    ) -> None:
        super().__init__()
        self._shell, self._panel, self._drawn = shell, panel, drawn
        self.explain = tool_button("information-outline", "What this shows", self._explain)
        self.numbers = tool_button("table-arrow-down", "Export the plotted values", self._numbers)
        self.image = tool_button("image-outline", "Save as image", self.save_image)
        self.figures = tool_button("open-in-new", "Open in Figures", self._open)
        layout = row(self.explain, self.numbers, self.image, self.figures)
        layout.setSpacing(0)
        self.setLayout(layout)
        self.refresh()

    def refresh(self) -> None:
        for button in (self.explain, self.numbers):
            button.setEnabled(self._drawn() is not None)
        for button in (self.image, self.figures):
            button.setEnabled(self._panel() is not None)

    def save_image(self) -> None:
        if panel := self._panel():
            exporting.save_panel(self._shell, panel)

    def _open(self) -> None:
        if panel := self._panel():
            self._shell.state.figure_requested.emit(panel)

    def _numbers(self) -> None:
        if (panel := self._panel()) and (drawn := self._drawn()):
            exporting.save_table(self._shell, panel.kind, drawn.table)

    def _explain(self) -> None:
        if (panel := self._panel()) and (drawn := self._drawn()):
            dialogs.tell(kind_named(panel.kind).label, drawn.caption, warning=False)


class FigurePane(PlotView):
    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self._state = shell.state
        self.panel: Panel | None = None
        self._asked: object = None
        self.readout = label()
        self.readout.setParent(self)
        self.readout.setProperty("role", "notice")
        self.readout.setStyleSheet("font-size: 11px; padding: 4px;")
        self.readout.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.readout.hide()

    @property
    def current(self) -> Drawn | None:
        """What is on screen, unless a newer drawing is on its way."""
        return self.result[1] if self.result and self.result[0] is self._asked else None

    def show_kind(self, kind: str, **options: Any) -> None:
        """Nothing is drawn again if nothing that it depends on has changed."""
        panel = Panel(kind=kind, options=options)
        context = Context(self._state.forecaster, self._state.look)
        asked = panel, context.study, context.look
        if asked != self._asked:
            self.panel, self._asked = panel, asked
            self.readout.hide()
            self.show_plot(
                lambda figure: (asked, kind_named(kind).draw(figure, context, options_of(panel))),
                context.look,
            )

    def say(self, message: str) -> None:
        self.panel = self._asked = None
        self.readout.hide()
        self.show_message(message, self._state.look)

    def read_out(self, lines: list[str], beside: Spot | None) -> None:
        """Next to a spot, on whichever side has room, or else in the top right corner."""
        metrics, mode = self.readout.fontMetrics(), Qt.TextElideMode.ElideMiddle
        fitted = (metrics.elidedText(line, mode, int(0.7 * self.width())) for line in lines)
        self.readout.setText("\n".join(fitted))
        self.readout.adjustSize()
        size = self.readout.size()
        place = self.position_of(beside).toPoint() if beside else QPoint(self.width() + 16, -12)
        x = place.x() + 16
        if x + size.width() > self.width():
            x = place.x() - 16 - size.width()
        if x < 0:
            x = self.width() - size.width()
        y = min(place.y() + 12, self.height() - size.height())
        self.readout.move(QPoint(max(x, 0), max(y, 0)))
        self.readout.show()
