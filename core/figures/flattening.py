"""Opaque colours that look like translucent ones, for EPS, which has no transparency."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import Collection, PolyCollection
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, PathPatch, Polygon
from matplotlib.path import Path
from matplotlib.text import Text

from ..model.arrays import Floats

_WHITE = np.ones(4)
# Below the grid, which an opaque band would otherwise hide.
_BAND_ORDER = 0.1
_MAX_BANDS = 24


def flatten(figure: Figure) -> None:
    """For a figure on white that has been drawn once."""
    for axes in figure.axes:
        _mix_bands(axes)
    for artist in figure.findobj():
        alpha = artist.get_alpha()
        if isinstance(artist, Collection):
            face, edge = _over(artist.get_facecolor()), _over(artist.get_edgecolor())
            if artist.get_array() is None:
                artist.set(alpha=None, facecolor=face, edgecolor=edge)
        elif isinstance(artist, Patch):
            face, edge = _over(artist.get_facecolor()), _over(artist.get_edgecolor())
            artist.set(alpha=None, facecolor=face[0], edgecolor=edge[0])
        elif isinstance(artist, Line2D):
            colours = {
                name: _one(getattr(artist, f"get_{name}")(), alpha)
                for name in ("color", "markerfacecolor", "markeredgecolor")
            }
            artist.set(alpha=None, **colours)
        elif isinstance(artist, Text):
            artist.set(alpha=None, color=_one(artist.get_color(), alpha))


def _mix_bands(axes: Axes) -> None:
    """Where two bands cross, paint the colour that the two would make."""
    bands: list[tuple[Path, Any, Floats]] = []
    for artist in axes.get_children():
        if isinstance(artist, PolyCollection | Polygon) and artist.get_visible():
            colours = to_rgba_array(artist.get_facecolor())
            if len(colours) == 1 and 0 < colours[0, 3] < 1:
                paths = [artist.get_path()] if isinstance(artist, Polygon) else artist.get_paths()
                bands.append((Path.make_compound_path(*paths), artist.get_transform(), colours[0]))
                artist.set_zorder(_BAND_ORDER)
    if len(bands) > _MAX_BANDS:
        return
    for index, (path, transform, colour) in enumerate(bands):
        for under_path, under_transform, under_colour in bands[:index]:
            mixed = _over(colour, _over(under_colour)[0])[0]
            crossing = PathPatch(path, transform=transform, facecolor=mixed, linewidth=0)
            axes.add_artist(crossing)
            crossing.set(zorder=2 * _BAND_ORDER, in_layout=False, clip_box=axes.bbox)
            crossing.set_clip_path(under_path, under_transform)


def _one(colour: Any, alpha: float | None) -> Any:
    colours = _over(to_rgba_array(colour, alpha))
    return tuple(colours[0]) if len(colours) else "none"


def _over(colours: Any, under: Floats = _WHITE) -> Floats:
    """What shows when `colours` lie on `under`. What is wholly clear stays so."""
    rgba = to_rgba_array(colours)
    alpha = rgba[:, 3:]
    return np.column_stack([rgba[:, :3] * alpha + under[:3] * (1 - alpha), alpha > 0])
