"""Predicted measures: their size, their ranges, and when they are withheld."""

from dataclasses import replace

import numpy as np
import pytest

from backvalley import (
    Curve,
    Forecaster,
    InputError,
    Study,
    Topography,
    Visit,
    demo_cohort,
    load_cohort,
    measure_sheet,
    train,
)
from backvalley.core.evaluation.ranges import ConformalScores
from backvalley.core.geometry.measures import measure_curves
from backvalley.core.outcomes.topography import TopographyOutcome
from backvalley.core.study import running
from backvalley.core.study.measure_sheet import MeasureRow

DEVIATIONS = ("deviation_right", "deviation_left", "deviation_rms")


def trained(cohort, methods, **settings):
    return Forecaster(train(Study(cohort).with_only(methods).with_settings(**settings)))


def sheets(forecaster, key):
    """Each measure's rows, for every member."""
    cases = forecaster.study.cohort.cases
    found = [measure_sheet(forecaster, case, forecaster.predict(case, key)) for case in cases]
    return {rows[0].measure.key: rows for rows in zip(*found, strict=True)}


@pytest.fixture(scope="module")
def forecaster():
    methods = ["ridge", "euclidean:k=8", "mean", "no-change"]
    return trained(demo_cohort(160, seed=21, surfaces=False), methods, folds=10)


@pytest.mark.parametrize("key", ["ridge", "euclidean:k=8", "mean"])
def test_deviations_are_not_too_straight(forecaster, key):
    calibration = forecaster.calibration(key)
    true, drawn = map(measure_curves, (calibration.dataset.after, calibration.predicted))
    assert drawn["deviation_rms"].mean() < 0.9 * true["deviation_rms"].mean()
    for name in DEVIATIONS:
        assert calibration.measures[name].mean() == pytest.approx(true[name].mean(), rel=0.05)


def test_on_real_patients_measures_are_unbiased_and_ranges_miss_evenly(real_data):
    cohort = load_cohort(
        real_data / "back-to-spine/curves.csv", axes="LPS", stages=("back", "spine")
    )
    found = sheets(trained(cohort, ["kriging"]), "kriging")
    for name in DEVIATIONS:
        predicted, actual = np.mean([(row.predicted, row.actual) for row in found[name]], axis=0)
        assert predicted == pytest.approx(actual, rel=0.05)
    assert all(row.words[1] == "not predicted" for row in found.pop("apex"))
    for rows in found.values():
        assert np.mean([row.actual < row.range[0] for row in rows]) <= 0.08
        assert np.mean([row.actual > row.range[1] for row in rows]) <= 0.08


def test_a_range_is_lopsided_where_the_errors_are():
    skewed = np.r_[-np.linspace(0, 1, 20), np.linspace(1, 19, 19)]
    assert ConformalScores(skewed).interval(0.9) == pytest.approx((-18 / 19, 18))
    assert ConformalScores(np.arange(-2.0, 8)).interval(0.9) == pytest.approx((-7, 7))


def test_the_numbers_agree_with_the_drawn_curve(forecaster):
    for case in forecaster.study.cohort.cases[:20]:
        prediction = forecaster.predict(case, "ridge")
        drawn = measure_curves(prediction.curve.points[None])
        for row in measure_sheet(forecaster, case, prediction):
            if row.range:
                assert row.range[0] <= drawn[row.measure.key][0] <= row.range[1]
                if not row.measure.nonlinear:
                    assert row.predicted == pytest.approx(drawn[row.measure.key][0])


def test_a_measure_no_better_than_the_mean_is_not_shown_as_a_prediction(forecaster):
    found = sheets(forecaster, "no-change")
    for row in found["deviation_right"]:
        assert np.isnan(row.predicted) and row.range is None
        assert row.words[1] == "not predicted" and row.words[2].startswith("cohort: ")
    assert all(row.predicted == pytest.approx(row.before) for row in found["lordosis"])


