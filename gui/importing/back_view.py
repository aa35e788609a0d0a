"""A back from behind as a flat picture, with its curve, its doubt and points to drag."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QPen, QPixmap
from PySide6.QtWidgets import QSizePolicy, QWidget

from backvalley.core.figures.look import Look
from backvalley.core.geometry.scan.doubt import END_LIMIT, LINE_LIMIT
from backvalley.core.importing.curve_draft import Draft
from backvalley.core.importing.relief import RAKING, Picture, Relief
from backvalley.core.model.arrays import Floats
from backvalley.core.model.cohort import Visit
from backvalley.core.model.errors import InputError

from ..widgets.basics import write, write_message

AMBER = "#F0A500"
# The view's height and least width, in trunk lengths, and how near a point is picked, in pixels.
_HEIGHT, _WIDTH, _REACH = 1.42, 0.8, 14


def as_image(picture: Picture) -> QImage:
    rows, columns, _ = picture.shape
    return QImage(picture.tobytes(), columns, rows, QImage.Format.Format_RGBA8888).copy()


@dataclass(frozen=True, eq=False)
class Shown:
    relief: Relief
    visit: Visit
    colour: str
    # The trunk length that sets the scale, mm. Views side by side share it.
    span: float

    def scale(self, size: QSize) -> float:
        """Pixels to a millimetre."""
        return max(min(size.height() / _HEIGHT, size.width() / _WIDTH), 1) / self.span

    def pixels(self, size: QSize, points: Floats) -> list[QPointF]:
        """The patient's left is on the left."""
        offsets = (self._middle - np.asarray(points))[:, [0, 2]] * self.scale(size)
        return [QPointF(size.width() / 2 + x, size.height() / 2 + y) for x, y in offsets.tolist()]

    def point(self, size: QSize, pixel: QPointF) -> Floats:
        offset = np.array([pixel.x() - size.width() / 2, 0, pixel.y() - size.height() / 2])
        return np.asarray(self._middle - offset / self.scale(size))

    def paint_skin(self, painter: QPainter, size: QSize, style: str) -> None:
        depth, pictures = self.relief.back.depth, self.relief.pictures
        corners = np.c_[depth.x[[-1, 0]], (0, 0), depth.z[[-1, 0]]]
        box = QRectF(*self.pixels(size, corners + np.array([[0.5], [-0.5]]) * depth.cell))
        painter.setRenderHints(
            QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
        )
        painter.drawImage(box, as_image(pictures.get(style, pictures[RAKING])[::-1, ::-1]))

    def thumbnail(self, size: QSize, ratio: float) -> QPixmap:
        pixmap = QPixmap(size * ratio)
        pixmap.setDevicePixelRatio(ratio)
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            self.paint_skin(painter, size, RAKING)
            painter.setPen(QPen(QColor(self.colour), 2))
            painter.drawPolyline(self.pixels(size, self.visit.curve.points))
        return pixmap

    @property
    def _middle(self) -> Floats:
        return (self.visit.curve.l5 + self.visit.curve.c7) / 2 - (0, 0, 0.03 * self.span)


class BackView(QWidget):
    # A point was let go. Its `Draft` is not settled yet.
    dragged = Signal(object)

    def __init__(self, look: Look) -> None:
        super().__init__(mouseTracking=True)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.shown: Shown | None = None
        # With a draft, its points can be dragged. Without, the visit's own curve is drawn.
        self.draft: Draft | None = None
        self.message, self.picture_style, self.marked = "", RAKING, True
        self._look = look
        self._held: int | None = None
        self._pulled: Draft | None = None

    @property
    def is_dragging(self) -> bool:
        return self._held is not None

    def show_back(self, shown: Shown | None, draft: Draft | None = None, message: str = "") -> None:
        if draft is not self.draft:
            self._held = self._pulled = None
        self.shown, self.draft, self.message = shown, draft, message
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if (shown := self.shown) is None:
                write_message(painter, self.rect(), self.message, self._look.muted)
                return
            shown.paint_skin(painter, self.size(), self.picture_style)
            self._tag(painter, QPointF(4, 14), "L")
            self._tag(painter, QPointF(self.width() - 24, 14), "R")
            if self.marked:
                self._paint_doubt(painter, shown)
                self._paint_curve(painter, shown)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._held = self._control_at(event.position())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._held is None:
            near = self._control_at(event.position()) is not None
            self.setCursor(Qt.CursorShape.SizeAllCursor if near else Qt.CursorShape.ArrowCursor)
        elif self.shown and self.draft:
            point = self.shown.point(self.size(), event.position())
            # At the edge of a small scan, the nearest skin can be too close to the other end.
            with suppress(InputError):
                self._pulled = self.draft.with_control(self._held, point)
            self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        pulled, self._held, self._pulled = self._pulled, None, None
        if pulled:
            self.dragged.emit(pulled)

    def _control_at(self, pixel: QPointF) -> int | None:
        if not (self.shown and self.draft and self.marked):
            return None
        places = self.shown.pixels(self.size(), self.draft.controls)
        gaps = [(place - pixel).manhattanLength() for place in places]
        return gaps.index(min(gaps)) if min(gaps) <= _REACH else None

    def _paint_doubt(self, painter: QPainter, shown: Shown) -> None:
        """Two standard deviations about the proposal, amber where they are over their limit."""
        doubt, points, size = shown.visit.doubt, shown.visit.curve.points, self.size()
        if shown.visit.confirmed or not doubt or len(doubt.line) != len(points):
            return
        reach = np.outer(doubt.line, (2, 0, 0))
        left, right = shown.pixels(size, points + reach), shown.pixels(size, points - reach)
        for at in range(len(points) - 1):
            unsure = doubt.line[at] >= LINE_LIMIT or doubt.covered[at]
            painter.setPen(QPen(QColor(AMBER if unsure else shown.colour), 2.5 if unsure else 0.5))
            for side in (left, right):
                painter.drawLine(side[at], side[at + 1])
            if doubt.covered[at] and at % 2:
                painter.drawLine(left[at], right[at])
        for end, spread in ((points[0], doubt.l5), (points[-1], doubt.c7)):
            painter.setPen(QPen(QColor(AMBER if spread >= END_LIMIT else shown.colour), 2))
            bracket = [(x, 0, z * spread) for x, z in ((20, 2), (26, 2), (26, -2), (20, -2))]
            for sign in (1, -1):
                painter.drawPolyline(shown.pixels(size, end + sign * np.array(bracket)))

    def _paint_curve(self, painter: QPainter, shown: Shown) -> None:
        draft, size = self._pulled or self.draft, self.size()
        line = shown.pixels(size, (draft or shown.visit).curve.points)
        for colour, width in (("#99FFFFFF", 4), (shown.colour, 2)):
            painter.setPen(QPen(QColor(colour), width))
            painter.drawPolyline(line)
        painter.setPen(QPen(QColor("white"), 1.2))
        painter.setBrush(QColor(shown.colour))
        for place in shown.pixels(size, draft.controls[1:-1]) if draft else ():
            painter.drawEllipse(place, 3.5, 3.5)
        for place in (line[0], line[-1]):
            painter.drawEllipse(place, 6, 6)
        for name, place in (("L5", line[0]), ("C7", line[-1])):
            self._tag(painter, place + QPointF(34 * shown.scale(size), 0), name)

    def _tag(self, painter: QPainter, left: QPointF, text: str) -> None:
        box = QRect(round(left.x()), round(left.y()) - 9, 12 + 8 * len(text), 18)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(self._look.background))
        painter.drawRoundedRect(box, 4, 4)
        write(painter, box, text, self._look.ink, 12, bold=True)
