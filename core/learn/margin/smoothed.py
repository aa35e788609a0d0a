"""The smooth loss that one round of the fast solver descends: an augmented Lagrangian.

Each hinge becomes a Huber curve whose slope at the margin is the triplet's multiplier. Its slopes
where a round ends are the next round's multipliers, so the smoothing leaves no bias at the end.
"""

import numpy as np

from ...model.arrays import Floats
from .triplets import Triplets

# Single precision halves the time of a step. Objectives and bounds are worked out in double.
PRECISION = np.float32


class SmoothedHinges:
    """The hinges of one block's triplets."""

    def __init__(
        self, points: Floats, triplets: Triplets, multipliers: Floats, width: float
    ) -> None:
        self._triplets = triplets
        self._steps = np.array(triplets.steps(points).T, dtype=PRECISION, order="C")
        self._shifts = multipliers + 1 / width
        self._width = width
        self.slopes = multipliers  # at the factor last given to `loss`

    def loss(self, factor: Floats) -> tuple[float, Floats]:
        """The value, and half its gradient."""
        mapped = factor.astype(PRECISION) @ self._steps
        ramp = self._ramp(mapped)
        self.slopes = slopes = np.minimum(np.maximum(ramp, 0.0), 1.0)
        on_near, on_far = self._triplets.on_pairs(slopes)
        mapped *= (on_near - on_far).astype(PRECISION)
        return self._width * (slopes @ ramp - slopes @ slopes / 2), mapped @ self._steps.T

    def bending(self, factor: Floats) -> Floats:
        """The Hessian's diagonal in M, which only the triplets on the Huber curve's bend add to."""
        ramp = self._ramp(factor.astype(PRECISION) @ self._steps)
        bent = np.flatnonzero((ramp > 0) & (ramp < 1))
        near = self._steps.take(self._triplets.near[bent], axis=1).astype(float)
        far = self._steps.take(self._triplets.far[bent], axis=1).astype(float)
        squares = (np.square(near), np.square(far), near * far)
        of_near, of_far, of_both = (square @ square.T for square in squares)
        return np.asarray(np.abs(of_near + of_far - 2 * of_both) / self._width)

    def _ramp(self, mapped: Floats) -> Floats:
        lengths = np.einsum("ij,ij->j", mapped, mapped).astype(float) / self._width
        near, far = self._triplets.near, self._triplets.far
        return np.asarray(lengths.take(near) - lengths.take(far) + self._shifts)


class SmoothedLoss:
    """trace(L `pull` L') and the hinges, as a function of the flattened factor L."""

    def __init__(self, pull: Floats, parts: list[SmoothedHinges]) -> None:
        self._pull = pull
        self._parts = parts

    def __call__(self, flat: Floats) -> tuple[float, Floats]:
        factor = flat.reshape(self._pull.shape)
        half_gradient = factor @ self._pull
        value = float(np.vdot(half_gradient, factor))
        for part in self._parts:
            hinges, half = part.loss(factor)
            value += hinges
            half_gradient += half
        return value, 2 * half_gradient.ravel()
