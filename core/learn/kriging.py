"""Kriging: a linear trend plus a Matérn process on the learned distance."""

import warnings
from typing import Any

import numpy as np

from ..model.arrays import Floats
from ..model.errors import BackvalleyError, InputError
from .estimator import require_choice, require_count
from .evidence import Group, averaged_fit, case_weights
from .lmnn import RegressionLMNN
from .matern import MaternFeatures, matern
from .neighbors import DistanceMixin
from .search import row_blocks
from .spectrum import centred
from .trend import Trend
from .tuned import TunedRegressor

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
    """More cases or a closer optimum would cost time and hardly change the prediction."""
    return RegressionLMNN(sample=1500, tol=0.01)


class Kriging(DistanceMixin, TunedRegressor):
    """A Gaussian process that tunes itself on its training cases.

    Args:
        metric: "lmnn" for `RegressionLMNN`, another transformer, or None for Euclidean distance.
        n_points: give it when the outcomes, and the first columns of the inputs, are curves of
            this many points (x, y, z, x, y, z, ...). Each axis is then tuned apart, and the
            input curve serves as a first guess.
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
        remainder = outcomes - inputs @ trend.first_guess
        spread = _spread(local.values)
        local_prior = np.full(local.values.shape[1], 1 / spread**2 if spread > 1e-6 else 0.0)

        def prior(axis: int, sources: str, attributes: float, share: float) -> Floats:
            linear_prior = trend.prior(axis, sources, attributes)
            return np.concatenate([(1 - share) * linear_prior, share * local_prior])

        kernels = _KERNELS + _ATTRIBUTE_KERNELS * trend.has_attributes
        if self.n_points is None:
            kernels = tuple(kernel for kernel in kernels if kernel[0] == "all")
        groups = [
            Group(columns, [prior(axis, *kernel) for kernel in kernels])
            for axis, columns in enumerate(trend.outputs)
        ]
        weights = case_weights(features, remainder, prior(0, *_FIRST_KERNEL))
        coefficients, intercept = averaged_fit(features, remainder, weights, groups)

        linear, nonlinear = np.split(coefficients, [trend.projection.shape[1]])
        self.coef_ = (trend.first_guess + trend.projection @ linear).T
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
