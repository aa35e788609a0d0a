"""Python's collector, run only on the window's thread."""

import gc
import sys

from PySide6.QtCore import QObject, QTimer

from . import background

_INTERVAL_MS = 100
# A full sweep is slow with a large cohort open, so it waits a while for a quiet moment.
_TICKS_PER_QUIET_SWEEP = 15
_TICKS_PER_FORCED_SWEEP = 300
_MODULES_PER_FREEZE = 50


class GarbageCollector(QObject):
    """Left alone it runs on any thread, and a widget freed there ends the process."""

    _modules_frozen = 0

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._ticks = 0
        self._timer = QTimer(self, interval=_INTERVAL_MS)
        self._timer.timeout.connect(self._collect)
        self._timer.start()
        gc.disable()

    def stop(self) -> None:
        self._timer.stop()
        gc.enable()

    def _collect(self) -> None:
        if gc.get_count()[0] > gc.get_threshold()[0]:
            self._ticks += 1
            gc.collect(1)
        elif self._ticks >= _TICKS_PER_QUIET_SWEEP and background.is_idle():
            self._sweep()
        if self._ticks >= _TICKS_PER_FORCED_SWEEP:
            self._sweep()
        if len(sys.modules) > GarbageCollector._modules_frozen:
            # Libraries stay for good, and sweeping through them would hold up the window.
            GarbageCollector._modules_frozen = len(sys.modules) + _MODULES_PER_FREEZE
            gc.freeze()

    def _sweep(self) -> None:
        self._ticks = 0
        gc.collect()
