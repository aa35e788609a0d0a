"""Python's collector, run only on the window's thread."""

import gc
import sys

from PySide6.QtCore import QObject, QTimer

_INTERVAL_MS = 500
_TICKS_PER_FULL_SWEEP = 10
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
        if gc.get_count()[0] <= gc.get_threshold()[0]:
            return
        self._ticks += 1
        gc.collect(2 if self._ticks % _TICKS_PER_FULL_SWEEP == 0 else 1)
        if len(sys.modules) > GarbageCollector._modules_frozen:
            # Libraries stay for good, and sweeping through them would hold up the window.
            GarbageCollector._modules_frozen = len(sys.modules) + _MODULES_PER_FREEZE
            gc.freeze()
