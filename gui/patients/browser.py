"""The left pane: search, filter and sort the cases, and pick one."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent, QModelIndex, QObject, Qt, Signal
from PySide6.QtWidgets import QLineEdit, QMenu

from backvalley.core.io.words import counted
from backvalley.core.model.stages import stage_words
from backvalley.core.study.results import Result
from backvalley.core.study.training_set import TrainingSet

from ..app.background import Latest
from ..app.state import AppState
from ..widgets.basics import Card, Notice, ShortLabel, label, row, tool_button, with_menu
from .case_table import CaseModel, CaseTable
from .columns import (
    ATTRIBUTES,
    CASE,
    ERROR,
    CaseColumns,
    Column,
    ColumnKey,
    listed_columns,
    measured_columns,
    unusual_cases,
)
from .filters import Filters, add_column_actions

_NAME_WIDTH = 96
_WIDEST = 130


class Browser(Card):
    # A new `CaseColumns`.
    columns_changed = Signal(object)

    def __init__(
        self, state: AppState, export: Callable[[], None], show_absent: Callable[[], object]
    ) -> None:
        self._state, self._show_absent = state, show_absent
        self._columns = CaseColumns()
        self._result: Result | None = None
        self._chosen: list[ColumnKey] | None = None
        self._sorting: tuple[ColumnKey | None, bool] = None, False
        # Kept on screen while they are found again, if the cohort learned from is the same.
        self._unusual: tuple[TrainingSet | None, frozenset[str]] = None, frozenset()
        self.search = QLineEdit(placeholderText="Search", clearButtonEnabled=True)
        self.filters = Filters()
        self.model = CaseModel()
        self.table = CaseTable(self.model)
        self.count = ShortLabel("muted")
        self.hint = label(role="muted", wrap=True)
        self.absent = Notice()
        self.absent.text.setStyleSheet("font-size: 11px;")
        self.chooser = with_menu(tool_button("table-column", "Choose the columns"), self._offer)
        self.export = tool_button("table-arrow-down", "Export all cases' measures", export)
        top = row(self.search, self.filters.button, gap=2)
        bottom = row(self.count, self.chooser, self.export, gap=2, grow=0)
        super().__init__(top, self.filters, self.hint, self.table, self.absent, bottom)
        self.setMinimumWidth(200)
        self._listing, self._measuring, self._marking = [Latest(self) for _ in range(3)]
        self.search.textChanged.connect(self._arrange)
        self.search.returnPressed.connect(self._open_first)
        self.filters.changed.connect(self._arrange)
        self.table.horizontalHeader().sectionClicked.connect(self._sort)
        self.table.selectionModel().selectionChanged.connect(self._pick)
        self.table.viewport().installEventFilter(self)

    def reset(self) -> None:
        """Another study was opened."""
        self._chosen, self._sorting = None, (None, False)
        self.filters.clear()
        self.clear()

    def clear(self) -> None:
        """No case is named until the next `load`."""
        self._stop_loading()
        self.search.clear()
        self._use(CaseColumns())

    def load(self, key: str | None) -> None:
        """In three steps, the quickest first: names, measures, and which backs are unusual."""
        study, gate, forecaster = self._state.study, self._state.gate, self._state.forecaster
        result = study.result(key) if key else None
        self._stop_loading()
        count, first = len(study.cohort.absent), stage_words(study.cohort.stages[0])
        more = f"{count:,} more {'has' if count == 1 else 'have'} no visit at “{first}”."
        self.absent.say(more if count else "", ("Show…", self._show_absent))
        if not study.cohort.cases:
            self._use(CaseColumns())
            return

        def listing() -> CaseColumns:
            training_set, unusual = self._unusual
            return listed_columns(gate).marking(
                unusual if training_set is study.training_set else frozenset()
            )

        def listed(table: CaseColumns) -> None:
            # Measures stay on screen while they are remade, unless they may have changed.
            if table.cohort is not self._columns.cohort or result is not self._result:
                self._use(table)
            self._result = result
            self._measuring.request(lambda: table.plus(measured_columns(forecaster, key)), measured)

        def measured(table: CaseColumns) -> None:
            self._use(table)
            self._marking.request(partial(marking, table), marked)

        def marking(table: CaseColumns) -> CaseColumns:
            self._unusual = study.training_set, unusual_cases(study)
            return table.marking(self._unusual[1])

        def marked(table: CaseColumns) -> None:
            if table.marks != self._columns.marks:
                self._use(table)

        self._listing.request(listing, listed)

    def beside(self, step: int) -> str | None:
        """The case this many rows from the selected one, or the first if that is not listed."""
        here = self.model.row_of(self._state.case_id)
        target = 0 if here is None else here + step
        return self.model.case_id(target) if 0 <= target < self.model.rowCount() else None

    def follow_selection(self) -> None:
        here = self.model.row_of(self._state.case_id)
        if here is None:
            self.table.clearSelection()
        elif not self.table.selectionModel().isRowSelected(here, QModelIndex()):
            self.table.setCurrentIndex(self.model.index(here, 0))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._fit_columns()
        return False

    def _stop_loading(self) -> None:
        for step in (self._listing, self._measuring, self._marking):
            step.drop()

    def _use(self, table: CaseColumns) -> None:
        self._columns = table
        self.filters.use(table)
        self._arrange()
        self.columns_changed.emit(table)

    def _keys(self) -> list[ColumnKey]:
        if self._chosen is not None:
            return self._chosen
        attributes = [key for key in self._columns.columns if key[0] == ATTRIBUTES]
        return attributes[:1] + [("", ERROR)] * (not self._state.study.only_measures)

    def _shown(self) -> list[Column]:
        """What is filtered by is shown too."""
        keys = dict.fromkeys([("", CASE), *self.filters.conditions, *self._keys()])
        return [self._columns.columns[key] for key in keys if key in self._columns.columns]

    def _arrange(self) -> None:
        table, (key, descending) = self._columns, self._sorting
        order = table.order(key, descending)
        rows = order[(table.search(self.search.text()) & self.filters.kept())[order]]
        shown, scrolled = self._shown(), self.table.verticalScrollBar().value()
        self.model.show(table, shown, rows)
        keys = [column.key for column in shown]
        self.table.horizontalHeader().setSortIndicator(
            keys.index(key) if key in keys else -1,
            Qt.SortOrder.DescendingOrder if descending else Qt.SortOrder.AscendingOrder,
        )
        self._fit_columns()
        self.table.verticalScrollBar().setValue(scrolled)
        self.follow_selection()
        total = len(table.cohort)
        self.count.say(
            counted(total, "case") if len(rows) == total else f"{len(rows):,} of {total:,}"
        )
        self.hint.setText(
            "No case matches. Change the search, or remove a filter."
            if total
            else "A study's cases are listed here."
        )
        self.hint.setVisible(not len(rows))
        for part in (self.search, self.filters.button, self.chooser, self.export):
            part.setEnabled(bool(total))

    def _fit_columns(self) -> None:
        """The names take what the other columns leave."""
        measure, spare = self.table.fontMetrics().horizontalAdvance, self.table.viewport().width()
        for section, column in enumerate(self.model.shown[1:], 1):
            samples = column.distinct[:: len(column.distinct) // 20 + 1].tolist()
            widths = [measure(column.describe(value)) + 12 for value in samples]
            widths += [measure(line) + 24 for line in column.heading.splitlines()]
            width = min(max(widths, default=0), _WIDEST)
            self.table.setColumnWidth(section, width)
            spare -= width
        self.table.setColumnWidth(0, max(spare, _NAME_WIDTH))

    def _sort(self, section: int) -> None:
        key = self.model.shown[section].key
        self._sorting = key, self._sorting == (key, False)
        self._arrange()

    def _offer(self, menu: QMenu) -> None:
        optional = [each for each in self._columns.columns.values() if each.key != ("", CASE)]
        for key, action in add_column_actions(menu, optional, self._toggle).items():
            action.setCheckable(True)
            action.setChecked(key in self._keys())

    def _toggle(self, key: ColumnKey) -> None:
        keys = self._keys()
        self._chosen = [each for each in keys if each != key] if key in keys else [*keys, key]
        self._arrange()

    def _pick(self) -> None:
        for index in self.table.selectionModel().selectedRows():
            self._state.select(self.model.case_id(index.row()))

    def _open_first(self) -> None:
        if self.model.rowCount():
            self._state.select(self.model.case_id(0))
            self.table.setFocus()
