"""The tilt of a ruler laid across the back, level by level."""

import numpy as np

from ..model.arrays import Floats, Ints
from ..model.curve import LEVEL_POSITIONS, LEVELS, Curve
from ..model.surface import Surface

# The ruler spans the midline, as a scoliometer's notch does, and stops short of the arms.
_NOTCH_MM = 20.0
_REACH_MM = 110.0
_STEP_MM = 2.5
_OFFSETS = np.arange(-_REACH_MM, _REACH_MM + _STEP_MM / 2, _STEP_MM)
_LEFT, _RIGHT = _OFFSETS >= _NOTCH_MM, _OFFSETS <= -_NOTCH_MM
# Skin farther forward than this is the chest, seen through a hole in the back.
_DEPTH_MM = 70.0
# Half the thickness of the slice taken from a point cloud.
_SLAB_MM = 4.0


def surface_rotation(surface: Surface, curve: Curve) -> Floats:
    """Degrees at each of LEVELS, positive where the right side stands out further.

    NaN where the surface does not show both sides of the back.
    """
    centres = curve.at(LEVEL_POSITIONS)
    slices = _slice_cloud if surface.is_cloud else _slice_mesh
    level, station, behind = slices(surface, centres)
    # Nothing on a back rises from the midline at over 45°: that is hair or a hand.
    skin = (behind > -_DEPTH_MM) & (behind < 10 + np.abs(_OFFSETS[station]))
    profiles = np.full((len(centres), len(_OFFSETS)), -np.inf)
    np.maximum.at(profiles, (level[skin], station[skin]), behind[skin])
    return np.array([_double_tangent(profile) for profile in profiles])


def rib_hump(rotation: Floats) -> float:
    """The largest of (levels,) rotations in degrees, with its sign; NaN if no level has one.

    C7 is left out: it has no ribs, and scans often have hair there.
    """
    below_neck = rotation[: LEVELS.index("C7")]
    known = below_neck[np.isfinite(below_neck)]
    return float(known[np.abs(known).argmax()]) if len(known) else float("nan")


def _double_tangent(profile: Floats) -> float:
    seen = np.isfinite(profile)
    left, right = seen & _LEFT, seen & _RIGHT
    if min(left.sum(), right.sum()) < 3:
        return float("nan")
    slopes = (profile[right] - profile[left, None]) / (_OFFSETS[left, None] - _OFFSETS[right])
    # From each point on the left, the line that clears the right; the least of them clears both.
    return float(np.degrees(np.arctan(slopes.max(axis=1).min())))


def _slice_mesh(surface: Surface, centres: Floats) -> tuple[Ints, Ints, Floats]:
    """Level, station and distance behind the curve, wherever a face crosses a station."""
    order = np.argsort(centres[:, 2])
    bands = np.searchsorted(centres[order, 2], surface.vertices[:, 2]).astype(np.int8)
    a, b, c = bands[surface.faces].T
    lowest, highest = np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)
    cut = np.flatnonzero(lowest != highest)
    face, band = _ranges(lowest[cut].astype(int), highest[cut].astype(int))
    level = order[band]

    corners = surface.vertices[surface.faces[cut[face]]] - centres[level, None]
    following = np.roll(corners, -1, axis=1)
    crossing = (corners[..., 2] > 0) != (following[..., 2] > 0)
    start, end = corners[crossing], following[crossing]
    points = start + (end - start) * (start[:, 2:] / (start[:, 2:] - end[:, 2:]))
    (x0, y0, _), (x1, y1, _) = points[::2].T, points[1::2].T

    limits = np.searchsorted(_OFFSETS, (np.minimum(x0, x1), np.maximum(x0, x1)))
    segment, station = _ranges(*limits)
    share = (_OFFSETS[station] - x0[segment]) / (x1 - x0)[segment]
    return level[segment], station, y0[segment] + share * (y1 - y0)[segment]


def _slice_cloud(surface: Surface, centres: Floats) -> tuple[Ints, Ints, Floats]:
    order = np.argsort(centres[:, 2])
    _, depths, heights = centres[order].T
    x, y, z = surface.vertices.T
    nearest = order[np.searchsorted((heights[1:] + heights[:-1]) / 2, z)]
    near = np.flatnonzero(np.abs(z - centres[nearest, 2]) <= _SLAB_MM)
    level = nearest[near]
    station = np.rint((x[near] - centres[level, 0] + _REACH_MM) / _STEP_MM).astype(int)
    # Against the curve at each point's own height, so that the back's slope adds no noise.
    behind = y[near] - np.interp(z[near], heights, depths)
    within = (station >= 0) & (station < len(_OFFSETS))
    return level[within], station[within], behind[within]


def _ranges(starts: Ints, stops: Ints) -> tuple[Ints, Ints]:
    """Every member of every range(start, stop): which range it is in, and its value."""
    counts = stops - starts
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, np.arange(len(owner)) + (stops - counts.cumsum())[owner]
