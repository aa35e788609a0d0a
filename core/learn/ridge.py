"""Ridge regression that picks its own penalty."""

import numpy as np

from ..model.arrays import Floats
from .estimator import TunedRegressor
from .svd import ThinSVD, centred, principal_axes

# Relative to the inputs' total sum of squares, so that units do not matter.
_PENALTIES = np.logspace(2, -8, 41)


class TunedRidge(TunedRegressor):
    """Linear regression with the one penalty, `alpha_`, of least leave-one-out squared error.

    It predicts `X @ coef_.T + intercept_`, where `coef_` is (outputs, features). It equals
    scikit-learn's `RidgeCV` on the same penalties, and is several times quicker on curves.
    """

    def _fit_patients(self, X: Floats, Y: Floats, rows: Floats) -> None:
        inputs, input_mean = centred(X)
        outcomes, outcome_mean = centred(Y)
        svd = ThinSVD.of(inputs)
        squares, loadings = svd.squares, svd.basis.T @ outcomes
        self.alpha_ = _best_penalty(svd, outcomes) if len(squares) else 0.0
        self.coef_ = (svd.axes * (np.sqrt(squares) / (squares + self.alpha_)) @ loadings).T
        self.intercept_ = outcome_mean - self.coef_ @ input_mean

    def _predict(self, X: Floats) -> Floats:
        return np.asarray(X @ self.coef_.T + self.intercept_)


def _best_penalty(svd: ThinSVD, outcomes: Floats) -> float:
    basis, squares = svd.basis, svd.squares
    # Curves have few components that count, and only those need enter the search.
    directions, spread = principal_axes(outcomes)
    outcomes = outcomes @ directions[:, spread > 1e-5 * spread.sum()]
    loadings = basis.T @ outcomes
    penalties = _PENALTIES * squares.sum()
    shrinkage = squares / (squares + penalties[:, None])
    slack = 1 - 1 / len(basis) - shrinkage @ (basis**2).T
    errors = [
        ((outcomes - basis @ (kept[:, None] * loadings)) ** 2).sum(axis=1) @ free**-2
        for kept, free in zip(shrinkage, slack, strict=True)
    ]
    return float(penalties[np.argmin(errors)])
