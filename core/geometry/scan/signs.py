"""Signs on the skin that the spinous processes lie beneath it.

Each rests on the curvature of the back's cross-sections, which a rib hump's tilt leaves alone.
Hollowness itself is a poor guide: between the shoulder blades the deepest place lies beside the
spine, and in lean patients the spine stands out as a ridge.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage

from ...model.arrays import Floats
from .depth import DepthMap

# Skin this far beyond the searched strip still informs it, mm.
_MARGIN = 100
# Curvatures, 1/mm: one that the eye can just make out, and that of a plain furrow.
_FAINT, _PLAIN = 0.003, 0.015


def spine_evidence(depth: DepthMap, rows: Floats, reach: int) -> Floats:
    """Log odds at each mm up to `reach` to either side of the points (x, z), from L5 to C7."""
    across = np.arange(-reach - _MARGIN, reach + _MARGIN + 1)
    skin = depth.sample(depth.y, rows[:, :1] + across, rows[:, 1:])
    slope = ndimage.gaussian_filter1d(skin, 1.5, order=1, truncate=3)
    hollowness = np.nan_to_num(np.gradient(np.arctan(slope), axis=1))
    # The spine runs on from row to row, and a scanner's noise does not.
    hollowness = ndimage.gaussian_filter1d(hollowness, 1.5, axis=0)

    def at_scale(mm: float) -> Floats:
        return np.asarray(ndimage.gaussian_filter1d(hollowness, mm))

    # What is about as wide as a spinous process, without the muscles' broader forms.
    detail = at_scale(2.5) - at_scale(4.7)
    # The furrow is the spine's in the loins, and may not be higher up.
    furrow = np.linspace(2, 0, len(rows))[:, None] * np.tanh(detail.clip(0) / _PLAIN)
    # Anywhere in the broad hollow will do, but not the ribs beside it.
    in_hollow = np.tanh(ndimage.maximum_filter1d(at_scale(10), 25) / _PLAIN)
    evidence = (
        2 * _symmetry(detail, spread=12, step=1)
        + _symmetry(at_scale(6), spread=50, step=4)
        + _ridge(detail)
        + furrow
        + in_hollow
    )
    return np.asarray(evidence[:, _MARGIN:-_MARGIN])


def _symmetry(curvature: Floats, spread: int, step: int) -> Floats:
    """The correlation of each place's surroundings with their mirror image; 0 on flat skin."""
    half = 2 * spread
    # Capped, so that a marker or a strand of hair does not outweigh the anatomy.
    capped = np.pad(_PLAIN * np.tanh(curvature / _PLAIN), ((0, 0), (half, half)))
    around = sliding_window_view(capped, 2 * half + 1, axis=1)[..., ::step]
    weights = np.exp(-0.5 * (np.arange(-half, half + 1, step) / spread) ** 2)
    weights /= weights.sum()
    squared_mean = np.einsum("rck,k->rc", around, weights) ** 2

    def covariance(other: Floats) -> Floats:
        return np.asarray(np.einsum("rck,rck,k->rc", around, other, weights) - squared_mean)

    return covariance(around[..., ::-1]) / (covariance(around) + _FAINT**2)


def _ridge(detail: Floats) -> Floats:
    """A narrow crest with a groove on each side."""
    grooves = np.max(
        [np.minimum(np.roll(detail, mm, 1), np.roll(detail, -mm, 1)) for mm in (9, 12, 15)], axis=0
    )
    return np.asarray(np.tanh(np.minimum(grooves, -detail).clip(0) / _FAINT))
