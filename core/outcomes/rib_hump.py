"""The back surface rotation at each level, whose largest value is the rib hump."""

from collections.abc import Sequence

import numpy as np

from ..geometry.measures import Measure
from ..geometry.surface_rotation import rib_hump, surface_rotation
from ..model.arrays import Floats
from ..model.cohort import Visit
from ..model.curve import LEVEL_POSITIONS
from .outcome import Outcome


class RibHump(Outcome):
    """An observation is degrees at each of LEVELS, positive where the right side stands out."""

    key = "rib_hump"
    label = "Rib hump"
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
        ),
    )

    def observe(self, visit: Visit) -> Floats:
        assert visit.surface
        return surface_rotation(visit.surface.load(), visit.curve)

    def measure(self, observed: Floats) -> dict[str, Floats]:
        return {self.key: np.array([rib_hump(rotation) for rotation in observed])}

    def inputs(self, before: Floats, visits: Sequence[Visit]) -> Floats:
        # In hundredths of the span, the curve's offsets spread about as far as the degrees do.
        curves = (visit.curve for visit in visits)
        offsets = [(c.at(LEVEL_POSITIONS) - c.l5)[:, :2].ravel() * 100 / c.span for c in curves]
        return np.hstack([before, offsets])
