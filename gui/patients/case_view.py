"""The middle pane: who the patient is, and the back in 3D with its layer bar and slider."""

import math
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QMenu, QSlider, QToolButton, QWidget

from backvalley.core.figures.look import AFTER, BEFORE
from backvalley.core.figures.scenes.building import (
    PAIRS,
    SceneOptions,
    SurfaceMode,
    compared_stages,
    skin_origin,
)
from backvalley.core.figures.scenes.camera import Camera, View
from backvalley.core.figures.scenes.scene import Scene
from backvalley.core.figures.scenes.subject import STAGES, Subject, is_before, stage_names
from backvalley.core.model.errors import InputError
from backvalley.core.model.stages import Task
from backvalley.core.study.history import has_history

from ..app.background import Latest
from ..app.dialogs import show_error
from ..app.shell import Shell
from ..app.state import AppState
from ..viewport.viewport import Viewport
from ..widgets.attributes import attribute_text, plain_title
from ..widgets.basics import (
    Card,
    ShortLabel,
    add_action,
    button,
    choice,
    column,
    icon,
    label,
    literal,
    row,
    tool_button,
    with_menu,
)
from .maps import MapsView
from .timeline import Timeline

# The full surfaces are compared only once the user has stopped on a case.
_SETTLE_MS = 350
_SURFACE_ERROR = (
    "The RMS distance between the predicted skin and the skin that was scanned afterwards, from L5 "
    "to the shoulders and out to the outline."
)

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

_SLIDER_STEPS = 100
_SECONDS = 1.6
_FRAME_MS = 16


