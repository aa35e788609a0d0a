"""Kriging: a linear trend plus a Matérn process on the learned distance."""

import warnings

import numpy as np
from scipy.spatial.distance import cdist

from ..model.arrays import Floats
from ..model.errors import BackvalleyError
from .estimator import Regressor
from .lmnn import RegressionLMNN
from .neighbors import DistanceMixin
from .ridge import centred


def matern(scaled: Floats) -> Floats:
    return np.asarray((1 + scaled) * np.exp(-scaled))


class Kriging(DistanceMixin, Regressor):
    """A Gaussian process that tunes itself on its training cases."""

    def __init__(self, n_points: int | None = None) -> None:
        self.n_points = n_points

    def new_metric(self) -> RegressionLMNN:
        return RegressionLMNN()

    def _fit(self, X: Floats, Y: Floats) -> None:
        try:
            self._fit_metric(self.new_metric(), X, Y)
        except BackvalleyError as error:
            warnings.warn(f"Kriging uses Euclidean distance. {error.cause}", stacklevel=3)
            self._fit_metric(None, X, Y)
        (inputs, input_mean), (outcomes, outcome_mean) = centred(X), centred(Y)
        scale = (inputs**2).sum() / len(X) or 1.0
        linear, distances = inputs @ inputs.T / scale, cdist(self.points_, self.points_)
        self.length_ = 2 * distances.mean() or 1.0
        best = np.inf
        for mix in (0.0, 0.1, 1.0):
            values, vectors = np.linalg.eigh(1 + linear + mix * matern(distances / self.length_))
            for noise in np.logspace(-4, 1, 11):
                inverse = (vectors / (values + noise)) @ vectors.T
                dual = inverse @ outcomes
                error = ((dual / np.diag(inverse)[:, None]) ** 2).sum()
                if error < best:
                    best, self.dual_ = error, mix * dual
                    self.coef_ = dual.T @ inputs / scale
                    self.intercept_ = outcome_mean + dual.sum(0) - self.coef_ @ input_mean

    def _predict(self, X: Floats) -> Floats:
        local = matern(cdist(self._embed(X), self.points_) / self.length_) @ self.dual_
        return np.asarray(X @ self.coef_.T + self.intercept_ + local)
