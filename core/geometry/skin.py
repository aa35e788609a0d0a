"""The skin of any back on one grid, so that backs can be compared, averaged and changed.

The trunk is straightened along its curve. Rays leave an axis inside it: level from L5 up to the
shoulder blades, then fanning up over the shoulders. They sweep from one flank to the other, so they
reach the outline. A back's *radii* are how far each ray goes to the skin, (ROWS, COLUMNS) in mm.
"""

from dataclasses import replace

import numpy as np

from ..model.arrays import Floats
from ..model.curve import Curve
from ..model.surface import Surface
from .profiles import smoothstep
from .ribbon import HEIGHT, Ribbon

ROWS, COLUMNS = 31, 31
# How far in front of the curve the axis lies, and the height at which the rays start to fan, mm.
_DEPTH, _FAN = 80.0, 300.0
# From one ray to the next: mm up the axis, and radians around it or up the fan.
_RISE, _TURN = 15.0, np.radians(6)
# Skin is sampled this many times finer, to find where the trunk ends.
_FINE = 2
# Past this angle from the midline is the flank. It ends at a gap, or where the surface runs away
# from the axis at more than this slope: what lies beyond is an arm.
_FLANK, _STEEPEST = np.radians(48), 1.4
# The skin this near to the curve follows its every wiggle, mm.
_VALLEY = 50.0