class CaseView(Card):
    # The user has switched between the 3D view and the maps.
    switched = Signal()

    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self._state = shell.state
        self._subject: Subject | None = None
        self._comparing = Latest(self)
        self._settled = QTimer(self, singleShot=True, interval=_SETTLE_MS)
        self._settled.timeout.connect(self._compare_surfaces)
        self.name, self.facts = ShortLabel("title"), ShortLabel("muted")
        self.edit = tool_button("pencil-outline", "Edit, exclude or remove this case")
        self.export = tool_button("export-variant", "Save the view, the trunk or an animation")
        self.report = button(
            "Report", lambda: None, symbol="file-document-outline", tip="Save a one-page PDF"
        )
        self.bar, self.viewport, self.player = LayerBar(shell.state), Viewport(), Player()
        self.pair = with_menu(choice("", tip="Which two trunks are compared"), self.bar.offer_pairs)
        self.pair.setCheckable(False)
        self.maps = MapsView(shell)
        # None until the user chooses.
        self.wants_maps: bool | None = None
        self.in_3d = choice("3D", partial(self.switch, False), "The back and its curves in 3D")
        self.in_maps = choice(
            "Maps", partial(self.switch, True), "Each scan's maps, landmarks and measures"
        )
        self.timeline = Timeline(shell, self.compare)
        self.back = button(
            "Back to the prediction", lambda: self.bar.change(visits=(), surface="before")
        )
        self.back.setProperty("role", "small")
        self.views = view_buttons(self.viewport.look_from)
        self.illustration = ShortLabel("muted")
        self.illustration.setStyleSheet("font-size: 11px;")
        self._lay_out()
        self.viewport.camera_changed.connect(self._show_camera)
        self.player.moved.connect(self._slide)
        for widget in self.bar.modes.values():
            widget.pressed.connect(self.player.stop)
        self._show_camera()

    @property
    def shows_maps(self) -> bool:
        return not self.maps.isHidden()

    def switch(self, maps: bool) -> None:
        self.wants_maps = maps
        self.player.stop()
        self.switched.emit()

    def follow_choice(self) -> None:
        """Maps where they are wanted and the patient has a scan. Without a cohort they are."""
        study, case_id = self._state.study, self._state.case_id
        visits = study.cohort.patient(case_id).visits.values() if case_id else ()
        scanned = any(visit.surface for visit in visits)
        on = scanned and (study.only_measures if self.wants_maps is None else self.wants_maps)
        for widget, checked in ((self.in_3d, not on), (self.in_maps, on)):
            widget.setChecked(checked)
            widget.setVisible(scanned)
        # One is hidden first, or the two together would make the window taller.
        (self._scene if on else self.maps).hide()
        (self.maps if on else self._scene).show()
        if case_id and on:
            self.maps.show_patient(case_id)

    def show_case(self, subject: Subject, scenes: Sequence[Scene]) -> None:
        options = self.bar.options
        self.viewport.show_scenes(scenes, self._state.look)
        self.bar.show_subject(subject)
        self._show_identity(subject)
        names, pair = stage_names(subject), compared_stages(subject, options)
        comparing = pair is not None and options.surface in ("overlaid", "distance")
        self.pair.setText(literal(" and ".join(names[stage] for stage in pair or ()) + " ▾"))
        self.pair.setVisible(comparing and not subject.visits)
        self.player.setVisible(bool(subject.scanned) and not (comparing or subject.visits))
        self.back.setVisible(bool(subject.visits))
        self._show_timeline(subject)
        self.player.setEnabled("predicted" in subject.scanned)
        self.player.start.setText(names["before"][:14])
        shown = {"predicted": options.progress, "uncertainty": 1.0}.get(options.surface, 0.0)
        self.player.frame_shown(shown if "predicted" in subject.scanned else 0.0)
        self.illustration.setVisible(bool(subject.scanned))
        if self._state.study.only_measures and subject.prediction is None:
            self.player.hide()
        self._enable(True)
        if subject is not self._subject:
            self._subject = subject
            self._comparing.drop()
            self._say_illustration()
            self._settled.start()

    def compare(self, visits: Task) -> None:
        """Side by side, unless two trunks are already being compared in another way."""
        self.switch(False)
        mode = self.bar.options.surface
        mode = mode if mode in _COMPARISONS else "side by side"
        self.bar.change(visits=visits, surface=mode, pair="before and after")

    def show_message(self, title: str, message: str) -> None:
        self._subject = None
        self._comparing.drop()
        self.player.stop()
        self.name.say(title)
        self.timeline.hide()
        for line in (self.facts, self.illustration):
            line.say("")
        self.viewport.show_message(message, self._state.look)
        self._enable(False)

    def shut_down(self) -> None:
        self._settled.stop()
        self.player.stop()
        self.viewport.shut_down()

    def _lay_out(self) -> None:
        identity = column(self.name, self.facts, gap=1)
        top = row(
            identity, self.in_3d, self.in_maps, self.edit, self.export, self.report, gap=4, grow=0
        )
        views = row(*self.views.values(), gap=0)
        bottom = row(views, None, self.player, self.pair, self.back)
        bottom.setStretch(2, 100)
        bottom.setStretch(1, 1)
        self._controls = QWidget(minimumHeight=28)
        self._controls.setLayout(bottom)
        self.body.setSpacing(6)
        self.body.addLayout(top)
        self._scene = QWidget()
        self._scene.setLayout(
            column(self.bar, self.viewport, self._controls, self.illustration, gap=6)
        )
        for part in (self.timeline, self._scene, self.maps):
            self.body.addWidget(part)
        for part in (self.pair, self.back, self.timeline, self.maps):
            part.hide()

    def _enable(self, enabled: bool) -> None:
        for part in (self.export, self.report, self.bar, self._controls):
            part.setEnabled(enabled)
        self.edit.setEnabled(self._state.case_id is not None)

    def _show_identity(self, subject: Subject) -> None:
        case = subject.case
        facts = [
            f"{plain_title(name)} {attribute_text(case.attributes[name])}"
            for name in self._state.gate.attributes
            if case.attributes.get(name) is not None
        ]
        self.name.say(self._state.case_name(case.id))
        self.facts.say("  ·  ".join(facts) or "No attributes")

    def _show_timeline(self, subject: Subject) -> None:
        cohort, case = subject.cohort, subject.case
        followed = has_history(cohort, cohort.patient(case.id))
        self.timeline.setVisible(followed or self._state.study.only_measures)
        colours = subject.colours["before"], subject.colours["after"]
        marked = dict(zip(subject.stages, colours, strict=True))
        if self.shows_maps and (stage := self.maps.stage):
            marked = {stage: BEFORE if is_before(cohort, stage) else AFTER}
        self.timeline.show_patient(case.id, marked)

    def _show_camera(self) -> None:
        camera = self.viewport.camera
        for view, widget in self.views.items():
            widget.setChecked((camera.axes == Camera(view=view).axes).all().item())

    def _slide(self, progress: float) -> None:
        self.bar.change(surface="predicted" if progress else "before", progress=progress or 1.0)

    def _say_illustration(self, error_mm: float = math.nan) -> None:
        subject = self._subject
        if not (subject and subject.prediction and "predicted" in subject.scanned):
            self.illustration.say("")
            return
        off = "not a scan" if math.isnan(error_mm) else f"{error_mm:.1f} mm from the true back"
        said = f"Predicted trunk: an illustration, {off}", skin_origin(subject.prediction)
        text = ". ".join(filter(None, said)) + "."
        self.illustration.say(text, "" if math.isnan(error_mm) else f"{text}\n{_SURFACE_ERROR}")

    def _compare_surfaces(self) -> None:
        def failed(error: BaseException) -> None:
            # A missing file has its own notice.
            if not isinstance(error, InputError):
                show_error(error)

        if self._subject and {"predicted", "after"} <= set(self._subject.scanned):
            self._comparing.request(self._subject.surface_error, self._say_illustration, failed)


