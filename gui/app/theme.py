"""The light and dark themes."""

from functools import cache
from importlib.resources import files
from string import Template

from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication, QWidget

from backvalley.core.figures.look import DARK, LIGHT

_RESOURCES = files("backvalley.resources")
_CHROME = {
    False: {
        "window": "#F1F3F6",
        "hover": "#E9ECF2",
        "selected": "#E3E6F9",
        "border": "#CBD2DC",
        "on_accent": "#FFFFFF",
        "warning": "#6B4A00",
        "warning_fill": "#FFF3D1",
    },
    True: {
        "window": "#14181E",
        "hover": "#2A303A",
        "selected": "#313858",
        "border": "#47505E",
        "on_accent": "#14181E",
        "warning": "#F3D384",
        "warning_fill": "#3A3217",
    },
}


def colours(dark: bool) -> dict[str, str]:
    """By the names that the style sheet uses."""
    look = DARK if dark else LIGHT
    return _CHROME[dark] | {
        "card": look.background,
        "ink": look.ink,
        "muted": look.muted,
        "grid": look.grid,
        "accent": look.accent,
    }


def apply_palette(dark: bool) -> None:
    application = QApplication.instance()
    assert application
    if application.property("dark") is dark:
        return
    application.setProperty("dark", dark)
    named = colours(dark)
    role = QPalette.ColorRole
    palette = QPalette(QColor(named["card"]), QColor(named["window"]))
    for name, roles in {
        "ink": (role.WindowText, role.Text, role.ButtonText, role.ToolTipText),
        "card": (role.Base, role.ToolTipBase),
        "window": (role.AlternateBase,),
        "muted": (role.PlaceholderText,),
        "accent": (role.Highlight, role.Accent, role.Link),
        "on_accent": (role.HighlightedText,),
    }.items():
        for each in roles:
            palette.setColor(each, QColor(named[name]))
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(named["muted"]))
    QApplication.setPalette(palette)


def apply_theme(widget: QWidget) -> None:
    """Give a widget and all in it the present theme. This is slow, so hidden parts should wait."""
    if not has_theme(widget):
        widget.setStyleSheet(_present_sheet())


def has_theme(widget: QWidget) -> bool:
    return widget.styleSheet() == _present_sheet()


def _present_sheet() -> str:
    application = QApplication.instance()
    assert application
    return _style_sheet(bool(application.property("dark")))


@cache
def _style_sheet(dark: bool) -> str:
    sheet = Template((_RESOURCES / "style.qss").read_text(encoding="utf-8"))
    return sheet.substitute(colours(dark), icons=resource_path("icons"))


def resource_path(name: str) -> str:
    return str(_RESOURCES / name).replace("\\", "/")