def radii_of(surface: Surface, curve: Curve) -> Floats:
    """(ROWS, COLUMNS) in mm: rows run up from L5, and columns from the patient's right to left.

    NaN where the mesh has a hole, ends, or shows an arm in place of the trunk.
    """
    from .scan.projection import from_triangles

    row, column, radius = _polar(Ribbon(curve).straightened(surface.vertices))
    # Faces on the chest may join the two ends of a row.
    faces = surface.faces[(np.abs(column - COLUMNS // 2) < COLUMNS * 0.8)[surface.faces].all(1)]
    shape = (ROWS - 1) * _FINE + 1, (COLUMNS - 1) * _FINE + 1
    # A ray stops at the least radius.
    fine = -from_triangles(column * _FINE, row * _FINE, -radius, faces, shape)
    middle, step = fine.shape[1] // 2, _TURN / _FINE
    first = round(_FLANK / step)
    for side in (fine[:, middle + first :], fine[:, middle - first :: -1]):
        ended = ~(np.diff(np.log(side)) < _STEEPEST * step)
        side[:, 1:][np.logical_or.accumulate(ended, axis=1)] = np.nan
    return fine[::_FINE, ::_FINE]


def skin_points(radii: Floats, curve: Curve) -> Floats:
    """(ROWS, COLUMNS, 3) in the patient frame, mm. NaN where `radii` is."""
    rows, columns = np.indices(radii.shape, float).reshape(2, -1)
    points = Ribbon(curve).bent(_cartesian(rows, columns, np.nan_to_num(radii).ravel()))
    return np.where(np.isnan(radii)[..., None], np.nan, points.reshape(*radii.shape, 3))


def skin_mesh(points: Floats) -> Surface:
    """Triangles between the known ones of `skin_points`, which are its vertices, in order."""
    known = np.isfinite(points[..., 0])
    number = np.where(known, known.cumsum().reshape(known.shape) - 1, -1)
    quads = np.stack([number[:-1, :-1], number[1:, :-1], number[1:, 1:], number[:-1, 1:]], -1)
    faces = quads[..., [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
    return Surface(points[known], faces[faces.min(axis=1) >= 0])


def on_vertices(values: Floats, surface: Surface, curve: Curve) -> Floats:
    """(ROWS, COLUMNS) `values` at each vertex. NaN away from the skin that has them."""
    from scipy import ndimage

    row, column, radius = _polar(Ribbon(curve).straightened(surface.vertices))
    radii = radii_of(surface, curve)
    known = np.isfinite(values + radii)
    weight, value, skin = (
        ndimage.map_coordinates(
            np.where(known, each, 0.0), [row, column], order=1, mode="grid-constant"
        )
        for each in (1.0, values, radii)
    )
    weight[weight < 0.5] = np.nan
    return np.where(np.abs(skin / weight - radius) < _RISE, value / weight, np.nan)


def smoothed(change: Floats, radii: Floats) -> Floats:
    """A learned change in `radii`, as it is applied: both are (ROWS, COLUMNS), in mm.

    It is taken only where this back has skin, and dies away beyond. Few scans show the flanks,
    so there it is averaged more widely.
    """
    from scipy import ndimage

    known = np.isfinite(change + radii)
    parts = np.array([np.where(known, change, 0), known], dtype=float)
    (sharp, near), (broad, far) = (
        ndimage.gaussian_filter(parts, width, mode="constant", axes=(1, 2)) for width in (0.8, 2.5)
    )
    inside = smoothstep(ndimage.gaussian_filter(parts[1], 1.5, mode="nearest"), 0.6, 1.0)
    return np.asarray(inside * sharp / near.clip(0.1) + (1 - inside) * broad / np.hypot(far, 0.1))


def carried(surface: Surface, before: Curve, after: Curve, change: Floats | None = None) -> Surface:
    """The same vertices and faces, moved from the curve `before` so that `after` lies on them.

    `change`, (ROWS, COLUMNS) in mm, is `smoothed` and added to the radii.
    """
    start, end = Ribbon(before), Ribbon(after)
    moved = straight = start.straightened(surface.vertices)
    line, goal = start.straightened(before.resampled(200)), end.straightened(after.resampled(200))
    if change is not None:
        shifts = smoothed(change, radii_of(surface, before))
        moved, line = _changed(straight, shifts), _changed(line, shifts)
    left, behind, up = straight.T
    near = smoothstep(np.sqrt(left**2 + behind**2 + (up - up.clip(0, HEIGHT)) ** 2), _VALLEY, 0.0)
    heights = np.maximum.accumulate(line[:, 2])
    missed = np.stack([near * np.interp(up, heights, axis) for axis in (goal - line).T], axis=1)
    vertices = surface.vertices + end.bent(moved + missed) - start.bent(straight)
    return replace(surface, vertices=vertices)


def skin_errors(predicted: Floats, true: Floats) -> Floats:
    """(ROWS, COLUMNS): mm between two backs' `skin_points`. NaN where either lacks the point.

    It is the RMS of each one's distance to the nearest skin of the other, so skin that stands out
    past the other's outline counts in full, whichever is the wider.
    """
    shared = np.isfinite(predicted + true).all(axis=-1)
    errors = np.full(shared.shape, np.nan)
    if shared.any():
        there, back = _gaps(predicted[shared], true), _gaps(true[shared], predicted)
        errors[shared] = np.sqrt((there**2 + back**2) / 2)
    return errors


def skin_rms(errors: Floats) -> Floats:
    """The RMS over each back of (..., ROWS, COLUMNS) `errors`. NaN if it has none."""
    counts = np.isfinite(errors).sum(axis=(-2, -1))
    return np.asarray(
        np.sqrt(np.nansum(errors**2, axis=(-2, -1)) / np.where(counts, counts, np.nan))
    )


def _gaps(points: Floats, skin: Floats) -> Floats:
    """From each point to the nearest of the flat patches that lie around the skin's points."""
    from scipy.spatial import KDTree

    known = np.isfinite(skin[..., 0])
    up, across = (_tangents(skin, axis)[known] for axis in (0, 1))
    nearest = KDTree(skin[known]).query(points)[1]
    offsets, up, across = points - skin[known][nearest], up[nearest], across[nearest]
    sides = np.stack([up, across], axis=1)
    shares = np.linalg.solve(sides @ sides.mT + 1e-6 * np.eye(2), sides @ offsets[..., None])
    return np.asarray(np.linalg.norm(offsets - (shares.clip(-0.6, 0.6) * sides).sum(1), axis=1))


def _tangents(skin: Floats, axis: int) -> Floats:
    """The mean step to a point's neighbours along an axis; zero if it has none."""
    steps = np.diff(skin, axis=axis, prepend=np.nan), np.diff(skin, axis=axis, append=np.nan)
    return np.asarray(np.nansum(steps, axis=0) / np.isfinite(steps).sum(axis=0).clip(1))


def _changed(straight: Floats, change: Floats) -> Floats:
    """Each point slides along its own ray, so no two can cross."""
    from scipy import ndimage

    row, column, radius = _polar(straight)
    margin = 8
    faded = np.pad(change, ((margin, 4), (margin, margin)), mode="linear_ramp")
    shift = ndimage.map_coordinates(faded, [row + margin, column + margin], order=3, mode="nearest")
    # What lies near the axis stays on its own side of it.
    shift = shift.clip(-0.9 * _DEPTH) * (radius / _DEPTH).clip(0, 1)
    return _cartesian(row, column, radius + shift)


def _polar(straight: Floats) -> tuple[Floats, Floats, Floats]:
    """Each straightened point's row, column and radius."""
    left, behind, up = straight.T
    out, over = np.hypot(left, behind + _DEPTH), np.maximum(up - _FAN, 0)
    row = (up - over) / _RISE + np.arctan2(over, out) / _TURN
    return row, np.arctan2(left, behind + _DEPTH) / _TURN + COLUMNS // 2, np.hypot(out, over)


def _cartesian(row: Floats, column: Floats, radius: Floats) -> Floats:
    around, raised = (column - COLUMNS // 2) * _TURN, np.maximum(row - _FAN / _RISE, 0) * _TURN
    out, up = radius * np.cos(raised), np.minimum(row * _RISE, _FAN) + radius * np.sin(raised)
    return np.stack([out * np.sin(around), out * np.cos(around) - _DEPTH, up], axis=1)
