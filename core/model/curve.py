"""A line down the back, its approximate vertebral levels, and even spacing along it."""

import hashlib
from dataclasses import dataclass, field

import numpy as np

from .arrays import Floats, frozen_floats
from .errors import InputError

LEVELS = (*(f"L{n}" for n in range(5, 0, -1)), *(f"T{n}" for n in range(12, 0, -1)), "C7")

# Where each of LEVELS lies, as a share of the arc from L5.
LEVEL_POSITIONS = frozen_floats(
    np.array(
        [0, 56, 111, 167, 222, 284, 345, 407, 462, 517, 572, 638, 704, 770, 827, 885, 942, 1000]
    )
    / 1000
)

MID_LUMBAR = "L3"


@dataclass(frozen=True, eq=False)
class Curve:
    """Points in the patient frame (LPS, mm), from L5 up to C7."""

    points: Floats
    # Made at once, by the thread that reads the files, so that the window need not.
    digest: str = field(init=False, repr=False)

    def __post_init__(self) -> None:
        points = frozen_floats(self.points)
        if points.ndim != 2 or points.shape[1] != 3 or len(points) < 2:
            raise InputError("A curve needs at least two points, each with x, y and z.")
        if not np.isfinite(points).all():
            raise InputError("A curve has a coordinate that is not a number.")
        if (points[0] == points[-1]).all():
            raise InputError("A curve ends where it starts.", "It must run from L5 to C7.")
        object.__setattr__(self, "points", points)
        object.__setattr__(
            self, "digest", hashlib.sha256(points.astype("<f8").tobytes()).hexdigest()
        )

    @property
    def l5(self) -> Floats:
        return np.asarray(self.points[0])

    @property
    def c7(self) -> Floats:
        return np.asarray(self.points[-1])

    @property
    def span(self) -> float:
        """The straight distance from L5 to C7, in mm."""
        return float(np.linalg.norm(self.c7 - self.l5))

    def starting_at(self, l5: Floats) -> "Curve":
        return Curve(self.points - self.l5 + l5)

    def at(self, positions: Floats) -> Floats:
        """The points at these shares of the arc from L5, by linear interpolation."""
        arc = np.r_[0.0, np.linalg.norm(np.diff(self.points, axis=0), axis=1).cumsum()]
        return np.stack([np.interp(positions * arc[-1], arc, axis) for axis in self.points.T], -1)

    def resampled(self, count: int) -> Floats:
        """`count` points evenly spaced along the arc."""
        return np.asarray(resample(self.points[None], count)[0])


def position_of(level: str) -> float:
    return float(LEVEL_POSITIONS[LEVELS.index(level)])


def level_at(position: float) -> str:
    """The level nearest to a share of the arc from L5."""
    return LEVELS[int(np.abs(LEVEL_POSITIONS - position).argmin())]


def resample(lines: Floats, count: int) -> Floats:
    """From (lines, any, 3) to (lines, count, 3), evenly spaced along each arc."""
    rows = np.arange(len(lines))[:, None]
    steps = np.diff(lines, axis=1)
    lengths = np.linalg.norm(steps, axis=2)
    ends = lengths.cumsum(axis=1)
    wanted = np.linspace(0.0, 1.0, count) * ends[:, -1:]
    # Each inner corner moves the points past it on by one segment.
    first_past = np.ceil(ends[:, :-1] / ends[:, -1:] * (count - 1)).astype(np.intp)
    passed = np.bincount((rows * count + first_past).ravel(), minlength=wanted.size)
    at = rows, passed.reshape(wanted.shape).cumsum(axis=1)
    left = np.divide(ends[at] - wanted, lengths[at], np.zeros_like(wanted), where=lengths[at] > 0)
    points = lines[:, 1:][at] - left[..., None] * steps[at]
    points[:, -1], points[:, 0] = lines[:, -1], lines[:, 0]
    return np.asarray(points)
