"""Carrying confirmed landmarks to another scan of the same patient."""

import numpy as np
from scipy.spatial.transform import Rotation

from ...model.arrays import Floats
from ...model.curve import Curve
from .back import Back
from .depth import DepthMap, blurred

# The skin within this distance of a landmark moves with it, up to this far above it, mm.
# Higher above L5, surgery changes the back.
_PATCH, _ABOVE = 110.0, 35.0
# Skin is smoothed over this, which hides markers, and counts less once it misses by that, mm.
_SMOOTHING, _MISS = 6.0, 2.0
# Where the skin is too even to say, a landmark keeps to its first guess: the weights against a
# shift in mm, and against a turn in radians, where a cell of skin has weight 1.
_RESTRAINT = np.diag([2.0] * 3 + [5000.0] * 3)


def carry_ends(confirmed: Curve, source: Back, target: Back) -> tuple[Floats, Floats]:
    """L5 and C7 on `target`, given the curve that a person confirmed on `source`.

    Each back is in its own patient frame, LPS mm. The first guess corrects the target's proposal as
    the person corrected the source's. The skin around each end is then registered, rigidly, since
    surgery changes the back between them.
    """
    ends = zip(
        (confirmed.l5, confirmed.c7), source.propose_ends(), target.propose_ends(), strict=True
    )
    before, after = _smooth(source.depth), _smooth(target.depth)
    l5, c7 = (_registered(before, end, after, end - old + new) for end, old, new in ends)
    return target.snap(l5[0], l5[2]), target.snap(c7[0], c7[2])


def _smooth(depth: DepthMap) -> DepthMap:
    sigma = _SMOOTHING / depth.cell
    # Near an edge, smoothing would bend the skin.
    inside = blurred(depth.known * 1.0, sigma) > 0.9
    y = np.where(inside, blurred(depth.y, sigma), np.nan)
    return DepthMap(y[::2, ::2], depth.corner, 2 * depth.cell)


def _registered(source: DepthMap, end: Floats, target: DepthMap, guess: Floats) -> Floats:
    """Where an end goes when the skin around it is laid on the target: point-to-plane ICP."""
    patch = source.points - end
    patch = patch[(np.linalg.norm(patch, axis=1) < _PATCH) & (patch[:, 2] < _ABOVE)]
    up, across = np.array(np.gradient(target.y, target.cell))
    place = guess.copy()
    for miss in np.geomspace(5 * _MISS, _MISS, 15):
        x, y, z = (patch + place).T
        skin, dx, dz = (target.sample(image, x, z) for image in (target.y, across, up))
        seen = np.isfinite(skin + dx + dz)
        normals = np.c_[-dx, np.ones_like(dx), -dz][seen]
        normals /= np.linalg.norm(normals, axis=1, keepdims=True)
        gaps = (skin - y)[seen] * normals[:, 1]
        terms = np.c_[normals, np.cross(patch[seen], normals)]
        weighted = terms.T / (1 + (gaps / miss) ** 2) ** 2
        pull = _RESTRAINT @ np.r_[guess - place, 0, 0, 0]
        step = np.linalg.solve(weighted @ terms + _RESTRAINT, weighted @ gaps + pull)
        place, patch = place + step[:3], Rotation.from_rotvec(step[3:]).apply(patch)
    return place
