"""Every method, built as the product builds it, on cohorts at the edge of what can be learned."""

import numpy as np
import pytest

from backvalley.core.learn.registry import METHODS, parse_method
from backvalley.core.model.errors import BackvalleyError, InputError

pytestmark = pytest.mark.filterwarnings("error", "ignore:Kriging uses Euclidean")
X, QUERIES, Y = np.random.default_rng(0).normal(size=(3, 20, 6))
LEARNERS = [name for name in METHODS if name != "no-change"]
MAY_REFUSE = {"lmnn", "mlkr"}


def predicted(name, inputs, outcomes):
    try:
        return parse_method(name).build(2).fit(inputs, outcomes).predict(QUERIES)
    except BackvalleyError:
        assert name in MAY_REFUSE
        return None


@pytest.mark.parametrize("name", LEARNERS)
@pytest.mark.parametrize("cases", [1, 2, 20])
def test_identical_outcomes_are_predicted(name, cases):
    result = predicted(name, X[:cases], np.tile(Y[0], (cases, 1)))
    assert result is None or result == pytest.approx(np.tile(Y[0], (20, 1)))


@pytest.mark.parametrize("name", LEARNERS)
@pytest.mark.parametrize("cases", [2, 3, 5])
def test_a_tiny_cohort_gives_no_wild_answer(name, cases):
    result = predicted(name, X[:cases], Y[:cases])
    assert result is None or np.abs(result).max() < 3 * np.abs(Y).max()


@pytest.mark.parametrize("name", LEARNERS)
def test_constant_inputs_give_one_answer_within_the_outcomes(name):
    result = predicted(name, np.full_like(X, 0.1), Y)
    if result is not None:
        assert np.ptp(result, axis=0).max() < 1e-9
        assert ((Y.min(axis=0) <= result) & (result <= Y.max(axis=0))).all()


@pytest.mark.parametrize("name", ["euclidean", "random", "kernel", "ridge", "mean"])
def test_listing_the_cohort_twice_changes_nothing(name):
    assert predicted(name, np.r_[X, X], np.r_[Y, Y]) == pytest.approx(predicted(name, X, Y))


@pytest.mark.parametrize("name", LEARNERS)
def test_equal_inputs_with_different_outcomes(name):
    result = predicted(name, np.r_[X[:10], X[:10]], Y)
    assert result is None or np.abs(result).max() <= np.abs(Y).max()


@pytest.mark.parametrize("name", METHODS)
def test_missing_values_are_refused(name):
    holed = np.where(X > 2, np.nan, X)
    model = parse_method(name).build(2)
    for inputs, outcomes in [(holed, Y), (X, holed)]:
        with pytest.raises(InputError, match="NaN"):
            model.fit(inputs, outcomes)
    with pytest.raises(InputError, match="NaN"):
        model.fit(X, X).predict(holed)
