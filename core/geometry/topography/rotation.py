"""Cross-sections of the back, and the tilt of a ruler laid across each."""

import numpy as np

from ...model.arrays import Floats
from ...model.curve import LEVEL_POSITIONS, LEVELS
from .relief import CELL, Relief

# Where a cross-section is sampled: mm to the left of the curve.
OFFSETS = CELL * np.arange(-100, 101)
# The ruler spans the midline, as a scoliometer's notch does, and stops short of the arms, mm.
_NOTCH, _REACH = 20.0, 110.0
# A section is the median over this height to each side, which is more than a marker covers, mm.
_SLAB = 10.0

# The levels at which each region's apex lies.
LUMBAR = slice(LEVELS.index("L4"), LEVELS.index("L1") + 1)
THORACIC = slice(LEVELS.index("T12"), LEVELS.index("T6") + 1)
SHOULDERS = slice(LEVELS.index("T4"), LEVELS.index("T2") + 1)


def cross_sections(relief: Relief) -> Floats:
    """(LEVELS, OFFSETS): mm by which the trunk's skin lies behind the curve. NaN is no skin."""
    x, y, z = relief.curve.at(LEVEL_POSITIONS).T[..., None]
    rises = np.arange(-_SLAB, _SLAB + CELL / 2, CELL)[:, None, None]
    # The neck has no flanks, and keeps all of its skin.
    depth, (right, left) = relief.depth, relief.flanks[..., None]
    skin = np.where((depth.x < right) | (depth.x > left), np.nan, depth.y)
    slab = depth.sample(skin, x + OFFSETS, z + rises)
    median = np.median(slab, axis=0)
    behind = np.where(np.isnan(median), slab[len(slab) // 2], median) - y
    # Nothing on a back rises from the midline at over 45°: that is hair or a hand.
    return np.where(behind < 10 + np.abs(OFFSETS), behind, np.nan)


def ruler(section: Floats) -> tuple[float, float]:
    """The line that rests on both sides of a cross-section, or NaNs if it lacks one.

    Returns its angle in degrees, positive where the right side stands out, and the mm between the
    points that it rests on.
    """
    seen = np.isfinite(section) & (np.abs(OFFSETS) <= _REACH)
    left, right = seen & (OFFSETS >= _NOTCH), seen & (OFFSETS <= -_NOTCH)
    if min(left.sum(), right.sum()) < 3:
        return np.nan, np.nan
    widths = OFFSETS[left, None] - OFFSETS[right]
    slopes = (section[right] - section[left, None]) / widths
    # From each point on the left, the line that clears the right; the least of them clears both.
    row = slopes.max(axis=1).argmin()
    column = slopes[row].argmax()
    return float(np.degrees(np.arctan(slopes[row, column]))), float(widths[row, column])


def twist(rotation: Floats) -> Floats:
    """The part of the rotation at each of LEVELS that is put down to how the patient stood.

    It grows evenly from nothing at the pelvis, which faces straight back, to the shoulders' own.
    """
    seen = np.isfinite(rotation[SHOULDERS])
    if not seen.any():
        return np.full(len(LEVELS), np.nan)
    rate = rotation[SHOULDERS][seen].sum() / LEVEL_POSITIONS[SHOULDERS][seen].sum()
    return np.asarray(rate * LEVEL_POSITIONS)
