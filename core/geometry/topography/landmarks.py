"""Finding the landmarks of the back on its relief."""

from collections.abc import Mapping

import numpy as np

from ...model.arrays import Bools, Floats
from ..scan.depth import blurred
from .relief import CELL, SIDES, Relief

# Points in LPS mm, by the keys of LANDMARKS. One that the scan does not show is left out.
Landmarks = Mapping[str, Floats]

SIDE_NAMES = ("right", "left")
_PAIRS = {
    "shoulder": "shoulder",
    "axilla": "axillary fold",
    "scapula": "shoulder blade",
    "waist": "waist",
    "hip": "hip",
    "dimple": "dimple",
}
# Each landmark's key, and its name for people.
LANDMARKS = {"c7": "C7", "l5": "L5", "cleft": "Natal cleft"} | {
    f"{key}_{side}": f"{side.title()} {name}" for key, name in _PAIRS.items() for side in SIDE_NAMES
}

# Where each is sought: heights from 0 at L5 to 1 at C7, and distances from the midline in spans.
_AXILLA, _SCAPULA, _WAIST = (0.5, 0.8), (0.5, 0.85), (0.0, 0.45)
_DIMPLE, _CLEFT = (-0.12, 0.03), (-0.3, -0.12)
_SHOULDER_OUT, _SCAPULA_OUT, _DIMPLE_OUT, _CLEFT_OUT = 0.3, (0.1, 0.3), (0.06, 0.17), (-0.04, 0.04)
# The outline turns out onto the arm by at least this many degrees, judged over this many mm.
_ARM_TURN, _ARM_REACH = 20.0, 25.0
# Levels of the waist that are within about this of its deepest count towards its height, mm.
_WAIST_TIE = 3.0
# Smoothing that hides a marker, and smoothing that still shows a dimple, mm.
_BROAD, _FINE = 8.0, 6.0
# The widest radii of a dimple, the cleft, and the crease above a waistband, mm.
_DIMPLE_RADIUS, _CLEFT_RADIUS, _BAND_RADIUS = 200.0, 50.0, 30.0


def find_landmarks(relief: Relief) -> Landmarks:
    """Those of LANDMARKS that the relief shows. C7 and L5 are the ends of its curve."""
    broad, (dimples, cleft) = relief.smooth(_BROAD), _hollows(relief)
    places = {"cleft": cleft}
    # An arm may hide more of one flank than of the other, so both get the same margin.
    turned, outwards = relief.turned, np.array(SIDES)[:, None]
    flanks = turned + outwards * (outwards * (relief.flanks - turned)).mean(axis=0)
    for at, (side, name, flank) in enumerate(zip(SIDES, SIDE_NAMES, flanks, strict=True)):
        places |= {
            f"shoulder_{name}": _shoulder(relief, side),
            f"axilla_{name}": _axilla(relief, side, relief.flanks[at]),
            f"scapula_{name}": _scapula(relief, side, broad),
            f"waist_{name}": _waist(relief, side, flank, broad),
            f"hip_{name}": (flank[np.abs(relief.height).argmin()], relief.curve.l5[2]),
            f"dimple_{name}": dimples[at],
        }
    found = {key: relief.point(*place) for key, place in places.items() if np.isfinite(place).all()}
    return {"c7": relief.curve.c7, "l5": relief.curve.l5, **found}


# (x, z) as seen from behind.
_Place = tuple[float, float]
_NOWHERE = (np.nan, np.nan)


def _shoulder(relief: Relief, side: int) -> _Place:
    """As far out on both sides, since the axillary folds move with the arms."""
    depth, x = relief.depth, relief.curve.c7[0] + side * _SHOULDER_OUT * relief.curve.span
    z = np.interp(x, depth.x, blurred(relief.top, _BROAD / CELL))
    # An outline as high as the scan's highest skin is where it was cropped.
    highest = depth.z[depth.known.any(axis=1)].max(initial=-np.inf)
    return (x, z) if z < highest - CELL else _NOWHERE


