"""Choosing the two methods that are set against each other."""

from PySide6.QtWidgets import QWidget

from ..widgets.basics import label, row
from .focus import Focus
from .picker import Picker


class PairPickers(QWidget):
    def __init__(self, focus: Focus) -> None:
        super().__init__()
        self._focus = focus
        self.first = Picker("The method tested", lambda: focus.test(first=self.first.value), (), 11)
        self.second = Picker(
            "What it is tested against", lambda: focus.test(second=self.second.value), (), 11
        )
        layout = row(self.first, label("against", "muted"), self.second)
        layout.setStretch(0, 1)
        layout.setStretch(2, 1)
        self.setLayout(layout)

    def refresh(self) -> None:
        pair = self._focus.pair
        for picker, key in zip((self.first, self.second), pair or (None, None), strict=True):
            picker.offer_methods(self._focus.trained if pair else ())
            picker.show_value(key)
        self.setVisible(pair is not None)
