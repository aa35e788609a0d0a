"""A method's colour as an icon."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPixmap

from backvalley.core.evaluation.methods import MethodEntry
from backvalley.core.figures.look import Look

SWATCH = QSize(10, 10)


def swatch(method: MethodEntry, look: Look) -> QIcon:
    pixmap = QPixmap(SWATCH * 4)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(look.method_colour(method.colour)))
        painter.drawEllipse(pixmap.rect())
    icon = QIcon(pixmap)
    # Qt would tint the icon of a selected row.
    icon.addPixmap(pixmap, QIcon.Mode.Selected)
    return icon
