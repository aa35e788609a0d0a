"""A first look at a view of the body: whether it is an upright back, and where its spine runs."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage, special

from ...model.arrays import Floats
from ...model.surface import Surface
from . import network
from .depth import DepthMap, depth_map, no_back, thinned

CELL = network.CELLS["trunk"][0]
# The fewest cells that make a trunk: a third of a small child's.
_FEWEST = 80
# A view of fewer cells than this may be of a child, and is also tried this much larger.
_CHILD, _ENLARGED = 1800, 1.4


@dataclass(frozen=True, eq=False)
class TrunkFit:
    """How much of a whole back, and of a whole chest, a view shows: each from 0 to about 1."""

    back: float = 0.0
    chest: float = 0.0
    # Points (x, z) from L5 to C7, good to a few centimetres. They may run off a cropped scan.
    spine: Floats | None = None


def fit_trunk(depth: DepthMap) -> TrunkFit:
    """Fit a depth map whose cells are `CELL` mm."""
    fit = _fit(depth)
    if fit.back > 0.8 or not 2 * _FEWEST < depth.known.sum() < _CHILD:
        return fit
    # A small child is at the edge of what the network knows, so is shown to it enlarged.
    x, z = (np.arange(axis[0], axis[-1], CELL / _ENLARGED) for axis in (depth.x, depth.z))
    image = _ENLARGED * depth.sample(depth.y, x, z[:, None])
    large = _fit(DepthMap(image, _ENLARGED * depth.corner, CELL))
    if large.spine is None or large.back < max(fit.back, fit.chest):
        return fit
    return replace(large, spine=large.spine / _ENLARGED)


def _fit(depth: DepthMap) -> TrunkFit:
    if depth.known.sum() < 2 * _FEWEST:
        return TrunkFit()
    back, chest, u, v = network.run("trunk", np.pad(depth.y, 4, constant_values=np.nan))[
        :, 4:-4, 4:-4
    ]
    back, chest = special.expit([back, chest]) * depth.known
    whole = 2 * network.HALF_WIDTH * network.LENGTH / CELL**2
    patches, _ = ndimage.label(ndimage.binary_dilation(back > 0.3, iterations=2))
    largest = np.bincount(patches.ravel(), (back * (patches > 0)).ravel()).argmax()
    rows, columns = np.nonzero((patches == largest) & (back > 0.3))
    if len(rows) < _FEWEST:
        return TrunkFit(0.0, chest.sum() / whole)
    weight, u, v = back[rows, columns], u[rows, columns], v[rows, columns] / 2
    terms = np.stack([v**0, v, u, u * v, v * v], axis=1) * weight[:, None]
    places = np.c_[depth.x[columns], depth.z[rows]] * weight[:, None]
    # A little damping keeps the spine straight where it runs off the scan.
    middle, up, _, _, bow = np.linalg.solve(
        terms.T @ terms + np.diag([0, 1e-3, 1e-3, 1, 5]), terms.T @ places
    )
    along = np.linspace(-1, 1, 21)[:, None]
    size = np.clip(2 * np.hypot(*up) / network.LENGTH, 0.6, 1.5)
    spine = middle + along * up + along**2 * bow
    return TrunkFit(weight.sum() / whole / size**2, chest.sum() / whole, spine)


def rough_spine(surface: Surface) -> Floats:
    """`TrunkFit.spine` for a surface in the patient frame."""
    spine = fit_trunk(depth_map(thinned(surface), CELL)).spine
    if spine is None:
        raise no_back()
    return spine
