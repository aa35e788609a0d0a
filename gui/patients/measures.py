"""Every measure of one case: before, predicted with its range, and actual."""

from PySide6.QtCore import QEvent, QRect
from PySide6.QtGui import QHelpEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QToolTip, QWidget

from backvalley.core.figures.look import LIGHT, Look
from backvalley.core.figures.scenes.subject import COLOURS, STAGES, stage_names

from ..widgets.basics import tooltip
from .parts import write
from .readings import Reading

_HEADER, _ROW = 22, 29
# Where each column starts and the last ends, as shares of the width.
_EDGES = (0.0, 0.36, 0.57, 0.79, 1.0)


class MeasureTable(QWidget):
    """Painted in one go, since it changes with every step through the cases."""

    def __init__(self) -> None:
        super().__init__()
        self.header: list[str] = []
        # The label, the three values, the range and the definition.
        self.cells: list[tuple[str, ...]] = []
        self._look = LIGHT

    def show_reading(self, reading: Reading, look: Look) -> None:
        names, prediction = stage_names(reading.subject.cohort), reading.subject.prediction
        self.header, self._look = list(names.values()), look
        share = (
            f"\nUnder the prediction: its {prediction.coverage:.0%} range." if prediction else ""
        )
        self.cells = [
            (
                row.measure.label,
                *map(row.measure.describe, (row.before, row.predicted, row.actual)),
                row.measure.describe_range(*row.range) if row.range else "",
                row.measure.definition + (share if row.range else ""),
            )
            for row in reading.rows
        ]
        self.setMinimumHeight(_HEADER + _ROW * len(self.cells))
        self.setAccessibleDescription("\n".join(", ".join(each[:5]) for each in self.cells))
        self.update()

    def event(self, event: QEvent) -> bool:
        if not isinstance(event, QHelpEvent):
            return super().event(event)
        row = (event.pos().y() - _HEADER) // _ROW
        text = self.cells[row][5] if 0 <= row < len(self.cells) else ""
        QToolTip.showText(event.globalPos(), tooltip(text), self)
        return True

    def paintEvent(self, event: QPaintEvent) -> None:
        look, edges = self._look, [round(share * self.width()) for share in _EDGES]
        with QPainter(self) as painter:
            for place, (name, stage) in enumerate(zip(self.header, STAGES, strict=False), 1):
                box = QRect(edges[place], 0, edges[place + 1] - edges[place], _HEADER - 3)
                write(painter, box, name, look.muted, 11)
                painter.fillRect(box.x() + 6, _HEADER - 3, box.width() - 12, 2, COLOURS[stage])
            for row, (name, *values, bounds, _) in enumerate(self.cells):
                top = _HEADER + row * _ROW
                if row:
                    painter.fillRect(0, top, self.width(), 1, look.grid)
                write(painter, QRect(0, top, edges[1], _ROW), name, look.ink, 11, left=True)
                line = 17 if bounds else _ROW
                for place, value in enumerate(values, 1):
                    box = QRect(edges[place], top + 1, edges[place + 1] - edges[place], line)
                    write(painter, box.adjusted(-4, 0, 4, 0), value, look.ink, 11, place == 2)
                under = QRect(edges[1], top + 16, edges[4] - edges[1], 12)
                write(painter, under, bounds, look.muted, 10)
