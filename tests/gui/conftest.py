"""Window tests drive the real window, so they need a display: scripts/test starts Xvfb."""

from pathlib import Path

import numpy as np
import pytest
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QImage
from PySide6.QtWidgets import QApplication, QFileDialog

from backvalley.gui.app import background, dialogs
from backvalley.gui.app.main_window import MainWindow


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Windows would cover each other's pixels, so one process runs all of these tests."""
    for item in items:
        if Path(__file__).parent in item.path.parents:
            item.add_marker(pytest.mark.xdist_group("window"))


class User:
    """Answers the window's questions, and keeps what it was told."""

    def __init__(self, qtbot, monkeypatch):
        self._qtbot = qtbot
        self.told = []
        self.asked = []
        self.unexpected = []
        # Queued answers to questions, and to file dialogs. With none queued, the user cancels.
        self.answers = []
        self.paths = []
        monkeypatch.setattr(dialogs, "tell", lambda *parts, **_: self.told.append(" ".join(parts)))
        monkeypatch.setattr(dialogs, "choose", self._choose)
        monkeypatch.setattr(dialogs, "log_entry", self._logging(dialogs.log_entry))
        for name, shape in {
            "getSaveFileName": lambda path: (path, ""),
            "getOpenFileName": lambda path: (path, ""),
            "getOpenFileNames": lambda path: ([path] if path else [], ""),
            "getExistingDirectory": lambda path: path,
        }.items():
            monkeypatch.setattr(QFileDialog, name, lambda *_, shape=shape: shape(self._path()))

    def wait(self):
        """Until no background work is left, twice running, since one answer may start another."""
        for _ in range(2):
            self._qtbot.wait(80)
            self._qtbot.waitUntil(background.is_idle, timeout=240_000)

    def drop(self, window, *paths):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
        rest = Qt.DropAction.CopyAction, data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier(0)
        QApplication.sendEvent(window, QDragEnterEvent(QPointF(600, 300), *rest))
        QApplication.sendEvent(window, QDropEvent(QPointF(600, 300), *rest))
        self.wait()

    def pixels(self, widget):
        """What the screen shows of a widget, as (rows, columns, RGB)."""
        window = widget.window()
        corner = widget.mapTo(window, QPoint(0, 0))
        grabbed = window.screen().grabWindow(
            window.winId(), corner.x(), corner.y(), widget.width(), widget.height()
        )
        image = grabbed.toImage().convertToFormat(QImage.Format.Format_RGBA8888)
        return np.array(image.constBits()).reshape(image.height(), -1, 4)[..., :3].astype(int)

    def count(self, widget, colour, tolerance=40):
        """How many of a widget's pixels have about this "#RRGGBB" colour."""
        wanted = list(bytes.fromhex(colour[1:]))
        return int((np.abs(self.pixels(widget) - wanted).max(axis=2) <= tolerance).sum())

    def _choose(self, parent, headline, detail, answers):
        self.asked.append(headline)
        return self.answers.pop(0) if self.answers else None

    def _path(self):
        return str(self.paths.pop(0)) if self.paths else ""

    def _logging(self, log_entry):
        return lambda error: self.unexpected.append(error) or log_entry(error)


@pytest.fixture
def user(qtbot, monkeypatch, tmp_path):
    monkeypatch.setenv("BACKVALLEY_HOME", str(tmp_path / "home"))
    user = User(qtbot, monkeypatch)
    yield user
    for error in user.unexpected:
        raise error


@pytest.fixture
def new_window(user, qtbot):
    """Makes windows with no study open, and closes them afterwards."""
    windows = []

    def make():
        window = MainWindow()
        windows.append(window)
        with qtbot.waitExposed(window):
            window.show()
        window.activateWindow()
        return window

    yield make
    for window in windows:
        user.answers[:] = ["Close without saving"]
        window.close()
        window.deleteLater()


@pytest.fixture
def window(new_window, user, trained_study):
    """A window on a small, trained synthetic study."""
    window = new_window()
    window.state.open(trained_study)
    user.wait()
    return window
