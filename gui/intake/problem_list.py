"""Every problem that was found, each with its file and its cure."""

from collections.abc import Sequence
from html import escape
from pathlib import Path

from PySide6.QtCore import QUrl, Signal
from PySide6.QtWidgets import QSizePolicy, QTextBrowser

from backvalley.core.importing.problems import Problem

from .wording import plain

# Laying out more than these at once would hold up the window.
_PAGE = 200


class ProblemList(QTextBrowser):
    # The ID of the patient whose problem was clicked.
    chosen = Signal(str)

    def __init__(self, colours: dict[str, str]) -> None:
        super().__init__(openLinks=False)
        self.setFrameShape(QTextBrowser.Shape.NoFrame)
        self.setMinimumHeight(24)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
        self._colours = colours
        self._problems: Sequence[Problem] = ()
        self._folder = Path()
        self._listed = 0
        self.anchorClicked.connect(self._follow)
        self.verticalScrollBar().valueChanged.connect(self._list_more_at_end)

    def show_problems(self, problems: Sequence[Problem], folder: Path) -> None:
        self._problems, self._folder = (), folder
        self.clear()
        self._problems, self._listed = problems, 0
        self._list_more()

    def show_all_clear(self) -> None:
        self.setHtml(self._tinted("Every file was read, and nothing looks wrong.", "muted"))

    def _list_more_at_end(self, position: int) -> None:
        if position and position == self.verticalScrollBar().maximum():
            self._list_more()

    def _list_more(self) -> None:
        places = range(self._listed, min(self._listed + _PAGE, len(self._problems)))
        if not places:
            return
        cursor = self.textCursor()
        cursor.movePosition(cursor.MoveOperation.End)
        if self._listed:
            cursor.insertBlock()
        self._listed = places.stop
        cursor.insertHtml("".join(map(self._entry, places)))
        if not places.start:
            self.moveCursor(cursor.MoveOperation.Start)

    def _entry(self, place: int) -> str:
        problem, file = self._problems[place], self._problems[place].file
        if file and self._folder in file.parents:
            file = file.relative_to(self._folder)
        elif file == self._folder:
            file = Path(self._folder.name)
        weight = (
            "Note" if not problem.blocks else "Left out" if problem.case_id else "Cannot import"
        )
        parts = [f"<b>{self._tinted(weight, 'warning' if problem.blocks else 'muted')}</b>"]
        if problem.case_id is not None:
            parts.append(f'<a href="#{place}">{escape(problem.case_id)}</a>')
        if file:
            parts.append(self._tinted(str(file), "muted"))
        cure = self._tinted(plain(problem.cure), "muted")
        heading = " &nbsp; ".join(parts)
        return f'<p style="margin: 0 0 8px 0">{heading}<br>{escape(problem.cause)} {cure}</p>'

    def _tinted(self, text: str, colour: str) -> str:
        return f'<span style="color: {self._colours[colour]}">{escape(text)}</span>'

    def _follow(self, link: QUrl) -> None:
        self.chosen.emit(self._problems[int(link.fragment())].case_id)
