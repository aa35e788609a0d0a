"""A line down the back."""

import hashlib
from dataclasses import dataclass, field

import numpy as np

from .arrays import Floats, frozen_floats
from .errors import InputError
from .resampling import resample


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
