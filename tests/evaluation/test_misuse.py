"""Slips that are easy to make in a script give a message, or do what was meant."""

import numpy as np
import pytest

import backvalley as bv


@pytest.fixture(scope="module")
def evaluation(cohort):
    return bv.evaluate(cohort, "mean,no-change", folds=3, attributes="age")


@pytest.mark.parametrize(
    ("slip", "words"),
    [
        (lambda e: bv.evaluate("demo"), "load_cohort"),
        (lambda e: bv.train(e.cohort), "Expected Study"),
        (lambda e: bv.Forecaster(e), "Expected Study"),
        (lambda e: bv.Study(e.cohort, methods=["lmnn"]), "with_only"),
        (lambda e: bv.scores(e.cohort), "Expected Evaluation"),
        (lambda e: bv.sweep(e.cohort, "euclidean", "k", 5), "two values"),
        (lambda e: bv.Settings(folds=1), "folds"),
        (lambda e: e.errors("mean", "cm"), "spans or mm"),
        (lambda e: e.errors("mean", direction="x"), "sideways"),
        (lambda e: e.subset([]), "no case"),
        (lambda e: bv.NeighborsRegressor(metric="l2").fit(np.eye(3), np.eye(3)), "transformer"),
    ],
)
def test_a_slip_is_named(evaluation, slip, words):
    with pytest.raises(bv.InputError, match=words):
        slip(evaluation)


def test_one_name_stands_for_a_list_and_a_mask_for_rows(evaluation):
    assert evaluation.settings.attributes == ("age",)
    assert [m.key for m in bv.Study(evaluation.cohort).with_only("ridge").methods] == ["ridge"]
    chosen = evaluation.select("mean").subset(np.arange(24) >= 22)
    assert chosen.dataset.ids == evaluation.dataset.ids[22:]
    assert repr(chosen) == "<Evaluation of mean on 2 cases, 3-fold>"
