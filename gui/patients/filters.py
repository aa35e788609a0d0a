"""Narrowing a list of cases by any column."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from textwrap import shorten

import numpy as np
from PySide6.QtCore import QPoint, QSize, Qt, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import (
    QFrame,
    QGridLayout,
    QLabel,
    QListWidget,
    QListWidgetItem,
    QMenu,
    QSlider,
    QWidget,
)

from backvalley.core.model.arrays import Bools

from ..widgets.attributes import plain_title
from ..widgets.basics import (
    GAP,
    button,
    column,
    label,
    literal,
    row,
    tool_button,
    tooltip,
    with_menu,
)
from .columns import ATTRIBUTES, CASE, CaseColumns, Column, ColumnKey

# Text with more values than this is a note, not a category: the search box suits it better.
_MOST_WORDS = 300
_ROW = 24
_LONGEST_LINE = 110


@dataclass(frozen=True)
class Condition:
    """The words that may stand in a column of text, or else the lowest and highest number."""

    words: frozenset[str] = frozenset()
    low: float = -np.inf
    high: float = np.inf

    def keeps(self, column: Column) -> Bools:
        if column.words is None:
            return (column.values >= self.low) & (column.values <= self.high)
        return np.isin(column.values, [n for n, w in enumerate(column.words) if w in self.words])

    def describe(self, column: Column) -> str:
        if column.words is not None:
            return ", ".join(word for word in column.words if word in self.words) or "none"
        return " to ".join(dict.fromkeys(map(column.describe, (self.low, self.high))))


def add_column_actions(
    menu: QMenu, columns: Iterable[Column], chosen: Callable[[ColumnKey], None]
) -> dict[ColumnKey, QAction]:
    """Attributes stand in the menu itself, and each stage's measures in a submenu."""
    groups: dict[str, QMenu] = {}
    actions = {}
    for each in sorted(columns, key=lambda each: each.key[0] not in ("", ATTRIBUTES)):
        group, name = each.key
        if group not in ("", ATTRIBUTES, *groups):
            groups[group] = menu.addMenu(literal(group))
        actions[each.key] = groups.get(group, menu).addAction(literal(plain_title(name)))
        actions[each.key].triggered.connect(lambda _=False, key=each.key: chosen(key))
    return actions


