"""Starting Qt and showing the window."""

import signal
import sys

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from backvalley.core.model.cohort import Cohort

from .errors import show_error
from .main_window import MainWindow
from .requirements import require_opengl


def run_window(source: str | Cohort | None) -> int:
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
