"""The problem written out in full, with none of the solvers' code."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from backvalley.core.learn.lmnn import LMNN


class Literal:
    """An estimator's targets and weights on some cases, and the loss that they define."""

    def __init__(self, model, X, y):
        self.mu, self.margin = model.mu, model.margin
        rows = np.arange(len(X))[:, None]
        by_input = cdist(X, X)
        if isinstance(model, LMNN):
            by_outcome = (y[:, None] != y).astype(float)
            ranking = by_input + 1e9 * by_outcome
        else:
            by_outcome = cdist(y, y)
            ranking = by_input if model.targets == "input" else by_outcome
        others = np.where(np.eye(len(X), dtype=bool), np.inf, ranking)
        self.targets = others.argsort(kind="stable")[:, : model.n_targets]
        beyond = by_input[:, None] > by_input[rows, self.targets][:, :, None]
        self.weights = by_outcome[:, None] > by_outcome[rows, self.targets][:, :, None]
        if getattr(model, "indicator", None) == "printed":
            self.weights |= beyond
        if model.mining == "semi-hard":
            self.weights &= beyond
        if model.mining != "all":
            allowed = np.where(self.weights, by_input[:, None], np.inf)
            self.weights &= allowed.argsort(kind="stable").argsort() < model.n_impostors

    def loss(self, mapped):
        distances = cdist(mapped, mapped, "sqeuclidean")
        near = np.take_along_axis(distances, self.targets, axis=1)
        hinges = np.maximum(self.margin + near[:, :, None] - distances[:, None], 0)
        return (1 - self.mu) * near.sum() + self.mu * hinges[self.weights].sum()

    def optimum(self, X):
        import cvxpy as cp

        outer = np.einsum("ijk,ijl->ijkl", *[X[:, None] - X] * 2).reshape(len(X), len(X), -1)
        near = outer[np.arange(len(X))[:, None], self.targets]
        anchor, rank, impostor = np.nonzero(self.weights)
        flat = cp.vec(cp.Variable((X.shape[1],) * 2, PSD=True), order="C")
        hinges = cp.pos(self.margin + (near[anchor, rank] - outer[anchor, impostor]) @ flat)
        loss = (1 - self.mu) * near.sum(axis=(0, 1)) @ flat + self.mu * cp.sum(hinges)
        return cp.Problem(cp.Minimize(loss)).solve(solver=cp.CLARABEL)


@pytest.fixture
def literal():
    return Literal


@pytest.fixture
def cases():
    """Inputs of unequal spread, with outcomes or labels that follow two of them."""

    def make(model, count=30, features=4, seed=0):
        random = np.random.default_rng(seed)
        X = random.normal(size=(count, features))
        y = np.tanh(X[:, :2]) + 0.2 * random.normal(size=(count, 2))
        if isinstance(model, LMNN):
            y = y[:, 0].argsort().argsort() * 3 // count
        return X * np.linspace(1, 3, features), y

    return make
