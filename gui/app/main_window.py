"""The window: its menus, a header, one of three workspaces, and a status bar."""

import signal
import sys
from collections.abc import Callable
from functools import partial
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Any

from PySide6.QtCore import QByteArray, QCoreApplication, QEventLoop, QTimer
from PySide6.QtGui import QAction, QCloseEvent, QDragEnterEvent, QDropEvent, QIcon, QKeySequence
from PySide6.QtWidgets import QApplication, QMainWindow, QMenu, QStackedWidget, QWidget

from backvalley.core.model.cohort import Cohort
from backvalley.core.study.opening import DEMO, is_study_file
from backvalley.core.study.relinking import missing_surfaces
from backvalley.core.study.review import unchecked
from backvalley.core.study.saved_figures import Panel

from ..importing import growing
from ..widgets.basics import GAP, Notice, column, literal
from . import background, dialogs, folders
from .bars import WORKSPACES, HeaderBar, StatusBar
from .dialogs import show_error
from .garbage import GarbageCollector
from .requirements import require_opengl
from .shell import Shell
from .study_details import show_study_details
from .theme import apply_palette, apply_theme, resource_path
from .workspace import Workspace

_WELCOME = (
    "Drop a folder or a table of your own patients here to start a study, or one scan or curve "
    "to predict it. With no past patients, File › Measure a scan starts a study of measures. "
    "Step through the cases with the arrow keys, and open Compare to see how far "
    "each method can be trusted."
)


_NEED_CASES = (
    *("Add patients or visits", "Update from a spreadsheet", "Export the cohort"),
    *("Save", "Save as", "Save view as image", "Details"),
)

Key = QKeySequence.StandardKey


def _workspace_class(name: str) -> type[Workspace]:
    module = import_module(f"..{name}.workspace", __package__)
    found: type[Workspace] = getattr(module, f"{WORKSPACES[name]}Workspace")
    return found