class LayerBar(QWidget):
    changed = Signal()

    def __init__(self, state: AppState) -> None:
        super().__init__()
        self._state = state
        self.options = SceneOptions()
        self._subject: Subject | None = None
        self.modes: dict[SurfaceMode, QToolButton] = {
            stage: choice("", partial(self.change, surface=stage, progress=1.0)) for stage in STAGES
        }
        for mode, (text, tip) in _COMPARISONS.items():
            self.modes[mode] = choice(text, partial(self.change, surface=mode), tip)
        self.modes["uncertainty"] = choice(
            "Uncertainty",
            partial(self.change, surface="uncertainty"),
            "The predicted trunk, coloured by how far the true skin may lie from it.",
        )
        self.curves_only = choice("Together", partial(self.change, surface="before"))
        self.layers = with_menu(tool_button("layers-outline", "Layers"), self._offer_layers)
        self.layers.setText("Layers")
        self.layers.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.setLayout(row(self.curves_only, *self.modes.values(), None, self.layers, gap=0))
        # With the usual padding, so many buttons would squeeze the table of cases.
        self.setStyleSheet("QToolButton { padding: 4px 0; }")

    def change(self, **changes: Any) -> None:
        self.options = self.options.model_copy(update=changes)
        self.changed.emit()

    def show_subject(self, subject: Subject) -> None:
        """Marks what is really on show, since not every case has every trunk."""
        self._subject, names, scanned = subject, stage_names(subject), subject.scanned
        usable: dict[SurfaceMode, bool] = {stage: stage in scanned for stage in STAGES}
        usable |= {"side by side": len(subject.curves) > 1, "none": True}
        usable |= {"overlaid": len(scanned) > 1, "distance": len(scanned) > 1}
        usable["uncertainty"] = usable["predicted"]
        wanted = self.options.surface
        shown = wanted if usable[wanted] else next(iter(scanned), None)
        for stage in STAGES:
            self.modes[stage].setText(literal(names[stage][:14]))
        for mode, widget in self.modes.items():
            widget.setChecked(mode == shown)
            widget.setEnabled(usable[mode])
            widget.setVisible(bool(scanned) or mode == "side by side")
        if self._state.study.only_measures and subject.prediction is None:
            self.modes["predicted"].hide()
            self.modes["uncertainty"].hide()
        self.curves_only.setChecked(shown != "side by side")
        self.curves_only.setVisible(not scanned)

    def offer_pairs(self, menu: QMenu) -> None:
        subject = self._subject
        assert subject
        for pair, stages in PAIRS.items():
            add_action(
                menu,
                " and ".join(stage_names(subject)[stage] for stage in stages),
                partial(self.change, pair=pair),
                enabled=set(stages) <= set(subject.scanned),
                checked=stages == compared_stages(subject, self.options),
            )

    def _offer_layers(self, menu: QMenu) -> None:
        subject, options = self._subject, self.options
        if subject is None:
            return
        names, prediction = stage_names(subject), subject.prediction

        def switch(name: str, text: str, enabled: bool = True) -> None:
            on = getattr(options, name)
            flip = partial(self.change, **{name: not on})
            add_action(menu, text, flip, enabled=enabled, checked=on)

        hidden = options.surface == "none"
        trunk = partial(self.change, surface="before" if hidden else "none")
        add_action(menu, "Trunk", trunk, enabled=bool(subject.scanned), checked=not hidden)
        if not self._state.gate.presenting:
            is_plain = options.surface not in ("none", "overlaid", "distance", "uncertainty")
            usable = options.scan_colours or (is_plain and subject.has_scan_colours)
            switch("scan_colours", "Scan's own colours", usable)
        for stage in STAGES:
            switch(stage, f"Curve: {names[stage]}", stage in subject.curves)
        ranged = prediction is not None and prediction.radius is not None
        switch("tube", f"{prediction.coverage:.0%} range" if prediction else "Range", ranged)
        switch("plumb_line", "Plumb line")
        switch("levels", "Level labels")
        menu.addSeparator()
        switch("actual_arrows", "Arrows: actual shift", "after" in subject.curves)
        switch("predicted_arrows", "Arrows: predicted shift", prediction is not None)
        for name, stage in (("actual", "after"), ("predicted", "predicted")):
            scanned = {"before", stage} <= set(subject.scanned)
            switch(f"{name}_skin_arrows", f"Arrows over the skin: {name} shift", scanned)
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


