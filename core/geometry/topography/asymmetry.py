"""How far a back lies from its own mirror image."""

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from ...model.arrays import Floats
from ...model.curve import position_of
from ..scan.depth import blurred
from .relief import CELL, Relief

# The back is compared from L5 up to this height. Above it, the skin moves with the arms.
_HIGHEST = position_of("T7")
# Smoothing of the scanner's noise in the skin, and up the outline, mm.
_SKIN_SMOOTHING, _OUTLINE_SMOOTHING = 4.0, 15.0
# Registration uses every so many rows and columns, for this many steps.
_STRIDE, _STEPS = 4, 12
# A turn is weighed as the shift that it gives at this distance, mm.
_LEVER = 100.0
# The share of those heights that the scan must show.
_LEAST_SHOWN = 0.6


def mirror_distances(relief: Relief) -> Floats:
    """On the relief's grid: mm from the skin to its mirror image, positive where it stands out.

    The mirror image is laid on the back by ICP. A flank that reaches farther than the other one
    counts by how far. NaN beyond the region compared, at a hole, and opposite one.
    """
    depth, curve, y = relief.depth, relief.curve, relief.smooth(_SKIN_SMOOTHING)
    outline = blurred(relief.turned, (0, _OUTLINE_SMOOTHING / CELL))
    right, left = np.where(np.isnan(relief.turned), np.nan, outline)[..., None]
    inside, band = (depth.x >= right) & (depth.x <= left), relief.rows(0, _HIGHEST)
    shown, found = inside & depth.known & band[:, None], np.full(y.shape, np.nan)
    if shown.any(axis=1).sum() <= _LEAST_SHOWN * band.sum():
        return found
    x, z = np.meshgrid(depth.x, depth.z)
    dz, dx = np.nan_to_num(np.gradient(y, CELL))
    points, normals = np.stack([x, y, z], -1), np.stack([-dx, np.ones_like(y), -dz], -1)
    normals /= np.linalg.norm(normals, axis=-1, keepdims=True)
    centre, chord = points[shown].mean(axis=0), curve.c7 - curve.l5
    mirrored = (points - centre) * (-1, 1, 1)
    unseen = 1.0 * (np.isnan(right + left) | (inside & ~depth.known))
    skin, facing = KDTree(points[shown]), normals[shown]

    def gaps_of(places: Floats) -> tuple[Floats, Floats]:
        """The signed distance from the skin, and the direction in which it grows."""
        nearest = skin.query(places)[1]
        offsets, normal = places - skin.data[nearest], facing[nearest]
        out = (offsets * normal).sum(axis=1, keepdims=True)
        # Sliding between neighbouring cells is no distance, but sliding off the edge is.
        along = offsets - out * normal
        along *= 1 - CELL / np.linalg.norm(along, axis=1, keepdims=True).clip(CELL)
        gaps = np.copysign(np.hypot(out, np.linalg.norm(along, axis=1, keepdims=True)), out)
        ways = np.divide(out * normal + along, gaps, out=normal, where=np.abs(gaps) > 1e-6)
        is_lost = depth.sample(unseen, places[:, 0], places[:, 2]) > 0.5
        return np.where(is_lost, np.nan, gaps[:, 0]), ways

    # The first guess mirrors about the chord.
    turn = Rotation.from_euler("y", 2 * np.arctan2(chord[0], chord[2]))
    used = (np.rint((points - curve.l5)[..., ::2] / CELL) % _STRIDE == 0).all(axis=-1)
    for _ in range(_STEPS):
        levers = turn.apply(mirrored[used & shown])
        gaps, ways = gaps_of(levers + centre)
        seen, terms = np.isfinite(gaps), np.c_[ways, np.cross(levers, ways) / _LEVER]
        # The cut-off keeps a back that is flat, or straight like a pipe, from sliding along itself.
        step = np.linalg.lstsq(terms[seen], -gaps[seen], rcond=1e-2)[0]
        centre, turn = centre + step[:3], Rotation.from_rotvec(step[3:] / _LEVER) * turn
    found[shown] = gaps_of(turn.apply(mirrored[shown]) + centre)[0]
    return found
