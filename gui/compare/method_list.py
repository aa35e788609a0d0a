"""The study's methods: which are on show, and how each one's result stands."""

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from backvalley.core.evaluation.methods import MethodEntry

from ..app.shell import Shell
from ..app.theme import colours
from ..widgets.basics import tooltip
from .focus import Focus
from .swatch import SWATCH, swatch

_ROW_HEIGHT = 22
_KEY = Qt.ItemDataRole.UserRole


class MethodList(QTreeWidget):
    # A method's key, and the name typed for it.
    renamed = Signal(str, str)

    def __init__(self, shell: Shell, focus: Focus) -> None:
        super().__init__(columnCount=2)
        self.setHeaderHidden(True)
        self.setRootIsDecorated(False)
        self._shell, self._focus = shell, focus
        self.setAccessibleName("Methods")
        self.setIconSize(SWATCH)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setEditTriggers(QTreeWidget.EditTrigger.NoEditTriggers)
        self.setStyleSheet(f"QTreeView::item {{ height: {_ROW_HEIGHT}px; }}")
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.header().setSectionResizeMode(1, QHeaderView.ResizeMode.ResizeToContents)
        self.itemChanged.connect(self._read)
        self.itemDoubleClicked.connect(self.rename)

    @property
    def method(self) -> MethodEntry | None:
        key = self.currentIndex().siblingAtColumn(0).data(_KEY)
        return next((m for m in self._shell.state.study.methods if m.key == key), None)

    def item_of(self, key: str) -> QTreeWidgetItem | None:
        items = map(self.topLevelItem, range(self.topLevelItemCount()))
        return next((item for item in items if item and item.data(0, _KEY) == key), None)

    def choose(self, key: str) -> None:
        if item := self.item_of(key):
            self.setCurrentItem(item)

    def rename(self) -> None:
        if item := self.currentItem():
            self.editItem(item, 0)

    def status(self, method: MethodEntry) -> str:
        trainer, status = self._shell.trainer, self._shell.state.study.status(method.key)
        if status == "current":
            return "current"
        if trainer.is_training(method):
            return "training"
        if trainer.failure(method):
            return "failed"
        if trainer.running:
            return "waiting"
        return "out of date" if status == "stale" else "untrained"

    def refresh(self) -> None:
        """In place, so that a name being typed survives the arrival of a result."""
        methods, chosen = self._shell.state.study.methods, self.method
        place = max(self.currentIndex().row(), 0)
        with QSignalBlocker(self):
            while self.topLevelItemCount() > len(methods):
                self.takeTopLevelItem(len(methods))
            for index, method in enumerate(methods):
                self._show(self.topLevelItem(index) or QTreeWidgetItem(self), method)
            if methods:
                self.choose((chosen or methods[min(place, len(methods) - 1)]).key)
        self.setFixedHeight(_ROW_HEIGHT * min(max(len(methods), 3), 10) + 4)

    def _show(self, item: QTreeWidgetItem, method: MethodEntry) -> None:
        state, status = self._shell.state, self.status(method)
        shade = {"current": "muted", "training": "accent", "waiting": "muted"}.get(
            status, "warning"
        )
        item.setText(1, status)
        item.setForeground(1, QColor(colours(state.dark)[shade]))
        item.setTextAlignment(1, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        item.setToolTip(1, tooltip(self._shell.trainer.failure(method) or ""))
        if self.state() == QTreeWidget.State.EditingState and item.data(0, _KEY) == method.key:
            return
        item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
        item.setData(0, _KEY, method.key)
        item.setText(0, method.label)
        item.setIcon(0, swatch(method, state.look))
        item.setToolTip(0, tooltip(f"{method.label}\n{method.text}\nTick it to show it in plots."))
        shown = self._focus.is_shown(method.key)
        item.setCheckState(0, Qt.CheckState.Checked if shown else Qt.CheckState.Unchecked)

    def _read(self, item: QTreeWidgetItem) -> None:
        key, ticked = item.data(0, _KEY), item.checkState(0) == Qt.CheckState.Checked
        if ticked != self._focus.is_shown(key):
            self._focus.show(key, ticked)
        else:
            self.renamed.emit(key, item.text(0))
