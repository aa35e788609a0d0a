"""The slider and play button that take the trunk from before to predicted."""

import time

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QSlider, QWidget

from ..widgets.basics import icon, label, row, tool_button

_STEPS = 100
_SECONDS = 1.6
_FRAME_MS = 16


class Player(QWidget):
    # From 0 for before, to 1 for predicted.
    moved = Signal(float)

    def __init__(self) -> None:
        super().__init__()
        self._started: float | None = None
        self.play = tool_button("play", "Play from before to predicted", self._toggle)
        self.start = label(role="muted")
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setMaximum(_STEPS)
        self.slider.setSingleStep(5)
        self.slider.setAccessibleName("From before to predicted")
        self.slider.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.slider.valueChanged.connect(lambda value: self.moved.emit(value / _STEPS))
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
            self.slider.setValue(round(progress * _STEPS))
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
        self._started = time.monotonic() - _SECONDS * (self.slider.value() % _STEPS) / _STEPS
        self.play.setIcon(icon("pause"))
        self._advance()

    def _advance(self) -> None:
        assert self._started is not None
        value = min(round(_STEPS * (time.monotonic() - self._started) / _SECONDS), _STEPS)
        if value == _STEPS:
            self.stop()
        if value != self.slider.value():
            self.slider.setValue(value)
        elif self.playing:
            self._tick.start()
