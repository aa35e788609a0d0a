"""Each method's colour, doubled by dashes and a marker so that it survives greyscale."""

from typing import Any

from ...evaluation.methods import MethodEntry
from ..look import Look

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
        colour = _PAPER_COLOURS.get(method.spec.method.name, colour)
    dashes = _DASHES[method.style % len(_DASHES)]
    return {
        "color": look.method_colour(colour),
        "linestyle": (0, dashes) if dashes else "-",
        "marker": marker(method.style),
        "markersize": marker_size(look),
        "markeredgewidth": 0,
    }


def dots(method: MethodEntry, look: Look) -> dict[str, Any]:
    """The stroke without its line."""
    return stroke(method, look) | {"linestyle": "none", "markersize": 1.2 * marker_size(look)}
