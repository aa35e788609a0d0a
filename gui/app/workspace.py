"""The base of the three workspaces."""

from collections.abc import Sequence

from PySide6.QtCore import QByteArray, QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QSplitter, QWidget

from ..widgets.basics import GAP, row
from . import folders
from .shell import Shell
from .theme import apply_theme, has_theme


class Workspace(QWidget):
    """Collects changes, and refreshes once a tick, and only while it can be seen."""

    def __init__(self, shell: Shell, parent: QWidget) -> None:
        # Moving themed widgets to another parent restyles them all again.
        super().__init__(parent)
        self._panes: Sequence[QWidget] = ()
        self.shell = shell
        self.state = shell.state
        self._changes = {"opened", "study", "selection", "look", "training"}
        self._tick = QTimer(self, singleShot=True, interval=0)
        self._tick.timeout.connect(self._flush)
        self.state.study_opened.connect(lambda: self._note("opened"))
        self.state.study_changed.connect(lambda: self._note("study"))
        self.state.selection_changed.connect(lambda: self._note("selection"))
        self.state.look_changed.connect(lambda: self._note("look"))
        self.state.look_changed.connect(self._hold_painting)
        shell.trainer.changed.connect(lambda: self._note("training"))

    def refresh(self, changes: set[str]) -> None:
        """Catch up with some of "opened", "study", "selection", "look" and "training"."""
        raise NotImplementedError

    def save_view(self) -> None:
        """Ask for a file, and save the main view there as an image."""
        raise NotImplementedError

    def shut_down(self) -> None:
        """Release viewports and processes. The window is closing."""

    def lay_out(self, panes: Sequence[QWidget], widths: Sequence[int]) -> None:
        """Side by side, with the middle one taking spare room. The user's widths are remembered."""
        splitter = QSplitter(self, childrenCollapsible=False, handleWidth=GAP)
        splitter.setStyleSheet("QSplitter::handle { background: transparent; }")
        self._panes = panes
        for pane in panes:
            splitter.addWidget(pane)
            apply_theme(pane)
        splitter.setStretchFactor(1, 1)
        splitter.setSizes(list(widths))
        key = f"layout/{type(self).__name__}"
        if isinstance(stored := folders.preferences().value(key), QByteArray):
            splitter.restoreState(stored)
        splitter.splitterMoved.connect(
            lambda: folders.preferences().setValue(key, splitter.saveState())
        )
        self.setLayout(row(splitter, margins=(GAP, GAP, GAP, 0)))

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._tick.start()

    def _hold_painting(self) -> None:
        """Out of sight, it keeps names that the gate may now hide, until it has caught up."""
        self.setUpdatesEnabled(self.isVisible())

    def _note(self, change: str) -> None:
        self._changes.add(change)
        self._tick.start()

    def _flush(self) -> None:
        if not (self._changes and self.isVisible()):
            return
        # A new theme is slow to put on, so the panes get it one a tick.
        if pane := next((pane for pane in self._panes if not has_theme(pane)), None):
            apply_theme(pane)
            self._tick.start()
        else:
            changes, self._changes = self._changes, set()
            self.setUpdatesEnabled(True)
            self.refresh(changes)
