"""The five answers at the top of the right pane."""

from collections.abc import Sequence

from PySide6.QtWidgets import QGridLayout, QWidget

from ..widgets.basics import ShortLabel, label, tooltip
from .answers import QUESTIONS, Answer


class Headline(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.questions = [label(question, "muted") for question in QUESTIONS]
        self.mains = [ShortLabel() for _ in QUESTIONS]
        self.details = [ShortLabel("muted") for _ in QUESTIONS]
        self.setStyleSheet(
            "ShortLabel { font-size: 11px; }"
            'ShortLabel[role=""] { font-size: 14px; font-weight: 600; }'
        )
        grid = QGridLayout(self)
        grid.setHorizontalSpacing(10)
        grid.setVerticalSpacing(0)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setColumnStretch(1, 1)
        for place, question in enumerate(self.questions):
            grid.addWidget(question, 3 * place, 0)
            grid.addWidget(self.mains[place], 3 * place, 1)
            grid.addWidget(self.details[place], 3 * place + 1, 1)
            if place:
                grid.setRowMinimumHeight(3 * place - 1, 6)

    def show_answers(self, answers: Sequence[Answer]) -> None:
        for place, answer in enumerate(answers):
            self.questions[place].setToolTip(tooltip(answer.definition))
            self.mains[place].say(answer.main, answer.definition)
            self.details[place].say(answer.detail)
