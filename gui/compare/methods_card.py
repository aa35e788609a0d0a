"""The left pane: the methods, the chosen one's settings, and the settings they share."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt, QTimer, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import (
    QButtonGroup,
    QCheckBox,
    QColorDialog,
    QFormLayout,
    QHeaderView,
    QMenu,
    QScrollArea,
    QSizePolicy,
    QTabWidget,
    QToolButton,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from backvalley.core.evaluation.methods import MethodEntry, new_entry, reconfigured, renamed
from backvalley.core.evaluation.settings import Settings
from backvalley.core.learn.method import Method
from backvalley.core.learn.registry import METHODS
from backvalley.core.model.errors import InputError
from backvalley.core.outcomes.surface import SURFACE
from backvalley.core.study.results import result_key, surface_key
from backvalley.core.study.study import NO_CHANGE, Study

from ..app.dialogs import show_error
from ..app.shell import Shell
from ..app.theme import colours
from ..widgets.basics import (
    Card,
    Notice,
    add_action,
    button,
    column,
    label,
    literal,
    row,
    tool_button,
    tooltip,
)
from ..widgets.options_form import OptionsForm
from .focus import Focus
from .pickers import SWATCH, Picker, swatch

# Stepping through a setting's values should not start and stop the workers at each.
_TRAINING_DELAY_MS = 500

_ROW_HEIGHT = 22
_KEY = Qt.ItemDataRole.UserRole

_FOLD_COUNTS = (3, 5, 10, 20)
_KNOWN_BEFORE = (
    "Ticked attributes join the curve as inputs. Tick only what is known before surgery: "
    "anything else leaks the outcome."
)


class MethodsCard(Card):
    def __init__(self, shell: Shell, focus: Focus) -> None:
        self._shell, self._state, self._focus = shell, shell.state, focus
        self.list = MethodList(shell, focus)
        self.add = tool_button("plus", "Add a method")
        self.copy = tool_button("content-copy", "Copy this method", self._copy)
        self.rename = tool_button("pencil-outline", "Rename this method", self.list.rename)
        self.recolour = tool_button("palette-outline", "Change its colour", self._recolour)
        self.remove = tool_button("trash-can-outline", "Remove this method", self._remove)
        self.switch = OutcomeSwitch(focus)
        self.train = button(
            "Train the rest on surfaces",
            shell.trainer.start_surfaces,
            tip="Training learns the surface with the recommended method alone. This does it for "
            "the others, and for both baselines. Esc cancels.",
            primary=True,
        )
        self.failure = Notice("warning")
        self.tabs = QTabWidget()
        self._own, self._shared = _scrolling(), _scrolling()
        self.tabs.addTab(self._own, "This method")
        self.tabs.addTab(self._shared, "All methods")
        self.form: OptionsForm | None = None
        self.shared: SharedForm | None = None
        self._form_shows: tuple[str, str] | tuple[()] | None = None
        buttons = self.add, self.copy, self.rename, self.recolour, self.remove
        top = row(label("Methods", "heading"), None, *buttons, gap=0)
        parts = self.switch, top, self.list, self.train, self.failure, self.tabs
        super().__init__(*parts, gap=4, margins=(10, 6, 10, 6))
        self.setMinimumWidth(236)

        menu = QMenu(self.add, toolTipsVisible=True)
        for method in METHODS.values():
            action = add_action(menu, method.label, partial(self._add, method.name))
            action.setToolTip(tooltip(method.description))
        self.add.setMenu(menu)
        self.add.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self._training = QTimer(self, singleShot=True, interval=_TRAINING_DELAY_MS)
        self._training.timeout.connect(shell.trainer.start)
        self.tabs.currentChanged.connect(self._show_shared)
        self.list.currentItemChanged.connect(self._show_method)
        # A refusal puts the old name back, which must wait until the editor has closed.
        self.list.renamed.connect(self._rename, Qt.ConnectionType.QueuedConnection)

    def refresh(self) -> None:
        study, focus = self._state.study, self._focus
        self.switch.refresh()
        self.train.setVisible(
            focus.surfaces
            and not study.lacks_scans
            and len(focus.trained) < len(study.with_baselines().methods)
        )
        self.train.setEnabled(not self._shell.trainer.trains_surfaces)
        self.list.refresh()
        self._show_method()
        self._show_shared()

    def stop(self) -> None:
        self._training.stop()

    def _show_method(self) -> None:
        method = self.list.method
        for tool in (self.rename, self.recolour, self.remove):
            tool.setEnabled(method is not None)
        self.copy.setEnabled(method is not None and not method.unavailable)
        failed = method and self.list.status(method) == "failed"
        self.failure.say(self.list.failure(method) if method and failed else "")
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
        note = " It tunes itself." * spec.tunes_itself
        note += "" if self.form.editors or spec.tunes_itself else " It has no settings."
        about = label(spec.description + note, "muted", wrap=True)
        self.form.edited.connect(lambda new: about.setText(new.reword(spec.summary) + note))
        self._own.setWidget(_padded(about, self.form))

    def _show_shared(self) -> None:
        study = self._state.study
        shown = self.shared is not None and self.shared.shows(study)
        if self.tabs.currentWidget() is self._shared and not shown:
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
        if method := self.list.method:
            self._add(method.text)

    def _remove(self) -> None:
        if method := self.list.method:
            self._state.edit(lambda study: study.with_methods(_others(study, method.key)))
            self._state.announced.emit(f"Removed {method.label}. Undo brings it back.")

    def _recolour(self) -> None:
        if method := self.list.method:
            colour = QColorDialog.getColor(QColor(method.colour), self, "The method's colour")
            if colour.isValid():
                update = {"colour": colour.name().upper()}
                self._state.edit(_editing(method.key, lambda m, _: m.model_copy(update=update)))

    def _rename(self, key: str, name: str) -> None:
        try:
            self._state.edit(_editing(key, lambda method, others: renamed(method, name, others)))
        except InputError as error:
            show_error(error)
        self.list.refresh()

    def _reset(self, key: str, spec: Method) -> None:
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


def _offers_surface(study: Study) -> bool:
    """As an input. Once on, it stays on offer, so that it can be switched off."""
    return study.training_set.is_scanned or study.settings.surface_input


def _scrolling() -> QScrollArea:
    area = QScrollArea(widgetResizable=True)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    return area


def _padded(*parts: QWidget) -> QWidget:
    page = QWidget()
    page.setLayout(column(*parts, None, margins=(0, 8, 2, 0)))
    return page


class OutcomeSwitch(QWidget):
    """Whether the workspace scores curves or surfaces. Hidden for a cohort without scans."""

    def __init__(self, focus: Focus) -> None:
        super().__init__()
        self._focus = focus
        self.curve, self.surface = (
            button(text, partial(focus.score_surfaces, text == "Surface"), tip=tip)
            for text, tip in (
                ("Curve", "Score the predicted back-valley curves."),
                ("Surface", "Score the predicted backs, out to their outline."),
            )
        )
        group = QButtonGroup(self)
        for each in (self.curve, self.surface):
            each.setProperty("role", "tab")
            each.setCheckable(True)
            group.addButton(each)
        self.setLayout(row(self.curve, self.surface, gap=0))

    def refresh(self) -> None:
        self.setVisible(self._focus.offers_surfaces)
        (self.surface if self._focus.surfaces else self.curve).setChecked(True)


class MethodList(QTreeWidget):
    """The study's methods: which are on show, and how each one's result stands."""

    # A method's key, and the name typed for it.
    renamed = Signal(str, str)

    def __init__(self, shell: Shell, focus: Focus) -> None:
        super().__init__(columnCount=2)
        self.setHeaderHidden(True)
        self.setRootIsDecorated(False)
        self._shell, self._focus = shell, focus
        self.setAccessibleName("Methods")
        self.setIconSize(SWATCH)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setEditTriggers(QTreeWidget.EditTrigger.NoEditTriggers)
        self.setStyleSheet(f"QTreeView::item {{ height: {_ROW_HEIGHT}px; }}")
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.header().setSectionResizeMode(1, QHeaderView.ResizeMode.ResizeToContents)
        self.itemChanged.connect(self._read)
        self.itemDoubleClicked.connect(self.rename)

    @property
    def method(self) -> MethodEntry | None:
        """The chosen one, as the study has it now: the list lags a tick behind an undo."""
        key = self.currentIndex().siblingAtColumn(0).data(_KEY)
        return next((m for m in self._shell.state.study.methods if m.key == key), None)

    def item_of(self, key: str) -> QTreeWidgetItem | None:
        items = map(self.topLevelItem, range(self.topLevelItemCount()))
        return next((item for item in items if item and item.data(0, _KEY) == key), None)

    def choose(self, key: str) -> None:
        if item := self.item_of(key):
            self.setCurrentItem(item)

    def rename(self) -> None:
        if item := self.currentItem():
            self.editItem(item, 0)

    def status(self, method: MethodEntry) -> str:
        study, trainer = self._shell.state.study, self._shell.trainer
        if self._focus.surfaces and study.lacks_scans:
            return "too few scans"
        method = self._awaited(method)
        status = study.status(method.key)
        if status == "current":
            return "current"
        if trainer.is_training(method):
            return "training"
        if trainer.failure(method):
            return "failed"
        if trainer.is_waiting(method):
            return "waiting"
        return "out of date" if status == "stale" else "untrained"

    def failure(self, method: MethodEntry) -> str:
        return self._shell.trainer.failure(self._awaited(method)) or ""

    def _awaited(self, method: MethodEntry) -> MethodEntry:
        """The method itself, or on surfaces, what it trains once its curves are current."""
        study = self._shell.state.study
        if not (self._focus.surfaces and study.result(method.key)):
            return method
        return study.method(
            result_key(SURFACE) if method.name == NO_CHANGE else surface_key(method)
        )

    def refresh(self) -> None:
        """In place, so that a name being typed survives the arrival of a result."""
        methods, chosen = self._shell.state.study.methods, self.method
        place = max(self.currentIndex().row(), 0)
        with QSignalBlocker(self):
            while self.topLevelItemCount() > len(methods):
                self.takeTopLevelItem(len(methods))
            for index, method in enumerate(methods):
                self._show(self.topLevelItem(index) or QTreeWidgetItem(self), method)
            if methods:
                self.choose((chosen or methods[min(place, len(methods) - 1)]).key)
        self.setFixedHeight(_ROW_HEIGHT * min(max(len(methods), 3), 10) + 4)

    def _show(self, item: QTreeWidgetItem, method: MethodEntry) -> None:
        state, status = self._shell.state, self.status(method)
        shade = {"current": "muted", "training": "accent", "waiting": "muted"}.get(
            status, "warning"
        )
        item.setText(1, status)
        item.setForeground(1, QColor(colours(state.dark)[shade]))
        item.setTextAlignment(1, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        item.setToolTip(1, tooltip(self.failure(method)))
        if self.state() == QTreeWidget.State.EditingState and item.data(0, _KEY) == method.key:
            return
        item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
        item.setData(0, _KEY, method.key)
        item.setText(0, method.label)
        item.setIcon(0, swatch(method, state.look))
        item.setToolTip(0, tooltip(f"{method.label}\n{method.text}\nTick it to show it in plots."))
        shown = self._focus.is_shown(method.key)
        item.setCheckState(0, Qt.CheckState.Checked if shown else Qt.CheckState.Unchecked)

    def _read(self, item: QTreeWidgetItem) -> None:
        key, ticked = item.data(0, _KEY), item.checkState(0) == Qt.CheckState.Checked
        if ticked != self._focus.is_shown(key):
            self._focus.show(key, ticked)
        else:
            self.renamed.emit(key, item.text(0))


class SharedForm(QWidget):
    """The settings that every method shares."""

    # Valid `Settings` with the user's changes.
    edited = Signal(object)

    def __init__(self, study: Study) -> None:
        super().__init__()
        self.settings, self.names = study.settings, study.cohort.attribute_names
        self.offers_surface = _offers_surface(study)
        hidden = "folds", "attributes", *["surface_input"] * (not self.offers_surface)
        self.form = OptionsForm(self.settings, hidden=hidden)
        self.form.edited.connect(self._read)
        counts = {*_FOLD_COUNTS, self.settings.folds} - {"auto", "loo"}
        self.folds = Picker(
            "Every method is judged on the same folds. Automatic is leave-one-out in small "
            "cohorts, and 10-fold in large ones.",
            self._read,
            [("auto", "Automatic"), ("loo", "Leave one out")]
            + [(count, f"{count}-fold") for count in sorted(map(int, counts))],
        )
        self.folds.show_value(self.settings.folds)
        rows = self.form.layout()
        assert isinstance(rows, QFormLayout)
        rows.insertRow(2, "Folds", self.folds)
        self.inputs = {name: QCheckBox(literal(name)) for name in self.names}
        for name, box in self.inputs.items():
            box.setChecked(name in self.settings.attributes)
            box.setToolTip(tooltip(name))
            box.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            box.toggled.connect(self._read)
        hint = _KNOWN_BEFORE if self.names else "This cohort has no attributes to add as inputs."
        inputs = label("Known before surgery", "heading"), *self.inputs.values()
        self.setLayout(column(self.form, *inputs, label(hint, "muted", wrap=True), None))

    def shows(self, study: Study) -> bool:
        wanted = study.settings, study.cohort.attribute_names, _offers_surface(study)
        return (self.settings, self.names, self.offers_surface) == wanted

    def _read(self) -> None:
        assert isinstance(self.form.model, Settings)
        ticked = [name for name, box in self.inputs.items() if box.isChecked()]
        # The order of inputs is part of what makes a result current.
        ticked = list(
            dict.fromkeys([*(n for n in self.settings.attributes if n in ticked), *ticked])
        )
        self.settings = self.form.model.changed(folds=self.folds.value, attributes=ticked)
        self.edited.emit(self.settings)
