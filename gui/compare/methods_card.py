"""The left pane: the methods, the chosen one's settings, and the settings they share."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QColorDialog, QMenu, QScrollArea, QTabWidget, QToolButton, QWidget

from backvalley.core.evaluation.methods import MethodEntry, new_entry, reconfigured, renamed
from backvalley.core.evaluation.settings import Settings
from backvalley.core.learn.method import Method
from backvalley.core.learn.registry import METHODS
from backvalley.core.model.errors import InputError
from backvalley.core.study.study import Study

from ..app.dialogs import show_error
from ..app.shell import Shell
from ..widgets.basics import Card, Notice, column, label, literal, row, tool_button, tooltip
from ..widgets.options_form import OptionsForm
from .focus import Focus
from .method_list import MethodList
from .shared_form import SharedForm

# Stepping through a setting's values should not start and stop the workers at each.
_TRAINING_DELAY_MS = 500


class MethodsCard(Card):
    def __init__(self, shell: Shell, focus: Focus) -> None:
        self._shell, self._state, self._focus = shell, shell.state, focus
        self.list = MethodList(shell, focus)
        self.add = tool_button("plus", "Add a method")
        self.copy = tool_button("content-copy", "Copy this method", self._copy)
        self.rename = tool_button("pencil-outline", "Rename this method", self.list.rename)
        self.recolour = tool_button("palette-outline", "Change its colour", self._recolour)
        self.remove = tool_button("trash-can-outline", "Remove this method", self._remove)
        self.failure = Notice("warning")
        self.tabs = QTabWidget()
        self._own, self._shared = _scrolling(), _scrolling()
        self.tabs.addTab(self._own, "This method")
        self.tabs.addTab(self._shared, "All methods")
        self.form: OptionsForm | None = None
        self.shared: SharedForm | None = None
        self._form_shows: tuple[str, str] | tuple[()] | None = None
        buttons = self.add, self.copy, self.rename, self.recolour, self.remove
        top = row(label("Methods", "heading"), None, *buttons)
        top.setSpacing(0)
        super().__init__(top, self.list, self.failure, self.tabs)
        self.body.setContentsMargins(10, 6, 10, 6)
        self.body.setSpacing(4)
        self.setMinimumWidth(236)

        menu = QMenu(self.add, toolTipsVisible=True)
        for method in METHODS.values():
            action = menu.addAction(literal(method.label))
            action.setToolTip(tooltip(method.summary))
            action.triggered.connect(lambda _=False, name=method.name: self._add(name))
        self.add.setMenu(menu)
        self.add.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self._training = QTimer(self, singleShot=True, interval=_TRAINING_DELAY_MS)
        self._training.timeout.connect(shell.trainer.start)
        self.tabs.currentChanged.connect(self._show_shared)
        self.list.currentItemChanged.connect(self._show_method)
        # A refusal puts the old name back, which must wait until the editor has closed.
        self.list.renamed.connect(self._rename, Qt.ConnectionType.QueuedConnection)

    def refresh(self) -> None:
        self.list.refresh()
        self._show_method()
        self._show_shared()

    def stop(self) -> None:
        self._training.stop()

    def _show_method(self) -> None:
        method = self.list.method
        for button in (self.rename, self.recolour, self.remove):
            button.setEnabled(method is not None)
        self.copy.setEnabled(method is not None and not method.unavailable)
        failed = method and self.list.status(method) == "failed"
        self.failure.say((self._shell.trainer.failure(method) or "") if method and failed else "")
        shows = (method.key, method.text) if method else ()
        if shows == self._form_shows:
            return
        self._form_shows, self.form = shows, None
        if method is None:
            self._own.setWidget(_padded(label("Add a method with +.", "muted")))
            return
        if reason := method.unavailable:
            self._own.setWidget(_padded(label(reason, "muted", wrap=True)))
            return
        spec = method.spec
        self.form = OptionsForm(spec.settings)
        for editor in self.form.editors.values():
            editor.setMinimumWidth(60)
        self.form.edited.connect(lambda new: self._reset(method.key, replace(spec, settings=new)))
        summary = spec.summary + " It tunes itself." * spec.tunes_itself
        summary += "" if self.form.editors or spec.tunes_itself else " It has no settings."
        self._own.setWidget(_padded(label(summary, "muted", wrap=True), self.form))

    def _show_shared(self) -> None:
        study = self._state.study
        is_current = self.shared is not None and self.shared.shows(study)
        if self.tabs.currentWidget() is self._shared and not is_current:
            self.shared = SharedForm(study)
            self.shared.edited.connect(self._share)
            self._shared.setWidget(_padded(self.shared))

    def _edit_and_train(self, change: Callable[[Study], Study]) -> None:
        self._state.edit(change)
        if self._state.study.pending:
            self._training.start()

    def _add(self, text: str) -> None:
        self._edit_and_train(lambda s: s.with_methods([*s.methods, new_entry(text, s.methods)]))
        key = self._state.study.methods[-1].key
        self._focus.show(key, True)
        self.list.refresh()
        self.list.choose(key)
        self._show_method()
        self.tabs.setCurrentWidget(self._own)

    def _copy(self) -> None:
        self._with_method(lambda method: self._add(method.text))

    def _remove(self) -> None:
        def remove(method: MethodEntry) -> None:
            self._state.edit(lambda study: study.with_methods(_others(study, method.key)))
            self._state.announced.emit(f"Removed {method.label}. Undo brings it back.")

        self._with_method(remove)

    def _recolour(self) -> None:
        def recolour(method: MethodEntry) -> None:
            colour = QColorDialog.getColor(QColor(method.colour), self, "The method's colour")
            if colour.isValid():
                update = {"colour": colour.name().upper()}
                self._state.edit(_editing(method.key, lambda m, _: m.model_copy(update=update)))

        self._with_method(recolour)

    def _with_method(self, act: Callable[[MethodEntry], None]) -> None:
        if (method := self.list.method) and self._in_study(method.key):
            act(method)

    def _in_study(self, key: str) -> bool:
        """The list and the form lag a tick behind an undo."""
        return any(method.key == key for method in self._state.study.methods)

    def _rename(self, key: str, name: str) -> None:
        try:
            self._state.edit(_editing(key, lambda method, others: renamed(method, name, others)))
        except InputError as error:
            show_error(error)
        self.list.refresh()

    def _reset(self, key: str, spec: Method) -> None:
        if not self._in_study(key):
            return
        # The form already shows this, and rebuilding it would take the cursor from the user.
        self._form_shows = key, spec.text
        self._edit_and_train(_editing(key, lambda m, others: reconfigured(m, spec.text, others)))

    def _share(self, settings: Settings) -> None:
        self._edit_and_train(lambda study: replace(study, settings=settings))


def _others(study: Study, key: str) -> list[MethodEntry]:
    return [method for method in study.methods if method.key != key]


def _editing(
    key: str, change: Callable[[MethodEntry, list[MethodEntry]], MethodEntry]
) -> Callable[[Study], Study]:
    """An edit of the study that passes one method, and the others, through `change`."""

    def edit(study: Study) -> Study:
        methods = tuple(
            change(m, _others(study, key)) if m.key == key else m for m in study.methods
        )
        return study if methods == study.methods else study.with_methods(methods)

    return edit


def _scrolling() -> QScrollArea:
    area = QScrollArea(widgetResizable=True)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    return area


def _padded(*parts: QWidget) -> QWidget:
    page, layout = QWidget(), column(*parts, None)
    layout.setContentsMargins(0, 8, 2, 0)
    page.setLayout(layout)
    return page
