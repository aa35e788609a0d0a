"""The caption, which the user may rewrite, and the methods paragraph."""

from PySide6.QtCore import QEvent, QObject, QSignalBlocker, QTimer
from PySide6.QtWidgets import QApplication, QPlainTextEdit, QTabWidget, QWidget

from backvalley.core.figures.export.methods_paragraph import methods_paragraph
from backvalley.core.model.errors import BackvalleyError
from backvalley.core.model.privacy import HIDDEN

from ..app.background import Latest
from ..app.dialogs import show_error
from ..app.state import AppState
from ..widgets.basics import row, tool_button
from .editor import FigureEditor

_TYPING_PAUSE_MS = 700


class Words(QTabWidget):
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
        if isinstance(error, BackvalleyError):
            self.methods.setPlaceholderText(self._state.gate.message(str(error)))
        else:
            show_error(error)
