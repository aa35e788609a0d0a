"""A first look at a view of the body: whether it is an upright back, and where its spine runs."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import ndimage, special

from ...model.arrays import Floats
from ...model.surface import Surface
from . import network
from .depth import DepthMap, depth_map, no_back, thinned

CELL = network.CELLS["trunk"][0]
# The fewest cells that make a trunk: a third of a small child's.
_FEWEST = 80
# Hardly any trunk is longer than the standard one by this factor.
_TALLEST = 1.35
# The share of a whole back that puts a view beyond doubt.
PLAIN = 0.8
# A small child is beyond what the network knows. So a surface that measures less than this, mm, and
# is not plainly a back, is also tried this much larger.
_CHILD, _ENLARGED = 1300.0, 1.6


@dataclass(frozen=True, eq=False)
class TrunkFit:
    """How much of a whole back, and of a whole chest, a view shows: each from 0 to about 1."""

    back: float = 0.0
    chest: float = 0.0
    # Points (x, z) from L5 to C7, good to a few centimetres. They may run off a cropped scan.
    spine: Floats | None = None


def fit_trunk(depth: DepthMap) -> TrunkFit:
    """Fit a depth map whose cells are `CELL` mm."""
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
    share = weight.sum() / whole / size**2
    # A giant is less likely than a child whose centimetres were taken for inches.
    return TrunkFit(min(share, 0.7) if size > _TALLEST else share, chest.sum() / whole, spine)


def rough_spine(surface: Surface) -> Floats:
    """`TrunkFit.spine` for a surface in the patient frame."""
    best, spine = 0.0, None
    for scale, sized in sizes(surface):
        fit = fit_trunk(depth_map(sized, CELL))
        if fit.spine is not None and fit.back > best:
            best, spine = fit.back, fit.spine / scale
        if best > PLAIN:
            break
    if spine is None:
        raise no_back()
    return spine


def sizes(surface: Surface) -> Iterator[tuple[float, Surface]]:
    """The scales at which to try a surface in mm, each with a thinned copy at that scale."""
    surface = thinned(surface)
    yield 1.0, surface
    if np.ptp(surface.vertices, axis=0).max() < _CHILD:
        yield _ENLARGED, surface.transformed(_ENLARGED * np.eye(3))