@pytest.mark.parametrize("method", ["ridge", "euclidean:k=3"])
def test_a_patients_outcome_does_not_reach_their_predicted_measures(method):
    cohort = demo_cohort(30, seed=2, surfaces=False)
    case = cohort.cases[4]
    wild = replace(case, after=Visit(Curve(case.after.curve.points * (5, 2, 1))))
    first, second = (trained(cohort.with_case(each), [method], folds=5) for each in (case, wild))
    plain, changed = (each.calibration(method).measures for each in (first, second))
    assert {key: values[4] for key, values in plain.items()} == pytest.approx(
        {key: values[4] for key, values in changed.items()}
    )
    assert plain["deviation_rms"][5] != changed["deviation_rms"][5]


def test_a_method_that_does_not_beat_a_baseline_says_so(forecaster):
    case = forecaster.study.cohort.cases[0]
    assert forecaster.predict(case, "ridge").notes == ()
    study = train(forecaster.study.with_only(["random"]))
    (note,) = Forecaster(study).predict(case, "random").notes
    assert "does no better than the cohort's average outcome" in note
    assert f"{forecaster.study.evaluation.case_errors('mean', 'mm').mean():.1f}" in note


def test_an_input_far_outside_the_cohort_is_refused_and_one_just_outside_is_flagged():
    cohort = demo_cohort(30, surfaces=False)
    forecaster = trained(cohort, ["ridge"], folds=5, attributes=["age"])
    ages = [case.attributes["age"] for case in cohort.cases]
    new = replace(demo_cohort(1, seed=8, surfaces=False).cases[0], id="new", after=None)

    def notes(age):
        found = forecaster.predict(replace(new, attributes={"age": age})).notes
        return [note for note in found if "age' is" in note]

    for age in (2011, -14, 168):
        with pytest.raises(InputError, match=f"range of {min(ages):g} to {max(ages):g}"):
            notes(age)
    assert "extrapolation" in notes(max(ages) + 1)[0]
    assert notes(max(ages)) == []


def test_a_members_mistyped_input_is_refused_and_does_not_ruin_the_score():
    cohort = demo_cohort(30, surfaces=False)
    slip = replace(cohort.cases[0], attributes={"age": 2011.0})
    forecaster = trained(cohort.with_case(slip), ["ridge"], folds=5, attributes=["age"])
    assert "2011" in forecaster.refusal(slip).cause
    assert forecaster.study.evaluation.case_errors("ridge", "mm")[0] < 40


def test_a_change_within_a_second_scans_scatter_is_marked_as_none():
    (shift,) = (each for each in TopographyOutcome.measures if each.key == "waist_shift")
    assert MeasureRow(shift, -3, 4, None, 8).unchanged == (False, True, False, False)
    assert not any(MeasureRow(shift, -3, np.nan, None, np.nan).unchanged)


def test_each_scan_is_read_once_for_the_rotation_and_the_surface_measures(monkeypatch):
    reads, of = [], Topography.of
    monkeypatch.setattr(Topography, "of", lambda *given: reads.append(1) or of(*given))
    monkeypatch.setattr(running, "run_tasks", lambda tasks, *_: [task() for task in tasks])
    study = Study(demo_cohort(3))
    for key in ("outcome:rib_hump", "outcome:topography"):
        assert len(running.run_method(study, study.method(key)).observed) == 6
    assert len(reads) == 6


def test_surface_measures_are_predicted_with_ranges(trained_study):
    forecaster, case = Forecaster(trained_study), trained_study.cohort.cases[0]
    rows = {r.measure.key: r for r in measure_sheet(forecaster, case, forecaster.predict(case))}
    hump = rows["thoracic_rotation"]
    assert (
        hump.before
        == Topography.of(case.before.surface.load(), case.before.curve).measures[hump.measure.key]
    )
    assert hump.range[0] < hump.predicted < min(hump.range[1], hump.before)
    assert all(rows[each.key].range or rows[each.key].usual for each in TopographyOutcome.measures)
