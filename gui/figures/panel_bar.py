"""A tab for each panel: click to edit it, drag to reorder."""

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QTabBar, QWidget

from backvalley.core.figures.export.journals import JOURNALS
from backvalley.core.figures.registry import KINDS
from backvalley.core.study.saved_figures import MAX_PANELS

from ..widgets.basics import button, literal, row, tool_button
from .editor import FigureEditor


class PanelBar(QWidget):
    def __init__(self, editor: FigureEditor) -> None:
        super().__init__()
        self._editor = editor
        self.tabs = QTabBar(movable=True, expanding=False, drawBase=False)
        self.tabs.setElideMode(Qt.TextElideMode.ElideRight)
        self.tabs.currentChanged.connect(editor.select_panel)
        self.tabs.tabMoved.connect(editor.move_panel)
        self.add = button(
            "Add panel",
            editor.add_panel,
            symbol="plus",
            tip="Add a copy of this panel, then choose its kind. Drag the tabs to reorder them.",
        )
        self.remove = tool_button("close", "Remove this panel", editor.remove_panel)
        layout = row(self.tabs, self.remove, self.add)
        layout.setStretch(0, 1)
        self.setLayout(layout)

    def refresh(self) -> None:
        figure = self._editor.figure
        journal, several = JOURNALS.get(figure.journal), len(figure.panels) > 1
        # Tabs are renamed, not replaced: one of them may be in the middle of a drag.
        with QSignalBlocker(self.tabs):
            while self.tabs.count() > len(figure.panels):
                self.tabs.removeTab(self.tabs.count() - 1)
            while self.tabs.count() < len(figure.panels):
                self.tabs.addTab("")
            for place, panel in enumerate(figure.panels):
                letter = f"{journal.letter(place)}  " if journal and several else ""
                name = KINDS[panel.kind].label if panel.kind in KINDS else panel.kind
                self.tabs.setTabText(place, literal(letter + name))
            self.tabs.setCurrentIndex(self._editor.place)
        self.add.setEnabled(len(figure.panels) < MAX_PANELS)
        self.remove.setVisible(several)
