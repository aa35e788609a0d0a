"""What the import and patient dialogs share: a base with a 3D view, and a side panel."""

from collections.abc import Callable, Sequence
from html import escape
from typing import Any

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import (
    QBoxLayout,
    QDialog,
    QFormLayout,
    QFrame,
    QLabel,
    QLayout,
    QPushButton,
    QScrollArea,
    QWidget,
)

from backvalley.core.importing.problems import Caution
from backvalley.core.model.errors import Cure, Option

from ..app.state import AppState
from ..app.theme import apply_theme
from ..viewport.viewport import Viewport
from ..widgets.basics import GAP, Card, LabelRole, Notice, Part, button, column, label, literal

_MARGIN = 14
_OPENING_MS = 10

Answer = tuple[str, Callable[[], Any]]
_TITLE_WIDTH, _ROW_HEIGHT = 100, 26
UNITS = {"mm": "millimetres", "cm": "centimetres", "m": "metres", "in": "inches"}
DATE_ORDERS = {"dmy": "Day first (31/12)", "mdy": "Month first (12/31)"}


def worded(cure: str) -> str:
    """With its options in the window's words."""

    def word(option: Option) -> str:
        name, value = option
        if name == "dates":
            return f"the dates as “{DATE_ORDERS[str(value)]}”"
        if name == "accept_unsure":
            return "the command line's --accept-unsure"
        if not isinstance(value, str):
            return " and ".join(f"“{each}”" for each in value)
        return f"the units as {UNITS[value]}" if value in UNITS else f"the {name} {value}".strip()

    return Cure(cure).worded(word)


class WindowDialog(QDialog):
    """Opens by itself, and closes with its window or its study."""

    def __init__(
        self, window: QWidget, state: AppState, title: str, width: int, height: int
    ) -> None:
        super().__init__(window)
        apply_theme(self)
        self.state, self._window = state, window
        self.setWindowTitle(title)
        # Not `self.screen()`: Python may come to own that screen, and free it with the dialog.
        screen = QGuiApplication.screenAt(window.geometry().center())
        room = (screen or QGuiApplication.primaryScreen()).availableSize()
        self.resize(min(width, room.width() - 40), min(height, room.height() - 60))
        self.cancel = button("Cancel", self.reject)
        self.confirm = button("", self.finish, primary=True)
        self.state.study_opened.connect(self.reject)
        window.installEventFilter(self)
        self.finished.connect(self._release)
        # Building it and showing it each take a while, so the window gets a turn in between.
        self._opening = QTimer(self, singleShot=True, interval=_OPENING_MS)
        self._opening.timeout.connect(self.open)
        self._opening.start()

    def finish(self) -> None:
        """Do what the main button says, and close."""
        raise NotImplementedError

    def stop_reading(self) -> None:
        """The dialog is closing."""
        raise NotImplementedError

    def lay_out(self, layout: QBoxLayout) -> None:
        layout.setContentsMargins(_MARGIN, _MARGIN, _MARGIN, _MARGIN)
        self.setLayout(layout)
        for each in self.findChildren(QPushButton):
            each.setAutoDefault(False)
        self.confirm.setDefault(True)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        # Minimising hides the window too, but that comes from outside the program.
        if event.type() == QEvent.Type.Hide and not event.spontaneous():
            self.reject()
        return False

    def _release(self) -> None:
        self._opening.stop()
        self.finished.disconnect(self._release)
        self.state.study_opened.disconnect(self.reject)
        self._window.removeEventFilter(self)
        self.stop_reading()
        self.deleteLater()


class ViewportDialog(WindowDialog):
    def __init__(
        self, window: QWidget, state: AppState, title: str, width: int, height: int
    ) -> None:
        super().__init__(window, state, title, width, height)
        self.viewport = Viewport()

    def _release(self) -> None:
        super()._release()
        self.viewport.shut_down()


class Question(QFrame):
    """What the files leave unclear, with a button for each likely answer. Hidden while empty."""

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "warning")
        self.text = label(wrap=True)
        self._answers = column()
        self._answers.setSpacing(GAP // 2)
        layout = column(self.text, self._answers)
        layout.setContentsMargins(10, 8, 10, 8)
        self.setLayout(layout)
        self.hide()

    def ask(self, text: str, answers: Sequence[Answer] = ()) -> None:
        self.text.setText(text)
        empty(self._answers)
        for title, act in answers:
            answer = button(literal(title), act)
            answer.setAutoDefault(False)
            self._answers.addWidget(answer)
        self.setVisible(bool(text))


class Assumptions(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.text = label(role="muted", wrap=True)
        self.text.setTextFormat(Qt.TextFormat.RichText)
        self.doubts = Notice("warning")
        self.setLayout(column(label("What was assumed", "heading"), self.doubts, self.text))
        self.hide()

    def state(self, sentences: Sequence[str], shown: Callable[[str], str] = str) -> None:
        plain = (shown(each) for each in sentences if not isinstance(each, Caution))
        lines = (f'<p style="margin: 0 0 5px 0">{escape(each)}</p>' for each in plain)
        self.text.setText("".join(lines))
        self.doubts.say(" ".join(shown(each) for each in sentences if isinstance(each, Caution)))
        self.setVisible(bool(sentences))


def side_panel(width: int, *parts: Part) -> Card:
    """A column that scrolls if the screen is too low for it."""
    layout = column(*parts, None)
    layout.setSpacing(GAP + GAP // 2)
    layout.setContentsMargins(2, 2, 2, 2)
    content = QWidget()
    content.setLayout(layout)
    scroll = QScrollArea(widgetResizable=True)
    scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    scroll.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    scroll.setWidget(content)
    card = Card(scroll)
    card.setFixedWidth(width)
    return card


def form_layout(parent: QWidget) -> QFormLayout:
    form = QFormLayout(parent)
    form.setContentsMargins(0, 0, 0, 0)
    form.setVerticalSpacing(GAP - 2)
    form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    return form


def add_row(form: QFormLayout, title: str, field: QWidget, role: LabelRole = "") -> QLabel:
    """The titles of all forms are as wide, so that fields line up down a panel."""
    heading = label(title, role, wrap=True)
    heading.setFixedWidth(_TITLE_WIDTH)
    for part in (heading, field):
        part.setMinimumHeight(_ROW_HEIGHT)
    form.addRow(heading, field)
    return heading


def empty(layout: QLayout) -> None:
    while item := layout.takeAt(0):
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()