class Player(QWidget):
    """The slider and play button that take the trunk from before to predicted."""

    # From 0 for before, to 1 for predicted.
    moved = Signal(float)

    def __init__(self) -> None:
        super().__init__()
        self._started: float | None = None
        self.play = tool_button("play", "Play from before to predicted", self._toggle)
        self.start = label(role="muted")
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setMaximum(_SLIDER_STEPS)
        self.slider.setSingleStep(5)
        self.slider.setAccessibleName("From before to predicted")
        self.slider.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.slider.valueChanged.connect(lambda value: self.moved.emit(value / _SLIDER_STEPS))
        self.slider.actionTriggered.connect(self.stop)
        self._tick = QTimer(self, singleShot=True, interval=_FRAME_MS)
        self._tick.timeout.connect(self._advance)
        self.setLayout(row(self.play, self.start, self.slider, label("Predicted", "muted")))

    @property
    def playing(self) -> bool:
        return self._started is not None

    def frame_shown(self, progress: float) -> None:
        """The next frame waits for this one, so a slow machine skips frames and keeps time."""
        if self.playing:
            self._tick.start()
        elif not self.slider.isSliderDown():
            self.slider.blockSignals(True)
            self.slider.setValue(round(progress * _SLIDER_STEPS))
            self.slider.blockSignals(False)

    def stop(self) -> None:
        if self.playing:
            self._started = None
            self._tick.stop()
            self.play.setIcon(icon("play"))

    def _toggle(self) -> None:
        if self.playing:
            self.stop()
            return
        self._started = (
            time.monotonic() - _SECONDS * (self.slider.value() % _SLIDER_STEPS) / _SLIDER_STEPS
        )
        self.play.setIcon(icon("pause"))
        self._advance()

    def _advance(self) -> None:
        assert self._started is not None
        value = min(
            round(_SLIDER_STEPS * (time.monotonic() - self._started) / _SECONDS), _SLIDER_STEPS
        )
        if value == _SLIDER_STEPS:
            self.stop()
        if value != self.slider.value():
            self.slider.setValue(value)
        elif self.playing:
            self._tick.start()
