"""A matplotlib drawing, made off the window's thread so that no plot can freeze it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QEvent, QPointF, QRectF, QTimer, Signal
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QSizePolicy, QWidget

from backvalley.core.figures.look import LIGHT, Look

from ..app.background import PLOTTING, Latest
from ..app.dialogs import explanation
from .basics import write_message

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_SCREEN_DPI = 96
_RESIZE_DELAY_MS = 60


@dataclass(frozen=True, eq=False)
class Spot:
    """A place in one of the figure's axes, in data coordinates."""

    axes: "Axes"
    x: float
    y: float


@dataclass(frozen=True, eq=False)
class _Rendering:
    figure: "Figure"
    image: QImage
    result: Any


class PlotView(QWidget):
    # A `Spot`, or None when the pointer leaves the axes.
    pointed = Signal(object)
    clicked = Signal(object)
    # A new drawing is on screen: `figure` and `result` now describe it.
    drawn = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setMouseTracking(True)
        self.setMinimumSize(120, 100)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.message = ""
        self._look = LIGHT
        self._draw: Callable[[Figure], Any] | None = None
        self._rendering: _Rendering | None = None
        self._outdated = False
        self._marks: Sequence[Sequence[Spot]] = ()
        self._latest = Latest(self, PLOTTING)
        self._settled = QTimer(self, singleShot=True, interval=_RESIZE_DELAY_MS)
        self._settled.timeout.connect(self._render)

    @property
    def figure(self) -> "Figure | None":
        """What is on screen. Read it, but never change it."""
        return self._rendering.figure if self._rendering else None

    @property
    def result(self) -> Any:
        """What the drawing function returned."""
        return self._rendering.result if self._rendering else None

    def show_plot(self, draw: "Callable[[Figure], Any]", look: Look) -> None:
        """`draw` runs on another thread, so it must use no widget. Its InputError is shown."""
        if self._look.shows_ids and not look.shows_ids:
            self.show_message("", look)
        self._draw, self._look, self._outdated = draw, look, True
        self._render()
        self.update()

    def show_message(self, message: str, look: Look) -> None:
        self._draw, self._look = None, look
        self._latest.drop()
        self._show(None, message)

    def mark(self, marks: Sequence[Sequence[Spot]]) -> None:
        """Overlay a ring at each lone spot and a line through each longer run, with no redraw."""
        self._marks = marks
        self.update()

    def position_of(self, spot: Spot) -> QPointF:
        assert self._rendering
        image = self._rendering.image
        x, y = spot.axes.transData.transform((spot.x, spot.y))
        return QPointF(x / image.width() * self.width(), (1 - y / image.height()) * self.height())

    def spot_at(self, position: QPointF) -> Spot | None:
        if self._rendering is None:
            return None
        image = self._rendering.image
        x = position.x() / self.width() * image.width()
        y = (1 - position.y() / self.height()) * image.height()
        for axes in reversed(self._rendering.figure.axes):
            if axes.patch.contains_point((x, y), radius=1.0):
                return Spot(axes, *axes.transData.inverted().transform((x, y)).tolist())
        return None

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.Show):
            self._settled.start()
        elif event.type() == QEvent.Type.Leave:
            self.pointed.emit(None)
        return super().event(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.pointed.emit(self.spot_at(event.position()))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if spot := self.spot_at(event.position()):
            self.clicked.emit(spot)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(self._look.background))
            if self._rendering is None:
                write_message(painter, self.rect(), self.message, self._look.muted, margin=16)
                return
            # The last drawing fades while the next is made, so it is not taken for the new one.
            painter.setOpacity(0.45 if self._outdated else 1.0)
            painter.drawImage(QRectF(self.rect()), self._rendering.image)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(QColor(self._look.accent), 1.5))
            for spots in self._marks:
                points = [self.position_of(spot) for spot in spots]
                if len(points) == 1:
                    painter.drawEllipse(points[0], 5, 5)
                else:
                    painter.drawPolyline(points)

    def _render(self) -> None:
        draw, look, ratio = self._draw, self._look, self.devicePixelRatioF()
        if draw is None or not self.isVisible():
            return
        pixels = round(self.width() * ratio), round(self.height() * ratio)
        shown = self._rendering.image.size().toTuple() if self._rendering else None
        if self._outdated or shown != pixels:
            self._latest.request(
                lambda: _rendered(draw, look, pixels, ratio), self._show, self._fail
            )

    def _show(self, rendering: _Rendering | None, message: str = "") -> None:
        self._rendering, self.message, self._outdated, self._marks = rendering, message, False, ()
        self.update()
        if rendering:
            self.drawn.emit()

    def _fail(self, error: BaseException) -> None:
        self.show_message(explanation(error), self._look)


def _rendered(
    draw: "Callable[[Figure], Any]", look: Look, pixels: tuple[int, int], ratio: float
) -> _Rendering:
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    from backvalley.core.figures.style import styled

    dpi = _SCREEN_DPI * ratio
    with styled(look):
        inches = (pixels[0] + 0.01) / dpi, (pixels[1] + 0.01) / dpi
        figure = Figure(inches, dpi, layout="constrained")
        canvas = FigureCanvasAgg(figure)
        result = draw(figure)
        buffer, (width, height) = canvas.print_to_buffer()  # type: ignore[no-untyped-call]
    return _Rendering(
        figure, QImage(buffer, width, height, QImage.Format.Format_RGBA8888).copy(), result
    )