class Filters(QWidget):
    """A line for each condition. `button` offers more, and is for the owner to place."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.conditions: dict[ColumnKey, Condition] = {}
        self.editor: ConditionEditor | None = None
        self._table = CaseColumns()
        self._lines: dict[ColumnKey, tuple[QFrame, QLabel]] = {}
        self.button = with_menu(
            tool_button("filter-variant", "Filter by an attribute, a measure or the error"),
            self._offer,
        )
        self._layout = column(gap=3)
        self.setLayout(self._layout)
        self.hide()

    def use(self, table: CaseColumns) -> None:
        self._table = table
        self._show()

    def kept(self) -> Bools:
        kept = np.ones(len(self._table.cohort), dtype=bool)
        for key, condition in self._active().items():
            kept &= condition.keeps(self._table.columns[key])
        return kept

    def set_condition(self, key: ColumnKey, condition: Condition | None) -> None:
        if condition is None:
            self.conditions.pop(key, None)
        else:
            self.conditions[key] = condition
        self._show()
        self.changed.emit()

    def clear(self) -> None:
        for key in list(self.conditions):
            self.set_condition(key, None)

    def edit(self, key: ColumnKey) -> None:
        # The columns may have changed while the menu was open.
        if key not in self._table.columns or not len(self._table.columns[key].distinct):
            return
        if self.editor:
            self.editor.deleteLater()
        self.editor = ConditionEditor(self, self._table.columns[key], self.conditions.get(key))
        self.editor.edited.connect(partial(self.set_condition, key))
        # Beside the list, towards the middle of the window, so that its effect can be seen.
        owner = self.parentWidget()
        assert owner
        on_left = owner.mapTo(self.window(), owner.rect().center()).x() < self.window().width() / 2
        x = owner.width() + GAP if on_left else -self.editor.width() - 2 * GAP
        self.editor.move(owner.mapToGlobal(QPoint(x, 0)))
        self.editor.show()

    def _active(self) -> dict[ColumnKey, Condition]:
        return {key: each for key, each in self.conditions.items() if key in self._table.columns}

    def _offer(self, menu: QMenu) -> None:
        usable = [
            each
            for each in self._table.columns.values()
            if each.key != ("", CASE) and len(each.distinct) and len(each.words or ()) < _MOST_WORDS
        ]
        add_column_actions(menu, usable, self.edit)

    def _show(self) -> None:
        active = self._active()
        for key in self._lines.keys() - active.keys():
            line, _ = self._lines.pop(key)
            line.hide()
            line.deleteLater()
        for key, condition in active.items():
            if key not in self._lines:
                self._add_line(key)
            shown = self._table.columns[key]
            text = shorten(f"{shown.title}: {condition.describe(shown)}", _LONGEST_LINE)
            self._lines[key][1].setText(text)
        self.setVisible(bool(active))

    def _add_line(self, key: ColumnKey) -> None:
        line, text = QFrame(), label(wrap=True)
        text.setMinimumWidth(1)
        line.setProperty("role", "notice")
        edit = tool_button("pencil-outline", "Change this filter", partial(self.edit, key))
        remove = tool_button("close", "Remove this filter", partial(self.set_condition, key, None))
        line.setLayout(row(text, edit, remove, gap=0, grow=0, margins=(8, 2, 0, 2)))
        self._layout.addWidget(line)
        self._lines[key] = line, text


class ConditionEditor(QFrame):
    """A pop-up whose changes apply at once."""

    # A `Condition`, or None where it keeps every case.
    edited = Signal(object)

    def __init__(self, parent: QWidget, shown: Column, condition: Condition | None) -> None:
        super().__init__(parent, Qt.WindowType.Popup)
        self.setProperty("role", "card")
        self.setStyleSheet(
            "ConditionEditor { border-color: palette(highlight); border-radius: 0; }"
        )
        self.setFixedWidth(270)
        self._column = shown
        self.sliders: list[QSlider] = []
        condition = condition or Condition()
        editor = self._range(condition) if shown.words is None else self._checklist(condition)
        done = button("Done", self.close)
        heading = label(shown.title, "heading", wrap=True)
        self.setLayout(column(heading, editor, row(None, done), margins=(12, 10, 12, 10)))

    def _checklist(self, condition: Condition) -> QListWidget:
        self.checklist = view = QListWidget()
        view.setSelectionMode(QListWidget.SelectionMode.MultiSelection)
        words = self._column.words or ()
        for place, word in enumerate(words):
            item = QListWidgetItem(f"{word}  ({(self._column.values == place).sum():,})", view)
            item.setSizeHint(QSize(0, _ROW))
            item.setToolTip(tooltip(word))
            item.setFlags(Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable)
            item.setSelected(word in condition.words)
        view.setFixedHeight(_ROW * min(len(words), 10) + 4)

        def tick() -> frozenset[str]:
            for item in map(view.item, range(len(words))):
                item.setCheckState(
                    Qt.CheckState.Checked if item.isSelected() else Qt.CheckState.Unchecked
                )
            return frozenset(words[view.row(item)] for item in view.selectedItems())

        tick()
        view.itemSelectionChanged.connect(
            lambda: self.edited.emit(Condition(ticked) if (ticked := tick()) else None)
        )
        return view

    def _range(self, condition: Condition) -> QGridLayout:
        stops, grid = self._column.distinct, QGridLayout()
        readouts = [label(), label()]
        for place, bound in enumerate((condition.low, condition.high)):
            slider = QSlider(Qt.Orientation.Horizontal)
            slider.setMaximum(len(stops) - 1)
            slider.setValue(int(np.searchsorted(stops, bound)))
            slider.setAccessibleName(("From", "To")[place])
            readouts[place].setMinimumWidth(80)
            for across, part in enumerate(
                (label(slider.accessibleName()), slider, readouts[place])
            ):
                grid.addWidget(part, place, across)
            self.sliders.append(slider)

        def read() -> Condition:
            values = [float(stops[slider.value()]) for slider in self.sliders]
            for readout, value in zip(readouts, values, strict=True):
                readout.setText(self._column.describe(value))
            return Condition(low=min(values), high=max(values))

        read()
        for slider in self.sliders:
            slider.valueChanged.connect(lambda: self.edited.emit(read()))
        return grid
