"""Metric learning for kernel regression (Weinberger and Tesauro, 2007), for many outputs."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize

from ..model.arrays import Floats
from ..model.errors import InputError
from .estimator import Regressor, checked_cases, require_count
from .mahalanobis import MahalanobisLearner, Whitening
from .neighbors import DistanceMixin
from .search import quick_squared_distances, row_blocks
from .svd import centred


def gaussian_weights(squared: Floats) -> Floats:
    """exp(-squared distance), with each row scaled to sum to 1."""
    # The floor keeps clear of subnormal numbers, on which arithmetic is many times slower.
    weights = np.exp(np.maximum(squared.min(axis=1, keepdims=True) - squared, -100))
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))


def leave_one_out_loss(factor: Floats, inputs: Floats, outcomes: Floats) -> tuple[float, Floats]:
    """The squared error of predicting each case from the others, and its gradient in `factor`."""
    mapped = inputs @ factor.T
    loss, pulls, totals = 0.0, np.zeros_like(mapped), np.zeros(len(inputs))
    for rows in row_blocks(len(inputs), len(inputs)):
        squared = quick_squared_distances(mapped[rows], mapped)
        np.fill_diagonal(squared[:, rows], np.inf)
        weights = gaussian_weights(squared)
        predicted = weights @ outcomes
        errors = predicted - outcomes[rows]
        loss += float((errors**2).sum())
        # Half the loss's slope in each squared distance. Every row of it sums to zero.
        slopes = weights * ((errors * predicted).sum(axis=1)[:, None] - errors @ outcomes.T)
        pulls[rows] += slopes @ mapped
        pulls += slopes.T @ mapped[rows]
        totals += slopes.sum(axis=0)
    return loss, 4 * (totals[:, None] * mapped - pulls).T @ inputs


class MLKR(MahalanobisLearner):
    """The metric under which a Gaussian-weighted mean of the other cases predicts each one best.

    Args:
        n_components: how many principal components of the inputs to use, or None for all.
        max_iter: the most steps of L-BFGS, from the Euclidean metric at its best scale.
        max_cases: larger cohorts are thinned evenly, as time grows with the square of the cases.

    `objective_` is the leave-one-out squared error, as a share of the outcomes' variance.
    """

    def __init__(
        self, n_components: int | None = 20, max_iter: int = 20, max_cases: int = 3000
    ) -> None:
        self.n_components = n_components
        self.max_iter = max_iter
        self.max_cases = max_cases

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from `X`, (cases, features), and outcomes `y`, (cases,) or (cases, outputs)."""
        require_count("max_iter", self.max_iter)
        require_count("max_cases", self.max_cases)
        if self.n_components is not None:
            require_count("n_components", self.n_components)
        inputs, outcomes = checked_cases(self, X, y)
        if len(inputs) < 2:
            raise InputError("A metric cannot be learned from 1 sample.", "Add cases.")
        whitening = Whitening.of(inputs, self.n_components)
        euclidean = np.diag(whitening.spreads / np.linalg.norm(whitening.spreads))
        used = np.linspace(0, len(inputs) - 1, min(len(inputs), self.max_cases)).astype(int)
        points = whitening.apply(inputs[used]) @ euclidean
        targets = centred(outcomes[used].reshape(len(used), -1))[0]
        targets /= np.linalg.norm(targets) or 1.0
        shape = euclidean.shape

        def loss(flat: Floats) -> tuple[float, Floats]:
            value, gradient = leave_one_out_loss(flat.reshape(shape), points, targets)
            return value, gradient.ravel()

        starts = [scale * np.eye(shape[0]).ravel() for scale in (1, 2, 4, 8, 16)]
        start = min(starts, key=lambda flat: loss(flat)[0])
        result = minimize(loss, start, (), "L-BFGS-B", True, options={"maxiter": self.max_iter})
        self._keep(whitening, result.x.reshape(shape) @ euclidean)
        self.objective_, self.n_iter_ = float(result.fun), max(1, int(result.nit))
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = tags.target_tags.multi_output = True
        return tags


class KernelRegressor(DistanceMixin, Regressor):
    """Predicts the mean of all outcomes, weighted by exp(-squared distance).

    `metric` is a transformer that sets that distance and its scale, such as `MLKR()`. With None the
    inputs must be at that scale already, as they are after `MLKR` in a pipeline.
    """

    def __init__(self, metric: Any = None) -> None:
        self.metric = metric

    def _fit(self, X: Floats, Y: Floats) -> None:
        self._fit_metric(self.new_metric(), X, Y)
        self.outcomes_ = Y.copy()

    def _predict(self, X: Floats) -> Floats:
        queries, index = self._embed(X), self._index()
        return np.concatenate(
            [
                gaussian_weights(index.distances(queries[rows]) ** 2) @ self.outcomes_
                for rows in row_blocks(len(X), len(self.points_))
            ]
        )
