"""Kinds on the left, a preview at true proportions in the middle, and the export on the right."""

from dataclasses import fields

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication, QTabBar, QWidget

from backvalley.core.figures.export.journals import JOURNALS
from backvalley.core.figures.registry import KINDS
from backvalley.core.study.forecaster import Forecaster
from backvalley.core.study.saved_figures import MAX_PANELS, Panel
from backvalley.core.study.study import Study

from ..app import exporting
from ..app.shell import Shell
from ..app.workspace import Workspace
from ..widgets.basics import Card, Notice, button, label, literal, row, tool_button
from .chooser import Chooser
from .editor import FigureEditor
from .export_forms import CaptionTabs, PageForm
from .preview import Preview, figure_image

# What a preview depends on. Renaming a figure or writing its caption draws nothing anew.
_DRAWN = {"panels", "journal", "width", "height_mm", "columns", "dpi"}


class FiguresWorkspace(Workspace):
    def __init__(self, shell: Shell, parent: QWidget) -> None:
        super().__init__(shell, parent)
        self.editor = FigureEditor(self, self.state)
        self.chooser = Chooser(shell, self.editor)
        self.panels = PanelBar(self.editor)
        self.preview = Preview(self.state)
        self.page = PageForm(self.editor, self.state)
        self.words = CaptionTabs(self.state, self.editor)
        self.training, self.notes = Notice(), Notice("warning")
        self.size_label = label(role="muted")
        self.actual_size = tool_button("ruler", "Show it no larger than it will print")
        self.grey = tool_button("invert-colors", "Show it in greyscale")
        self.actual_size.toggled.connect(self.preview.set_actual_size)
        self.grey.toggled.connect(self.preview.set_grey)
        for toggle in (self.actual_size, self.grey):
            toggle.setCheckable(True)
        self.export = button("Export…", self.save_view, primary=True)
        self.copy = button("Copy", self._copy, tip="Copy the figure to the clipboard as an image.")
        self.numbers = button(
            "Table…", self._save_numbers, tip="Save this panel's plotted values as CSV or LaTeX."
        )
        foot = row(self.size_label, None, self.actual_size, self.grey)
        middle = Card(self.panels, self.training, self.preview, self.notes, foot)
        right = Card(self.page, row(self.export, self.copy, self.numbers), self.words)
        right.body.setStretchFactor(self.words, 1)
        self.lay_out([self.chooser, middle, right], [300, 740, 300])
        self._forecaster: Forecaster | None = None
        self._drawn: object = None
        self.editor.changed.connect(lambda: self._note("figure"))
        self.preview.changed.connect(self._show_outcome)

    def open_panel(self, panel: Panel) -> None:
        self.editor.open_panel(panel)

    def refresh(self, changes: set[str]) -> None:
        study = self.state.study
        if self._forecaster is None or not _same_results(study, self._forecaster.study):
            self._forecaster = self.state.forecaster
            self.words.describe_methods()
        for part in (self.chooser, self.panels, self.page, self.words):
            part.refresh()
            part.setEnabled(bool(study.cohort.cases))
        self._show_training()
        figure = self.editor.figure
        wanted = figure.model_dump(include=_DRAWN), self._forecaster, self.state.gate
        if not study.cohort.cases:
            self.preview.show_message("Open a study or the demo, or drop a cohort here.")
        elif wanted != self._drawn:
            self.preview.show_figure(figure, self._forecaster)
        self._drawn = wanted
        self.preview.update()

    def save_view(self) -> None:
        self.words.commit()
        exporting.save_figure(self.shell, self.editor.figure)

    def _show_training(self) -> None:
        trainer = self.shell.trainer
        if trainer.running:
            self.training.say("Training: the figure shows only the results that are ready.")
        elif trainer.has_work:
            text = "Some results are missing or out of date, and the figure leaves them out."
            self.training.say(text, ("Train", trainer.start))
        else:
            self.training.say("")

    def _show_outcome(self) -> None:
        made, page = self.preview.made, self.preview.page
        for control in (self.export, self.copy):
            control.setEnabled(page is not None)
        self.numbers.setEnabled(made is not None)
        self.words.show_draft(made.result.caption if made else "")
        if made or page is None:
            self.notes.say(" ".join(map(self.state.gate.message, made.notes)) if made else "")
        self.size_label.setText(
            f"{page.width_mm:g} × {page.height_mm:g} mm, shown at {self.preview.zoom:.0%}"
            if page
            else ""
        )

    def _copy(self) -> None:
        figure, forecaster = self.editor.figure, self.state.forecaster

        def copy(image: QImage) -> None:
            QApplication.clipboard().setImage(image)
            self.state.announced.emit("The figure is on the clipboard.")

        self.shell.jobs.start(
            "Copying the figure", lambda _: figure_image(figure, forecaster)[0], copy
        )

    def _save_numbers(self) -> None:
        if made := self.preview.made:
            table = made.result.tables[self.editor.place]
            exporting.save_table(self.shell, f"{self.editor.panel.kind}_numbers", table)


def _same_results(first: Study, second: Study) -> bool:
    parts = (field.name for field in fields(Study) if field.name != "figures")
    return all(getattr(first, part) is getattr(second, part) for part in parts)


class PanelBar(QWidget):
    """A tab for each panel: click to edit it, drag to reorder."""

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
        self.setLayout(row(self.tabs, self.remove, self.add, grow=0))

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
