"""A figure at its printed size: a cell for each panel, their letters, and the synthetic mark."""

from collections.abc import Sequence

from matplotlib.colors import to_rgb
from matplotlib.figure import Figure, FigureBase, SubFigure
from matplotlib.text import Text

from .journals import Journal, Page

SYNTHETIC_MARK = "synthetic data"
# Text may touch the edge by this share of the width before it counts as cut off.
_SLACK = 0.002


def cells(body: FigureBase, page: Page, rows: Sequence[tuple[int, float]]) -> list[FigureBase]:
    """`rows` holds each row's number of panels and its share of the height."""
    journal, found = page.journal, list[FigureBase]()
    if [count for count, _ in rows] == [1]:
        return [body]
    letters = journal.letter_height_mm / page.height_mm
    total = sum(share for _, share in rows)
    room = max(1 - letters * len(rows), 0.1)
    heights = [height for _, share in rows for height in (letters, room * share / total)]
    across = max(count for count, _ in rows)
    # One flat grid: with nested or very thin cells, the layout's solver takes minutes.
    grid = body.add_gridspec(len(heights), across, height_ratios=heights, wspace=0, hspace=0)
    for row, (count, _) in enumerate(rows):
        y = 1 - (sum(heights[: 2 * row]) + 0.8 * letters) / sum(heights)
        for column in range(count):
            x, letter = column / across + 1 / page.width_mm, journal.letter(len(found))
            body.text(x, y, letter, size=journal.letter_size, weight="bold")
            found.append(body.add_subfigure(grid[2 * row + 1, column]))
    return found


def blank_sheet(page: Page, inches: tuple[float, float], dpi: float, synthetic: bool) -> Figure:
    """Its first subfigure is the body. A legend outside an axes stays clear of the mark."""
    figure = Figure(inches, dpi, layout="constrained")
    if not synthetic:
        figure.subfigures(1, 1)
        return figure
    look, mark = page.journal.look, page.journal.mark_height_mm
    figure.subfigures(2, 1, height_ratios=[page.height_mm - mark, mark], hspace=0)
    figure.subfigs[1].text(
        *(1 - 1 / page.width_mm, 0.55, SYNTHETIC_MARK),
        size=look.small_text,
        color=look.muted,
        style="italic",
        ha="right",
        va="center",
    )
    return figure


def finish(figure: Figure, journal: Journal) -> None:
    for subfigure in figure.findobj(SubFigure):
        # A cell's own background would cover a neighbour's label that reaches into it.
        subfigure.set_frameon(False)
    if not journal.coloured_text:
        for text in figure.findobj(Text):
            if len(set(to_rgb(text.get_color()))) > 1:
                text.set_color(journal.look.ink)


def is_cut_off(figure: Figure) -> bool:
    """Whether anything on a drawn figure reaches past its edge."""
    used, (width, height) = figure.get_tightbbox(), figure.get_size_inches()
    return bool(max(-used.x0, -used.y0, used.x1 - width, used.y1 - height) > _SLACK * width)
