"""The whole back as an outcome: what changes in the skin, besides following the curve."""

from collections.abc import Sequence

import numpy as np

from ..geometry.skin import COLUMNS, ROWS, radii_of, smoothed
from ..model.arrays import Floats
from ..model.cohort import Visit
from .outcome import Outcome

_CURVE_POINTS = 20


class SurfaceOutcome(Outcome):
    """An observation is a back's radii: see `geometry.skin`. Any of a study's methods learns it."""

    key = "surface"
    label = "Surface"
    measures = ()
    method = "mean"
    needs_surface = True
    components = 24

    def observe(self, visit: Visit) -> Floats:
        assert visit.surface
        # To about a tenth of a millimetre, which keeps a study's file small.
        return radii_of(visit.surface.load(), visit.curve).astype(np.float16)

    def measure(self, observed: Floats) -> dict[str, Floats]:
        return {}

    def inputs(self, before: Floats, visits: Sequence[Visit]) -> Floats:
        """The skin and the curve, scaled so that an RMS millimetre of either counts the same."""
        curves = [
            (visit.curve.resampled(_CURVE_POINTS) - visit.curve.l5).ravel() for visit in visits
        ]
        skins = before.reshape(len(before), -1).astype(float)
        return np.hstack([skins / np.sqrt(ROWS * COLUMNS), curves / np.sqrt(_CURVE_POINTS)])

    def decode(self, vectors: Floats, before: Floats) -> Floats:
        changes = vectors.reshape(before.shape)
        return np.asarray(before + list(map(smoothed, changes, before)))


SURFACE = SurfaceOutcome()
