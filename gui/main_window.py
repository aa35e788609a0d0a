"""The window: a header, one of three workspaces, and a status bar."""

from importlib import import_module
from pathlib import Path

from PySide6.QtCore import QByteArray, QCoreApplication, QEventLoop, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QIcon
from PySide6.QtWidgets import QApplication, QMainWindow, QStackedWidget, QWidget

from backvalley.core.study.opening import DEMO, is_study_file
from backvalley.core.study.relinking import missing_surfaces
from backvalley.core.study.saved_figures import Panel

from . import background, folders
from .errors import show_error
from .garbage import GarbageCollector
from .header import WORKSPACES, Header
from .menus import build_menus
from .shell import Shell
from .status_bar import StatusBar
from .theme import apply_palette, dress, resource_path
from .widgets.basics import GAP, Notice, column
from .workspace import Workspace

_PRELOAD_MS = 1500
_WELCOME = (
    "Drop a folder or a table of your own patients here to start a study, or one scan or curve "
    "to predict it. Step through the cases with the arrow keys, and open Compare to see how far "
    "each method can be trusted."
)


def _workspace_class(name: str) -> type[Workspace]:
    module = import_module(f".{name}.workspace", __package__)
    found: type[Workspace] = getattr(module, f"{WORKSPACES[name]}Workspace")
    return found


def _preload_workspaces() -> None:
    """Once the first view is up, so that neither it nor the first click on a tab waits."""
    background.GENERAL.submit(lambda: [_workspace_class(name) for name in WORKSPACES])


class MainWindow(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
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
        self.header = Header(self.shell)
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
        QTimer.singleShot(_PRELOAD_MS, self, _preload_workspaces)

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
            self.shell.intake.take(paths)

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
        notices = column(self.welcome, self.missing)
        notices.setContentsMargins(GAP, 0, GAP, 0)
        notices.setSpacing(0)
        layout = column(self.header, notices, self._stack)
        layout.setSpacing(0)
        layout.setStretch(2, 1)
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
            dress(part)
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
