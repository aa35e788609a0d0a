"""Each method's colour, doubled by dashes and a marker so that it survives greyscale."""

from typing import TYPE_CHECKING, Any

from ...evaluation.methods import MethodEntry
from ..look import Look
from ..text_layout import shortened

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Nine markers and seven dashes: two styles look alike only if they are 63 apart.
_MARKERS = "os^DvPX<>"
_DASHES = ((), (4, 1.5), (1, 1.2), (6, 1.2, 1, 1.2), (2.2, 1.2), (8, 2), (3, 1, 1, 1, 1, 1))
_PAPER_COLOURS = {"lmnn": "#E00000", "random": "#00A020", "euclidean": "#000000"}


def marker(index: int) -> str:
    return _MARKERS[index % len(_MARKERS)]


def marker_size(look: Look) -> float:
    return look.small_text * 0.55


def stroke(method: MethodEntry, look: Look, paper_colours: bool = False) -> dict[str, Any]:
    """Keywords for `Axes.plot`."""
    colour = method.colour
    if paper_colours:
        colour = _PAPER_COLOURS.get(method.name, colour)
    return _stroke(look.method_colour(colour), method.style, look)


def _stroke(colour: str, style: int, look: Look) -> dict[str, Any]:
    dashes = _DASHES[style % len(_DASHES)]
    return {
        "color": colour,
        "linestyle": (0, dashes) if dashes else "-",
        "marker": marker(style),
        "markersize": marker_size(look),
        "markeredgewidth": 0,
    }


def dots(method: MethodEntry, look: Look) -> dict[str, Any]:
    """The stroke without its line."""
    return stroke(method, look) | {"linestyle": "none", "markersize": 1.2 * marker_size(look)}


def plain_stroke(index: int, look: Look) -> dict[str, Any]:
    """For lines that are no method's, and so take none of their colours."""
    return _stroke((look.ink, look.muted)[index % 2], index, look)


def dot_area(count: int, look: Look) -> float:
    """For `Axes.scatter`: smaller where there are many."""
    return float(marker_size(look) ** 2 * min(1.0, (200 / count) ** 0.6))


def ring(axes: "Axes", x: float, y: float, name: str, look: Look) -> None:
    """Point out one case. Its name goes on the side with more room."""
    size = 2.6 * marker_size(look)
    axes.plot(x, y, "o", ms=size, mfc="none", mec=look.accent, mew=look.line)
    side = -1 if x > sum(axes.get_xlim()) / 2 else 1
    axes.annotate(
        shortened(name, 10 * look.small_text, look.small_text),
        (x, y),
        (0.9 * side * size, 0),
        textcoords="offset points",
        ha="right" if side < 0 else "left",
        va="center",
        size=look.small_text,
        bbox={"facecolor": look.background, "edgecolor": "none", "alpha": 0.8, "pad": 1},
    )
