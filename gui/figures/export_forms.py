"""The right side: a figure's name, journal, size and format, its caption and methods text."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QEvent, QObject, QSignalBlocker, QTimer
from PySide6.QtWidgets import (
    QApplication,
    QCheckBox,
    QComboBox,
    QDoubleSpinBox,
    QFormLayout,
    QLineEdit,
    QPlainTextEdit,
    QSpinBox,
    QTabWidget,
    QWidget,
)

from backvalley.core.figures.export.journals import (
    DPI_LIMITS,
    FORMATS,
    JOURNALS,
    SIDE_LIMITS_MM,
    Journal,
)
from backvalley.core.figures.export.layout import layout_of
from backvalley.core.figures.export.methods_paragraph import methods_paragraph
from backvalley.core.model.errors import InputError
from backvalley.core.model.privacy import HIDDEN
from backvalley.core.study.saved_figures import MAX_PANELS, SavedFigure

from ..app.background import Latest
from ..app.dialogs import explanation
from ..app.state import AppState
from ..widgets.basics import button, label, row, tool_button, tooltip
from .editor import FigureEditor

_TYPING_PAUSE_MS = 700


class PageForm(QWidget):
    def __init__(self, editor: FigureEditor, state: AppState) -> None:
        super().__init__()
        self._editor, self._state = editor, state
        change = editor.change
        self.name = QLineEdit(maxLength=80)
        self.name.editingFinished.connect(self._rename)
        self.keep = button(
            "Add to the study",
            editor.save_copy,
            symbol="bookmark-plus-outline",
            tip="A figure in the study is drawn afresh from the current results.",
        )
        self.journal = QComboBox()
        for journal in JOURNALS.values():
            self.journal.addItem(journal.label, journal.name)
        self.journal.activated.connect(self._switch_journal)
        self.preset_width, self.format = QComboBox(), QComboBox()
        self.format.activated.connect(lambda: change(format=self.format.currentData()))
        self.width_mm = _spin(SIDE_LIMITS_MM, " mm", 1, lambda mm: change(width=mm))
        self.preset_width.activated.connect(
            lambda: change(width=self.preset_width.currentData() or self.width_mm.value())
        )
        self.height_mm = _spin(SIDE_LIMITS_MM, " mm", 1, lambda mm: change(height_mm=mm))
        self.dpi = _spin(DPI_LIMITS, " dpi", 0, lambda dpi: change(dpi=dpi))
        self.dpi.setSingleStep(50)
        self.dpi.setToolTip(tooltip("Of PNG and TIFF files, and of 3D views in the others."))
        self.columns = _spin((1, MAX_PANELS), " across", 0, lambda count: change(columns=count))
        self.fit_height = tool_button(
            "arrow-expand-vertical", "Fit the height to the panels", lambda: change(height_mm=None)
        )
        self.with_numbers, self.with_caption = QCheckBox("Numbers"), QCheckBox("Caption")
        self.with_numbers.setToolTip(tooltip("Write the plotted values as CSV beside the figure."))
        self.with_caption.setToolTip(tooltip("Write the caption as text beside the figure."))
        self.with_numbers.clicked.connect(lambda on: change(with_numbers=on))
        self.with_caption.clicked.connect(lambda on: change(with_caption=on))
        self._rules = label(role="muted", wrap=True)
        self._lay_out()

    def refresh(self) -> None:
        figure, saved = self._editor.figure, self._editor.index is not None
        journal = JOURNALS.get(figure.journal) or next(iter(JOURNALS.values()))
        self._form.setRowVisible(self.name, saved)
        self._form.setRowVisible(self.keep, not saved)
        self._form.setRowVisible(self.columns, len(figure.panels) > 1)
        if not self.name.isModified():
            self.name.setText(self._state.gate.text(figure.name))
            self.name.setPlaceholderText(self._state.gate.text("", HIDDEN))
        self.journal.setCurrentIndex(self.journal.findData(figure.journal))
        widths = {name: name.capitalize() for name in journal.widths}
        _offer(self.preset_width, widths | {"": "Custom"}, figure.width)
        formats = {kind: kind.upper() for kind in dict.fromkeys((*journal.formats, *FORMATS))}
        _offer(self.format, formats, figure.format or journal.formats[0])
        self.with_numbers.setChecked(figure.with_numbers)
        self.with_caption.setChecked(figure.with_caption)
        self.fit_height.setEnabled(figure.height_mm is not None)
        self._rules.setText(_rules(journal))
        self._show_sizes(figure)

    def _show_sizes(self, figure: SavedFigure) -> None:
        try:
            layout = layout_of(figure, self._state.study.cohort.synthetic)
        except InputError:
            # The preview gives the reason, and the boxes keep what was typed.
            return
        page = layout.page
        for box, value in (
            (self.width_mm, page.width_mm),
            (self.height_mm, page.height_mm),
            (self.dpi, page.dpi),
            (self.columns, layout.rows[0][0]),
        ):
            if box.value() != value:
                with QSignalBlocker(box):
                    box.setValue(value)

    def _lay_out(self) -> None:
        self._form = form = QFormLayout(self)
        form.setContentsMargins(0, 0, 0, 0)
        form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        form.addRow(self.keep)
        form.addRow("Name", self.name)
        form.addRow("Journal", self.journal)
        form.addRow(self._rules)
        form.addRow("Width", row(self.preset_width, self.width_mm))
        form.addRow("Height", row(self.height_mm, self.fit_height))
        form.addRow("Panels", self.columns)
        form.addRow("Format", row(self.format, self.dpi))
        form.addRow("With", row(self.with_numbers, self.with_caption, None))

    def _rename(self) -> None:
        name, edited = self.name.text().strip(), self.name.isModified()
        self.name.setModified(False)
        if edited:
            self._editor.change(name=name or self._editor.figure.name)

    def _switch_journal(self) -> None:
        journal, width = JOURNALS[self.journal.currentData()], self._editor.figure.width
        if journal.name != self._editor.figure.journal:
            width = "double" if isinstance(width, str) and width not in journal.widths else width
            self._editor.change(journal=journal.name, width=width, format=None, dpi=None)


def _spin(limits: tuple[int, int], unit: str, decimals: int, changed: Callable[[Any], None]) -> Any:
    box: Any = QDoubleSpinBox(decimals=decimals) if decimals else QSpinBox()
    box.setRange(*limits)
    box.setSuffix(unit)
    box.setKeyboardTracking(False)
    box.valueChanged.connect(changed)
    return box


def _offer(box: QComboBox, labels: dict[Any, str], chosen: object) -> None:
    """What is not on offer selects the last."""
    box.clear()
    for value, text in labels.items():
        box.addItem(text, value)
    box.setCurrentIndex(list(labels).index(chosen) if chosen in labels else len(labels) - 1)


def _rules(journal: Journal) -> str:
    sizes = " to ".join(f"{size:g}" for size in dict.fromkeys(journal.text))
    formats = ", ".join(kind.upper() for kind in journal.formats)
    return f"Text in {sizes} pt. Preferred: {formats}."


class CaptionTabs(QTabWidget):
    """The caption, which the user may rewrite, and the methods paragraph."""

    def __init__(self, state: AppState, editor: FigureEditor) -> None:
        super().__init__()
        self._state, self._editor = state, editor
        self._draft = ""
        self.caption = QPlainTextEdit(tabChangesFocus=True)
        self.caption.setPlaceholderText("A draft appears here once the figure is drawn.")
        self.methods = QPlainTextEdit(readOnly=True)
        self.addTab(self.caption, "Caption")
        self.addTab(self.methods, "Methods")
        self.restore = tool_button("restore", "Go back to the draft caption", self._restore)
        self.copy = tool_button("content-copy", "Copy this text", self._copy)
        corner = QWidget()
        corner.setLayout(row(self.restore, self.copy))
        self.setCornerWidget(corner)
        self._pause = QTimer(self, singleShot=True, interval=_TYPING_PAUSE_MS)
        self._pause.timeout.connect(self._store)
        self.caption.textChanged.connect(self._pause.start)
        self.caption.installEventFilter(self)
        self.currentChanged.connect(self.refresh)
        state.look_changed.connect(self.commit)
        self._latest = Latest(self)

    def show_draft(self, draft: str) -> None:
        self._draft = draft
        self.refresh()

    def refresh(self) -> None:
        own = self._editor.figure.caption
        self.restore.setVisible(own is not None and self.currentWidget() is self.caption)
        text = self._state.gate.text(own, f"{HIDDEN}.") if own else self._draft
        # Typing would replace a caption that cannot be seen.
        self.caption.setReadOnly(not self._state.look.shows_ids)
        if not self._pause.isActive() and text != self.caption.toPlainText():
            with QSignalBlocker(self.caption):
                self.caption.setPlainText(text)

    def describe_methods(self) -> None:
        study = self._state.study
        self.methods.clear()
        self._latest.request(
            lambda: methods_paragraph(study), self.methods.setPlainText, self._fail
        )

    def commit(self) -> None:
        """Store what is being typed, without waiting for a pause."""
        if self._pause.isActive():
            self._pause.stop()
            self._store()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.FocusOut:
            self.commit()
        return False

    def _store(self) -> None:
        text = self.caption.toPlainText()
        # Someone who has just cleared the box is about to type in it.
        if text.strip() or not self.caption.hasFocus():
            self._editor.change(caption=text if text.strip() and text != self._draft else None)

    def _restore(self) -> None:
        self._pause.stop()
        self._editor.change(caption=None)

    def _copy(self) -> None:
        shown = (self.caption, self.methods)[self.currentIndex()]
        QApplication.clipboard().setText(shown.toPlainText())
        self._state.announced.emit("The text is on the clipboard.")

    def _fail(self, error: BaseException) -> None:
        self.methods.setPlaceholderText(explanation(error))
