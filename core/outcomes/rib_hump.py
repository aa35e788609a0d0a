"""The back surface rotation at each level, and its largest value."""

from collections.abc import Sequence

import numpy as np

from ..geometry.measures import Measure
from ..model.arrays import Floats
from ..model.cohort import Visit
from ..model.curve import LEVELS
from .outcome import Outcome
from .topography import curve_offsets, topography_of


def rib_hump(rotation: Floats) -> float:
    """The largest of (levels,) rotations in degrees, with its sign; NaN if no level has one.

    C7 is left out: it has no ribs, and scans often have hair there.
    """
    below_neck = rotation[: LEVELS.index("C7")]
    known = below_neck[np.isfinite(below_neck)]
    return float(known[np.abs(known).argmax()]) if len(known) else float("nan")


class RibHump(Outcome):
    """An observation is degrees at each of LEVELS, positive where the right side stands out."""

    key = "rib_hump"
    label = "Largest rotation"
    needs_surface = True
    measures = (
        Measure(
            key,
            label,
            "°",
            "The largest tilt, at any level below the neck, of a ruler laid across both sides of "
            "the back, and the side that stands out.",
            (-90.0, 90.0),
            ("left", "right"),
            nonlinear=True,
            smallest_change=16,
            # Where two humps are alike in size, it flips from side to side.
            repeatable=False,
        ),
    )

    def observe(self, visit: Visit) -> Floats:
        return topography_of(visit).rotation

    def measure(self, observed: Floats) -> dict[str, Floats]:
        return {self.key: np.array([rib_hump(rotation) for rotation in observed])}

    def inputs(self, before: Floats, visits: Sequence[Visit]) -> Floats:
        return np.hstack([before, curve_offsets(visits)])
