import numpy as np
import pytest
from scipy.optimize import approx_fprime

from backvalley.core.learn import search
from backvalley.core.learn.mlkr import MLKR, KernelRegressor, leave_one_out_loss


@pytest.fixture
def problem(monkeypatch):
    monkeypatch.setattr(search, "_BLOCK_CELLS", 100)
    rng = np.random.default_rng(0)
    return rng.normal(size=(2, 4)), rng.normal(size=(18, 4)), rng.normal(size=(18, 3))


def test_gradient_matches_finite_differences(problem):
    factor, X, Y = problem
    numeric = approx_fprime(factor.ravel(), lambda f: leave_one_out_loss(f.reshape(2, 4), X, Y)[0])
    assert leave_one_out_loss(*problem)[1].ravel() == pytest.approx(numeric, abs=1e-4)


def test_loss_is_the_regressors_leave_one_out_error(problem):
    factor, X, Y = problem
    mapped = X @ factor.T
    predicted = [
        KernelRegressor().fit(np.delete(mapped, i, 0), np.delete(Y, i, 0)).predict(mapped[[i]])[0]
        for i in range(len(X))
    ]
    assert leave_one_out_loss(*problem)[0] == pytest.approx(((predicted - Y) ** 2).sum())


def test_each_output_brings_its_own_quiet_direction_forward():
    X = np.random.default_rng(1).normal(size=(150, 6)) * [1, 1, 3, 3, 3, 3]
    weights = np.linalg.norm(MLKR().fit(X, X[:, :2]).components_, axis=0)
    assert weights[:2].min() > 5 * weights[2:].max()


def test_a_far_query_gets_its_nearest_outcome():
    model = KernelRegressor().fit([[0], [1]], [5, 7])
    assert model.predict([[1e4], [0.5]]) == pytest.approx([7, 6])
