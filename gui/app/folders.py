"""Where the window keeps its own files. BACKVALLEY_HOME puts them all in one folder."""

import os
from pathlib import Path

import platformdirs
from PySide6.QtCore import QSettings


def home() -> Path:
    return Path(os.environ.get("BACKVALLEY_HOME") or platformdirs.user_data_path("backvalley"))


def logs() -> Path:
    return home() / "logs"


def recovery() -> Path:
    return home() / "recovery"


def preferences() -> QSettings:
    return QSettings(str(home() / "preferences.ini"), QSettings.Format.IniFormat)
