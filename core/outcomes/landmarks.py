"""A visit's topography, with the corrections that a person has made to its landmarks."""

from functools import lru_cache
from threading import Lock
from typing import TYPE_CHECKING

import numpy as np

from ..model.arrays import Floats
from ..model.cohort import Point, Visit
from ..model.errors import InputError
from .topography import TopographyOutcome, topography_of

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


class CorrectedTopography(TopographyOutcome):
    uses_landmarks = True

    def observe(self, visit: Visit) -> Floats:
        return np.array(list(corrected_topography(visit).measures.values()))
