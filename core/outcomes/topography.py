"""The measures of the back's surface: its humps, shoulders, waist and asymmetry."""

from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from ..geometry.topography.measures import SURFACE_MEASURES
from ..model.arrays import Floats
from ..model.cohort import Visit
from ..model.curve import LEVEL_POSITIONS
from ..model.errors import InputError
from .outcome import Outcome

if TYPE_CHECKING:
    from ..geometry.topography.topography import Topography


@lru_cache(maxsize=2)
def topography_of(visit: Visit) -> "Topography":
    """Reads the visit's surface. The last two are kept, since several outcomes ask in turn."""
    # It needs scipy, which a study of curves alone need not wait for.
    from ..geometry.topography.topography import Topography

    if visit.surface is None:
        raise InputError("This visit has no surface.", "Import it with its scan.")
    return Topography.of(visit.surface.load(), visit.curve)


def curve_offsets(visits: Sequence[Visit]) -> Floats:
    """A row for each visit: x and y of its curve at each level, in hundredths of the span.

    At that scale they spread about as far as the measures do.
    """
    curves = (visit.curve for visit in visits)
    return np.array([(c.at(LEVEL_POSITIONS) - c.l5)[:, :2].ravel() * 100 / c.span for c in curves])


class TopographyOutcome(Outcome):
    """An observation is a value for each of its measures, in their order."""

    key = "topography"
    label = "Surface measures"
    needs_surface = True
    measures = SURFACE_MEASURES

    def observe(self, visit: Visit) -> Floats:
        return np.array(list(topography_of(visit).measures.values()))

    def measure(self, observed: Floats) -> dict[str, Floats]:
        return {each.key: values for each, values in zip(self.measures, observed.T, strict=True)}

    def inputs(self, before: Floats, visits: Sequence[Visit]) -> Floats:
        return np.hstack([before, curve_offsets(visits)])
