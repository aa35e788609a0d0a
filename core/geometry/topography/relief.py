"""The back as a relief seen from behind, and the outline that parts it from the arms."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import ndimage

from ...model.arrays import Bools, Floats
from ...model.curve import Curve
from ...model.surface import Surface
from ..scan.depth import DepthMap, blurred, depth_map

# The sign of x on the patient's right, then on the left. Every pair is in this order.
SIDES = (-1, 1)
CELL = 2.5
# What the relief takes in beside the curve, below L5 and above C7, in spans.
_BESIDE, _BELOW, _ABOVE = 0.7, 0.3, 0.1
# Skin farther than this in front of the curve, in spans, is the chest or a forearm.
_DEEPEST = 0.3
# The outline is where the skin has turned this far from facing backwards, as slopes. A scanner
# behind the patient sees little farther round.
_FLANK, _TOP = 1.5, 3.0
# A height below every shoulder.
_UNDER_SHOULDERS = 0.75
# Smoothing is true where at least this share of its weight falls on skin.
_SUPPORT = 0.9
# The crease against an arm is tighter than this radius, and at least this far down the slope, mm.
_CREASE, _FALL = 16.0, 8.0
# No flank is nearer to the curve than this, in spans.
_NARROWEST = 0.15
# A strap, a marker or a tear is narrower than half of this, mm.
_BLEMISH = 32.5


@dataclass(frozen=True, eq=False)
class Relief:
    """Depth on a grid that has a cell at L5. All is in the patient frame, LPS mm."""

    depth: DepthMap
    curve: Curve

    @staticmethod
    def of(surface: Surface, curve: Curve) -> "Relief":
        flat, span = curve.points[:, [0, 2]] - curve.l5[[0, 2]], curve.span
        low = flat.min(axis=0) - (_BESIDE * span, _BELOW * span)
        high = flat.max(axis=0) + np.array([_BESIDE, _ABOVE]) * span
        window = curve.l5[[0, 2]] + CELL * np.round(np.array([low, high]) / CELL)
        whole = Relief(depth_map(surface, CELL, window), curve)
        y = whole.depth.y
        is_back = y > whole.midline[:, 1:2] - _DEEPEST * span
        return Relief(replace(whole.depth, y=np.where(is_back, y, np.nan)), curve)

    @cached_property
    def midline(self) -> Floats:
        """(rows, 3): the curve at the height of each row, carried straight on past its ends."""
        points = self.curve.points[self.curve.points[:, 2].argsort()]
        return np.stack([np.interp(self.depth.z, points[:, 2], axis) for axis in points.T], axis=1)

    @cached_property
    def height(self) -> Floats:
        """Of each row: 0 at L5 and 1 at C7."""
        low, high = self.curve.l5[2], self.curve.c7[2]
        return np.asarray((self.depth.z - low) / max(high - low, CELL))

    @cached_property
    def aside(self) -> Floats:
        """How far each cell is to the left of the curve, mm."""
        return np.asarray(self.depth.x - self.midline[:, :1])

    def smooth(self, width: float) -> Floats:
        """Depth, blurred by a Gaussian of this many mm. It reaches a little past the skin."""
        return blurred(self.depth.y, width / CELL)

    def rows(self, low: float, high: float) -> Bools:
        """The rows between two heights."""
        return np.asarray((self.height >= low) & (self.height <= high))

    def bends(self, width: float) -> tuple[Floats, Floats, Floats, Floats, Floats]:
        """The smoothed depth's derivatives along x and z, then along xx, xz and zz.

        They are NaN near an edge, where smoothing bends the skin.
        """
        inside = blurred(1.0 * self.depth.known, width / CELL) > _SUPPORT
        z, x = np.gradient(np.where(self.depth.known, self.smooth(width), np.nan), CELL)
        (xz, xx), zz = np.gradient(x, CELL), np.gradient(z, CELL, axis=0)
        x, z, xx, xz, zz = np.where(inside, (x, z, xx, xz, zz), np.nan)
        return x, z, xx, xz, zz

    @cached_property
    def flanks(self) -> Floats:
        """(2, rows): x where the trunk ends on the right and the left, or NaN."""
        return self._outline(_FLANK)

    @cached_property
    def turned(self) -> Floats:
        """Like `flanks`, but where the skin has turned by 45°, which a hanging arm never hides."""
        return self._outline(1.0)

    def _outline(self, steepest: float) -> Floats:
        """Where the skin first falls away at this slope, meets an arm, or stops."""
        narrowest, found = _NARROWEST * self.curve.span, []
        for side in SIDES:
            y, out = self._skin[:, ::side], side * self.aside[:, ::side]
            slope = np.gradient(y, CELL, axis=1)
            bend = np.gradient(slope, CELL, axis=1) / (1 + slope**2) ** 1.5
            # The foot of a winged shoulder blade is as tight, but there the skin is still rising.
            has_fallen = y < np.fmax.accumulate(np.where(out > 0, y, np.nan), axis=1) - _FALL
            ends = np.fmax(-slope / steepest, bend * _CREASE * has_fallen)
            x = _edge(ends, self._gaps[:, ::side], out > narrowest, self.depth.x[::side])
            found.append(np.where(side * (x - self.midline[:, 0]) > narrowest + CELL, x, np.nan))
        return np.array(found)

    @cached_property
    def top(self) -> Floats:
        """(columns,): z where the skin turns away over the shoulders or stops, or NaN."""
        start = self.depth.z[self.height >= _UNDER_SHOULDERS][0]
        slope = np.gradient(self._skin, CELL, axis=0).T
        z = _edge(-slope / _TOP, self._gaps.T, self.depth.z >= start, self.depth.z)
        return np.where(z > start + CELL, z, np.nan)

    @cached_property
    def trunk(self) -> Bools:
        """The cells of skin between the flanks."""
        right, left = self.flanks[..., None]
        return np.asarray(self.depth.known & (self.depth.x >= right) & (self.depth.x <= left))

    def point(self, x: float, z: float) -> Floats:
        """The point at (x, z) seen from behind, as deep as the nearest skin."""
        skin = self.depth.points
        nearest = np.argmin((skin[:, 0] - x) ** 2 + (skin[:, 2] - z) ** 2)
        return np.array([x, skin[nearest, 1], z])

    @cached_property
    def _skin(self) -> Floats:
        return np.where(self.depth.known, self.smooth(CELL), np.nan)

    @cached_property
    def _gaps(self) -> Bools:
        """Where there is no skin, holes apart. The gap between arm and waist has steep rims."""
        known, slope = self.depth.known, np.gradient(self._skin, CELL, axis=1)
        labels, count = ndimage.label(ndimage.binary_fill_holes(known) & ~known)
        rims = np.where(np.isfinite(slope), ndimage.maximum_filter(labels, (1, 7)), 0).ravel()
        steepness = np.bincount(rims, np.nan_to_num(np.abs(slope)).ravel(), count + 1)
        is_hole = steepness <= _FLANK / 3 * np.bincount(rims, minlength=count + 1)
        return np.asarray(~known & ~(is_hole[labels] & (labels > 0)))


def _edge(signs: Floats, gaps: Bools, sought: Bools, places: Floats) -> Floats:
    """Along each row, the first of `places` that is a gap or where `signs` reach 1."""
    values = np.where(sought, np.nan_to_num(signs) + 2 * gaps, 0)
    values[:, -1] = 2
    rows, first = np.arange(len(values)), (values >= 1).argmax(axis=1).clip(1)
    before, after = values[rows, first - 1], values[rows, first]
    share = (1 - before) / np.maximum(after - before, 1e-9)
    edge = places[first - 1] + share.clip(0, 1) * (places[1] - places[0])
    return np.asarray(ndimage.median_filter(edge, round(_BLEMISH / CELL), mode="nearest"))
