"""A dialog with a 3D view, which opens by itself and never outlives its study or its window."""

from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QBoxLayout, QDialog, QPushButton

from ..app.shell import Shell
from ..app.theme import dress
from ..viewport.viewport import Viewport
from ..widgets.basics import button

_MARGIN = 14
_OPENING_MS = 10


class IntakeDialog(QDialog):
    def __init__(self, shell: Shell, title: str, width: int, height: int) -> None:
        super().__init__(shell.window)
        dress(self)
        self.shell = shell
        self.state = shell.state
        self.setWindowTitle(title)
        # Not `self.screen()`: Python may come to own that screen, and free it with the dialog.
        screen = QGuiApplication.screenAt(shell.window.geometry().center())
        room = (screen or QGuiApplication.primaryScreen()).availableSize()
        self.resize(min(width, room.width() - 40), min(height, room.height() - 60))
        self.viewport = Viewport()
        self.cancel = button("Cancel", self.reject)
        self.confirm = button("", self.finish, primary=True)
        self.state.study_opened.connect(self.reject)
        shell.window.installEventFilter(self)
        self.finished.connect(self._release)
        # Building it and showing it each take a while, so the window gets a turn in between.
        self._opening = QTimer(self, singleShot=True, interval=_OPENING_MS)
        self._opening.timeout.connect(self.open)
        self._opening.start()

    def finish(self) -> None:
        """Do what the main button says, and close."""
        raise NotImplementedError

    def stop_reading(self) -> None:
        """The dialog is closing."""
        raise NotImplementedError

    def lay_out(self, layout: QBoxLayout) -> None:
        layout.setContentsMargins(_MARGIN, _MARGIN, _MARGIN, _MARGIN)
        self.setLayout(layout)
        for each in self.findChildren(QPushButton):
            each.setAutoDefault(False)
        self.confirm.setDefault(True)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        # Minimising hides the window too, but that comes from outside the program.
        if event.type() == QEvent.Type.Hide and not event.spontaneous():
            self.reject()
        return False

    def _release(self) -> None:
        self._opening.stop()
        self.finished.disconnect(self._release)
        self.state.study_opened.disconnect(self.reject)
        self.shell.window.removeEventFilter(self)
        self.stop_reading()
        self.viewport.shut_down()
        self.deleteLater()
