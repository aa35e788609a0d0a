"""Small widgets that the panels of this workspace share."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QAction, QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QLabel, QMenu, QSizePolicy, QToolButton

from ..widgets.basics import LabelRole, literal, tooltip


class ShortLabel(QLabel):
    """One line that gives way with an ellipsis, so that no text can widen its panel."""

    def __init__(self, role: LabelRole = "") -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def say(self, text: str, tip: str = "") -> None:
        self.setText(" ".join(text.splitlines()))
        self.setToolTip(tooltip(tip or text))

    def sizeHint(self) -> QSize:
        return QSize(0, self.fontMetrics().height())

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def paintEvent(self, event: QPaintEvent) -> None:
        text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.width())
        with QPainter(self) as painter:
            painter.drawText(self.rect(), self.alignment(), text)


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
    """One line, cut short where it does not fit."""
    font = painter.font()
    font.setPixelSize(pixels)
    font.setBold(bold)
    painter.setFont(font)
    painter.setPen(QColor(colour))
    across = Qt.AlignmentFlag.AlignLeft if left else Qt.AlignmentFlag.AlignHCenter
    shown = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, box.width())
    painter.drawText(box, across | Qt.AlignmentFlag.AlignVCenter, shown)
