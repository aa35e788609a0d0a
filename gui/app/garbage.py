"""Python's collector, run only on the window's thread, and never for long."""

import gc
import sys

from PySide6.QtCore import QObject, QTimer

from backvalley.core.figures.look import DRAWING_LOCK

from . import background

_INTERVAL_MS = 40
# A full sweep is the slower kind, so it waits a while for a quiet moment.
_TICKS_PER_QUIET_SWEEP = 30
_TICKS_PER_FORCED_SWEEP = 750
_MODULES_PER_FREEZE = 50
# In blocks of memory, of which a case takes about 20.
_MOST_TO_SWEEP = 150_000
_BULK = 100_000


class GarbageCollector(QObject):
    """Left alone it runs on any thread, and a widget freed there ends the process.

    Libraries and large cohorts are frozen, or sweeping through them would hold up the window.
    A frozen cohort holds no cycles, so it is still freed when it is closed.
    """

    _modules_frozen = 0

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._ticks = 0
        self._blocks_frozen = sys.getallocatedblocks()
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
        if len(sys.modules) > GarbageCollector._modules_frozen:
            GarbageCollector._modules_frozen = len(sys.modules) + _MODULES_PER_FREEZE
            self._freeze()
        if self._growth() > _MOST_TO_SWEEP:
            self._freeze_bulk()
        if self._ticks >= _TICKS_PER_FORCED_SWEEP:
            self._sweep()

    def _freeze_bulk(self) -> None:
        # A figure is all cycles: frozen half drawn, it would never be freed.
        if DRAWING_LOCK.acquire(blocking=False):
            try:
                self._sweep()
                if self._growth() > _BULK:
                    self._freeze()
            finally:
                DRAWING_LOCK.release()

    def _sweep(self) -> None:
        self._ticks = 0
        gc.collect()

    def _freeze(self) -> None:
        gc.freeze()
        self._blocks_frozen = sys.getallocatedblocks()

    def _growth(self) -> int:
        blocks = sys.getallocatedblocks()
        self._blocks_frozen = min(self._blocks_frozen, blocks)
        return blocks - self._blocks_frozen
