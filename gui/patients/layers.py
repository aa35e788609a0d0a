"""The bar above the 3D view: which trunk, which layers, and from where."""

from collections.abc import Callable
from functools import partial
from typing import Any, get_args

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QMenu, QToolButton, QWidget

from backvalley.core.figures.scenes.building import Pair, SceneOptions, SurfaceMode, compared_stages
from backvalley.core.figures.scenes.camera import View
from backvalley.core.figures.scenes.subject import STAGES, Subject, stage_names

from ..widgets.basics import literal, row, tool_button
from .parts import add_action, choice, with_menu

_COMPARISONS: dict[SurfaceMode, tuple[str, str]] = {
    "side by side": ("Side by side", "Each stage in its own pane, under one camera."),
    "overlaid": ("Overlay", "Two trunks in one place."),
    "distance": ("Distance", "One trunk coloured by its distance from another."),
}
_VIEWS: dict[View, str] = {
    "back": "From behind",
    "front": "From the front",
    "left": "From the left",
    "right": "From the right",
    "top": "From above",
    "bottom": "From below",
}
_STEPS = {
    "magnification": ("Arrow magnification", "×{:g}", (1, 2, 3, 5)),
    "arrow_range": ("Arrow colours", "0 to {:g} mm", (20, 50, 100, 200)),
    "distance_range": ("Distance colours", "±{:g} mm", (5, 10, 20, 40, 80)),
}


class LayerBar(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.options = SceneOptions()
        self._subject: Subject | None = None
        self.modes: dict[SurfaceMode, QToolButton] = {
            stage: choice("", partial(self.change, surface=stage, progress=1.0)) for stage in STAGES
        }
        for mode, (text, tip) in _COMPARISONS.items():
            self.modes[mode] = choice(text, partial(self.change, surface=mode), tip)
        self.curves_only = choice("Together", partial(self.change, surface="before"))
        self.layers = with_menu(tool_button("layers-outline", "Layers"), self._offer_layers)
        self.layers.setText("Layers")
        self.layers.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        layout = row(self.curves_only, *self.modes.values(), None, self.layers)
        layout.setSpacing(2)
        self.setLayout(layout)

    def change(self, **changes: Any) -> None:
        self.options = self.options.model_copy(update=changes)
        self.changed.emit()

    def show_subject(self, subject: Subject) -> None:
        """Marks what is really on show, since not every case has every trunk."""
        self._subject, names, scanned = subject, stage_names(subject.cohort), subject.scanned
        usable: dict[SurfaceMode, bool] = {stage: stage in scanned for stage in STAGES}
        usable |= {"side by side": len(subject.curves) > 1, "none": True}
        usable |= {"overlaid": len(scanned) > 1, "distance": len(scanned) > 1}
        wanted = self.options.surface
        shown = wanted if usable[wanted] else next(iter(scanned), None)
        for stage in STAGES:
            self.modes[stage].setText(literal(names[stage][:14]))
        for mode, widget in self.modes.items():
            widget.setChecked(mode == shown)
            widget.setEnabled(usable[mode])
            widget.setVisible(bool(scanned) or mode == "side by side")
        self.curves_only.setChecked(shown != "side by side")
        self.curves_only.setVisible(not scanned)

    def offer_pairs(self, menu: QMenu) -> None:
        subject = self._subject
        assert subject
        for pair in get_args(Pair):
            stages = tuple(pair.split(" and "))
            add_action(
                menu,
                " and ".join(stage_names(subject.cohort)[stage] for stage in stages),
                partial(self.change, pair=pair),
                enabled=set(stages) <= set(subject.scanned),
                checked=stages == compared_stages(subject, self.options),
            )

    def _offer_layers(self, menu: QMenu) -> None:
        subject, options = self._subject, self.options
        if subject is None:
            return
        names, prediction = stage_names(subject.cohort), subject.prediction

        def switch(name: str, text: str, enabled: bool = True) -> None:
            on = getattr(options, name)
            flip = partial(self.change, **{name: not on})
            add_action(menu, text, flip, enabled=enabled, checked=on)

        hidden = options.surface == "none"
        trunk = partial(self.change, surface="before" if hidden else "none")
        add_action(menu, "Trunk", trunk, enabled=bool(subject.scanned), checked=not hidden)
        for stage in STAGES:
            switch(stage, f"Curve: {names[stage]}", stage in subject.curves)
        ranged = prediction is not None and prediction.radius is not None
        switch("tube", f"{prediction.coverage:.0%} range" if prediction else "Range", ranged)
        switch("plumb_line", "Plumb line")
        switch("levels", "Level labels")
        menu.addSeparator()
        switch("actual_arrows", "Arrows: actual shift", "after" in subject.curves)
        switch("predicted_arrows", "Arrows: predicted shift", prediction is not None)
        menu.addSeparator()
        for name, (title, wording, values) in _STEPS.items():
            submenu = menu.addMenu(title)
            for value in map(float, values):
                pick, picked = partial(self.change, **{name: value}), getattr(options, name)
                add_action(submenu, wording.format(value), pick, checked=value == picked)


def view_buttons(look_from: Callable[[View], None]) -> dict[View, QToolButton]:
    return {
        view: choice(view.capitalize(), partial(look_from, view), f"{tip}, fitted to the window.")
        for view, tip in _VIEWS.items()
    }
