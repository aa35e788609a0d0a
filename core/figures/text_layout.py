"""Making names, legends and ticks fit a figure of any size. Lengths are in points."""

import warnings
from collections.abc import Sequence
from math import ceil
from typing import TYPE_CHECKING

from ..model.curve import LEVELS
from .look import Look

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.figure import FigureBase

LINE_HEIGHT = 1.35
# In text sizes: a legend's sample with its gap, and the gap between columns.
_HANDLE, _HANDLE_GAP, _COLUMN_GAP = 2.4, 0.5, 1.0
_EDGE = 8.0
# A figure this much wider than high has its legend at the side.
_WIDE = 1.35
_LEVEL_SETS = (
    LEVELS,
    ("L5", "L3", "L1", "T11", "T9", "T7", "T5", "T3", "C7"),
    ("L5", "L3", "T12", "T9", "T6", "T3", "C7"),
    ("L5", "T12", "T6", "C7"),
    ("L5", "C7"),
)


def room(figure: "FigureBase") -> tuple[float, float]:
    """The width and height."""
    box, dpi = figure.bbox, figure.dpi  # type: ignore[attr-defined]
    return box.width * 72 / dpi, box.height * 72 / dpi


def text_width(text: str, size: float) -> float:
    from matplotlib.font_manager import FontProperties
    from matplotlib.textpath import text_to_path

    font = FontProperties(size=size)
    with warnings.catch_warnings():
        # Drawing the text reports a missing glyph. Measuring it need not.
        warnings.simplefilter("ignore")
        width = text_to_path.get_text_width_height_descent(text, font, ismath=False)[0]
    # On screen, hinting widens text a little.
    return 1.05 * float(width)


def shortened(text: str, width: float, size: float) -> str:
    """Cut in the middle, since names that are alike tend to differ at their ends."""
    shown, keep = " ".join(text.split()), len(text)
    while keep > 2 and (measured := text_width(shown, size)) > width:
        keep = max(min(keep - 1, int(keep * width / measured)), 2)
        shown = f"{text[: ceil(keep / 2)].rstrip()}…{text[-(keep // 2) :].lstrip()}"
    return shown


def wrapped(text: str, width: float, size: float, most_lines: int = 2) -> str:
    if text_width(text, size) <= width:
        return text
    words, lines = text.split(), list[str]()
    while len(words) > 1 and len(lines) < most_lines - 1:
        count = 1
        while count < len(words) and text_width(" ".join(words[: count + 1]), size) <= width:
            count += 1
        lines.append(" ".join(words[:count]))
        words = words[count:]
    return "\n".join(shortened(line, width, size) for line in [*lines, " ".join(words)] if line)


def levels_that_fit(length: float, spacing: float) -> Sequence[str]:
    """As many level names as stand `spacing` apart along an axis."""
    fitting = (names for names in _LEVEL_SETS if len(names) * spacing <= length)
    return next(fitting, _LEVEL_SETS[-1])


def add_legend(
    figure: "FigureBase",
    entries: Sequence[tuple["Artist", str]],
    look: Look,
    title: str = "",
    *,
    may_stand_beside: bool = True,
) -> tuple[float, float]:
    """Put a legend outside the axes, and return the width and height that it leaves them."""
    width, height = room(figure)
    size, labels = look.small_text, [text for _, text in entries]
    handle, line = (_HANDLE + _HANDLE_GAP) * size, LINE_HEIGHT * size
    beside = may_stand_beside and width > _WIDE * height and height > line * (len(labels) + 3)
    if beside:
        columns, total = 1, min(0.34 * width, max(width - height, 14 * size))
        lines_each = min(int((height / line - 3) / (len(labels) + 1)), 3) or 1
        labels = [wrapped(text, total - handle, size, lines_each) for text in labels]
    else:
        total = width - _EDGE
        most_rows = max(int(0.42 * height / line) - bool(title), 1)
        columns, labels = _in_columns(labels, total, size, most_rows)
    title = wrapped(title, total, size)
    figure.legend(
        [artist for artist, _ in entries],
        labels,
        loc="outside right lower" if beside else "outside lower center",
        ncols=columns,
        title=title or None,
        alignment="left" if beside else "center",
        handlelength=_HANDLE,
        handletextpad=_HANDLE_GAP,
        columnspacing=_COLUMN_GAP,
        labelspacing=0.6 if beside else 0.25,
        borderpad=0,
        borderaxespad=0.3,
    )
    if beside:
        widest = max(text_width(part, size) for text in labels for part in text.split("\n"))
        return width - handle - widest - _EDGE, height
    return width, height - line * (ceil(len(labels) / columns) + len(title.splitlines())) - _EDGE


def _in_columns(
    labels: list[str], width: float, size: float, most_rows: int
) -> tuple[int, list[str]]:
    """As many columns as fit whole. Names are cut only where that would take too many rows."""
    extra = (_HANDLE + _HANDLE_GAP + _COLUMN_GAP) * size
    widths = [text_width(text, size) + extra for text in labels]
    width += _COLUMN_GAP * size
    for rows in range(1, min(len(labels), most_rows) + 1):
        columns = ceil(len(labels) / rows)
        # matplotlib makes the first columns the longer ones.
        short, longer = divmod(len(labels), columns)
        starts = [index * short + min(index, longer) for index in range(columns + 1)]
        if sum(max(widths[starts[i] : starts[i + 1]]) for i in range(columns)) <= width:
            return columns, labels
    columns = ceil(len(labels) / most_rows)
    return columns, [shortened(text, width / columns - extra, size) for text in labels]
