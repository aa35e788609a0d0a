"""The tabs whose dots are cases: the tested pair's errors, and the cohort map."""

from collections.abc import Callable, Sequence
from textwrap import fill
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, Qt
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QSpinBox, QTableView

from backvalley.core.figures.plots.choices import methods_with_distance
from backvalley.core.model.privacy import public_attributes

from ..app.shell import Shell
from ..widgets.basics import label, row, tooltip
from .focus import Focus
from .panes import CasePane, Tab
from .pickers import PairPickers, Picker

_ROW_HEIGHT = 20
# As many as a column is wide.
_LETTERS = 10
# A case's ID, its name on screen, the two errors, and their difference.
_Row = tuple[str, str, float, float, float]


class _Errors(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.rows: list[_Row] = []
        self._titles: Sequence[str] = ("",) * 4
        self._digits = 1
        self._order = 3, Qt.SortOrder.AscendingOrder

    def fill(self, titles: Sequence[str], rows: list[_Row], digits: int) -> None:
        self._titles, self._digits = titles, digits
        self._arrange(rows)

    def clear(self) -> None:
        self._arrange([])

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self._order = column, order
        self._arrange(self.rows)

    def _arrange(self, rows: list[_Row]) -> None:
        column, order = self._order
        self.beginResetModel()
        falling = order == Qt.SortOrder.DescendingOrder
        self.rows = sorted(rows, key=lambda each: each[column + 1], reverse=falling)
        self.endResetModel()

    def rowCount(self, parent: Any = None) -> int:
        return len(self.rows)

    def columnCount(self, parent: Any = None) -> int:
        return len(self._titles)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if orientation == Qt.Orientation.Vertical:
            return None
        if role == Qt.ItemDataRole.ToolTipRole:
            return tooltip(self._titles[section])
        title = fill(self._titles[section], _LETTERS, max_lines=2, placeholder="…")
        return self._shown(title, section, role)

    def data(self, index: Any, role: int = 0) -> Any:
        value, column = self.rows[index.row()][index.column() + 1], index.column()
        if isinstance(value, float):
            value = f"{value:{'+' * (column == 3)}z.{self._digits}f}".replace("-", "−")
        return self._shown(value, column, role)

    def _shown(self, text: str, column: int, role: int) -> Any:
        if role == Qt.ItemDataRole.TextAlignmentRole:
            side = Qt.AlignmentFlag.AlignRight if column else Qt.AlignmentFlag.AlignLeft
            return side | Qt.AlignmentFlag.AlignVCenter
        return text if role == Qt.ItemDataRole.DisplayRole else None


class CasesTab(Tab):
    plot: CasePane

    def __init__(self, shell: Shell, focus: Focus, open_case: Callable[[], None]) -> None:
        super().__init__(shell, focus, CasePane(shell, named_columns=(2, 1)))
        self._open_case, self._errors, self._following = open_case, _Errors(), False
        self._of_surfaces = False
        self.table = table = QTableView(showGrid=False, wordWrap=False)
        table.setAccessibleName("Each case's errors")
        table.setModel(self._errors)
        table.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        table.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        table.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        table.verticalHeader().hide()
        table.verticalHeader().setMinimumSectionSize(_ROW_HEIGHT)
        table.verticalHeader().setDefaultSectionSize(_ROW_HEIGHT)
        header = table.horizontalHeader()
        header.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        header.setHighlightSections(False)
        header.setSortIndicator(3, Qt.SortOrder.AscendingOrder)
        table.setSortingEnabled(True)
        table.selectionModel().currentRowChanged.connect(self._pick)
        table.clicked.connect(self._pick)
        self._errors.modelReset.connect(self._follow_selection)
        self.plot.case_clicked.connect(open_case)
        self.plot.drawn.connect(self._list_cases)
        self._hint = label("Click a case to open it in 3D.", "muted")
        self.pair = PairPickers(focus)
        self.lay_out(self.pair, self.plot, row(self._hint, None, self.exports), table)
        self.body.setStretch(1, 5)
        self.body.setStretch(3, 3)

    def show_study(self) -> None:
        self.pair.refresh()
        surfaces = self.focus.surfaces
        if surfaces != self._of_surfaces:
            # Surfaces start with the worst case on top, and curves with the greatest gain.
            self._of_surfaces, order = surfaces, Qt.SortOrder
            self.table.sortByColumn(
                *((1, order.DescendingOrder) if surfaces else (3, order.AscendingOrder))
            )
        if pair := self.focus.pair:
            units = self.focus.units
            self.plot.show_kind(
                "case-errors", first=pair[0], second=pair[1], units=units, surface=surfaces
            )
        else:
            self.plot.say("With two trained methods, this sets their errors against each other.")
        for part in (self.table, self._hint):
            part.setVisible(bool(pair))
        if self.plot.current is None:
            # Until the plot brings new ones, these rows may be stale or show a hidden ID.
            self._errors.clear()
        self.plot.mark_selected()
        self._follow_selection()

    def _list_cases(self) -> None:
        drawn, pair, study = self.plot.current, self.focus.pair, self.state.study
        if drawn is None or pair is None:
            return
        values: Any = drawn.table.rows
        rows = [
            (case_id, self.state.case_name(case_id), first, second, first - second)
            for number, second, first in values
            for case_id in [study.cohort.cases[number - 1].id]
        ]
        titles = ["Case", *(study.method(key).label for key in pair), "Difference"]
        self._errors.fill(titles, rows, 1 if self.focus.units == "mm" else 4)

    def _follow_selection(self) -> None:
        ids = [each[0] for each in self._errors.rows]
        self._following = True
        if self.state.case_id in ids:
            self.table.selectRow(ids.index(self.state.case_id))
        else:
            self.table.clearSelection()
        self._following = False

    def _pick(self, index: QModelIndex) -> None:
        if index.isValid() and not self._following:
            self.state.select(self._errors.rows[index.row()][0])
            self._open_case()


class MapTab(Tab):
    """The cohort map."""

    plot: CasePane

    def __init__(self, shell: Shell, focus: Focus, open_case: Callable[[], None]) -> None:
        super().__init__(shell, focus, CasePane(shell, named_columns=(3,)))
        self.method = Picker("The metric that places the cases", self.refresh)
        self.colour = Picker("What the colours show", self.refresh)
        self.links = QSpinBox(maximum=10, value=1, suffix=" nearest")
        self.links.setKeyboardTracking(False)
        self.links.setSpecialValueText("none")
        self.links.setToolTip("Link each case to this many nearest others")
        self.links.valueChanged.connect(self.refresh)
        self.plot.case_clicked.connect(open_case)
        top = row(self.method, self.exports, grow=0)
        second = row(label("Colour", "muted"), self.colour, label("Links", "muted"), self.links)
        second.setStretch(1, 1)
        self._hint = label("Click a case to open it in 3D.", "muted")
        self.lay_out(top, second, self.plot, self._hint)

    def show_study(self) -> None:
        study = self.state.study
        self.method.offer_methods(methods_with_distance(study))
        self.colour.offer([(None, "Error"), *((n, n) for n in public_attributes(study.cohort))])
        self._hint.setVisible(self.method.value is not None)
        if self.method.value is None:
            self.plot.say(
                "Train a method that has a distance, such as Euclidean, to map the cohort."
            )
            return
        self.plot.show_kind(
            "map",
            method=self.method.value,
            attribute=self.colour.value,
            neighbours=self.links.value(),
        )
        self.plot.mark_selected()
