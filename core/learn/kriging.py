"""Kriging: a linear trend plus a Matérn process on the learned distance."""

import warnings
from typing import Any

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from ..model.arrays import Floats
from ..model.errors import BackvalleyError, InputError
from .estimator import TunedRegressor, require_choice, require_count
from .evidence import OutputGroup, averaged_fit, case_weights
from .lmnn import RegressionLMNN
from .neighbors import DistanceMixin
from .search import quick_squared_distances, row_blocks
from .svd import centred, principal_axes

# The kernels that are averaged: the input axes that the linear term draws on, the weight of the
# attributes in it, and the Matérn term's share.
_KERNELS = (
    ("own", 0.1, 0.0),
    ("plane", 0.1, 0.0),
    ("all", 0.1, 0.0),
    ("plane", 0.1, 0.1),
    ("all", 0.1, 0.1),
    ("all", 0.1, 0.5),
    ("all", 0.1, 0.95),
)
_ATTRIBUTE_KERNELS = (("plane", 0.0, 0.0), ("plane", 2.0, 0.0))
_FIRST_KERNEL = ("all", 0.1, 0.1)
# The Matérn length, in RMS distances of the cases from their mean.
_LENGTH = 2.0
# A metric learned from few cases has partly memorised their outcomes, which flatters the Matérn
# term. So its distance is blended with the Euclidean one, in equal parts at this many cases.
_CASES_FOR_HALF_TRUST = 400


def default_metric() -> RegressionLMNN:
    """A quick, rough metric: a closer fit would hardly change the prediction."""
    return RegressionLMNN(sample=1500, tol=0.01)


class Kriging(DistanceMixin, TunedRegressor):
    """A Gaussian process that tunes itself on its training cases.

    Args:
        metric: "lmnn" for `RegressionLMNN`, another transformer, or None for Euclidean distance.
        n_points: give it when the outcomes, and the first columns of the inputs, are curves of
            this many points (x, y, z, x, y, z, ...). Each axis is then tuned apart, and the
            input curve sets the prior mean.
    """

    def __init__(self, metric: Any = "lmnn", n_points: int | None = None) -> None:
        self.metric = metric
        self.n_points = n_points

    def new_metric(self) -> Any:
        if isinstance(self.metric, str):
            require_choice("metric", self.metric, ("lmnn",))
            return default_metric()
        return super().new_metric()

    def _fit_patients(self, X: Floats, Y: Floats, rows: Floats) -> None:
        self._require_curves(X, Y)
        metric = self.new_metric()
        try:
            self._fit_metric(metric, X, Y)
        except BackvalleyError as error:
            message = f"Kriging uses Euclidean distance, as no metric was learned. {error.cause}"
            warnings.warn(message, stacklevel=3)
            self._fit_metric(None, X, Y)
        inputs, input_mean = centred(X)
        outcomes, outcome_mean = centred(Y)
        trend = Trend(inputs, outcomes, self.n_points)
        self._blend_distances(inputs, self.points_, trend.axes)
        if len(rows) > len(X):
            self.points_ = self._embed(rows).copy()
        local = MaternFeatures(self._kernel_points(X))

        features = np.hstack([inputs @ trend.projection, local.values])
        remainder = outcomes - inputs @ trend.prior_mean
        spread = _spread(local.values)
        local_prior = np.full(local.values.shape[1], 1 / spread**2 if spread > 1e-6 else 0.0)

        def prior(axis: int, sources: str, attributes: float, share: float) -> Floats:
            linear_prior = trend.prior(axis, sources, attributes)
            return np.concatenate([(1 - share) * linear_prior, share * local_prior])

        kernels = _KERNELS + _ATTRIBUTE_KERNELS * trend.has_attributes
        if self.n_points is None:
            kernels = tuple(kernel for kernel in kernels if kernel[0] == "all")
        groups = [
            OutputGroup(columns, [prior(axis, *kernel) for kernel in kernels])
            for axis, columns in enumerate(trend.outputs)
        ]
        weights = case_weights(features, remainder, prior(0, *_FIRST_KERNEL))
        coefficients, intercept = averaged_fit(features, remainder, weights, groups)

        linear, nonlinear = np.split(coefficients, [trend.projection.shape[1]])
        self.coef_ = (trend.prior_mean + trend.projection @ linear).T
        self.intercept_ = outcome_mean + intercept - self.coef_ @ input_mean
        self.landmarks_ = local.landmarks
        self.landmark_weights_ = local.landmark_weights(nonlinear)

    def _predict(self, X: Floats) -> Floats:
        predicted = X @ self.coef_.T + self.intercept_
        for rows in row_blocks(len(X), len(self.landmarks_)):
            kernel = matern(self._kernel_points(X[rows]), self.landmarks_)
            predicted[rows] += kernel @ self.landmark_weights_
        return np.asarray(predicted)

    def _blend_distances(self, inputs: Floats, learned: Floats, axes: Floats) -> None:
        trust = 0.0 if self.metric_ is None else len(inputs) / (len(inputs) + _CASES_FOR_HALF_TRUST)
        self.learned_scale_ = np.sqrt(trust) / (_LENGTH * (_spread(learned) or 1))
        self.euclidean_map_ = axes * np.sqrt(1 - trust) / (_LENGTH * (_spread(inputs) or 1))

    def _kernel_points(self, X: Floats) -> Floats:
        """Points between which plain distance is the blended distance, in Matérn lengths."""
        learned = [] if self.metric_ is None else [self.learned_scale_ * self._embed(X)]
        return np.hstack([*learned, X @ self.euclidean_map_])

    def _require_curves(self, X: Floats, Y: Floats) -> None:
        if self.n_points is None:
            return
        require_count("n_points", self.n_points)
        if not Y.shape[1] == 3 * self.n_points <= X.shape[1]:
            raise InputError(
                f"Curves of {self.n_points} points take {3 * self.n_points} columns, but the "
                f"inputs have {X.shape[1]} and the outcomes {Y.shape[1]}.",
                "Leave n_points unset if they are not curves.",
            )


