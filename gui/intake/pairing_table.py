"""A row for each patient found: their files, how they stand, and whether they are taken."""

from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QHeaderView, QTableView

from backvalley.core.importing.inspection import (
    Inspection,
    Pairing,
    VisitFiles,
    problems_by_patient,
)

from ..widgets.basics import tooltip

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole
_ROOT = QModelIndex()
_STATUS_COLUMN = 3


class PairingModel(QAbstractTableModel):
    ticks_changed = Signal()

    def __init__(self, parent: QTableView, warning: str) -> None:
        super().__init__(parent)
        self.rows: tuple[Pairing, ...] = ()
        self.unwanted: set[str] = set()
        self._warning = QColor(warning)
        self._titles: tuple[str, ...] = ()

    def show(self, inspection: Inspection, stages: tuple[str, str]) -> None:
        self.beginResetModel()
        self._inspection, self._problems = inspection, problems_by_patient(inspection)
        self.rows = inspection.pairing
        self._titles = ("Patient", *(name[:1].upper() + name[1:] for name in stages), "Status")
        self.endResetModel()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return len(self.rows)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(self._titles)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        return self._titles[section] if role == Role.DisplayRole else None

    def flags(self, index: Index) -> Qt.ItemFlag:
        flags = super().flags(index)
        tickable = index.column() == 0 and self._is_usable(self.rows[index.row()])
        return flags | Qt.ItemFlag.ItemIsUserCheckable if tickable else flags

    def data(self, index: Index, role: int = 0) -> Any:
        row, column = self.rows[index.row()], index.column()
        if role in (Role.DisplayRole, Role.ToolTipRole):
            text = (row.id, self._files(row.before), self._files(row.after), self._status(row))
            return text[column] if role == Role.DisplayRole else tooltip(text[column])
        if role == Role.CheckStateRole and column == 0:
            taken = self._is_usable(row) and row.id not in self.unwanted
            return Qt.CheckState.Checked if taken else Qt.CheckState.Unchecked
        if role == Role.ForegroundRole and column == _STATUS_COLUMN and row.id in self._problems:
            return self._warning
        return None

    def setData(self, index: Index, value: Any, role: int = 0) -> bool:
        self.unwanted ^= {self.rows[index.row()].id}
        self.dataChanged.emit(index, self.index(index.row(), _STATUS_COLUMN))
        self.ticks_changed.emit()
        return True

    def _is_usable(self, row: Pairing) -> bool:
        return self._inspection.cohort is not None and row.id in self._inspection.cohort

    def _files(self, files: VisitFiles | None) -> str:
        if files is None:
            return "–"
        if self._inspection.kind == "long table":
            return "curve"
        return "\n".join(path.name for path in (files.curve, files.surface) if path)

    def _status(self, row: Pairing) -> str:
        problems = self._problems.get(row.id, [])
        if any(problem.blocks for problem in problems):
            return "Cannot be used"
        if not self._is_usable(row):
            return "Waiting"
        if row.id in self.unwanted:
            return "Left out"
        return "Check it" if problems else "Ready" if row.after else "No outcome yet"


class PairingTable(QTableView):
    def __init__(self, warning: str) -> None:
        super().__init__(showGrid=False, wordWrap=False)
        self.setTabKeyNavigation(False)
        self.pairs = PairingModel(self, warning)
        self.setModel(self.pairs)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.verticalHeader().hide()
        header = self.horizontalHeader()
        header.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        header.setHighlightSections(False)

    def show_pairing(self, inspection: Inspection, stages: tuple[str, str]) -> None:
        visits = (visit for row in inspection.pairing for visit in (row.before, row.after))
        two_files = any(visit and visit.curve and visit.surface for visit in visits)
        self.verticalHeader().setDefaultSectionSize(36 if two_files else 24)
        self.pairs.show(inspection, stages)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.pairs.rows:
            with QPainter(self.viewport()) as painter:
                painter.setPen(self.palette().placeholderText().color())
                text = "Patients are listed here once the files are read."
                painter.drawText(self.viewport().rect(), Qt.AlignmentFlag.AlignCenter, text)

    @property
    def case_id(self) -> str | None:
        row = self.currentIndex().row()
        return self.pairs.rows[row].id if row >= 0 else None

    def select(self, case_id: str | None) -> None:
        """That patient, or else the first."""
        rows = (place for place, row in enumerate(self.pairs.rows) if row.id == case_id)
        self.selectRow(next(rows, 0))
