"""The menu bar and its shortcuts."""

from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu

from . import dialogs
from .header import WORKSPACES
from .study_details import show_study_details
from .widgets.basics import literal

if TYPE_CHECKING:
    from .main_window import MainWindow

Key = QKeySequence.StandardKey


def build_menus(window: "MainWindow") -> dict[str, QAction]:
    """The actions, by their plain titles."""
    shell, state, documents = window.shell, window.shell.state, window.shell.documents
    actions: dict[str, QAction] = {}

    def add(menu: QMenu, title: str, act: Callable[[], Any], keys: Key | str = "") -> QAction:
        action = actions[title.replace("&", "").rstrip("…")] = menu.addAction(title)
        action.setShortcut(QKeySequence(keys))
        action.triggered.connect(lambda: act())
        return action

    file = window.menuBar().addMenu("&File")
    add(file, "&Open study…", documents.ask_to_open, Key.Open)
    recent = file.addMenu("Open &recent")
    for signal in (recent.aboutToShow, state.look_changed):
        signal.connect(lambda: _list_recent(recent, window))
    add(file, "Open the &demo", documents.open_demo)
    add(file, "&Import a cohort…", lambda: shell.intake.import_cohort(), "Ctrl+I")
    file.addSeparator()
    add(file, "&New patient…", lambda: shell.intake.add_patient(), Key.New)
    file.addSeparator()
    add(file, "&Save", documents.save, Key.Save)
    add(file, "Save &as…", documents.save_as, "Ctrl+Shift+S")
    add(file, "Save &view as image…", lambda: window.workspace().save_view(), "Ctrl+E")
    file.addSeparator()
    add(file, "&Quit", window.close, "Ctrl+Q")

    edit = window.menuBar().addMenu("&Edit")
    add(edit, "&Undo", state.undo, Key.Undo)
    add(edit, "&Redo", state.redo, Key.Redo)

    study = window.menuBar().addMenu("&Study")
    add(study, "&Train", shell.trainer.start, "F5")
    add(study, "&Details…", lambda: show_study_details(window, state))

    view = window.menuBar().addMenu("&View")
    for number, (name, title) in enumerate(WORKSPACES.items(), 1):
        add(view, f"&{title}", partial(window.show_workspace, name), f"Ctrl+{number}")
    view.addSeparator()
    add(view, "&Dark theme", lambda: state.set_look(dark=not state.dark), "Ctrl+D")
    add(
        view,
        "Presentation &mode",
        lambda: state.set_look(presenting=not state.gate.presenting),
        "F9",
    )

    help_menu = window.menuBar().addMenu("&Help")
    add(help_menu, "&Getting started", window.show_welcome, "F1")
    add(help_menu, "&About", _about)

    def enable() -> None:
        for title in ("New patient", "Save", "Save as", "Save view as image", "Details"):
            actions[title].setEnabled(bool(state.study.cohort.cases))
        actions["Undo"].setEnabled(state.can_undo)
        actions["Redo"].setEnabled(state.can_redo)
        actions["Train"].setEnabled(shell.trainer.has_work and not shell.trainer.running)
        for title, on in (("Dark theme", state.dark), ("Presentation mode", state.gate.presenting)):
            actions[title].setCheckable(True)
            actions[title].setChecked(on)

    for signal in (state.study_changed, state.look_changed, shell.trainer.changed):
        signal.connect(enable)
    enable()
    return actions


def _list_recent(menu: QMenu, window: "MainWindow") -> None:
    menu.clear()
    documents = window.shell.documents
    for number, path in enumerate(documents.recent, 1):
        action = menu.addAction(literal(window.state.gate.text(str(path), f"Study {number}")))
        action.triggered.connect(lambda _, path=path: documents.open_study(path))
    if menu.isEmpty():
        menu.addAction("Saved studies will be listed here").setEnabled(False)


def _about() -> None:
    dialogs.tell(
        f"backvalley {version('backvalley')}",
        "Predicts a scoliosis patient's back after surgery from a cohort of past patients.\n\n"
        "A research tool, not a medical device. It has not been validated on surgical outcomes, "
        "and gives no advice on treatment. It makes no network connection.",
        warning=False,
    )
