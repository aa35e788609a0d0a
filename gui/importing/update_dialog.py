"""The preview of what new files or a spreadsheet would change, with a tick for each row."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QDialog, QPlainTextEdit, QTableView, QWidget

from backvalley.core.io.words import counted
from backvalley.core.study.updating import Change, Update

from ..app.state import AppState
from ..app.theme import apply_theme, colours
from ..widgets.basics import Card, ShortLabel, button, column, label, row, tooltip

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole
_ROOT = QModelIndex()
# Each column's title and width. The last takes the rest.
_COLUMNS = {"Patient": 150, "Status": 95, "What": 135, "In the study": 160, "New": 215, "Note": 0}


class ChangeModel(QAbstractTableModel):
    def __init__(self, parent: QWidget, state: AppState, update: Update) -> None:
        super().__init__(parent)
        self.rows, self._state = update.changes, state
        self.ticked = {change for change in self.rows if change.is_safe}
        theme = colours(state.dark)
        self._tints = {"conflict": QColor(theme["warning"]), "refused": QColor(theme["muted"])}

    def rowCount(self, parent: Index = _ROOT) -> int:
        return len(self.rows)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(_COLUMNS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        is_title = orientation == Qt.Orientation.Horizontal and role == Role.DisplayRole
        return list(_COLUMNS)[section] if is_title else None

    def flags(self, index: Index) -> Qt.ItemFlag:
        flags = super().flags(index)
        return flags | Qt.ItemFlag.ItemIsUserCheckable if self._has_tick(index) else flags

    def data(self, index: Index, role: int = 0) -> Any:
        change = self.rows[index.row()]
        if role in (Role.DisplayRole, Role.ToolTipRole):
            text = self._texts(change)[index.column()]
            return text if role == Role.DisplayRole else tooltip(text)
        if role == Role.CheckStateRole and self._has_tick(index):
            return Qt.CheckState.Checked if change in self.ticked else Qt.CheckState.Unchecked
        if role == Role.ForegroundRole and (change.kind == "refused" or index.column() in (1, 5)):
            return self._tints.get(change.kind)
        return None

    def setData(self, index: Index, value: Any, role: int = 0) -> bool:
        self.tick(self.ticked ^ {self.rows[index.row()]})
        return True

    def tick(self, changes: set[Change]) -> None:
        self.ticked = {change for change in changes if change.kind != "refused"}
        self.dataChanged.emit(self.index(0, 0), self.index(len(self.rows) - 1, 0))

    def _has_tick(self, index: Index) -> bool:
        return index.column() == 0 and self.rows[index.row()].kind != "refused"

    def _texts(self, change: Change) -> tuple[str, ...]:
        gate = self._state.gate
        known = change.patient in gate.cohort
        name = gate.case_name(change.patient) if known else gate.text(change.patient, "Hidden")
        old, new = (gate.text(text, "Hidden") if text else "–" for text in change.texts)
        return name, change.kind.capitalize(), change.subject, old, new, change.note


class UpdateDialog(QDialog):
    def __init__(
        self,
        window: QWidget,
        state: AppState,
        source: str,
        update: Update,
        apply: Callable[[list[Change]], None],
    ) -> None:
        super().__init__(window)
        apply_theme(self)
        self.setWindowTitle("What would change")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(min(1240, window.width() - 40), min(560, window.height() - 60))
        self.model = model = ChangeModel(self, state, update)
        self._apply = apply

        heading = ShortLabel("title")
        heading.say(f"From {state.gate.text(source, 'the new files')}")
        self.table = table = QTableView(showGrid=False, wordWrap=False)
        table.setModel(model)
        table.setTabKeyNavigation(False)
        table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        table.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        table.verticalHeader().hide()
        table.verticalHeader().setDefaultSectionSize(24)
        header = table.horizontalHeader()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        header.setHighlightSections(False)
        header.setStretchLastSection(True)
        for place, width in enumerate(_COLUMNS.values()):
            header.resizeSection(place, width)
        notes = QPlainTextEdit(state.gate.text("\n".join(update.notes)), readOnly=True)
        notes.setFixedHeight(76)
        has_conflicts = any(change.kind == "conflict" for change in update.changes)
        advice = "A conflict stays as it is in the study unless you tick it. " * has_conflicts
        self.confirm = button("", self._finish, primary=True)
        footer = row(
            button("Tick all", lambda: model.tick(set(model.rows))),
            button("Tick none", lambda: model.tick(set())),
            label(f"{advice}Undo takes the whole update back.", "muted"),
            None,
            button("Cancel", self.reject),
            self.confirm,
        )
        titles = column(heading, label(update.summary, "muted"), gap=0)
        self.setLayout(column(titles, Card(table), notes, footer, grow=1, margins=(14,) * 4))
        notes.setVisible(bool(notes.toPlainText()))
        self.confirm.setDefault(True)
        model.dataChanged.connect(self._count)
        state.study_opened.connect(self.reject)
        self._count()
        self.open()

    def _count(self) -> None:
        self.confirm.setText(f"Apply {counted(len(self.model.ticked), 'row')}")
        self.confirm.setEnabled(bool(self.model.ticked))

    def _finish(self) -> None:
        self._apply([change for change in self.model.rows if change in self.model.ticked])
        self.accept()
