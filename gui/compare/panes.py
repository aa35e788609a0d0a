"""The panes that hold this workspace's plots and 3D views, and the base of its tabs."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtWidgets import QSizePolicy, QWidget

from backvalley.core.figures.base import Context, Drawn
from backvalley.core.figures.plots.profiles import QUARTER
from backvalley.core.figures.registry import kind_named, options_of
from backvalley.core.figures.scenes.camera import VIEWS, Camera
from backvalley.core.figures.scenes.comparison_figures import OBLIQUE
from backvalley.core.model.table import Cell
from backvalley.core.study.saved_figures import Panel

from ..app import dialogs, exporting
from ..app.dialogs import explanation
from ..app.shell import Shell
from ..app.state import AppState
from ..widgets.basics import Part, column, label, row, tool_button
from ..widgets.plot_view import PlotView, Spot
from .focus import Focus
from .pickers import Picker

if TYPE_CHECKING:
    from backvalley.core.figures.scenes.scene import Scene

    from ..viewport.viewport import Viewport


_REACH_PIXELS = 14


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
        self.setLayout(row(self.explain, self.numbers, self.image, self.figures, gap=0))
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


class CasePane(FigurePane):
    """Its figure's table starts with the case's number, then its x and its y."""

    case_clicked = Signal()

    def __init__(self, shell: Shell, named_columns: Sequence[int]) -> None:
        super().__init__(shell)
        self._named = named_columns
        self._places = np.empty((0, 3))
        self.drawn.connect(self._take_places)
        self.pointed.connect(self._point)
        self.clicked.connect(self._click)

    def spot_of(self, case_id: str) -> Spot | None:
        if self.current is None or self.figure is None:
            return None
        own = self._places[self._places[:, 0] == self._state.study.cohort.number(case_id)]
        return Spot(self.figure.axes[0], *own[0, 1:].tolist()) if len(own) else None

    def mark_selected(self, *also: Spot) -> None:
        selected = self._state.case_id and self.spot_of(self._state.case_id)
        self.mark([[spot] for spot in (selected, *also) if spot])

    def _take_places(self) -> None:
        rows = self.current.table.rows if self.current else ()
        self._places = np.array([row[:3] for row in rows], dtype=float).reshape(-1, 3)
        self.mark_selected()

    def _row_near(self, spot: Spot | None) -> int | None:
        if spot is None or self.current is None or spot.axes is not spot.axes.figure.axes[0]:
            return None
        to_pixels = spot.axes.transData.transform
        gaps = np.hypot(*(to_pixels(self._places[:, 1:]) - to_pixels((spot.x, spot.y))).T)
        near = gaps.min() <= _REACH_PIXELS * self.devicePixelRatioF()
        return int(gaps.argmin()) if near else None

    def _case_in(self, row: int) -> str:
        return self._state.study.cohort.cases[int(self._places[row, 0]) - 1].id

    def _point(self, spot: Spot | None) -> None:
        row = self._row_near(spot)
        if row is None or spot is None or self.current is None:
            self.unsetCursor()
            self.readout.hide()
            self.mark_selected()
            return
        table, dot = self.current.table, Spot(spot.axes, *self._places[row, 1:].tolist())
        lines = [f"{table.header[i]}: {_shown(table.rows[row][i])}" for i in self._named]
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.read_out([self._state.case_name(self._case_in(row)), *lines], dot)
        self.mark_selected(dot)

    def _click(self, spot: Spot) -> None:
        if (row := self._row_near(spot)) is not None:
            self._state.select(self._case_in(row))
            self.case_clicked.emit()


def _shown(value: Cell) -> str:
    if value is None or isinstance(value, str):
        return value or "missing"
    return f"{value:.3g}" if abs(value) < 100 else f"{value:.0f}"


class ProfilePane(FigurePane):
    """The centre's plot, which reads out each method's value under the pointer."""

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self.pointed.connect(self._point)

    def _point(self, spot: Spot | None) -> None:
        self.readout.hide()
        self.mark(())
        if spot is None or self.current is None or self.panel is None:
            return
        if self.panel.kind == "error-map":
            return
        rows: Any = self.current.table.rows
        kind, units = self.panel.kind, str(self.panel.options["units"])
        if kind == "scores":
            method, *values = rows[min(max(round(spot.y), 0), len(rows) - 1)]
            self.read_out([f"{_line(method, values, units)} {units}"], spot)
        elif kind == "subgroups":
            names = list(dict.fromkeys(row[0] for row in rows))
            name = names[min(max(round(spot.x), 0), len(names) - 1)]
            lines = [_line(row[2], row[3:], units) for row in rows if row[0] == name]
            self.read_out([f"{name} ({units})", *lines], spot)
        else:
            self._point_along_back(spot, rows, kind, units)

    def _point_along_back(self, spot: Spot, rows: Any, kind: str, units: str) -> None:
        upright, scale = kind == "directions", QUARTER if kind == "polar" else 1.0
        directions = list(dict.fromkeys(row[1] for row in rows))
        direction = directions[spot.axes.figure.axes.index(spot.axes)]
        pointed = spot.y if upright else spot.x / scale
        position = min((row[2] for row in rows), key=lambda each: abs(each - pointed))
        here = [row for row in rows if (row[1], row[2]) == (direction, position)]

        def at(value: float) -> Spot:
            return Spot(spot.axes, *((value, position) if upright else (position * scale, value)))

        ends = spot.axes.get_xlim() if upright else spot.axes.get_ylim()
        self.mark([[at(end) for end in ends], *([at(row[4])] for row in here)])
        heading = f"Near {here[0][3]}" + f", {direction}" * upright + f" ({units})"
        self.read_out(
            [heading, *(_line(row[0], row[4:], units) for row in here)],
            None if kind == "polar" else spot,
        )


def _line(name: str, values: list[float], units: str) -> str:
    value, *band = (f"{each:.1f}" if units == "mm" else f"{each:.4f}" for each in values)
    return f"{name}: {value}" + (f" ({' to '.join(band)})" if band else "")


class ScenePane(QWidget):
    """A place for a 3D viewport, which is built only when there is first something to show."""

    def __init__(self, state: AppState, first: Camera) -> None:
        super().__init__()
        self._state = state
        self.viewport: Viewport | None = None
        self.message = label(role="muted", wrap=True)
        self.message.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.views = Picker(
            "The side that faces you. Drag to turn, and scroll to zoom.",
            self._look_from,
            [
                *((Camera(view=view), f"From the {view}") for view in VIEWS),
                (OBLIQUE, "At an angle"),
            ],
            letters=11,
        )
        self.views.show_value(first)
        self.views.activated.connect(self._look_from)
        self._layout = column(self.message)
        self.setLayout(self._layout)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    @property
    def camera_options(self) -> dict[str, Any]:
        camera = self.viewport.camera if self.viewport else self.views.value
        return camera.model_dump()

    @property
    def is_showing(self) -> bool:
        return self.message.isHidden()

    def show_scenes(self, scenes: Sequence["Scene"]) -> None:
        if self.viewport is None:
            from ..viewport.viewport import Viewport

            self.viewport = Viewport()
            self.viewport.setMinimumHeight(120)
            self._layout.addWidget(self.viewport)
            self._look_from()
        self.message.hide()
        self.viewport.show()
        self.viewport.show_scenes(scenes, self._state.look)

    def say(self, message: str) -> None:
        self.message.setText(message)
        self.message.show()
        if self.viewport:
            self.viewport.hide()
            self.viewport.show_scenes((), self._state.look)

    def fail(self, error: BaseException) -> None:
        self.say(explanation(error))

    def shut_down(self) -> None:
        if self.viewport:
            self.viewport.shut_down()

    def _look_from(self) -> None:
        if self.viewport:
            self.viewport.set_camera(self.views.value)


class Tab(QWidget):
    """Built around one plot. Only the tab on show is refreshed."""

    def __init__(self, shell: Shell, focus: Focus, plot: FigurePane) -> None:
        super().__init__()
        self.shell, self.state, self.focus, self.plot = shell, shell.state, focus, plot
        self.exports = Exports(shell, self.panel, lambda: plot.current)
        plot.drawn.connect(self.exports.refresh)

    def lay_out(self, *parts: Part) -> None:
        self.body = column(*parts, margins=(0, 8, 0, 0), gap=6)
        self.setLayout(self.body)

    def panel(self) -> Panel | None:
        return self.plot.panel if self.plot.current else None

    def refresh(self) -> None:
        self.show_study()
        self.exports.refresh()

    def show_study(self) -> None:
        raise NotImplementedError