def _axilla(relief: Relief, side: int, flank: Floats) -> _Place:
    """Going up the flank, the corner where the outline turns out onto the arm."""
    steps = np.arange(1, round(_ARM_REACH / CELL) + 1)
    rows = np.flatnonzero(relief.rows(*_AXILLA))[:, None]
    around = flank.take(rows + np.array([steps, -steps])[:, None], mode="clip")
    above, below = np.degrees(np.arctan2(side * (around - flank[rows]), CELL * steps)).mean(axis=2)
    is_corner = (above + below >= _ARM_TURN) & (above >= _ARM_TURN)
    if not is_corner.any():
        return _NOWHERE
    row = rows[np.where(is_corner, above + below, 0).argmax(), 0]
    return flank[row], relief.depth.z[row]


def _scapula(relief: Relief, side: int, broad: Floats) -> _Place:
    """Prominence is taken from the chord, so that leaning does not move it."""
    chord = relief.height[:, None] * (relief.curve.c7[1] - relief.curve.l5[1])
    return _peak(relief, broad - chord, _region(relief, side, _SCAPULA, _SCAPULA_OUT))


def _waist(relief: Relief, side: int, flank: Floats, broad: Floats) -> _Place:
    """Where the flank lies farthest inside the straight line from the hip to the ribs.

    Its level is judged from 45° behind, where a hanging arm hides none of it.
    """
    sought = relief.rows(*_WAIST)
    rows = sought & np.isfinite(flank) & relief.trunk.any(axis=1)
    if rows.sum() <= 0.8 * sought.sum():
        return _NOWHERE
    oblique = side * relief.depth.x + broad - relief.midline[:, 1:2]
    out = np.where(relief.trunk, oblique, -np.inf)[rows].max(axis=1)
    z = relief.depth.z[rows]
    inside = np.interp(z, z[[0, -1]], out[[0, -1]]) - out
    height = float(np.average(z, weights=np.exp((inside - inside.max()) / _WAIST_TIE)))
    return np.interp(height, z, flank[rows]), height


def _hollows(relief: Relief) -> tuple[list[_Place], _Place]:
    """The two dimples, which are pits, and the top of the cleft, which is a groove."""
    _, _, xx, xz, zz = relief.bends(_FINE)
    # A waistband creases the whole width, and all below it is cloth.
    pelvis = relief.trunk & (np.abs(relief.aside) < _DIMPLE_OUT[1] * relief.curve.span)
    creased = (pelvis & (np.abs(zz) > 1 / _BAND_RADIUS)).sum(axis=1) > pelvis.sum(axis=1) / 3
    bare = ~np.logical_or.accumulate((creased & (relief.height < 0))[::-1])[::-1, None]
    pit = (xx + zz) / 2 - np.hypot((xx - zz) / 2, xz)
    is_pit = bare & (pit > 1 / _DIMPLE_RADIUS)
    dimples = [_peak(relief, pit, is_pit & _region(relief, s, _DIMPLE, _DIMPLE_OUT)) for s in SIDES]
    # One hollow alone is as likely a fold of skin.
    dimples = dimples if np.isfinite(dimples).all() else [_NOWHERE] * 2
    groove = bare & (xx > 1 / _CLEFT_RADIUS) & _region(relief, 1, _CLEFT, _CLEFT_OUT)
    top = relief.depth.z[groove.any(axis=1)].max(initial=-np.inf)
    return dimples, _peak(relief, xx, groove & (relief.depth.z == top)[:, None])


def _region(
    relief: Relief, side: int, heights: tuple[float, float], out: tuple[float, float]
) -> Bools:
    spans = side * relief.aside / relief.curve.span
    within = relief.rows(*heights)[:, None] & (spans >= out[0]) & (spans <= out[1])
    return np.asarray(within & relief.trunk)


def _peak(relief: Relief, image: Floats, within: Bools) -> _Place:
    if not within.any():
        return _NOWHERE
    row, column = np.unravel_index(np.where(within, image, -np.inf).argmax(), image.shape)
    return relief.depth.x[column], relief.depth.z[row]
