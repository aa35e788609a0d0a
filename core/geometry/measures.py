"""What a clinician reads from a back-valley curve, against the true vertical."""

import math
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from ..model.arrays import Floats
from ..model.curve import level_at, position_of

MISSING = "–"

_STATIONS = np.linspace(0.0, 1.0, 101)
# The width of the local fit that gives tangents, as a share of the arc: under one vertebra.
# At an end the fit has points on one side only, so over the last stretch it widens.
_TANGENT_WIDTH, _END_WIDTH, _END_STRETCH = 0.04, 0.07, 0.15
_STRAIGHT_MM = 1e-6


@dataclass(frozen=True)
class Measure:
    """A clinical quantity: its `key` in tables, its `label` and `definition`, and its `unit`."""

    key: str
    label: str
    # "mm", "°", "%", or "level" for a share of the arc from L5.
    unit: str
    definition: str
    bounds: tuple[float, float] = (0.0, math.inf)
    # The words for negative and for positive values, where the measure has a direction.
    directions: tuple[str, str] | None = None
    # Its value on an average of outcomes is not the average of its values, and needs correcting.
    nonlinear: bool = False
    # Two scans of an unchanged back differ by less than this 95 times in 100. 0 if not known.
    smallest_change: float = 0.0
    # False if two scans of one back agree on it too poorly for a clinic to rely on.
    repeatable: bool = True
    # It says again, in other terms, what another measure says.
    detail: bool = False
    # How many of a study's own pairs of repeat scans gave `smallest_change`. 0 for the default.
    repeat_pairs: int = 0

    @property
    def is_clinical(self) -> bool:
        """Whether surgeons are shown it. Tables for research hold every measure."""
        return self.repeatable and not self.detail

    def is_change(self, first: float, second: float) -> bool:
        """Whether two values differ by more than a second scan alone would explain."""
        return bool(abs(second - first) > self.smallest_change)

    def is_same(self, first: float, second: float) -> bool:
        """Whether both values are known, and their difference must not be called a change."""
        return not (math.isnan(second - first) or self.is_change(first, second))

    def describe_change(self) -> str:
        """The smallest detectable change, in words."""
        if self.unit == "level" or not self.smallest_change:
            return MISSING
        return replace(self, directions=None).describe(max(self.smallest_change, 1))

    def clipped(self, *values: float) -> tuple[Any, ...]:
        """Each of `values`, kept to what the measure can be."""
        return tuple(float(min(max(value, self.bounds[0]), self.bounds[1])) for value in values)

    def describe(self, value: float) -> str:
        """`value` in words and whole units, such as "12 mm right"."""
        if not math.isfinite(value):
            return MISSING
        if self.unit == "level":
            return level_at(value)
        whole = self._whole(value)
        amount = f"{abs(whole)}{'' if self.unit in ('°', '%') else ' '}{self.unit}"
        return f"{amount} {self.directions[whole > 0]}" if self.directions and whole else amount

    def describe_range(self, low: float, high: float) -> str:
        """From `low` to `high` in words, such as "8 to 12 mm right"."""
        first, last = self.describe(low), self.describe(high)
        if MISSING in (first, last):
            return MISSING
        if first == last:
            return first
        if self.unit == "level" or self._whole(low) * self._whole(high) < 0:
            return f"{first} to {last}"
        near, far = sorted((self._whole(low), self._whole(high)), key=abs)
        return f"{abs(near)} to {self.describe(far)}"

    def _whole(self, value: float) -> int:
        return int(round(*self.clipped(value)))


MEASURES = (
    Measure(
        "trunk_length",
        "Trunk length",
        "mm",
        "How far C7 is from L5, in a straight line.",
        smallest_change=21,
    ),
    Measure(
        "coronal_imbalance",
        "Coronal imbalance",
        "mm",
        "How far C7 stands to one side of a vertical line through L5.",
        (-math.inf, math.inf),
        ("left", "right"),
        smallest_change=17,
    ),
    Measure(
        "sagittal_inclination",
        "Sagittal inclination",
        "°",
        "How far the straight line from L5 to C7 leans from the vertical, seen from the side.",
        (-180.0, 180.0),
        ("back", "forward"),
        smallest_change=9,
        repeatable=False,
    ),
    Measure(
        "deviation_right",
        "Deviation to the right",
        "mm",
        "The farthest the curve strays to the patient's right of the straight line from L5 to C7.",
        nonlinear=True,
        smallest_change=7,
    ),
    Measure(
        "deviation_left",
        "Deviation to the left",
        "mm",
        "The farthest the curve strays to the patient's left of the straight line from L5 to C7.",
        nonlinear=True,
        smallest_change=7,
    ),
    Measure(
        "deviation_rms",
        "Deviation, RMS",
        "mm",
        "The root mean square of the curve's sideways distance from the line from L5 to C7.",
        nonlinear=True,
        smallest_change=5,
    ),
    Measure(
        "apex",
        "Apex",
        "level",
        "The approximate level at which the curve strays farthest to either side.",
        (0.0, 1.0),
        smallest_change=0.41,
        repeatable=False,
    ),
    Measure(
        "kyphosis",
        "Surface kyphosis",
        "°",
        "How far the skin line turns over the rounded upper back, seen from the side, from one "
        "inflection (or end) to the next. It is not a radiographic angle.",
        (0.0, 180.0),
        nonlinear=True,
        smallest_change=11,
    ),
    Measure(
        "lordosis",
        "Surface lordosis",
        "°",
        "How far the skin line turns through the lumbar hollow, seen from the side. The curve "
        "stops at L5, so this is only part of the whole lordosis.",
        (0.0, 180.0),
        nonlinear=True,
        smallest_change=12,
    ),
    Measure(
        "lumbar_depth",
        "Lumbar depth",
        "mm",
        "How far the lumbar hollow lies in front of a plumb line resting on the thoracic curve.",
        nonlinear=True,
        smallest_change=27,
    ),
)


