"""Placing things on a page, in mm from its top left corner."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import FigureBase
from matplotlib.lines import Line2D
from matplotlib.patches import FancyBboxPatch
from matplotlib.transforms import Affine2D

from ..journals import MM_PER_INCH, Page
from ..plots.fitting_in import wrapped

_POINTS_PER_MM = 72 / MM_PER_INCH
_LEADING = 1.4
_MOST_LINES = 8


class Paper:
    def __init__(self, figure: FigureBase, page: Page) -> None:
        self.figure = figure
        self._shares = Affine2D().scale(1 / page.width_mm, -1 / page.height_mm).translate(0, 1)
        self.transform = self._shares + figure.transSubfigure  # type: ignore[attr-defined]

    def write(self, x: float, y: float, text: str, size: float, **style: Any) -> None:
        """`y` is the middle of a capital letter."""
        baseline = y + 0.36 * size / _POINTS_PER_MM
        self.figure.text(x, baseline, text, size=size, transform=self.transform, **style)

    def paragraph(self, x: float, y: float, lines: list[str], size: float, **style: Any) -> None:
        """From its top, taking `height_of` those lines."""
        for place, line in enumerate(lines):
            self.write(x, y + height_of(place + 0.5, size), line, size, **style)

    def rule(self, left: float, right: float, y: float, colour: str, width: float = 0.5) -> None:
        line = Line2D([left, right], [y, y], color=colour, lw=width, transform=self.transform)
        self.figure.add_artist(line).set(solid_capstyle="butt")

    def box(self, x: float, y: float, width: float, height: float, colour: str) -> None:
        corners = "round,pad=0,rounding_size=1.2"
        box = FancyBboxPatch((x, y), width, height, corners, facecolor=colour, linewidth=0)
        box.set(transform=self.transform, zorder=-1)
        self.figure.add_artist(box)

    def axes(self, x: float, y: float, width: float, height: float) -> Axes:
        (left, top), (right, bottom) = self._shares.transform([(x, y), (x + width, y + height)])
        return self.figure.add_axes((left, bottom, right - left, top - bottom))


def lines_of(text: str, width: float, size: float, most: int = _MOST_LINES) -> list[str]:
    return wrapped(text, width * _POINTS_PER_MM, size, most).splitlines()


def height_of(lines: float, size: float) -> float:
    return lines * _LEADING * size / _POINTS_PER_MM
