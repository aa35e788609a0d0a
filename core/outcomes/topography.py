"""The measures of the back's surface, from its landmarks as found or as a person corrected them."""

from collections.abc import Sequence
from functools import lru_cache
from threading import Lock
from typing import TYPE_CHECKING

import numpy as np

from ..geometry.topography.measures import SURFACE_MEASURES
from ..model.arrays import Floats
from ..model.cohort import Point, Visit
from ..model.curve import LEVEL_POSITIONS
from ..model.errors import InputError
from .outcome import Outcome

if TYPE_CHECKING:
    from ..geometry.topography.topography import Topography


# They are the curve's ends, and move only with it.
FIXED_LANDMARKS = ("c7", "l5")
# The outline lies at the skin's edge, so a landmark may be put this far beside it, mm.
_FARTHEST_OFF = 15.0
# Enough for one patient's visits.
_KEPT = 8
# As found, by scan and curve, so that a correction reads no file.
_FOUND: dict[object, "Topography"] = {}
_LOCK = Lock()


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
    uses_landmarks = True
    measures = SURFACE_MEASURES

    def observe(self, visit: Visit) -> Floats:
        return np.array(list(corrected_topography(visit).measures.values()))

    def measure(self, observed: Floats) -> dict[str, Floats]:
        return {each.key: values for each, values in zip(self.measures, observed.T, strict=True)}

    def inputs(self, before: Floats, visits: Sequence[Visit]) -> Floats:
        return np.hstack([before, curve_offsets(visits)])


@lru_cache(_KEPT)
def corrected_topography(visit: Visit) -> "Topography":
    """That of the visit's scan, with `visit.landmarks` in place of those that were found."""
    key = visit.surface, visit.curve.digest
    with _LOCK:
        found = _FOUND.get(key)
    found = found or topography_of(visit)
    with _LOCK:
        _FOUND[key] = _FOUND.pop(key, found)
        if len(_FOUND) > _KEPT:
            del _FOUND[next(iter(_FOUND))]
    points = {name: None if p is None else np.array(p) for name, p in visit.landmarks.items()}
    return found.corrected(points) if points else found


def landmark_at(back: "Topography", key: str, x: float, z: float) -> Point:
    """The point on the skin at (x, z) in LPS mm, if the landmark `key` can lie there."""
    relief = back.relief
    skin = relief.depth.points
    if np.hypot(skin[:, 0] - x, skin[:, 2] - z).min(initial=np.inf) > _FARTHEST_OFF:
        raise InputError("The scan shows no skin there.", "Put the landmark on the back.")
    side = "left" if x > np.interp(z, relief.depth.z, relief.midline[:, 0]) else "right"
    if "_" in key and not key.endswith(side):
        raise InputError(f"That is the patient's {side} side.", "Put the landmark on the other.")
    return x, float(relief.point(x, z)[1]), z
