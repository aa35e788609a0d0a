"""Where the import dialog starts: what can be dropped, and buttons to choose it instead."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from ..app import dialogs
from ..widgets.basics import Card, button, icon, label, row

Take = Callable[[Sequence[Path]], None]
_SOURCES = (
    "A folder of curves or scans, named like 007_pre.ply and 007_post.ply\n"
    "A spreadsheet with a row for each patient: id, pre_curve, post_curve\n"
    "One table with a row for each point: id, stage, x, y, z"
)


def drop_area(parent: QWidget, take: Take) -> Card:
    picture = label()
    picture.setPixmap(icon("tray-arrow-down").pixmap(64))
    lines = picture, label("Drop your patients' files here", "title"), label(_SOURCES, "muted")
    for line in lines:
        line.setAlignment(Qt.AlignmentFlag.AlignCenter)
    area = Card(None, *lines, row(None, *pickers(parent, take), None), None)
    area.body.setSpacing(14)
    return area


def pickers(parent: QWidget, take: Take) -> list[QWidget]:
    def pick_folder() -> None:
        if folder := dialogs.ask_folder(parent, "The cohort's folder"):
            take([folder])

    def pick_files() -> None:
        take(dialogs.ask_open_paths(parent, "A table, or the patients' files"))

    return [
        button("Choose a folder…", pick_folder, symbol="folder-outline"),
        button("Choose files…", pick_files, symbol="file-multiple-outline"),
    ]
