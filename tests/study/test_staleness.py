from dataclasses import replace

import pytest

from backvalley import Curve, Forecaster, InputError, Visit, train
from backvalley.core.evaluation.methods import new_entry


def statuses(study):
    return {study.status(method.key) for method in study.methods}


def test_changed_data_or_settings_make_results_stale(trained_study):
    case = trained_study.cohort.cases[0]
    for changed in (
        trained_study.with_case(replace(case, after=Visit(Curve(case.after.curve.points * 1.01)))),
        trained_study.with_case(replace(case, exclusion="outlier")),
        trained_study.without_case(case.id),
        trained_study.with_settings(points=40),
        trained_study.with_settings(seed=1),
        trained_study.with_settings(attributes=["age"]),
    ):
        assert statuses(changed) == {"stale"}
        assert changed.evaluation.methods == ()
        assert changed.status("outcome:rib_hump") == "stale"
        with pytest.raises(InputError, match="no current result"):
            Forecaster(changed).predict(changed.cohort.cases[0])


def test_what_results_do_not_depend_on_keeps_them_current(trained_study):
    case = trained_study.cohort.cases[0]
    for changed in (
        trained_study.with_case(replace(case, id="new", after=None)),
        trained_study.with_case(replace(case, attributes={"age": 99.0})),
        trained_study.with_settings(coverage=0.8),
    ):
        assert statuses(changed) == {"current"}


def test_arrays_are_kept_through_edits_that_leave_the_training_cases_alone(trained_study):
    case, dataset = trained_study.cohort.cases[0], trained_study.dataset
    assert trained_study.with_case(replace(case, id="new", after=None)).dataset is dataset
    assert trained_study.with_only(["mean"]).dataset is dataset
    assert trained_study.without_case(case.id).dataset.ids == dataset.ids[1:]
    assert trained_study.with_settings(points=40).dataset.points == 40


def test_only_what_changed_is_recomputed(trained_study):
    methods = list(trained_study.methods)
    methods[1] = methods[1].model_copy(update={"text": "euclidean:k=3"})
    methods.append(new_entry("lmnn", methods))
    edited = trained_study.with_methods(methods)
    assert [method.key for method in edited.pending] == ["euclidean"]
    retrained = train(edited)
    assert retrained.results["lmnn 2"] is trained_study.results["lmnn"]
    assert retrained.results["euclidean"].text == "euclidean:k=3"


def test_a_late_result_is_never_taken_for_a_fresh_one(trained_study):
    edited = replace(trained_study.with_settings(seed=4), results={})
    assert edited.with_result("mean", trained_study.results["mean"]).result("mean") is None
