"""One or several scenes side by side under one camera."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from PySide6.QtCore import QEvent, QPointF, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QApplication, QSizePolicy, QWidget

from backvalley.core.figures.look import LIGHT, Look
from backvalley.core.figures.scenes.camera import (
    Camera,
    Projection,
    View,
    handle_under,
    level_under,
    panes,
    skin_under,
)
from backvalley.core.figures.scenes.marks import level_marks, marks
from backvalley.core.figures.scenes.scene import Scene
from backvalley.core.figures.scenes.shapes import Shape
from backvalley.core.model.arrays import Floats

from ..widgets.basics import write_message
from .painting import PIXELS_PER_POINT, paint_shapes

_FOLLOW_MS = 15


_DEGREES_PER_PIXEL = 0.4
_ZOOM_PER_NOTCH = 1.15
_GRAB_POINTS = 9.0


class Viewport(QWidget):
    """VTK draws the solids, and a clear overlay takes the pointer and the vectors."""

    camera_changed = Signal()
    # A level's name, or None.
    level_pointed = Signal(object)
    # A click on the skin, as a point in the scene.
    picked = Signal(object)
    # A handle's place in `Scene.handles`, and the point of the skin that it was pulled to.
    handle_dragged = Signal(int, object)
    handle_released = Signal(int)

    def __init__(self) -> None:
        from pyvistaqt import QtInteractor

        from backvalley.core.figures.scenes.renderer import SceneRenderer

        super().__init__()
        self.setMinimumSize(200, 200)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.scenes: tuple[Scene, ...] = ()
        self.camera = Camera()
        self.level: str | None = None
        self.message = ""
        self._look = LIGHT
        self._shapes: list[Shape] | None = None
        self.plotter: Any = QtInteractor(self, auto_update=False, multi_samples=0, lighting="none")
        # Drops belong to the main window, and VTK's own keys and gestures to nobody.
        self.plotter.setAcceptDrops(False)
        self.plotter.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._scene_renderer = SceneRenderer(self.plotter)
        self.overlay = Overlay(self)
        # Showing or resizing the plotter is slow, and a layout may do so several times over, so
        # the plotter follows a moment later.
        self.plotter.hide()
        self._resized = QTimer(self, singleShot=True, interval=_FOLLOW_MS)
        self._resized.timeout.connect(self._follow)

    def show_scenes(self, scenes: Sequence[Scene], look: Look) -> None:
        """The camera stays where it is."""
        self.scenes, self._look, self.message = tuple(scenes), look, ""
        self._scene_renderer.show(self.scenes, look)
        self._redraw()

    def show_marks(self, scene: Scene) -> None:
        """Without rendering again, so its skin and framing must be those on show."""
        self.scenes, self._shapes = (scene,), None
        self.overlay.update()

    def show_message(self, message: str, look: Look) -> None:
        self.show_scenes((), look)
        self.message = message

    def say(self, message: str) -> None:
        """Over the present scenes, which fade until the next ones come."""
        self.message = message
        self.overlay.update()

    def set_camera(self, camera: Camera) -> None:
        self.camera = camera
        self._redraw()
        self.camera_changed.emit()

    def look_from(self, view: View) -> None:
        self.set_camera(Camera(view=view))

    def mark_level(self, level: str | None) -> None:
        if level != self.level:
            self.level = level
            self.overlay.update()

    def position_of(self, point: Floats, pane: int = 0) -> QPointF:
        """Where a point of a scene is in this widget."""
        return QPointF(*(self._panes()[pane](point) * PIXELS_PER_POINT).tolist())

    def pane_at(self, position: QPointF) -> tuple[Scene, Projection, Floats] | None:
        """The scene there, its projection, and the position in that projection's terms."""
        if not self.scenes:
            return None
        count = len(self.scenes)
        pane = min(max(int(position.x() / self.width() * count), 0), count - 1)
        place = np.array([position.x(), position.y()]) / PIXELS_PER_POINT
        return self.scenes[pane], self._panes()[pane], place

    def shut_down(self) -> None:
        self._resized.timeout.disconnect(self._follow)
        self.plotter.close()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.overlay.setGeometry(self.rect())
        self._resized.start()

    def _follow(self) -> None:
        if self.plotter.isHidden():
            self._scene_renderer.show(self.scenes, self._look)
        # Or it would render now, and again when the window is painted.
        self.plotter.setUpdatesEnabled(False)
        self.plotter.setGeometry(self.rect())
        self.plotter.show()
        self.plotter.setUpdatesEnabled(True)
        self._redraw()

    def paint_overlay(self, painter: QPainter) -> None:
        if self._shapes is None:
            self._shapes = marks(self.scenes, self.camera, *self._size, self._look)
        paint_shapes(painter, self._shapes)
        if self.level:
            for scene, project in zip(self.scenes, self._panes(), strict=True):
                paint_shapes(painter, level_marks(scene, project, self.level, self._look))
        if self.message:
            veil = QColor(self._look.background)
            veil.setAlphaF(0.75)
            painter.fillRect(self.rect(), veil)
            painter.setFont(self.font())
            colour = self._look.ink if self.scenes else self._look.muted
            write_message(painter, self.rect(), self.message, colour)

    @property
    def _size(self) -> tuple[float, float]:
        return self.width() / PIXELS_PER_POINT, self.height() / PIXELS_PER_POINT

    def _panes(self) -> list[Projection]:
        return panes(self.camera, [scene.framing for scene in self.scenes], *self._size)

    def _redraw(self) -> None:
        """Qt merges these requests, so that many changes cost one render."""
        self._shapes = None
        self._scene_renderer.aim(self.camera, *self._size)
        self.plotter.interactor.update()
        self.overlay.update()


class Overlay(QWidget):
    """A transparent widget over the 3D render. It paints the labels and takes the mouse."""

    def __init__(self, viewport: "Viewport") -> None:
        super().__init__(viewport)
        self.setMouseTracking(True)
        self._viewport = viewport
        self._last = QPointF()
        self._moved = False
        self._handle: int | None = None

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self._viewport.paint_overlay(painter)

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
