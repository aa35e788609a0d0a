import cvxpy
import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

from backvalley.core.learn.lmnn import LMNN, RegressionLMNN
from backvalley.core.learn.margin import distances, fast, triplets
from backvalley.core.learn.margin.triplets import Triplets
from backvalley.core.model.errors import FitError

pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")

RULES = [
    *(
        RegressionLMNN(targets=targets, indicator=indicator)
        for targets in ("input", "outcome")
        for indicator in ("impostor", "printed")
    ),
    RegressionLMNN(mu=0.1, n_targets=1, margin=3.0),
    RegressionLMNN(mu=0.95),
    RegressionLMNN(mining="hard", n_impostors=5),
    RegressionLMNN(mining="semi-hard", n_impostors=5),
    LMNN(),
    LMNN(mining="hard", n_impostors=5),
]


@pytest.mark.parametrize("rule", RULES, ids=repr)
def test_both_solvers_reach_the_optimum_of_the_whole_problem(rule, cases, literal):
    X, y = cases(rule)
    problem = literal(rule, X, y)
    optimum = problem.optimum(X)
    for solver, tolerance in (("lbfgs", 1e-3), ("sdp", 1e-5)):
        model = clone(rule).set_params(solver=solver).fit(X, y)
        assert (model.targets_ == problem.targets).all()
        assert model.objective_ == pytest.approx(problem.loss(model.transform(X)))
        assert model.objective_ == pytest.approx(optimum, rel=tolerance)
        assert model.gap_ <= 1.01 * tolerance
        assert model.objective_ * (1 - model.gap_) <= optimum * (1 + 1e-6)


@pytest.mark.parametrize("rounds", [1, 2, 3])
def test_an_unfinished_fit_warns_and_its_bound_still_holds(rounds, cases, literal):
    model = RegressionLMNN(max_iter=rounds, tol=1e-9)
    X, y = cases(model, features=6, seed=rounds)
    with pytest.warns(ConvergenceWarning, match="not converged"):
        model.fit(X, y)
    assert 0 < model.objective_ * (1 - model.gap_) <= literal(model, X, y).optimum(X)
    assert len(model.history_) == model.n_iter_ + 1 == rounds + 1
    assert (np.diff(model.history_) <= 0).all()


@pytest.mark.parametrize("solver", ["lbfgs", "sdp"])
@pytest.mark.filterwarnings("ignore:Solution may be inaccurate")  # the optima are unbounded
def test_directions_that_no_target_spans_are_stretched_for_free(solver, literal):
    random = np.random.default_rng(0)
    X, y = random.normal(size=(12, 11)), random.normal(size=(12, 2))
    X[:6, 0] += 10
    model = RegressionLMNN(solver=solver).fit(X, y)
    problem = literal(model, X, y)
    assert (model.targets_[:6] < 6).all() and (model.targets_[6:] >= 6).all()
    assert model.objective_ == pytest.approx(problem.loss(model.transform(X)))
    assert model.objective_ == pytest.approx(problem.optimum(X), rel=1e-3)


def test_the_gradient_matches_finite_differences(monkeypatch):
    monkeypatch.setattr(fast, "PRECISION", np.float64)
    random = np.random.default_rng(0)
    points, targets = random.normal(size=(15, 3)), random.integers(15, size=(15, 2))
    listed = Triplets.of(np.sort(random.choice(15 * 15 * 2, 200, replace=False)), targets)
    hinges = fast.SmoothedHinges(points, listed, random.random(200), width=0.5)
    loss = fast.SmoothedLoss(np.cov(points.T), [hinges])
    at = 0.5 * random.normal(size=9)
    numeric = [(loss(at + step)[0] - loss(at - step)[0]) / 2e-6 for step in 1e-6 * np.eye(9)]
    assert loss(at)[1] == pytest.approx(numeric, rel=1e-5)
    assert set(np.digitize(hinges.slopes, [1e-12, 1])) == {0, 1, 2}


@pytest.mark.parametrize("model", [RegressionLMNN(indicator="printed"), LMNN()], ids=repr)
def test_blocks_that_are_not_stored_state_the_same_problem(model, cases, literal, monkeypatch):
    X, y = cases(model, count=200)
    whole = clone(model).fit(X, y)
    monkeypatch.setattr(distances, "BLOCK_ENTRIES", 1)
    monkeypatch.setattr(triplets, "STORED_WEIGHTS", 1)
    model.fit(X, y)
    assert model.objective_ == pytest.approx(literal(model, X, y).loss(model.transform(X)))
    assert model.objective_ == pytest.approx(whole.objective_, rel=1e-3)


@pytest.mark.parametrize("rule", RULES[:4], ids=repr)
def test_triplets_too_many_to_list_are_solved_as_whole_tables(rule, cases, literal, monkeypatch):
    X, y = cases(rule)
    listed = clone(rule).fit(X, y)
    monkeypatch.setattr("backvalley.core.learn.margin.problem.WORKING_BYTES", 1000)
    model = clone(rule).fit(X, y)
    assert model.objective_ == pytest.approx(literal(model, X, y).loss(model.transform(X)))
    assert model.objective_ == pytest.approx(listed.objective_, rel=1e-3)
    assert model.objective_ * (1 - model.gap_) <= listed.objective_
    with pytest.raises(FitError, match="mining"):
        model.set_params(solver="sdp").fit(X, y)


@pytest.mark.parametrize("noise", [0.0, 0.5])
def test_outcome_targets_converge_whether_few_or_most_triplets_stay_broken(noise, literal):
    X, jitter = np.random.default_rng(0).normal(size=(2, 150, 8)) * [1, 1, 6, 6, 6, 6, 6, 6]
    y = (X + noise * jitter)[:, :2]
    model = RegressionLMNN(targets="outcome").fit(X, y)
    assert model.gap_ <= 1e-3
    assert model.objective_ == pytest.approx(literal(model, X, y).loss(model.transform(X)))
    assert (np.diff(model.history_) <= 1e-6).all()


def test_a_failing_reference_solver_is_named(cases, monkeypatch):
    def fail(*_, **__):
        raise cvxpy.SolverError

    monkeypatch.setattr(cvxpy.Problem, "get_problem_data", fail)
    model = RegressionLMNN(solver="sdp")
    with pytest.raises(FitError, match="Clarabel failed"):
        model.fit(*cases(model))


@pytest.mark.parametrize("solver", ["lbfgs", "sdp"])
def test_a_collapse_is_reported_when_zero_is_the_optimum(solver, cases, literal):
    model = RegressionLMNN(mu=0.001, targets="outcome", solver=solver)
    X, y = cases(model)
    problem = literal(model, X, y)
    assert problem.optimum(X) == pytest.approx(problem.loss(0 * X), rel=1e-5)
    with pytest.raises(FitError, match="collapsed"):
        model.fit(X, y)


@pytest.mark.parametrize("count", [5, 10, 16, 21, 22, 30, 40])
@pytest.mark.parametrize("features", [2, 40])
def test_small_cohorts_converge(count, features, cases, literal):
    model = RegressionLMNN()
    X, y = cases(model, count, features, seed=count)
    model.fit(X, y)
    assert model.gap_ <= 1e-3
    assert model.objective_ == pytest.approx(literal(model, X, y).loss(model.transform(X)))
