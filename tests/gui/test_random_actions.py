"""A seeded, impatient user who presses whatever is on screen."""

import os
import random
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QDialog,
    QLineEdit,
    QMenu,
    QSlider,
    QTabBar,
    QWidget,
)
from shiboken6 import isValid

from backvalley import Forecaster, load_study, save_study
from backvalley.gui.viewport.viewport import Viewport
from backvalley.gui.widgets.plot_view import PlotView

# Set these to search further than the test suite has time for.
SEED = int(os.environ.get("BACKVALLEY_RANDOM_SEED", 0))
ACTIONS = int(os.environ.get("BACKVALLEY_RANDOM_ACTIONS", 300))
TEXTS = ("", "demo-01", "<b>x", "$a_1", "=1+1", "Zoë 背", "3", "1, 2", "female")
KEYS = (Qt.Key.Key_Down, Qt.Key.Key_Up, Qt.Key.Key_Right, Qt.Key.Key_End, Qt.Key.Key_Space)
CONTROLS = (
    *(QAbstractButton, QAbstractItemView, QAbstractSpinBox, QComboBox, QLineEdit, QSlider),
    *(QTabBar, PlotView, Viewport),
)


class Impatient:
    def __init__(self, window):
        self.window = window
        self.random = random.Random(SEED)
        self.used = set()
        # Menus and some dialogs run their own event loops, so a timer deals with them.
        self.timer = QTimer(interval=60, timeout=self.answer)
        self.timer.start()

    def act(self):
        if self.random.random() < 0.2:
            commands = self.window.commands
            name = self.random.choice([*sorted(set(commands) - {"Quit"}), *["Patients", "Compare"]])
            commands[name].trigger()
        else:
            self.use_one_of(self.window.centralWidget())

    def use_one_of(self, parent):
        controls = [
            widget
            for widget in parent.findChildren(QWidget)
            if isinstance(widget, CONTROLS) and widget.isVisible() and widget.isEnabled()
        ]
        if controls:
            self.use(self.random.choice(controls))

    def use(self, widget):
        self.used.add(type(widget).__name__)
        if isinstance(widget, QComboBox):
            widget.setCurrentIndex(index := self.random.randrange(max(widget.count(), 1)))
            widget.activated.emit(index)
        elif isinstance(widget, QAbstractSpinBox):
            widget.stepBy(self.random.choice((-2, -1, 1, 3)))
        elif isinstance(widget, QLineEdit):
            widget.setText(self.random.choice(TEXTS))
            widget.editingFinished.emit()
        elif isinstance(widget, QAbstractButton):
            widget.click()
        elif isinstance(widget, QAbstractItemView) and self.random.random() < 0.4:
            QTest.keyClick(widget, self.random.choice(KEYS))
        else:
            target = widget.viewport() if isinstance(widget, QAbstractItemView) else widget
            x, y = (self.random.randrange(max(side, 1)) for side in target.size().toTuple())
            QTest.mouseClick(target, Qt.MouseButton.LeftButton, pos=QPoint(x, y))

    def answer(self):
        if popup := QApplication.activePopupWidget():
            offered = popup.actions() if isinstance(popup, QMenu) else []
            if not offered:
                self.use_one_of(popup)
            popup.close()
            if offered and (action := self.random.choice(offered)).isEnabled():
                QTimer.singleShot(0, lambda: isValid(action) and action.trigger())
        elif isinstance(dialog := QApplication.activeModalWidget(), QDialog):
            self.random.choice((dialog.accept, dialog.reject))()


def test_hundreds_of_random_actions_break_nothing(window, user, qtbot, tmp_path):
    case = window.state.study.cohort.cases[1]
    unchecked = replace(case, before=replace(case.before, confirmed=False))
    window.state.edit(lambda study: study.with_case(unchecked))
    impatient = Impatient(window)
    for _ in range(ACTIONS):
        impatient.act()
        qtbot.wait(impatient.random.choice((0, 0, 10, 60)))
        qtbot.waitUntil(lambda: not QApplication.activeModalWidget(), timeout=60_000)
    window.commands["Patients"].trigger()
    window.status.cancel.click()
    user.wait()
    impatient.timer.stop()
    assert len(impatient.used) >= 8

    study, shown = window.state.study, window.workspace().summary.subject
    assert shown.case is window.state.case
    key = window.workspace().options.method
    if key and study.result(key):
        expected = Forecaster(study).predict(shown.case, key).curve.points
        np.testing.assert_array_equal(shown.prediction.curve.points, expected)
    else:
        assert shown.prediction is None
    save_study(study, tmp_path / "after.backvalley")
    reopened = load_study(tmp_path / "after.backvalley")
    assert (reopened.fingerprint, reopened.pending) == (study.fingerprint, study.pending)
    assert (reopened.methods, reopened.figures) == (study.methods, study.figures)
