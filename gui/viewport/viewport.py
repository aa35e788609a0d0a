"""One or several scenes side by side under one camera."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from PySide6.QtCore import QPointF, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QPainter, QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from backvalley.core.figures.look import LIGHT, Look
from backvalley.core.figures.scenes.camera import Camera, Projection, View, panes
from backvalley.core.figures.scenes.marks import level_marks, marks
from backvalley.core.figures.scenes.scene import Scene
from backvalley.core.figures.scenes.shapes import Shape
from backvalley.core.model.arrays import Floats

from .glass import Glass
from .painting import PIXELS_PER_POINT, paint_shapes
from .rehearsal import REHEARSAL_PIXELS, rehearsals

_FOLLOW_MS = 15


class Viewport(QWidget):
    """VTK draws the solids, and a sheet of glass over it takes the pointer and the vectors."""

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

        from backvalley.core.figures.scenes.renderer import Theatre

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
        self._theatre = Theatre(self.plotter)
        self._rehearsals = rehearsals()
        self.glass = Glass(self)
        # Showing or resizing the plotter is slow, and a layout may do so several times over, so
        # the plotter follows in a turn of its own.
        self.plotter.hide()
        self._resized = QTimer(self, singleShot=True, interval=_FOLLOW_MS)
        self._resized.timeout.connect(self._follow)

    def show_scenes(self, scenes: Sequence[Scene], look: Look) -> None:
        """The camera stays where it is."""
        self.scenes, self._look, self.message = tuple(scenes), look, ""
        self._theatre.show(self.scenes, look)
        self._redraw()

    def show_marks(self, scene: Scene) -> None:
        """Without rendering again, so its skin and framing must be those on show."""
        self.scenes, self._shapes = (scene,), None
        self.glass.update()

    def show_message(self, message: str, look: Look) -> None:
        self.show_scenes((), look)
        self.message = message

    def say(self, message: str) -> None:
        """Over the present scenes, which fade until the next ones come."""
        self.message = message
        self.glass.update()

    def set_camera(self, camera: Camera) -> None:
        self.camera = camera
        self._redraw()
        self.camera_changed.emit()

    def look_from(self, view: View) -> None:
        self.set_camera(Camera(view=view))

    def mark_level(self, level: str | None) -> None:
        if level != self.level:
            self.level = level
            self.glass.update()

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
        self.glass.setGeometry(self.rect())
        self._resized.start()

    def _follow(self) -> None:
        if self._rehearsals:
            self._rehearse(*self._rehearsals.pop(0))
            self._resized.start()
            return
        if self.plotter.isHidden():
            self._theatre.show(self.scenes, self._look)
        # Or it would render now, and again when the window is painted.
        self.plotter.setUpdatesEnabled(False)
        self.plotter.setGeometry(self.rect())
        self.plotter.show()
        self.plotter.setUpdatesEnabled(True)
        self._redraw()

    def _rehearse(self, scene: Scene, smooth: bool) -> None:
        """Out of sight. All in the first frame, this would hold up the window."""
        self._theatre.show([scene], self._look)
        self._theatre.aim(Camera(), REHEARSAL_PIXELS, REHEARSAL_PIXELS)
        self.plotter.renderer.SetUseFXAA(smooth)
        self.plotter.resize(REHEARSAL_PIXELS, REHEARSAL_PIXELS)
        self.plotter.grabFramebuffer()

    def paint_glass(self, painter: QPainter) -> None:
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
            painter.setPen(QColor(self._look.ink if self.scenes else self._look.muted))
            flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
            painter.drawText(self.rect().adjusted(40, 0, -40, 0), flags, self.message)

    @property
    def _size(self) -> tuple[float, float]:
        return self.width() / PIXELS_PER_POINT, self.height() / PIXELS_PER_POINT

    def _panes(self) -> list[Projection]:
        return panes(self.camera, [scene.framing for scene in self.scenes], *self._size)

    def _redraw(self) -> None:
        """Qt merges these requests, so that many changes cost one render."""
        self._shapes = None
        self._theatre.aim(self.camera, *self._size)
        self.plotter.interactor.update()
        self.glass.update()
