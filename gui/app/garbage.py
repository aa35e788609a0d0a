"""Python's collector, run only on the window's thread."""

import gc
import sys

from PySide6.QtCore import QObject, QTimer

_INTERVAL_MS = 40
_YOUNG_PER_FULL_COLLECTION = 30


class GarbageCollector(QObject):
    """Replaces automatic collection, which runs on any thread: a widget freed there crashes."""

    _modules = 0

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._timer = QTimer(self, interval=_INTERVAL_MS)
        self._timer.timeout.connect(self._collect)
        self._timer.start()
        gc.disable()

    def stop(self) -> None:
        self._timer.stop()
        gc.enable()

    def _collect(self) -> None:
        # The libraries' objects alone would make a full collection take 160 ms, in any study.
        if len(sys.modules) > GarbageCollector._modules + 50:
            GarbageCollector._modules = len(sys.modules)
            gc.freeze()
        allocated, _, young_collections = gc.get_count()
        if allocated > gc.get_threshold()[0]:
            gc.collect(2 if young_collections >= _YOUNG_PER_FULL_COLLECTION else 1)