def _spread(points: Floats) -> float:
    """The RMS distance of the points from their mean."""
    return float(np.linalg.norm(centred(points)[0]) / np.sqrt(len(points)))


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
        prior_mean: the linear map that the fit shrinks towards, (inputs, outcomes).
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

        self.prior_mean = np.zeros((width, outcomes.shape[1]))
        if n_points:
            shares = [_carry_over(inputs[:, axis], outcomes[:, axis]) for axis in self.outputs]
            np.fill_diagonal(self.prior_mean[:end], np.tile(shares, n_points))

    def prior(self, axis: int, sources: str, attributes: float) -> Floats:
        """Each feature's prior variance, for predicting `axis`."""
        variances = _SOURCES[sources][axis] if len(self.outputs) == 3 else (1.0,)
        return np.repeat([*variances, attributes], self._sizes)


def _carry_over(before: Floats, after: Floats) -> float:
    """The one slope from `before` to `after` over all points, drawn towards its expected value."""
    squares, products = (before**2).sum(), (before * after).sum()
    if squares == 0:
        return 0.0
    shrinkage = ((after - products / squares * before) ** 2).sum() / len(before) / _CARRY_OVER_SD**2
    return float((products + shrinkage * _CARRY_OVER) / (squares + shrinkage))


def matern(points: Floats, landmarks: Floats) -> Floats:
    """The Matérn 3/2 kernel, (points, landmarks), for coordinates in units of its length."""
    centre = landmarks.mean(axis=0)
    landmarks = landmarks - centre
    kernel = np.empty((len(points), len(landmarks)))
    for rows in row_blocks(*kernel.shape):
        distances = np.sqrt(quick_squared_distances(points[rows] - centre, landmarks))
        kernel[rows] = (1 + distances) * np.exp(-distances)
    return kernel


class MaternFeatures:
    """Features whose products give the kernel: exactly up to 500 cases, and at low rank above.

    This is Nyström's approximation, on landmarks taken evenly from the cases.
    """

    def __init__(self, points: Floats) -> None:
        count = min(len(points), int(np.clip(len(points) // 10, 500, 1000)))
        chosen = np.linspace(0, len(points) - 1, count).round().astype(int)
        self.landmarks = points[chosen]
        kernel = matern(points, self.landmarks)
        # The jitter lets landmarks coincide.
        self._factor = cholesky(kernel[chosen] + 1e-8 * np.eye(count), lower=True)
        self.values: Floats = solve_triangular(self._factor, kernel.T, lower=True).T

    def landmark_weights(self, coefficients: Floats) -> Floats:
        """Coefficients of the features, as coefficients of the kernel at the landmarks."""
        return np.asarray(solve_triangular(self._factor, coefficients, lower=True, trans="T"))
