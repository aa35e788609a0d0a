"""Every measure of one case: before, predicted with its range, and actual."""

from itertools import accumulate

from PySide6.QtCore import QEvent, QRect
from PySide6.QtGui import QHelpEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QToolTip, QWidget

from backvalley.core.figures.look import LIGHT, Look
from backvalley.core.figures.scenes.subject import COLOURS, Stage, stage_names
from backvalley.core.study.measure_sheet import NOT_PREDICTED

from ..widgets.basics import tooltip
from .parts import write
from .readings import Reading

_HEADER, _LOWEST_ROW, _HIGHEST_ROW = 24, 18, 28
# Each column's stage, and its width beside the others'.
_COLUMNS: tuple[tuple[Stage | None, int], ...] = (
    (None, 120),
    ("before", 72),
    ("predicted", 82),
    ("predicted", 132),
    ("after", 72),
)
_PREDICTED, _RANGE = 2, 3


class MeasureTable(QWidget):
    """Painted in one go, since it changes with every step through the cases."""

    def __init__(self) -> None:
        super().__init__()
        # Without the last column while there is no outcome.
        self.header: list[str] = []
        # The label, before, predicted, its range, actual, and the definition.
        self.cells: list[tuple[str, ...]] = []
        self._look = LIGHT

    def show_reading(self, reading: Reading, look: Look) -> None:
        subject, self._look = reading.subject, look
        before, predicted, after = stage_names(subject.cohort).values()
        reach = f"{subject.prediction.coverage:.0%} range" if subject.prediction else "Range"
        self.header = ["", before, predicted, reach, *([after] if subject.case.after else [])]
        self.cells = [
            (row.measure.label, *row.words, f"{row.measure.definition} {row.note}".strip())
            for row in reading.rows
        ]
        self.setMinimumHeight(_HEADER + _LOWEST_ROW * len(self.cells))
        self.setAccessibleDescription("\n".join(", ".join(each[:-1]) for each in self.cells))
        self.update()

    def event(self, event: QEvent) -> bool:
        if not isinstance(event, QHelpEvent):
            return super().event(event)
        row = (event.pos().y() - _HEADER) // self._row_height
        text = self.cells[row][-1] if 0 <= row < len(self.cells) else ""
        QToolTip.showText(event.globalPos(), tooltip(text), self)
        return True

    def paintEvent(self, event: QPaintEvent) -> None:
        look, height, columns = self._look, self._row_height, _COLUMNS[: len(self.header)]
        edges = list(accumulate((width for _, width in columns), initial=0))
        with QPainter(self) as painter:
            for row in range(1, len(self.cells)):
                painter.fillRect(0, _HEADER + row * height, self.width(), 1, look.grid)
            for place, (stage, _) in enumerate(columns):
                x, end = (edge * self.width() // edges[-1] for edge in edges[place : place + 2])
                write(
                    painter, QRect(x, 2, end - x, _HEADER - 5), self.header[place], look.muted, 11
                )
                if stage:
                    painter.fillRect(x + 3, _HEADER - 3, end - x - 6, 2, COLOURS[stage])
                for row, cells in enumerate(self.cells):
                    quiet = place == _RANGE or cells[place] == NOT_PREDICTED
                    colour, size = (look.muted, 10) if quiet else (look.ink, 11)
                    bold = place == _PREDICTED and not quiet
                    box = QRect(x, _HEADER + row * height + 1, end - x, height - 1)
                    write(painter, box, cells[place], colour, size, bold, not place)

    @property
    def _row_height(self) -> int:
        """The rows close up to leave room for notices."""
        fitting = (self.height() - _HEADER) // max(len(self.cells), 1)
        return min(max(fitting, _LOWEST_ROW), _HIGHEST_ROW)
