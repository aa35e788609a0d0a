"""A plot whose dots are cases: the pointer names them, and a click selects one."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import Qt, Signal

from backvalley.core.model.table import Cell

from ..app.shell import Shell
from ..widgets.plot_view import Spot
from .figure_pane import FigurePane

_REACH_PIXELS = 14


class CasePane(FigurePane):
    """Its figure's table starts with the case's number, then its x and its y."""

    case_clicked = Signal()

    def __init__(self, shell: Shell, named_columns: Sequence[int]) -> None:
        super().__init__(shell)
        self._named = named_columns
        self._places = np.empty((0, 3))
        self.drawn.connect(self._take_places)
        self.pointed.connect(self._point)
        self.clicked.connect(self._click)

    def spot_of(self, case_id: str) -> Spot | None:
        if self.current is None or self.figure is None:
            return None
        own = self._places[self._places[:, 0] == self._state.study.cohort.number(case_id)]
        return Spot(self.figure.axes[0], *own[0, 1:].tolist()) if len(own) else None

    def mark_selected(self, *also: Spot) -> None:
        selected = self._state.case_id and self.spot_of(self._state.case_id)
        self.mark([[spot] for spot in (selected, *also) if spot])

    def _take_places(self) -> None:
        rows = self.current.table.rows if self.current else ()
        self._places = np.array([row[:3] for row in rows], dtype=float).reshape(-1, 3)
        self.mark_selected()

    def _row_near(self, spot: Spot | None) -> int | None:
        if spot is None or self.current is None or spot.axes is not spot.axes.figure.axes[0]:
            return None
        to_pixels = spot.axes.transData.transform
        gaps = np.hypot(*(to_pixels(self._places[:, 1:]) - to_pixels((spot.x, spot.y))).T)
        near = gaps.min() <= _REACH_PIXELS * self.devicePixelRatioF()
        return int(gaps.argmin()) if near else None

    def _case_in(self, row: int) -> str:
        return self._state.study.cohort.cases[int(self._places[row, 0]) - 1].id

    def _point(self, spot: Spot | None) -> None:
        row = self._row_near(spot)
        if row is None or spot is None or self.current is None:
            self.unsetCursor()
            self.readout.hide()
            self.mark_selected()
            return
        table, dot = self.current.table, Spot(spot.axes, *self._places[row, 1:].tolist())
        lines = [f"{table.header[i]}: {_shown(table.rows[row][i])}" for i in self._named]
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.read_out([self._state.case_name(self._case_in(row)), *lines], dot)
        self.mark_selected(dot)

    def _click(self, spot: Spot) -> None:
        if (row := self._row_near(spot)) is not None:
            self._state.select(self._case_in(row))
            self.case_clicked.emit()


def _shown(value: Cell) -> str:
    if value is None or isinstance(value, str):
        return value or "missing"
    return f"{value:.3g}" if abs(value) < 100 else f"{value:.0f}"
