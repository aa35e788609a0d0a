"""The figure being worked on: one of the study's, or an unsaved draft."""

from dataclasses import replace
from itertools import count
from typing import Any

from PySide6.QtCore import QObject, Signal

from backvalley.core.figures.registry import kind_named
from backvalley.core.study.saved_figures import MAX_PANELS, Panel, SavedFigure

from ..app.state import AppState

_FIRST_KIND = "polar"


class FigureEditor(QObject):
    """Edits to a saved figure go straight into the study, where they can be undone."""

    # The draft, or the choice of figure or panel, changed. The study signals its own changes.
    changed = Signal()

    def __init__(self, parent: QObject, state: AppState) -> None:
        super().__init__(parent)
        self._state = state
        self._draft = SavedFigure(name=_FIRST_KIND, panels=(Panel(kind=_FIRST_KIND),))
        self._index: int | None = None
        self._place = 0
        self._case_id = state.case_id
        # What each kind's options last were, so that browsing the kinds loses none.
        self._remembered: dict[str, Panel] = {}
        state.study_opened.connect(self._start_over)
        state.selection_changed.connect(self._follow_selection)
        self._start_over()

    @property
    def index(self) -> int | None:
        """Its place among the study's figures, or None for the draft."""
        saved = self._index is not None and self._index < len(self._state.study.figures)
        return self._index if saved else None

    @property
    def figure(self) -> SavedFigure:
        return self._draft if self.index is None else self._state.study.figures[self.index]

    @property
    def place(self) -> int:
        return min(self._place, len(self.figure.panels) - 1)

    @property
    def panel(self) -> Panel:
        return self.figure.panels[self.place]

    def open_figure(self, index: int | None) -> None:
        self._index, self._place = index, 0
        self.changed.emit()

    def open_panel(self, panel: Panel) -> None:
        self._index = None
        self.change(panels=(panel,), height_mm=None)

    def select_panel(self, place: int) -> None:
        self._place = place
        self.changed.emit()

    def change(self, **changes: Any) -> None:
        figure, index = self.figure.model_copy(update=changes), self.index
        if index is not None:
            figures = self._state.study.figures
            self._store((*figures[:index], figure, *figures[index + 1 :]))
        elif len(figure.panels) > 1 or figure.caption:
            # This is work, and a draft would be lost with the window.
            self._add(figure)
        else:
            self._draft = figure.model_copy(update={"name": figure.panels[0].kind})
        self.changed.emit()

    def set_panel(self, panel: Panel) -> None:
        panels = self.figure.panels
        self.change(panels=(*panels[: self.place], panel, *panels[self.place + 1 :]))

    def set_kind(self, name: str) -> None:
        if name != self.panel.kind:
            self._remembered[self.panel.kind] = self.panel
            self.set_panel(self._remembered.get(name) or self._new_panel(name))

    def add_panel(self) -> None:
        figure = self.figure
        if len(figure.panels) < MAX_PANELS:
            widen = len(figure.panels) == 1 and figure.width == "single"
            panels, self._place = (*figure.panels, self.panel), len(figure.panels)
            self.change(panels=panels, width="double" if widen else figure.width)

    def remove_panel(self) -> None:
        panels = self.figure.panels
        if len(panels) > 1:
            self.change(panels=(*panels[: self.place], *panels[self.place + 1 :]))

    def move_panel(self, start: int, end: int) -> None:
        panels = list(self.figure.panels)
        panels.insert(end, panels.pop(start))
        self._place = end
        self.change(panels=tuple(panels))

    def save_copy(self) -> None:
        self._add(self.figure)
        self.changed.emit()

    def delete(self) -> None:
        if (index := self.index) is not None:
            figures, self._index = self._state.study.figures, None
            name = self._state.figure_names[index]
            self._store((*figures[:index], *figures[index + 1 :]))
            self._state.announced.emit(f"Deleted {name}. Undo brings it back.")

    def _add(self, figure: SavedFigure) -> None:
        figures = self._state.study.figures
        taken = {each.name for each in figures}
        name = next(name for number in count(1) if (name := f"Figure {number}") not in taken)
        self._index = len(figures)
        self._store((*figures, figure.model_copy(update={"name": name})))
        self._state.announced.emit(f"Added to the study as {name}. Further changes are kept too.")

    def _store(self, figures: tuple[SavedFigure, ...]) -> None:
        if figures != self._state.study.figures:
            self._state.edit(lambda study: replace(study, figures=figures))

    def _new_panel(self, name: str) -> Panel:
        about_one = kind_named(name).of_one_patient
        case = self.panel.options.get("case") or self._state.case_id
        return Panel(kind=name, options={"case": case} if about_one else {})

    def _follow_selection(self) -> None:
        """A draft of the selected patient stays with the selection. A saved figure never moves."""
        before, self._case_id = self._case_id, self._state.case_id

        def moved(panel: Panel) -> Panel:
            if before is None or panel.options.get("case") != before:
                return panel
            return Panel(kind=panel.kind, options=panel.options | {"case": self._case_id})

        self._remembered = {name: moved(panel) for name, panel in self._remembered.items()}
        self._draft = self._draft.model_copy(update={"panels": (moved(self._draft.panels[0]),)})
        self.changed.emit()

    def _start_over(self) -> None:
        self._remembered.clear()
        self._case_id = self._state.case_id
        self._place = 0
        self.open_panel(Panel(kind=_FIRST_KIND))
        if self._state.study.figures:
            self.open_figure(0)
