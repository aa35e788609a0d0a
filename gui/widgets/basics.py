"""Small parts that give every screen the same look. The style sheet reads their `role`."""

import html
from collections.abc import Callable, Sequence
from typing import Any, Literal

import qtawesome
from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QAction, QColor, QFontMetrics, QIcon, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QMenu,
    QPushButton,
    QSizePolicy,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

GAP = 8
# Reads on both themes, so icons need no redrawing when the theme changes.
_ICON_COLOUR = "#78849A"
_DISABLED_ALPHA = 90

Part = QWidget | QLayout | None
# Left, top, right and bottom, in pixels.
Margins = tuple[int, int, int, int]
_NONE = 0, 0, 0, 0
LabelRole = Literal["", "title", "heading", "muted", "badge"]


def icon(name: str, colour: str = _ICON_COLOUR) -> QIcon:
    """A Material Design icon, such as "content-save-outline"."""
    found: QIcon = qtawesome.icon(
        f"mdi6.{name}", color=colour, color_disabled=(colour, _DISABLED_ALPHA)
    )
    return found


def tooltip(text: str) -> str:
    """Qt reads tooltips as markup: this keeps users' text literal, and lets it wrap."""
    return f"<qt>{html.escape(text).replace(chr(10), '<br>')}</qt>" if text else ""


def literal(text: str) -> str:
    """For buttons, menus and tabs, where & would mark a shortcut."""
    return text.replace("&", "&&")


def label(text: str = "", role: LabelRole = "", *, wrap: bool = False) -> QLabel:
    widget = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    widget.setProperty("role", role)
    return widget


def button(
    text: str, clicked: Callable[[], Any], *, symbol: str = "", tip: str = "", primary: bool = False
) -> QPushButton:
    widget = QPushButton(text)
    widget.setProperty("role", "primary" if primary else "")
    widget.setToolTip(tooltip(tip))
    if symbol:
        widget.setIcon(icon(symbol))
    widget.clicked.connect(lambda: clicked())
    return widget


def tool_button(symbol: str, tip: str, clicked: Callable[[], Any] | None = None) -> QToolButton:
    widget = QToolButton(autoRaise=True)
    widget.setIcon(icon(symbol))
    widget.setIconSize(QSize(18, 18))
    widget.setToolTip(tooltip(tip))
    widget.setAccessibleName(tip)
    if clicked:
        widget.clicked.connect(lambda: clicked())
    return widget


def narrow_box(items: Sequence[str] = ()) -> QComboBox:
    """Its longest item does not widen the panel."""
    box = QComboBox(minimumContentsLength=8)
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    box.addItems(items)
    return box


def row(*parts: Part, gap: int = GAP, grow: int = -1, margins: Margins = _NONE) -> QBoxLayout:
    """Side by side. None is a stretch, and the part at index `grow` takes the spare room."""
    return _filled(QHBoxLayout(), parts, gap, grow, margins)


def column(*parts: Part, gap: int = GAP, grow: int = -1, margins: Margins = _NONE) -> QBoxLayout:
    return _filled(QVBoxLayout(), parts, gap, grow, margins)


def _filled(
    layout: QBoxLayout, parts: tuple[Part, ...], gap: int, grow: int, margins: Margins
) -> QBoxLayout:
    layout.setContentsMargins(*margins)
    layout.setSpacing(gap)
    for part in parts:
        if part is None:
            layout.addStretch()
        elif isinstance(part, QLayout):
            layout.addLayout(part)
        else:
            layout.addWidget(part)
    if grow >= 0:
        layout.setStretch(grow, 1)
    return layout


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


class Card(QFrame):
    """A panel. Add more to `body`."""

    def __init__(self, *parts: Part, gap: int = GAP, margins: Margins = (10, 10, 10, 10)) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.body = column(*parts, gap=gap, margins=margins)
        self.setLayout(self.body)


class Notice(QFrame):
    """A sentence that needs attention, with at most one thing to do. Hidden while empty."""

    def __init__(self, role: Literal["notice", "warning"] = "notice") -> None:
        super().__init__()
        self.setProperty("role", role)
        self.text = label(wrap=True)
        self.button = button("", lambda: self._action() if self._action else None)
        self._action: Callable[[], Any] | None = None
        self.setLayout(row(self.text, self.button, grow=0, margins=(10, 5, 6, 5)))
        self.hide()

    def say(self, text: str, action: tuple[str, Callable[[], Any]] | None = None) -> None:
        self.text.setText(text)
        self.button.setText(action[0] if action else "")
        self.button.setVisible(action is not None)
        self._action = action[1] if action else None
        self.setVisible(bool(text))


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


def write_message(painter: QPainter, box: QRect, text: str, colour: str, margin: int = 40) -> None:
    """Centred and wrapped, in place of a drawing."""
    painter.setPen(QColor(colour))
    flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
    painter.drawText(box.adjusted(margin, 0, -margin, 0), flags, text)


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