class MainWindow(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        # A repaint calls into Python many times, and waits this long for a busy thread at each.
        sys.setswitchinterval(0.001)
        preferences = folders.preferences()
        self.shell = Shell(self)
        self.state = self.shell.state
        self.state.dark = bool(preferences.value("dark", False, bool))
        QApplication.setStyle("Fusion")
        apply_palette(self.state.dark)
        self._collector = GarbageCollector(self)
        self._workspaces: dict[str, Workspace] = {}
        self._current = "patients"
        self._closing = False
        self.header = HeaderBar(self.shell)
        self.welcome, self.missing = Notice(), Notice("warning")
        self._stack = QStackedWidget()
        self._lay_out()
        self.status = StatusBar(self.shell)
        self.setStatusBar(self.status)
        self.commands = build_menus(self)
        self.setAcceptDrops(True)
        self.setWindowIcon(QIcon(resource_path("icons/backvalley.svg")))
        self.resize(1366, 740)
        if isinstance(geometry := preferences.value("geometry"), QByteArray):
            self.restoreGeometry(geometry)
        self._missing_check = background.Latest(self)
        self.state.file_changed.connect(self._show_title)
        self.state.study_changed.connect(self._check_surfaces)
        self.state.look_changed.connect(self._remember_theme)
        self.state.look_changed.connect(self._restyle)
        self.state.workspace_requested.connect(self.show_workspace)
        self.state.figure_requested.connect(self._open_figure)
        self._restyle()
        self.show_workspace(self._current)

    def start(self, source: str | None = None) -> None:
        """Open what the user named, or else recovered work, the last study or the demo."""
        documents = self.shell.documents
        if not folders.preferences().value("welcomed", False, bool):
            self.show_welcome()
        if documents.offer_recovery():
            return
        last = next((path for path in documents.recent[:1] if path.is_file()), None)
        if source == DEMO or (source is None and last is None):
            documents.open_demo()
        elif source is not None:
            self.take([Path(source)])
        elif last is not None:
            documents.open_study(last, self._fall_back_on_demo)

    def take(self, paths: list[Path]) -> None:
        """Do what suits dropped files: open a study, import a cohort or predict a patient."""
        if len(paths) == 1 and is_study_file(paths[0]):
            self.shell.documents.open_study(paths[0])
        else:
            growing.take(self.shell, paths)

    def workspace(self, name: str | None = None) -> Workspace:
        """The one on show, or the one named. Each is built when it is first needed."""
        name = name or self._current
        if name not in self._workspaces:
            self._workspaces[name] = _workspace_class(name)(self.shell, self._stack)
            self._stack.addWidget(self._workspaces[name])
        return self._workspaces[name]

    def show_workspace(self, name: str) -> None:
        self._stack.setCurrentWidget(self.workspace(name))
        self._current = name
        self.header.tabs[name].setChecked(True)

    def show_welcome(self) -> None:
        def dismiss() -> None:
            folders.preferences().setValue("welcomed", True)
            self.welcome.say("")

        self.welcome.say(_WELCOME, ("Got it", dismiss))

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        event.acceptProposedAction()
        # A dialog opened inside the drop would hold up the program that it came from.
        QTimer.singleShot(0, self, lambda: self.take(paths))

    def closeEvent(self, event: QCloseEvent) -> None:
        if self._closing:
            return
        if not self.shell.documents.may_discard():
            event.ignore()
            return
        self._closing = True
        folders.preferences().setValue("geometry", self.saveGeometry())
        self.hide()
        self.shell.trainer.cancel()
        self.shell.jobs.cancel_all()
        while not background.is_idle():
            QCoreApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
        for workspace in self._workspaces.values():
            workspace.shut_down()
        self.shell.documents.recovery.close()
        self._collector.stop()

    def _lay_out(self) -> None:
        notices = column(self.welcome, self.missing, margins=(GAP, 0, GAP, 0), gap=0)
        layout = column(self.header, notices, self._stack, gap=0, grow=2)
        centre = QWidget()
        centre.setLayout(layout)
        for notice in (self.welcome, self.missing):
            notice.setProperty("spaced", True)
        self.setCentralWidget(centre)

    def _fall_back_on_demo(self, error: BaseException) -> None:
        show_error(error)
        self.shell.documents.open_demo()

    def _open_figure(self, panel: Panel) -> None:
        self.show_workspace("figures")
        self.workspace("figures").open_panel(panel)  # type: ignore[attr-defined]

    def _show_title(self) -> None:
        state = self.state
        name = state.path.stem if state.path else state.study.cohort.name
        named = state.study.cohort.cases and state.gate.text(name)
        self.setWindowTitle(f"{name}[*] – backvalley" if named else "backvalley[*]")
        self.setWindowModified(state.unsaved)

    def _remember_theme(self) -> None:
        folders.preferences().setValue("dark", self.state.dark)

    def _restyle(self) -> None:
        apply_palette(self.state.dark)
        for part in (self.menuBar(), self.header, self.welcome, self.missing, self.status):
            apply_theme(part)
        self._show_title()

    def _check_surfaces(self) -> None:
        def warn(count: int) -> None:
            self.missing.say(
                f"Surface files that have moved or are gone: {count}. Curves and results are whole."
                if count
                else "",
                ("Find them…", self.shell.documents.find_surfaces),
            )

        cohort = self.state.study.cohort
        self._missing_check.request(lambda: len(missing_surfaces(cohort)), warn)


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
    for changed in (recent.aboutToShow, state.look_changed):
        changed.connect(lambda: _list_recent(recent, window))
    add(file, "Open the &demo", documents.open_demo)
    add(file, "&Import a cohort…", lambda: shell.importer.import_cohort(), "Ctrl+I")
    file.addSeparator()
    add(file, "&Measure a scan…", lambda: shell.importer.measure_scan(), "Ctrl+M")
    add(file, "&New patient…", lambda: shell.importer.add_patient(), Key.New)
    add(file, "Add &patients or visits…", lambda: growing.add_files(shell))
    add(file, "&Update from a spreadsheet…", lambda: growing.update_from_sheet(shell))
    file.addSeparator()
    add(file, "&Save", documents.save, Key.Save)
    add(file, "Save &as…", documents.save_as, "Ctrl+Shift+S")
    add(file, "&Export the cohort…", lambda: growing.export_cohort(shell))
    add(file, "Save &view as image…", lambda: window.workspace().save_view(), "Ctrl+E")
    file.addSeparator()
    add(file, "&Quit", window.close, "Ctrl+Q")

    edit = window.menuBar().addMenu("&Edit")
    add(edit, "&Undo", state.undo, Key.Undo)
    add(edit, "&Redo", state.redo, Key.Redo)

    study = window.menuBar().addMenu("&Study")
    add(study, "&Train", shell.trainer.start, "F5")
    add(study, "&Check the scans…", lambda: shell.importer.review(), "Ctrl+R")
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
        for title in _NEED_CASES:
            actions[title].setEnabled(bool(state.study.cohort.cases))
        actions["Check the scans"].setEnabled(bool(unchecked(state.study.cohort)))
        actions["Undo"].setEnabled(state.can_undo)
        actions["Redo"].setEnabled(state.can_redo)
        actions["Train"].setEnabled(shell.trainer.has_work and not shell.trainer.running)
        for title, on in (("Dark theme", state.dark), ("Presentation mode", state.gate.presenting)):
            actions[title].setCheckable(True)
            actions[title].setChecked(on)

    for changed in (state.study_changed, state.look_changed, shell.trainer.changed):
        changed.connect(enable)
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


def run_window(source: str | Cohort | None) -> int:
    """Starting Qt and showing the window."""
    application = QApplication(sys.argv[:1])
    application.setApplicationName("backvalley")
    require_opengl()
    sys.excepthook = lambda _type, error, _traceback: show_error(error)
    window = MainWindow()
    signal.signal(signal.SIGINT, lambda *_: QTimer.singleShot(0, window.close))
    window.show()
    if isinstance(source, Cohort):
        window.shell.documents.open_cohort(source)
    else:
        window.start(source)
    return application.exec()
