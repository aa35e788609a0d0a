"""The linear part of kriging: its first guess, its features and their prior variances."""

import numpy as np

from ..model.arrays import Floats
from .spectrum import principal_axes

# For each axis of a curve. Finer detail costs time, and hardly changes a prediction.
_FEWEST_COMPONENTS, _CASES_A_COMPONENT, _MOST_COMPONENTS = 16, 8, 40
_PLAIN_COMPONENTS = 500
# A component's variance is raised to this power: fine detail says more than its size suggests.
_VARIANCE_POWER = 0.75
# Before any cases are seen, this share of a curve's own shape is expected to outlast surgery.
_CARRY_OVER, _CARRY_OVER_SD = 0.5, 0.15
# For predicting x, y and z (rows), the share of the prior variance that each input axis has.
# A mirror image changes x alone, so y and z should say more of each other than x does of either.
_SOURCES = {
    "own": ((0.98, 0.01, 0.01), (0.01, 0.98, 0.01), (0.01, 0.01, 0.98)),
    "plane": ((0.8, 0.1, 0.1), (0.02, 0.79, 0.19), (0.02, 0.19, 0.79)),
    "all": ((1 / 3,) * 3,) * 3,
}


class Trend:
    """Built from centred cases. With `n_points` they are curves, and x, y and z are kept apart.

    Attributes:
        outputs: the outcome columns of each axis.
        axes: orthonormal directions that span the inputs, (inputs, features).
        projection: the same directions, scaled to give the features.
        first_guess: the linear map that the fit shrinks towards, (inputs, outcomes).
    """

    def __init__(self, inputs: Floats, outcomes: Floats, n_points: int | None) -> None:
        cases, width = inputs.shape
        end = width if n_points is None else 3 * n_points
        self.has_attributes = end < width
        self.outputs = [slice(a, end, 3) for a in range(3)] if n_points else [slice(None)]
        per_axis = min(max(cases // _CASES_A_COMPONENT, _FEWEST_COMPONENTS), _MOST_COMPONENTS)
        limit = per_axis if n_points else _PLAIN_COMPONENTS
        total = (inputs[:, :end] ** 2).sum()

        blocks, scales = [], []
        for columns in self.outputs:
            directions, squares = principal_axes(inputs[:, columns])
            # An axis that varies only by rounding must not be scaled up to match the others.
            squares = squares[squares > 1e-16 * total][:limit]
            blocks.append(np.zeros((width, len(squares))))
            blocks[-1][columns] = directions[:, : len(squares)]
            variances = squares**_VARIANCE_POWER
            scales.append(np.sqrt(cases * variances / variances.sum() / squares))
        blocks.append(np.eye(width, width - end, -end))
        scales.append(np.full(width - end, np.sqrt(cases / (total or cases))))
        self.axes = np.hstack(blocks)
        self.projection = self.axes * np.concatenate(scales)
        self._sizes = [len(scale) for scale in scales]

        self.first_guess = np.zeros((width, outcomes.shape[1]))
        if n_points:
            shares = [_carry_over(inputs[:, axis], outcomes[:, axis]) for axis in self.outputs]
            np.fill_diagonal(self.first_guess[:end], np.tile(shares, n_points))

    def prior(self, axis: int, sources: str, attributes: float) -> Floats:
        """Each feature's prior variance, for predicting `axis`."""
        variances = _SOURCES[sources][axis] if len(self.outputs) == 3 else (1.0,)
        return np.repeat([*variances, attributes], self._sizes)


def _carry_over(before: Floats, after: Floats) -> float:
    """The one slope from `before` to `after` over all points, drawn towards its expected value."""
    squares, products = (before**2).sum(), (before * after).sum()
    if squares == 0:
        return 0.0
    doubt = ((after - products / squares * before) ** 2).sum() / len(before) / _CARRY_OVER_SD**2
    return float((products + doubt * _CARRY_OVER) / (squares + doubt))
