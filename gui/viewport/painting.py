"""A scene's flat shapes, painted by Qt."""

from collections.abc import Iterable

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QPainter, QPen

from backvalley.core.figures.scenes.shapes import Patch, Shape, Stroke, Text
from backvalley.core.model.arrays import Floats

PIXELS_PER_POINT = 96 / 72
_FAR = 10_000.0
_ALIGNMENTS = {"left": 0.0, "center": 0.5, "right": 1.0}


def paint_shapes(painter: QPainter, shapes: Iterable[Shape]) -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    for shape in shapes:
        if isinstance(shape, Stroke):
            _stroke(painter, shape)
        elif isinstance(shape, Patch):
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(shape.colour))
            painter.drawPolygon(_pixels(shape.points))
        else:
            _text(painter, shape)


def _stroke(painter: QPainter, stroke: Stroke) -> None:
    pen = QPen(QColor(stroke.colour), stroke.width * PIXELS_PER_POINT)
    pen.setCapStyle(Qt.PenCapStyle.RoundCap)
    pen.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
    if stroke.dashes:
        pen.setDashPattern(stroke.dashes)
    if stroke.between:
        left, right = (x * PIXELS_PER_POINT for x in stroke.between)
        painter.setClipRect(QRectF(left, 0, right - left, _FAR))
    painter.setPen(pen)
    painter.drawPolyline(_pixels(stroke.points))
    painter.setClipping(False)


def _text(painter: QPainter, text: Text) -> None:
    font = painter.font()
    font.setPixelSize(round(text.size * PIXELS_PER_POINT))
    font.setWeight(QFont.Weight.DemiBold if text.bold else QFont.Weight.Normal)
    painter.setFont(font)
    painter.setPen(QColor(text.colour))
    metrics = painter.fontMetrics()
    x = text.x * PIXELS_PER_POINT - _ALIGNMENTS[text.align] * metrics.horizontalAdvance(text.text)
    painter.drawText(QPointF(x, text.y * PIXELS_PER_POINT + metrics.capHeight() / 2), text.text)


def _pixels(points: Floats) -> list[QPointF]:
    return [QPointF(x, y) for x, y in (points * PIXELS_PER_POINT).tolist()]
