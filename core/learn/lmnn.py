"""Large-margin nearest-neighbour metrics, for regression and for classification."""

from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize
from scipy.spatial.distance import cdist

from ..model.arrays import Bools, Floats, Ints
from ..model.errors import FitError, InputError
from .mahalanobis import MahalanobisLearner, Whitening, validated

Solver = Literal["lbfgs", "sdp"]
Mining = Literal["all", "hard", "semi-hard"]
Targets = Literal["input", "outcome"]
Indicator = Literal["impostor", "printed"]


class _LargeMargin(MahalanobisLearner):
    mu: float
    n_components: int | None

    def _solve(self, inputs: Floats, targets: Ints, weights: Bools) -> Self:
        whitening = Whitening.of(inputs, self.n_components)
        points = whitening.apply(inputs)
        n, d = points.shape
        rows = np.arange(n)[:, None]
        history: list[float] = []

        def loss(flat: Floats, width: float) -> tuple[float, Floats]:
            mapped = points @ flat.reshape(d, d).T
            far = cdist(mapped, mapped, "sqeuclidean")
            near = far[rows, targets]
            excess = np.maximum(1 + near[:, :, None] - far[:, None], 0) * weights
            slope = np.minimum(excess / width, 1)
            pull = (1 - self.mu) * near.sum()
            history.append(pull + self.mu * excess.sum())
            pairs = -self.mu * slope.sum(1)
            np.add.at(pairs, (rows, targets), 1 - self.mu + self.mu * slope.sum(2))
            pairs += pairs.T
            gradient = 2 * mapped.T @ (np.diag(pairs.sum(1)) - pairs) @ points
            return pull + self.mu * (slope * (excess - width * slope / 2)).sum(), gradient.ravel()

        flat = np.eye(d).ravel() / 3
        for width in (0.5, 0.1, 0.02):
            flat = minimize(loss, flat, (width,), "L-BFGS-B", True, options={"maxiter": 60}).x
        if history[-1] >= 0.9999 * self.mu * weights.sum():
            raise FitError("The best metric is zero: it tells no cases apart.", "Raise mu.")
        self._keep(whitening, flat.reshape(d, d))
        self.targets_, self.history_, self.n_iter_ = targets, np.array(history), len(history)
        self.objective_, self.gap_ = history[-1], 1.0
        return self


def _nearest(distances: Floats, count: int) -> Ints:
    if len(distances) < count + 2:
        raise InputError(f"{count} targets need at least {count + 2} cases.")
    others = distances + np.diag(np.full(len(distances), np.inf))
    return np.argsort(others, kind="stable")[:, :count]


class RegressionLMNN(_LargeMargin):
    """A metric under which near inputs have near outcomes."""

    def __init__(
        self,
        n_targets: int = 3,
        mu: float = 0.5,
        n_components: int | None = 20,
        targets: Targets = "input",
        indicator: Indicator = "impostor",
        margin: float = 1.0,
        solver: Solver = "lbfgs",
        mining: Mining = "all",
        sample: int | None = None,
        random_state: int | None = 0,
    ) -> None:
        self.n_targets = n_targets
        self.mu = mu
        self.n_components = n_components
        self.targets = targets
        self.indicator = indicator
        self.margin = margin
        self.solver = solver
        self.mining = mining
        self.sample = sample
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        inputs, outcomes = validated(self, X, y, multi_output=True, y_numeric=True)
        outcomes = outcomes.reshape(len(inputs), -1)
        by_input, by_outcome = cdist(inputs, inputs), cdist(outcomes, outcomes)
        targets = _nearest(by_input if self.targets == "input" else by_outcome, self.n_targets)
        rows = np.arange(len(inputs))[:, None]
        weights = by_outcome[:, None] > by_outcome[rows, targets][:, :, None]
        if self.indicator == "printed":
            weights |= by_input[:, None] > by_input[rows, targets][:, :, None]
        return self._solve(inputs, targets, weights)


class LMNN(_LargeMargin):
    """A metric under which near inputs have the same label."""

    def __init__(
        self,
        n_targets: int = 3,
        mu: float = 0.5,
        n_components: int | None = None,
        margin: float = 1.0,
        solver: Solver = "lbfgs",
        mining: Mining = "all",
        sample: int | None = None,
        random_state: int | None = 0,
    ) -> None:
        self.n_targets = n_targets
        self.mu = mu
        self.n_components = n_components
        self.margin = margin
        self.solver = solver
        self.mining = mining
        self.sample = sample
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        inputs, labels = validated(self, X, y)
        differ = labels[:, None] != labels
        targets = _nearest(np.where(differ, np.inf, cdist(inputs, inputs)), self.n_targets)
        return self._solve(inputs, targets, np.repeat(differ[:, None], self.n_targets, 1))
