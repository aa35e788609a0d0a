"""Coordinates that follow a curve: a trunk straightened along it, and bent to it again."""

from functools import cache

import numpy as np

from ..model.arrays import Floats
from ..model.curve import Curve

# A straightened trunk has L5 at the origin, and C7 this far above it, whatever its size.
HEIGHT = 450.0
# A bend is tabulated at these distances to the left of the curve and up it, mm.
_STEP = 12.0
_LEFT, _UP = np.arange(-600, 601, _STEP), np.arange(-480, 961, _STEP)
_POINTS = 46
# Skin follows a curve that is blurred by this share of its distance from it, and by at least this
# many mm. So the curve's wiggles do not ring the trunk, and the hollow side of a bend cannot fold.
_SPREAD, _LEAST_BLUR = 0.65, 15.0
# Above C7 the curve keeps the direction of this many of its steps. Below L5 it is upright.
_END = 9


class Ribbon:
    """A sheet through a curve, whose rows stay square to it as seen from behind.

    Straightened points are (left, behind, up). The first two are mm from the curve, and the last
    runs from 0 at L5 to HEIGHT at C7.
    """

    def __init__(self, curve: Curve) -> None:
        points = curve.resampled(_POINTS)
        steps = np.diff(points, axis=0)
        # The legs and the head keep their size, however long the trunk is.
        ends = np.array([(0, 0, 1), steps[-_END:].mean(axis=0)])
        below, above = ends / np.linalg.norm(ends, axis=1, keepdims=True) * HEIGHT / len(steps)
        lines = points[0] + _blurring() @ np.vstack([below, steps, above])
        x, y, z = np.moveaxis(lines[np.abs(np.arange(len(_LEFT)) - len(_LEFT) // 2)], -1, 0)
        sideways, upwards = np.gradient(x, axis=1), np.gradient(z, axis=1)
        reach = _LEFT[:, None] / np.hypot(sideways, upwards)
        self._sheet = np.array([x + reach * upwards, y, z - reach * sideways])

    def bent(self, straight: Floats) -> Floats:
        """(points, 3) straightened points in the patient frame, mm."""
        left, behind, up = straight.T
        x, y, z = _read(self._sheet, (left - _LEFT[0]) / _STEP, (up - _UP[0]) / _STEP)
        return np.stack([x, y + behind, z], axis=1)

    def straightened(self, points: Floats) -> Floats:
        """The inverse of `bent`. Points beyond the sheet's edges are put on them."""
        x, y, z = points.T
        flat = self._sheet[::2]
        low = np.maximum([x.min(), z.min()], flat.min(axis=(1, 2))) // _STEP
        high = np.minimum([x.max(), z.max()], flat.max(axis=(1, 2))) // _STEP
        wanted = np.mgrid[low[0] : max(low[0], high[0]) + 2, low[1] : max(low[1], high[1]) + 2]
        # Newton's method on a grid, which costs far less than on every vertex.
        wanted = wanted * _STEP
        tables = np.concatenate([flat, *np.gradient(flat, axis=(1, 2))])
        last = np.reshape(flat.shape[1:], (2, 1, 1)) - 1
        at = np.zeros_like(wanted) + last / 2
        for _ in range(40):
            here, (a, c), (b, d) = _read(tables, *at).reshape(3, *at.shape)
            dx, dz = wanted - here
            step = np.array([d * dx - b * dz, a * dz - c * dx]) / np.maximum(a * d - b * c, _STEP)
            at, was = np.clip(at + step / np.maximum(np.hypot(*step) / 15, 1), 0, last), at
            if np.abs(at - was).max() < 1e-3:
                break
        found = np.concatenate([at, _read(self._sheet[1:2], *at)])
        column, row, depth = _read(found, x / _STEP - low[0], z / _STEP - low[1])
        return np.stack([_LEFT[0] + column * _STEP, y - depth, _UP[0] + row * _STEP], axis=1)


def _read(tables: Floats, first: Floats, second: Floats) -> Floats:
    """Each of (tables, a, b) between its entries, and its edge beyond them."""
    from scipy import ndimage

    at = np.array([first, second])
    return np.array([ndimage.map_coordinates(t, at, order=1, mode="nearest") for t in tables])


@cache
def _blurring() -> Floats:
    """(distances, heights, steps): how much of each step lies below each height, once blurred."""
    from scipy.special import ndtr

    blur = np.hypot(_SPREAD * _LEFT[_LEFT >= 0], _LEAST_BLUR)[:, None, None]
    past = _UP[:, None] - np.linspace(0, HEIGHT, _POINTS)
    # A ramp from each point upwards, under a Gaussian.
    ramps = past * ndtr(past / blur) + blur * np.exp(-((past / blur) ** 2) / 2) / np.sqrt(2 * np.pi)
    line = np.broadcast_to(_UP[:, None], (*ramps.shape[:2], 1))
    return np.asarray(-np.diff(ramps, prepend=line, append=0) * (_POINTS - 1) / HEIGHT)
