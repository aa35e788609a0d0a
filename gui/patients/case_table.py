"""The table of cases, which reads its cells from arrays."""

from functools import cache
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QFont, QIcon, QKeyEvent
from PySide6.QtWidgets import QHeaderView, QTableView

from backvalley.core.model.arrays import Ints

from ..widgets.basics import icon, tooltip
from .columns import (
    EXCLUDED,
    NO_OUTCOME,
    NOT_ADDED,
    UNCONFIRMED,
    UNSURE,
    UNUSUAL,
    CaseColumns,
    Column,
)

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole
STEP_KEYS = {Qt.Key.Key_Up: -1, Qt.Key.Key_Left: -1, Qt.Key.Key_Down: 1, Qt.Key.Key_Right: 1}

_ROOT = QModelIndex()
_AMBER = "#C98A00"
_MEANINGS = {
    EXCLUDED: "Excluded: not learned from",
    UNSURE: "Unsure: a curve is not used until someone checks it",
    UNCONFIRMED: "Unconfirmed: nobody has checked C7 and L5",
    NO_OUTCOME: "No outcome yet",
    NOT_ADDED: "The outcome has not been added to the cohort yet",
    UNUSUAL: "Unusual: unlike nearly every back in the cohort",
}


@cache
def _mark_icon(mark: str) -> QIcon:
    plain = {EXCLUDED: "cancel", NO_OUTCOME: "clock-outline", NOT_ADDED: "plus-circle-outline"}
    if mark in plain:
        return icon(plain[mark])
    return icon(
        {UNCONFIRMED: "help-circle-outline", UNSURE: "help-circle"}.get(mark, "alert"), _AMBER
    )


class CaseModel(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.table = CaseColumns()
        self.shown: list[Column] = []
        # Places in the cohort, in the order on screen.
        self.rows: Ints = np.empty(0, dtype=int)

    def show(self, table: CaseColumns, shown: list[Column], rows: Ints) -> None:
        self.beginResetModel()
        self.table, self.shown, self.rows = table, shown, rows
        self.endResetModel()

    def case_id(self, row: int) -> str:
        return self.table.cohort.cases[int(self.rows[row])].id

    def row_of(self, case_id: str | None) -> int | None:
        if case_id is None or case_id not in self.table.cohort:
            return None
        found = np.flatnonzero(self.rows == self.table.cohort.number(case_id) - 1)
        return int(found[0]) if len(found) else None

    def rowCount(self, parent: Index = _ROOT) -> int:
        return len(self.rows)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(self.shown)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if orientation != Qt.Orientation.Horizontal or section >= len(self.shown):
            return None
        if role == Role.ToolTipRole:
            return tooltip(f"{self.shown[section].title}. Click to sort.")
        if role == Role.TextAlignmentRole:
            return _alignment(self.shown[section])
        return self.shown[section].heading if role == Role.DisplayRole else None

    def data(self, index: Index, role: int = 0) -> Any:
        column, place = self.shown[index.column()], int(self.rows[index.row()])
        marks = () if index.column() else self.table.marks[place]
        if role == Role.DisplayRole:
            return column.text(place)
        if role == Role.TextAlignmentRole:
            return _alignment(column)
        if role == Role.ToolTipRole:
            return tooltip("\n".join([column.text(place), *(_MEANINGS[mark] for mark in marks)]))
        if role == Role.FontRole and EXCLUDED in marks:
            font = QFont()
            font.setItalic(True)
            return font
        return _mark_icon(marks[0]) if role == Role.DecorationRole and marks else None


def _alignment(column: Column) -> Qt.AlignmentFlag:
    side = Qt.AlignmentFlag.AlignRight if column.words is None else Qt.AlignmentFlag.AlignLeft
    return side | Qt.AlignmentFlag.AlignVCenter


class CaseTable(QTableView):
    def __init__(self, model: CaseModel) -> None:
        super().__init__(showGrid=False, wordWrap=False)
        self.setTabKeyNavigation(False)
        self.setModel(model)
        self.setStyleSheet("QTableView::corner { background: transparent; border: none; }")
        self.setAccessibleName("Cases")
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.verticalHeader().hide()
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setDefaultSectionSize(26)
        header = self.horizontalHeader()
        header.setHighlightSections(False)
        header.setSortIndicatorShown(True)
        header.setTextElideMode(Qt.TextElideMode.ElideRight)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        # The workspace steps through the cases, wherever the focus is.
        if event.key() in STEP_KEYS:
            event.ignore()
        else:
            super().keyPressEvent(event)
