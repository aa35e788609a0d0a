"""Finding the trunk in a depth map: where C7 and L5 are, and how much it looks like a back."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from ...model.arrays import Floats
from .depth import DepthMap

# Skin steeper than this has left the back for a flank or an arm.
_STEEPEST = 3.0
# Hair, straps and holes up to this wide are bridged, mm.
_STRAND = 20.0
_SPANS = np.arange(220.0, 620.0, 8.0)
# No one trait counts for more than this many squared standard deviations: backs do deform.
_WORST_TRAIT = 16.0


@dataclass(frozen=True)
class TrunkFit:
    """The ends as (x, z), and the misfit: a sum of squared standard deviations."""

    l5: Floats
    c7: Floats
    misfit: float


@dataclass(frozen=True, eq=False)
class _Sections:
    """The trunk's cross-section in each row, mm. NaN where the row misses the body."""

    middle: Floats
    width: Floats
    depth: Floats
    # How far the middle stands behind the flanks, and the muscles behind the furrow.
    roundness: Floats
    furrow: Floats


def fit_trunk(depth: DepthMap) -> TrunkFit | None:
    """Try each height for C7 with each length of trunk. None where no trunk has room."""
    if not depth.known.any():
        return None
    sections = _sections(depth)
    tops = depth.z[np.isfinite(sections.width)][:, None]
    crown = float(np.percentile(depth.points[:, 2], 99))
    with np.errstate(invalid="ignore", divide="ignore"):
        traits = _traits(sections, depth.z, crown, tops, _SPANS)
    misfits = sum(_WORST_TRAIT * np.tanh(trait**2 / _WORST_TRAIT) for trait in traits.values())
    if not np.isfinite(misfits).any():
        return None
    top, span = np.unravel_index(np.nanargmin(misfits), np.shape(misfits))
    c7, l5 = tops[top, 0], tops[top, 0] - _SPANS[span]
    return TrunkFit(
        np.array([np.interp(l5, depth.z, sections.middle), l5]),
        np.array([np.interp(c7, depth.z, sections.middle), c7]),
        float(np.nanmin(misfits)),
    )


def _traits(
    sections: _Sections, z: Floats, crown: float, c7: Floats, span: Floats
) -> dict[str, Floats]:
    """Each trait's distance from an ordinary back's, in standard deviations."""

    def at(values: Floats, *downs: float) -> Floats:
        """The mean at these shares of the way down from C7 to L5."""
        samples = [np.interp(c7 - down * span, z, values, np.nan, np.nan) for down in downs]
        return np.asarray(np.mean(samples, axis=0))

    def behind(values: Floats, down: float, upper: float, lower: float) -> Floats:
        share = (down - upper) / (lower - upper)
        chord = (1 - share) * at(values, upper) + share * at(values, lower)
        return np.subtract(at(values, down), chord)

    def short_of(least: float, values: Floats) -> Floats:
        return np.asarray(np.minimum(values - least, 0))

    width, depth = sections.width, sections.depth
    chest, waist = at(width, 0.5, 0.55), at(width, 0.7, 0.75, 0.8)
    shoulders = at(width, 0.15, 0.2)
    return {
        "length": (span - 420) / 55,
        "breadth": np.log(waist / 240) / 0.2,
        "build": np.log(span / waist / 1.75) / 0.15,
        "neck": (at(width, 0.0) / chest - 0.5) / 0.12,
        "shoulder line": short_of(1.1, at(width, 0.12) / chest) / 0.15,
        "shoulders": short_of(1.3, shoulders / waist) / 0.15,
        "waist": short_of(1.0, chest / waist) / 0.08,
        "hips": (at(width, 1.0) / waist - 1.15) / 0.1,
        "lean": (at(depth, 0.0) - at(depth, 1.0)) / span / 0.06,
        "kyphosis": (behind(depth, 0.3, 0.0, 0.7) / span - 0.07) / 0.03,
        "lordosis": (behind(depth, 0.8, 0.5, 1.03) / span + 0.035) / 0.016,
        "sacrum": short_of(0, at(sections.furrow, 0.85) - at(sections.furrow, 1.0)) / 1.0,
        # These count only on scans that reach so far.
        "no chin": np.nan_to_num(short_of(-5, at(depth, 0.0) - at(depth, -0.06, -0.1)) / 6),
        "buttocks": np.nan_to_num(short_of(8, at(depth, 1.12) - at(depth, 0.97)) / 6),
        "only a head above": short_of(-300, c7 - crown) / 40,
        "roundness": short_of(15, at(sections.roundness, 0.5, 0.65, 0.8)) / 6,
        "furrow": short_of(2, at(sections.furrow, 0.55, 0.65, 0.75, 0.85)) / 0.7,
        "upright": (at(sections.middle, 0.0) - at(sections.middle, 1.0)) / 25,
    }


def _sections(depth: DepthMap) -> _Sections:
    # In each row, the trunk is the unbroken run of skin that crosses the body's middle.
    columns = np.arange(len(depth.x))
    centre = int(np.median(np.nonzero(depth.known)[1]))
    # A median keeps the trunk's edges, and drops a strand of hair.
    plain = ndimage.median_filter(
        np.nan_to_num(depth.y, nan=-np.inf), (1, 2 * round(_STRAND / depth.cell) + 1)
    )
    with np.errstate(invalid="ignore"):
        is_break = ~(np.abs(np.diff(plain, axis=1, append=np.nan)) < _STEEPEST * depth.cell)
    runs, _ = ndimage.label(~is_break, [[0, 0, 0], [1, 1, 1], [0, 0, 0]])
    is_near = np.abs(columns - centre) * depth.cell < 45
    votes = np.bincount(runs[:, is_near].ravel(), minlength=runs.max() + 1)
    votes[0] = 0
    chosen = np.take_along_axis(runs, votes[runs].argmax(axis=1)[:, None], axis=1)
    in_trunk = (runs == chosen) & (votes[chosen] > 0)
    width = np.where(in_trunk.any(axis=1), in_trunk.sum(axis=1) * depth.cell, np.nan)
    middle = depth.x[in_trunk.argmax(axis=1)] + width / 2

    def across(offset: Floats | float) -> Floats:
        """The mean depth at this distance to either side of the middle."""
        sides = [
            depth.sample(depth.y, np.nan_to_num(middle + side * offset), depth.z)
            for side in (-1, 1)
        ]
        return np.asarray((sides[0] + sides[1]) / 2 + 0 * width)

    def hollow(x: Floats) -> Floats:
        left, mid, right = (depth.sample(depth.y, x + side, depth.z) for side in (-20, 0, 20))
        return (left + right) / 2 - mid

    spine = (across(0.0) + 2 * across(12.0)) / 3
    shifts = np.arange(-30, 31, 5)
    furrow = np.fmax.reduce([hollow(np.nan_to_num(middle) + shift) for shift in shifts])
    rows = (middle, width, spine, spine - across(0.42 * width), furrow)
    return _Sections(*(_bridged(values, depth) for values in rows))


def _bridged(values: Floats, depth: DepthMap) -> Floats:
    """With short gaps, as holes and hair leave, filled in."""
    known = np.isfinite(values)
    if not known.any():
        return values
    filled = np.interp(depth.z, depth.z[known], values[known])
    reach = np.ones(2 * round(_STRAND / depth.cell) + 1)
    is_body = ndimage.binary_closing(known, reach) | known
    return np.where(is_body, ndimage.median_filter(filled, len(reach), mode="nearest"), np.nan)
