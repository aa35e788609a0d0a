"""The past patients who looked most like this one."""

from dataclasses import replace

from PySide6.QtCore import QModelIndex, QStringListModel, Qt, Signal
from PySide6.QtWidgets import QListView, QWidget

from backvalley.core.model.privacy import public_attributes
from backvalley.core.study.forecaster import Neighbour

from ..app.state import AppState
from ..widgets.basics import Notice, ShortLabel, column, row, tooltip
from .columns import ATTRIBUTES, CASE, CaseColumns
from .filters import Filters
from .readings import Reading
from .similar_rows import SimilarRows


class SimilarPatients(QWidget):
    # The ID of the case to overlay, or None.
    overlaid = Signal(object)

    def __init__(self, state: AppState) -> None:
        super().__init__()
        self._state = state
        self._reading: Reading | None = None
        self._table = CaseColumns()
        self._overlay: str | None = None
        self.shown: list[Neighbour] = []
        self.filters = Filters()
        self.count = ShortLabel("muted")
        self.warning = Notice("warning")
        self._model = QStringListModel(self)
        self._rows = SimilarRows(self, state)
        self.list = QListView(uniformItemSizes=True)
        self.list.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.list.setModel(self._model)
        self.list.setItemDelegate(self._rows)
        self.list.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        self.list.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.list.setToolTip(tooltip("Click to overlay the curves. Double-click to open the case."))
        top = row(self.count, self.filters.button)
        top.setStretch(0, 1)
        layout = column(top, self.filters, self.warning, self.list)
        layout.setSpacing(4)
        self.setLayout(layout)
        self.filters.changed.connect(self._list)
        self._rows.picture_ready.connect(self.list.viewport().update)
        self.list.clicked.connect(self._toggle)
        self.list.doubleClicked.connect(lambda index: state.select(self.shown[index.row()].case_id))

    def use(self, table: CaseColumns) -> None:
        """Without other patients' dates and identifying columns, in any mode."""
        public = public_attributes(table.cohort)
        kept = {k: c for k, c in table.columns.items() if k[0] != ATTRIBUTES or k[1] in public}
        self._table = replace(table, columns=kept)
        self.filters.use(self._table)
        self._list()

    def show_reading(self, reading: Reading, overlay: str | None) -> None:
        changed, self._reading, self._overlay = reading is not self._reading, reading, overlay
        if changed:
            self._list()
            self.list.scrollToTop()
        self._highlight()

    def _list(self) -> None:
        if self._reading is None:
            return
        cohort, kept, everyone = self._table.cohort, self.filters.kept(), self._reading.neighbours
        self.shown = [
            each
            for each in everyone
            if each.case_id in cohort and kept[cohort.number(each.case_id) - 1]
        ]
        self._rows.use(self._table, self.shown)
        places = (cohort.number(each.case_id) - 1 for each in self.shown)
        self._model.setStringList([self._table.columns["", CASE].text(n) for n in places])
        self._highlight()
        close = sum(each.close for each in self.shown)
        standing = f"{close or 'none'} close"
        if self._rows.stretch != 1:
            standing += f"  ·  drawn ×{self._rows.stretch} sideways"
        if not everyone:
            self.count.say("Train the study to find similar patients.")
        elif self.filters.conditions:
            self.count.say(f"{len(self.shown)} of the {len(everyone)} nearest remain, {standing}")
        else:
            self.count.say(f"The {len(everyone)} nearest past patients, {standing}")
        self.warning.say(self._warning() if everyone and cohort.cases and not close else "")

    def _warning(self) -> str:
        if not self.shown:
            return "Nobody is left. Widen or remove a filter."
        who = "Nobody who passes the filters" if self.filters.conditions else "Nobody in the cohort"
        return f"{who} is close to this patient. These are only the least unlike."

    def _highlight(self) -> None:
        ids = [each.case_id for each in self.shown]
        if self._overlay in ids:
            self.list.setCurrentIndex(self._model.index(ids.index(self._overlay)))
        else:
            self.list.clearSelection()

    def _toggle(self, index: QModelIndex) -> None:
        case_id = self.shown[index.row()].case_id
        self.overlaid.emit(None if case_id in (self._overlay, self._state.case_id) else case_id)
