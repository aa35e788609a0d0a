"""The clear sheet over the 3D render, which turns the pointer's moves into the camera's."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import QApplication, QWidget

from backvalley.core.figures.scenes.camera import handle_under, level_under, skin_under

from .painting import PIXELS_PER_POINT

if TYPE_CHECKING:
    from .viewport import Viewport

_DEGREES_PER_PIXEL = 0.4
_ZOOM_PER_NOTCH = 1.15
_GRAB_POINTS = 9.0


class Glass(QWidget):
    def __init__(self, viewport: "Viewport") -> None:
        super().__init__(viewport)
        self.setMouseTracking(True)
        self._viewport = viewport
        self._last = QPointF()
        self._moved = False
        self._handle: int | None = None

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self._viewport.paint_glass(painter)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._last, self._moved, self._handle = event.position(), False, None
        under = self._viewport.pane_at(event.position())
        if under and event.button() == Qt.MouseButton.LeftButton:
            self._handle = handle_under(*under, _GRAB_POINTS)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        viewport, step = self._viewport, event.position() - self._last
        under = viewport.pane_at(event.position())
        if under is None:
            return
        if event.buttons() == Qt.MouseButton.NoButton:
            self._point_at(level_under(*under))
            grabs = handle_under(*under, _GRAB_POINTS) is not None
            self.setCursor(Qt.CursorShape.OpenHandCursor if grabs else Qt.CursorShape.ArrowCursor)
            return
        if not self._moved and step.manhattanLength() < QApplication.startDragDistance() / 3:
            return
        self._last, self._moved = event.position(), True
        if self._handle is not None:
            if (point := skin_under(*under)) is not None:
                viewport.handle_dragged.emit(self._handle, point)
        elif event.buttons() == Qt.MouseButton.LeftButton and not event.modifiers():
            step *= _DEGREES_PER_PIXEL
            viewport.set_camera(viewport.camera.orbited(-step.x(), step.y()))
        else:
            step /= under[1].per_mm * PIXELS_PER_POINT
            viewport.set_camera(viewport.camera.shifted(step.x(), -step.y()))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        handle, self._handle = self._handle, None
        under = self._viewport.pane_at(event.position())
        if handle is not None:
            if self._moved:
                self._viewport.handle_released.emit(handle)
        elif under and not self._moved and event.button() == Qt.MouseButton.LeftButton:
            point = skin_under(*under)
            if point is not None:
                self._viewport.picked.emit(point)

    def wheelEvent(self, event: QWheelEvent) -> None:
        """Zooms about the point under the pointer."""
        viewport = self._viewport
        if under := viewport.pane_at(event.position()):
            _, project, place = under
            camera = viewport.camera.zoomed(_ZOOM_PER_NOTCH ** (event.angleDelta().y() / 120))
            drift = (place - project.middle) / project.per_mm
            right, down = drift * (viewport.camera.zoom / camera.zoom - 1)
            viewport.set_camera(camera.shifted(right, -down))

    def leaveEvent(self, event: QEvent) -> None:
        self._point_at(None)

    def _point_at(self, level: str | None) -> None:
        if level != self._viewport.level:
            self._viewport.mark_level(level)
            self._viewport.level_pointed.emit(level)
