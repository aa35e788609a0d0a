"""The left side: the study's figures, the kinds, and the chosen panel's options."""

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import (
    QListWidget,
    QListWidgetItem,
    QScrollArea,
    QSplitter,
    QWidget,
)

from backvalley.core.figures.base import Options
from backvalley.core.figures.registry import GROUPS, KINDS, options_of, panel_of, references
from backvalley.core.figures.scenes.camera import Camera
from backvalley.core.model.errors import InputError
from backvalley.core.model.privacy import public_attributes
from backvalley.core.model.stages import stage_title
from backvalley.core.outcomes import all_measures

from ..app import exporting
from ..app.shell import Shell
from ..widgets.basics import GAP, Card, column, label, narrow_box, row, tool_button, tooltip
from ..widgets.options_form import Choices, OptionsForm
from .editor import FigureEditor

_NAME = Qt.ItemDataRole.UserRole


class Chooser(QSplitter):
    def __init__(self, shell: Shell, editor: FigureEditor) -> None:
        super().__init__(Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=GAP)
        self._state, self._editor = shell.state, editor
        self.figures = narrow_box()
        self.figures.setToolTip(tooltip("The draft, and the figures that this study holds."))
        self.figures.activated.connect(lambda at: editor.open_figure(at - 1 if at else None))
        self.duplicate = tool_button(
            "content-duplicate", "Add a copy to the study", editor.save_copy
        )
        self.delete = tool_button("trash-can-outline", "Delete this figure", editor.delete)
        self.export_all = tool_button(
            "folder-arrow-down-outline",
            "Export all of the study's figures to a folder",
            lambda: exporting.save_all_figures(shell),
        )
        self.kinds = QListWidget()
        self._items = self._list_kinds()
        self.kinds.currentItemChanged.connect(lambda item: editor.set_kind(item.data(_NAME)))
        tools = row(self.figures, self.duplicate, self.delete, self.export_all, gap=2, grow=0)
        self._heading, self._summary = label(role="heading"), label(role="muted", wrap=True)
        self._scroll = QScrollArea(widgetResizable=True)
        self._scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.forms: list[OptionsForm] = []
        self._shown: tuple[str, Options, Choices] | None = None
        self.addWidget(Card(tools, self.kinds))
        self.addWidget(Card(self._heading, self._summary, self._scroll))
        self.setSizes([290, 360])
        self.setMinimumWidth(250)

    def refresh(self) -> None:
        editor, saved = self._editor, self._state.study.figures
        self.figures.clear()
        self.figures.addItems(["Draft, not in the study", *self._state.figure_names])
        self.figures.setCurrentIndex(0 if editor.index is None else editor.index + 1)
        self.delete.setEnabled(editor.index is not None)
        self.duplicate.setEnabled(editor.index is not None)
        self.export_all.setEnabled(bool(saved))
        kind = KINDS.get(editor.panel.kind)
        with QSignalBlocker(self.kinds):
            self.kinds.setCurrentRow(self.kinds.row(self._items[kind.name]) if kind else -1)
        self._heading.setText(kind.label if kind else editor.panel.kind)
        self._summary.setText(kind.summary if kind else "Choose another kind.")
        try:
            options = options_of(editor.panel)
        except InputError:
            # The preview says what is wrong. The defaults give the user a way to mend it.
            options = kind.options() if kind else Options()
        wanted = editor.panel.kind, options, self._choices()
        if wanted != self._shown:
            self._shown = wanted
            self._build_forms(self._replace_method_lists(options, (), self._all_methods), wanted[2])

    def _list_kinds(self) -> dict[str, QListWidgetItem]:
        items = {}
        for group, kinds in GROUPS.items():
            heading = QListWidgetItem(group, self.kinds)
            heading.setFlags(Qt.ItemFlag.NoItemFlags)
            font = heading.font()
            font.setBold(True)
            heading.setFont(font)
            for kind in kinds:
                items[kind.name] = item = QListWidgetItem(f"   {kind.label}", self.kinds)
                item.setData(_NAME, kind.name)
                item.setToolTip(tooltip(kind.summary))
        self.kinds.setSpacing(2)
        return items

    def _choices(self) -> Choices:
        study = self._state.study
        return {
            "case": [(case.id, self._state.case_name(case.id)) for case in study.cohort.cases],
            "method": [(method.key, method.label) for method in study.methods],
            "attribute": [(name, name) for name in public_attributes(study.cohort)],
            "analysis": list(self._state.analysis_names.items()),
            "stage": [(stage, stage_title(stage)) for stage in study.cohort.all_stages],
            "measure": [(key, measure.label) for key, measure in all_measures().items()],
        }

    @property
    def _all_methods(self) -> tuple[str, ...]:
        return tuple(method.key for method in self._state.study.methods)

    @staticmethod
    def _replace_method_lists(
        options: Options, old: tuple[str, ...], new: tuple[str, ...]
    ) -> Options:
        """An empty list of methods means all, later ones too. The form shows it with all ticked."""
        lists = (name for name, keys in references(options, "method") if keys == old)
        return options.model_copy(update=dict.fromkeys(lists, new))

    def _build_forms(self, options: Options, choices: Choices) -> None:
        """A 3D view's camera comes last, under its own heading."""
        camera = set(Camera.model_fields) if isinstance(options, Camera) else set()
        # A subgroup is typed, and an older study may hold a person's name there.
        group = getattr(options, "group", None) or ""
        private = {"group"} if self._state.gate.message(group) != group else set()
        self.forms = [OptionsForm(options, choices, hidden=camera | private)]
        layout = column(self.forms[0], margins=(0, 0, 4, 0))
        if camera:
            self.forms.append(OptionsForm(options, hidden=set(type(options).model_fields) - camera))
            layout.addWidget(label("Camera", "heading"))
            layout.addWidget(self.forms[1])
        layout.addStretch()
        for form in self.forms:
            form.edited.connect(self._read)
            for ticks in form.findChildren(QListWidget):
                ticks.setSpacing(2)
        holder = QWidget()
        holder.setLayout(layout)
        if previous := self._scroll.takeWidget():
            previous.deleteLater()
        self._scroll.setWidget(holder)

    def _read(self) -> None:
        assert self._shown
        kind, options, choices = self._shown
        values = {name: getattr(form.model, name) for form in self.forms for name in form.editors}
        options = self._replace_method_lists(
            options.model_copy(update=values), self._all_methods, ()
        )
        # The forms already show this, so they are not built again under the user's hand.
        self._shown = kind, options, choices
        self._editor.set_panel(panel_of(kind, options))
