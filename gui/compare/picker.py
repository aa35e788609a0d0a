"""A drop-down list of values, which can be refilled without losing the user's choice."""

from collections.abc import Callable, Iterable
from typing import Any

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QComboBox

from backvalley.core.evaluation.methods import MethodEntry

from ..widgets.basics import tooltip


class Picker(QComboBox):
    def __init__(
        self,
        tip: str,
        picked: Callable[[], Any],
        offered: Iterable[tuple[Any, str]] = (),
        letters: int = 8,
    ) -> None:
        super().__init__(minimumContentsLength=letters, maxVisibleItems=20)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumWidth(60)
        self.setToolTip(tooltip(tip))
        self.setAccessibleName(tip)
        self._offered: list[tuple[Any, str]] = []
        # What the user last chose. It comes back when it is on offer again.
        self._wanted: Any = None
        self.offer(offered)
        self.currentIndexChanged.connect(self._remember)
        self.currentIndexChanged.connect(lambda: picked())

    @property
    def value(self) -> Any:
        return self._offered[self.currentIndex()][0] if self._offered else None

    def offer(self, offered: Iterable[tuple[Any, str]]) -> None:
        offered = list(offered)
        if offered != self._offered:
            self._offered = offered
            with QSignalBlocker(self):
                self.clear()
                self.addItems([text for _, text in offered])
            self.view().setMinimumWidth(min(self.view().sizeHintForColumn(0) + 24, 420))
            self.show_value(self._wanted)
        self.setEnabled(bool(offered))

    def offer_methods(self, methods: Iterable[MethodEntry]) -> None:
        self.offer((method.key, method.label) for method in methods)

    def show_value(self, value: Any) -> None:
        """Without calling back. A value that is not on offer shows the first."""
        self._wanted, values = value, [each for each, _ in self._offered]
        with QSignalBlocker(self):
            self.setCurrentIndex(values.index(value) if value in values else 0)

    def _remember(self) -> None:
        self._wanted = self.value
