"""Pieces that the import and patient dialogs share."""

from collections.abc import Callable, Sequence
from html import escape
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFormLayout, QFrame, QLabel, QLayout, QScrollArea, QWidget

from ..widgets.basics import GAP, Card, LabelRole, Notice, Part, button, column, label, literal

Answer = tuple[str, Callable[[], Any]]
# How the readers mark an assumption that they are unsure of.
_DOUBT = ": check "
_TITLE_WIDTH, _ROW_HEIGHT = 100, 26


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

    def state(self, sentences: Sequence[str]) -> None:
        plain = (each for each in sentences if _DOUBT not in each)
        lines = (f'<p style="margin: 0 0 5px 0">{escape(each)}</p>' for each in plain)
        self.text.setText("".join(lines))
        self.doubts.say(" ".join(each for each in sentences if _DOUBT in each))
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
