"""The back-valley curve as an outcome: registered, and divided by the span before surgery."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..geometry.measures import MEASURES, measure_curves
from ..model.arrays import Floats
from ..model.cohort import Visit
from .outcome import Outcome

Registration = Literal["l5", "rigid"]


@dataclass
class CurveOutcome(Outcome):
    """An observation is (points, 3) in LPS mm, evenly spaced from L5. Every method predicts it."""

    points: int = 50
    registration: Registration = "l5"

    key = "curve"
    label = "Curve"
    measures = MEASURES

    def observe(self, visit: Visit) -> Floats:
        return visit.curve.resampled(self.points)

    def measure(self, observed: Floats) -> dict[str, Floats]:
        return measure_curves(observed)

    def inputs(self, before: Floats, visits: Sequence[Visit]) -> Floats:
        return self.encode(before, before)

    def encode(self, observed: Floats, before: Floats) -> Floats:
        """(cases, 3 x points) in spans. Only `before` sets the scale and the rotation."""
        if self.registration == "rigid":
            placed = (observed - observed.mean(axis=1, keepdims=True)) @ _uprighting(before).mT
        else:
            placed = observed - observed[:, :1]
        return np.asarray(placed / spans(before)[:, None, None]).reshape(-1, 3 * before.shape[1])

    def decode(self, vectors: Floats, before: Floats) -> Floats:
        """In mm and against the true vertical, each curve starting at the L5 of its `before`."""
        curves = vectors.reshape(before.shape) * spans(before)[:, None, None]
        if self.registration == "rigid":
            curves = curves @ _uprighting(before)
        return np.asarray(curves - curves[:, :1] + before[:, :1])

    def errors(self, predicted: Floats, true: Floats) -> Floats:
        """The 3D distance at each point in mm, with both curves at one L5."""
        offsets = predicted - true
        return np.asarray(np.linalg.norm(offsets - offsets[:, :1], axis=2))


def spans(curves: Floats) -> Floats:
    """The distance from L5 to C7 of each of (cases, points, 3) curves."""
    return np.asarray(np.linalg.norm(curves[:, -1] - curves[:, 0], axis=-1))


def _uprighting(before: Floats) -> Floats:
    """The smallest rotations that stand each chord upright: they add no twist about it."""
    chords = (before[:, -1] - before[:, 0]) / spans(before)[:, None]
    cross = np.cross(np.eye(3), np.cross(chords, (0.0, 0.0, 1.0))[:, None])
    return np.asarray(np.eye(3) + cross + cross @ cross / (1 + chords[:, 2, None, None]))