def measure_curves(curves: Floats) -> dict[str, Floats]:
    """By key of MEASURES, (cases,) values for (cases, points, 3) even points in mm, L5 first.

    Right and forward are positive. A curve with no lateral deviation has no apex: NaN.
    """
    left, back, up = np.moveaxis(curves - curves[:, :1], -1, 0)
    positions = np.linspace(0.0, 1.0, curves.shape[1])
    frontal_chord = np.hypot(left[:, -1:], up[:, -1:])
    deviation = (up * left[:, -1:] - left * up[:, -1:]) / frontal_chord
    kyphosis, lordosis = _sagittal_angles(back, up)
    return {
        "trunk_length": np.hypot(frontal_chord[:, 0], back[:, -1]),
        "coronal_imbalance": -left[:, -1],
        "sagittal_inclination": np.degrees(np.arctan2(-back[:, -1], up[:, -1])),
        "deviation_right": np.abs(deviation.max(axis=1)),
        "deviation_left": np.abs(deviation.min(axis=1)),
        "deviation_rms": np.sqrt(np.trapezoid(deviation**2, positions, axis=1)),
        "apex": _peak_position(np.abs(deviation)),
        "kyphosis": kyphosis,
        "lordosis": lordosis,
        "lumbar_depth": _lumbar_depth(back, positions),
    }


def _peak_position(distance: Floats) -> Floats:
    """Between the points, at the top of the parabola through the highest and its neighbours."""
    last = distance.shape[1] - 1
    peak = distance.argmax(axis=1)
    around = np.clip(peak[:, None] + (-1, 0, 1), 0, last)
    below, top, above = np.take_along_axis(distance, around, axis=1).T
    shift = (above - below) / np.maximum(2 * (2 * top - below - above), _STRAIGHT_MM)
    return np.where(top > _STRAIGHT_MM, (peak + shift) / last, np.nan)


def _lumbar_depth(back: Floats, positions: Floats) -> Floats:
    first = int(np.searchsorted(positions, position_of("T12")))
    share = (position_of("T12") - positions[first - 1]) / positions[1]
    # T12 belongs to both parts, so that the number of points does not matter.
    t12 = back[:, first - 1] * (1 - share) + back[:, first] * share
    apex = np.maximum(back[:, first:].max(axis=1), t12)
    return np.asarray(apex - np.minimum(back[:, :first].min(axis=1), t12))


def _sagittal_angles(back: Floats, up: Floats) -> tuple[Floats, Floats]:
    """Going up, the tangent tips back through the lordosis, then forward through the kyphosis.

    Each is the widest swing of its own, so that no choice of inflection can make it jump.
    """
    slopes = _slope_filter(back.shape[1])
    lean = np.degrees(np.arctan2(back @ slopes, up @ slopes))
    lordosis = lean - np.minimum.accumulate(lean, axis=1)
    kyphosis = lean - np.minimum.accumulate(lean[:, ::-1], axis=1)[:, ::-1]
    # Higher up, a swing backwards is the neck's.
    return kyphosis.max(axis=1), lordosis[:, position_of("T6") >= _STATIONS].max(axis=1)


@lru_cache(maxsize=8)
def _slope_filter(points: int) -> Floats:
    """The (points, stations) matrix that gives the slope of a local parabola at each station."""
    from_end = np.minimum(_STATIONS, 1 - _STATIONS)[:, None]
    width = np.interp(from_end, (0, _END_STRETCH), (_END_WIDTH, _TANGENT_WIDTH))
    width = np.maximum(width, 0.7 / (points - 1))
    offsets = (np.linspace(0.0, 1.0, points) - _STATIONS[:, None]) / width
    root_weights = np.exp(-(offsets**2) / 4)
    design = root_weights[..., None] * offsets[..., None] ** np.arange(min(3, points))
    return np.asarray((np.linalg.pinv(design)[:, 1] * root_weights).T)
