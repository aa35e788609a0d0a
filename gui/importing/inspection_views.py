"""What was found in a cohort's files: a row for each patient, and each problem with its cure."""

from collections.abc import Sequence
from html import escape
from pathlib import Path
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, QUrl, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QHeaderView, QSizePolicy, QTableView, QTextBrowser

from backvalley.core.importing.inspection import (
    Inspection,
    Pairing,
    problems_by_patient,
)
from backvalley.core.importing.problems import ImportProblem

from ..widgets.basics import tooltip
from .base_dialog import worded

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole
_ROOT = QModelIndex()
_STATUS_COLUMN = 1

# Laying out more than these at once would hold up the window.
_PAGE = 200
_NO_OUTCOME = "No outcome yet"


class PairingModel(QAbstractTableModel):
    ticks_changed = Signal()

    def __init__(self, parent: QTableView, warning: str) -> None:
        super().__init__(parent)
        self.rows: tuple[Pairing, ...] = ()
        self.unwanted: set[str] = set()
        self._warning = QColor(warning)
        self._titles: tuple[str, ...] = ()

    def show(self, inspection: Inspection) -> None:
        self.beginResetModel()
        self._inspection, self._problems = inspection, problems_by_patient(inspection)
        self.rows = inspection.pairing
        stages = (name[:1].upper() + name[1:] for name in inspection.stages)
        self._titles = ("Patient", "Status", *stages)
        self.endResetModel()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return len(self.rows)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(self._titles)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        is_title = orientation == Qt.Orientation.Horizontal and role == Role.DisplayRole
        return self._titles[section] if is_title else None

    def flags(self, index: Index) -> Qt.ItemFlag:
        flags = super().flags(index)
        tickable = index.column() == 0 and self._is_usable(self.rows[index.row()])
        return flags | Qt.ItemFlag.ItemIsUserCheckable if tickable else flags

    def data(self, index: Index, role: int = 0) -> Any:
        row, column = self.rows[index.row()], index.column()
        stage = ("", "", *self._inspection.stages)[column]
        if role in (Role.DisplayRole, Role.ToolTipRole):
            text = self._files(row, stage) if stage else self._status(row) if column else row.id
            return text if role == Role.DisplayRole else tooltip(text)
        if role == Role.ForegroundRole and (row.id, stage) in self._inspection.visits_left_out:
            return self._warning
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
        return row.id in self._inspection.usable_ids

    def _files(self, row: Pairing, stage: str) -> str:
        if (files := row.visits.get(stage)) is None:
            return "–"
        lines = [path.name for path in (files.curve, files.surface) if path]
        if self._inspection.kind == "long table":
            lines = [] if stage in row.dates else ["curve"]
        if (row.id, stage) in self._inspection.visits_left_out:
            return "\n".join([*lines, "Left out"])
        return "\n".join([*lines, str(row.dates[stage])] if stage in row.dates else lines)

    def _status(self, row: Pairing) -> str:
        problems = self._problems.get(row.id, [])
        if any(problem.blocks for problem in problems):
            return "Cannot be used"
        if not self._is_usable(row):
            return "Cannot be used" if self._inspection.cohort else "Waiting"
        if row.id in self.unwanted:
            return "Left out"
        task = self._inspection.task
        has_outcome = task and task[1] in row.visits
        return "Check it" if problems else "Ready" if has_outcome else _NO_OUTCOME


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
        header.setMinimumSectionSize(88)
        header.setHighlightSections(False)

    def show_pairing(self, inspection: Inspection) -> None:
        rows = inspection.pairing
        two_files = any(own.curve and own.surface for row in rows for own in row.visits.values())
        has_note = bool(inspection.visits_left_out) or any(row.dates for row in rows)
        self.verticalHeader().setDefaultSectionSize(24 + 14 * (two_files + has_note))
        self.pairs.show(inspection)
        # With many stages it is the files' names that are cut short, and never a status.
        self.horizontalHeader().setSectionResizeMode(_STATUS_COLUMN, QHeaderView.ResizeMode.Fixed)
        self.setColumnWidth(_STATUS_COLUMN, self.fontMetrics().horizontalAdvance(_NO_OUTCOME) + 20)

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


class ProblemList(QTextBrowser):
    """Every problem that was found, each with its file and its cure."""

    # The ID of the patient whose problem was clicked.
    chosen = Signal(str)

    def __init__(self, colours: dict[str, str]) -> None:
        super().__init__(openLinks=False)
        self.setFrameShape(QTextBrowser.Shape.NoFrame)
        self.setMinimumHeight(24)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
        self._colours = colours
        self._problems: Sequence[ImportProblem] = ()
        self._folder = Path()
        self._listed = 0
        self.anchorClicked.connect(self._follow)
        self.verticalScrollBar().valueChanged.connect(self._list_more_at_end)

    def show_problems(self, problems: Sequence[ImportProblem], folder: Path) -> None:
        self._problems, self._folder = (), folder
        self.clear()
        self._problems, self._listed = problems, 0
        self._list_more()

    def show_all_clear(self) -> None:
        self.setHtml(self._tinted("Every file was read, and nothing looks wrong.", "muted"))

    def _list_more_at_end(self, position: int) -> None:
        if position and position == self.verticalScrollBar().maximum():
            self._list_more()

    def _list_more(self) -> None:
        places = range(self._listed, min(self._listed + _PAGE, len(self._problems)))
        if not places:
            return
        cursor = self.textCursor()
        cursor.movePosition(cursor.MoveOperation.End)
        if self._listed:
            cursor.insertBlock()
        self._listed = places.stop
        cursor.insertHtml("".join(map(self._entry, places)))
        if not places.start:
            self.moveCursor(cursor.MoveOperation.Start)

    def _entry(self, place: int) -> str:
        problem, file = self._problems[place], self._problems[place].file
        if file and self._folder in file.parents:
            file = file.relative_to(self._folder)
        elif file == self._folder:
            file = Path(self._folder.name)
        weight = (
            "Note" if not problem.blocks else "Left out" if problem.case_id else "Cannot import"
        )
        parts = [f"<b>{self._tinted(weight, 'warning' if problem.blocks else 'muted')}</b>"]
        if problem.case_id is not None:
            parts.append(f'<a href="#{place}">{escape(problem.case_id)}</a>')
        if file:
            parts.append(self._tinted(str(file), "muted"))
        cure = self._tinted(worded(problem.cure), "muted")
        heading = " &nbsp; ".join(parts)
        return f'<p style="margin: 0 0 8px 0">{heading}<br>{escape(problem.cause)} {cure}</p>'

    def _tinted(self, text: str, colour: str) -> str:
        return f'<span style="color: {self._colours[colour]}">{escape(text)}</span>'

    def _follow(self, link: QUrl) -> None:
        self.chosen.emit(self._problems[int(link.fragment())].case_id)
