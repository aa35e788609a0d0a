"""Ridge regression that picks its own penalty."""

import numpy as np

from ..model.arrays import Floats
from .estimator import Regressor

_PENALTIES = np.logspace(2, -8, 41)


def principal_axes(centred: Floats) -> tuple[Floats, Floats]:
    """The directions of spread as columns, largest first, and the sum of squares along each."""
    wide = centred.shape[1] > len(centred)
    squares, vectors = np.linalg.eigh(centred @ centred.T if wide else centred.T @ centred)
    kept = np.flatnonzero(squares > 1e-12 * squares[-1])[::-1]
    squares, vectors = squares[kept], vectors[:, kept]
    return (centred.T @ vectors / np.sqrt(squares) if wide else vectors), squares


def centred(values: Floats) -> tuple[Floats, Floats]:
    """The rows less their mean, and that mean. A constant column becomes exactly zero."""
    mean = values[0] + (values - values[0]).mean(axis=0)
    return values - mean, mean


class TunedRidge(Regressor):
    """Linear regression with the one penalty, `alpha_`, of least leave-one-out squared error."""

    def _fit(self, X: Floats, Y: Floats) -> None:
        inputs, input_mean = centred(X)
        outcomes, outcome_mean = centred(Y)
        axes, squares = principal_axes(inputs)
        basis = inputs @ axes / np.sqrt(squares)
        loadings = basis.T @ outcomes
        penalties = _PENALTIES * squares.sum()
        self.alpha_ = 0.0
        if len(squares):
            shrinkage = squares / (squares + penalties[:, None])
            slack = 1 - 1 / len(X) - shrinkage @ (basis**2).T
            errors = [
                ((outcomes - basis @ (kept[:, None] * loadings)) ** 2).sum(axis=1) @ free**-2
                for kept, free in zip(shrinkage, slack, strict=True)
            ]
            self.alpha_ = float(penalties[np.argmin(errors)])
        self.coef_ = ((axes * np.sqrt(squares) / (squares + self.alpha_)) @ loadings).T
        self.intercept_ = outcome_mean - self.coef_ @ input_mean

    def _predict(self, X: Floats) -> Floats:
        return np.asarray(X @ self.coef_.T + self.intercept_)
