"""Drop-down lists that keep the user's choice when refilled, and methods' colour swatches."""

from collections.abc import Callable, Iterable
from typing import Any

from PySide6.QtCore import QSignalBlocker, QSize, Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPixmap
from PySide6.QtWidgets import QComboBox, QWidget

from backvalley.core.evaluation.methods import MethodEntry
from backvalley.core.figures.look import Look

from ..widgets.basics import label, row, tooltip
from .focus import Focus

SWATCH = QSize(10, 10)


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


class PairPickers(QWidget):
    """Choosing the two methods that are set against each other."""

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


def swatch(method: MethodEntry, look: Look) -> QIcon:
    """A method's colour as an icon."""
    pixmap = QPixmap(SWATCH * 4)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(look.method_colour(method.colour)))
        painter.drawEllipse(pixmap.rect())
    icon = QIcon(pixmap)
    # Qt would tint the icon of a selected row.
    icon.addPixmap(pixmap, QIcon.Mode.Selected)
    return icon
