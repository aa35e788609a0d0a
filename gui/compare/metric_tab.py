"""What a metric learned, with its modes swinging to and fro on a trunk."""

import math
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QSlider, QWidget

from backvalley.core.figures.plots.choices import (
    COMPONENTS,
    HISTORY,
    TARGETS,
    chosen_metric,
    methods_with,
)
from backvalley.core.figures.scenes.comparison_figures import OBLIQUE
from backvalley.core.study.saved_figures import Panel

from ..app.background import Latest
from ..app.shell import Shell
from ..app.state import AppState
from ..widgets.basics import column, icon, label, row, tool_button
from .focus import Focus
from .panes import FigurePane, ScenePane, Tab
from .pickers import Picker

if TYPE_CHECKING:
    from backvalley.core.figures.scenes.comparison_figures import ModeAnimation


_ON_TRUNK = "trunk-mode"
# For each figure kind: its name, what a method's fit must hold, and how to read it.
_VIEWS = {
    "weights": (
        "Weight along the back",
        COMPONENTS,
        "Where the line lies outside the grey, the metric stresses a difference between backs "
        "more than Euclidean distance does.",
    ),
    _ON_TRUNK: (
        "Modes on the trunk",
        COMPONENTS,
        "From the fit on all cases: it describes the metric, and is not a held-out result.",
    ),
    "modes": (
        "Leading modes",
        COMPONENTS,
        "The differences in shape that count most, for one standard deviation along each.",
    ),
    "spectrum": (
        "Spectrum",
        COMPONENTS,
        "A steep fall means that the metric judges backs by a few differences in shape.",
    ),
    "impostors": (
        "Targets and impostors",
        TARGETS,
        "The selected case's neighbours. Learning pulls its targets in, and pushes impostors, "
        "whose outcomes are less like its own, beyond the margin.",
    ),
    "convergence": (
        "Convergence",
        HISTORY,
        "No metric can score below the bound, so the last gap is a guarantee.",
    ),
}

_MODES = 6
# The slider counts in these parts of a standard deviation.
_STEPS_PER_SD = 50
_SECONDS_PER_SWING = 4.0
# Left to the rest of the window after each frame, however slow the frame was.
_PAUSE_MS = 30


class MetricTab(Tab):
    def __init__(self, shell: Shell, focus: Focus) -> None:
        self.view = Picker("What to show", self.refresh, [(k, v[0]) for k, v in _VIEWS.items()], 17)
        self.player = ModePlayer(shell.state, lambda: self.exports.refresh())
        super().__init__(shell, focus, FigurePane(shell))
        self.method = Picker("Whose metric", self.refresh, letters=6)
        self.reading = label(role="muted", wrap=True)
        top = row(self.view, self.exports, grow=0)
        second = row(label("Metric of", "muted"), self.method, grow=1)
        self.lay_out(top, second, self.plot, self.player, self.reading)
        self.player.hide()

    def panel(self) -> Panel | None:
        return super().panel() if self.player.isHidden() else self.player.panel

    def show_study(self) -> None:
        kind = self.view.value
        _, needed, reading = _VIEWS[kind]
        self.method.offer_methods(methods_with(self.state.study, needed))
        key = self.method.value
        moving = kind == _ON_TRUNK and key is not None
        self.player.setVisible(moving)
        self.plot.setVisible(not moving)
        self.reading.setText(reading if key else "")
        if key is None or moving:
            self.plot.say("Train the learned metric to see what it learns.")
        elif kind == "impostors":
            self.plot.show_kind(kind, method=key, case=self.state.case_id)
        else:
            self.plot.show_kind(kind, method=key)
        if moving:
            self.player.show_metric(key)


class ModePlayer(QWidget):
    """A metric's mode, swinging to and fro on a trunk."""

    def __init__(self, state: AppState, answered: Callable[[], None]) -> None:
        super().__init__()
        self._state, self._answered, self._latest = state, answered, Latest(self)
        self._key: str | None = None
        self._asked: object = None
        self._animation: ModeAnimation | None = None
        self._started: float | None = None
        self.pane = ScenePane(state, OBLIQUE)
        self.about, self.amount = label("", "muted", wrap=True), label()
        self.mode = Picker(
            "Which mode",
            lambda: self.show_metric(self._key),
            [(n, f"Mode {n + 1}") for n in range(_MODES)],
        )
        self.play = tool_button(
            "play", "Play or pause", lambda: self._set_playing(not self.playing)
        )
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setSingleStep(_STEPS_PER_SD // 10)
        self.slider.setPageStep(_STEPS_PER_SD)
        self.slider.setAccessibleName("How far along the mode")
        self.slider.valueChanged.connect(self._show_frame)
        self.slider.actionTriggered.connect(lambda: self._set_playing(False))
        self.amount.setFixedWidth(52)
        self._tick = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._tick.timeout.connect(self._advance)
        top, bottom = row(self.mode, self.pane.views), row(self.play, self.slider, self.amount)
        self.setLayout(column(top, self.pane, bottom, self.about))

    @property
    def playing(self) -> bool:
        return self._started is not None

    @property
    def panel(self) -> Panel | None:
        chosen = {"method": self._key, "mode": self.mode.value + 1}
        options = self.pane.camera_options | chosen
        return Panel(kind="trunk-mode", options=options) if self._animation else None

    def show_metric(self, key: str | None) -> None:
        study, mode = self._state.study, self.mode.value
        if (study, key, mode, self._state.look) == self._asked:
            return
        # A new mode starts to move, but a new theme or result leaves a paused one alone.
        play = self.playing or not isinstance(self._asked, tuple) or self._asked[1:3] != (key, mode)
        self._asked, self._key = (study, key, mode, self._state.look), key
        self._take(None, False)
        self.pane.say("Working…")

        def work() -> "ModeAnimation":
            from backvalley.core.figures.scenes.comparison_figures import ModeAnimation

            return ModeAnimation.of(
                study, chosen_metric(study, key, methods_with(study, COMPONENTS)), mode
            )

        self._latest.request(work, lambda swing: self._take(swing, play), self.pane.fail)

    def hideEvent(self, event: QHideEvent) -> None:
        self._set_playing(False)

    def _take(self, swing: "ModeAnimation | None", play: bool) -> None:
        self._animation = swing
        for control in (self.play, self.slider):
            control.setEnabled(swing is not None)
        self.about.setText("")
        if swing:
            reach = round(swing.reach * _STEPS_PER_SD)
            self.slider.setRange(-reach, reach)
            cause = self._state.gate.message(swing.problem.cause) if swing.problem else ""
            problem = cause and f" The trunk is not shown. {cause}"
            self.about.setText(f"It holds {swing.share:.0%} of the squared distance.{problem}")
            self._show_frame()
        self._set_playing(play and self.isVisible())
        self._answered()

    def _set_playing(self, playing: bool) -> None:
        self._started = None
        self._tick.stop()
        self.play.setIcon(icon("pause" if playing else "play"))
        if playing:
            phase = math.asin(self.slider.value() / self.slider.maximum())
            self._started = time.monotonic() - phase / math.tau * _SECONDS_PER_SWING
            self._tick.start()

    def _advance(self) -> None:
        if self._started is not None:
            phase = math.tau * (time.monotonic() - self._started) / _SECONDS_PER_SWING
            self.slider.setValue(round(self.slider.maximum() * math.sin(phase)))
            self._tick.start()

    def _show_frame(self) -> None:
        if self._animation:
            deviations = self.slider.value() / _STEPS_PER_SD
            self.amount.setText(f"{deviations:+z.1f} SD".replace("-", "−"))
            self.pane.show_scenes([self._animation.at(deviations)])
