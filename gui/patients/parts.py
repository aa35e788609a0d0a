"""Small widgets that the panels of this workspace share."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QAction, QColor, QFontMetrics, QPainter
from PySide6.QtWidgets import QMenu, QToolButton

from ..widgets.basics import literal, tooltip


def choice(text: str, clicked: Callable[[], Any] | None = None, tip: str = "") -> QToolButton:
    """One of a row of alternatives. Its owner sets which is checked."""
    widget = QToolButton(autoRaise=True)
    widget.setCheckable(True)
    widget.setText(literal(text))
    widget.setToolTip(tooltip(tip))
    if clicked:
        widget.clicked.connect(lambda: clicked())
    return widget


def with_menu(widget: QToolButton, fill: Callable[[QMenu], None]) -> QToolButton:
    """`fill` runs each time that the menu opens, so it is never out of date."""
    menu = QMenu(widget, toolTipsVisible=True)

    def refill() -> None:
        menu.clear()
        for submenu in menu.findChildren(QMenu):
            submenu.deleteLater()
        fill(menu)

    menu.aboutToShow.connect(refill)
    widget.setMenu(menu)
    widget.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
    return widget


def add_action(
    menu: QMenu,
    text: str,
    act: Callable[[], Any],
    *,
    enabled: bool = True,
    checked: bool | None = None,
) -> QAction:
    action = menu.addAction(literal(text))
    action.setEnabled(enabled)
    action.setCheckable(checked is not None)
    action.setChecked(bool(checked))
    action.triggered.connect(lambda: act())
    return action


def write(
    painter: QPainter,
    box: QRect,
    text: str,
    colour: str,
    pixels: int,
    bold: bool = False,
    left: bool = False,
) -> None:
    """One line: a size smaller where it does not fit, and then cut short."""
    font = painter.font()
    font.setPixelSize(pixels)
    font.setBold(bold)
    if QFontMetrics(font).horizontalAdvance(text) > box.width():
        font.setPixelSize(pixels - 1)
    painter.setFont(font)
    painter.setPen(QColor(colour))
    across = Qt.AlignmentFlag.AlignLeft if left else Qt.AlignmentFlag.AlignHCenter
    shown = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, box.width())
    painter.drawText(box, across | Qt.AlignmentFlag.AlignVCenter, shown)
