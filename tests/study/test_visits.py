"""Patients with any number of visits, the tasks that pick two, and the edits between them."""

from dataclasses import replace
from datetime import date

import numpy as np
import pytest

from backvalley import (
    Case,
    Cohort,
    Curve,
    Forecaster,
    InputError,
    Patient,
    Study,
    Visit,
    demo_cohort,
    load_study,
    save_study,
    train,
)
from backvalley.core.model.stages import in_order, stage_days, stage_key, stage_words
from backvalley.core.study import edits

STAGES = {"pre": 1.0, "6wk": 1.05, "1yr": 1.1, "2yr": 1.2}


def patient(case, stages=STAGES):
    points = case.before.curve.points
    return Patient(case.id, {stage: Visit(Curve(points * STAGES[stage])) for stage in stages})


@pytest.fixture(scope="module")
def study():
    *whole, late, new = demo_cohort(12, surfaces=False).cases
    patients = [patient(late, ["2yr", "1yr"]), *map(patient, whole), patient(new, ["pre"])]
    cohort = Cohort(()).with_patients(patients, ("pre", "6wk"))
    return train(Study(cohort).with_only(["mean"]).with_settings(folds=3))


def visits(study, name):
    return {stage: v.curve.digest for stage, v in study.cohort.patient(name).visits.items()}


@pytest.mark.parametrize(
    "spellings",
    [
        ["1yr", "1 Year", "12mo", "12 months", "Y1", "one year", "post-op 1y", "1yr_post"],
        ["6wk", "6 weeks", "6W", "week 6", "42d"],
        ["1.5y", "1,5 years", "18m"],
        ["Pre-op", "before", "pre"],
    ],
)
def test_spellings_of_one_stage(spellings):
    assert len(set(map(stage_key, spellings))) == 1
    assert stage_key(spellings[0]) not in map(stage_key, ("15y", "2yr", "6m", "post"))


def test_stages_in_words_and_days():
    assert list(map(stage_words, ("6wk", "1yr", "standing"))) == ["6 weeks", "1 year", "standing"]
    assert (stage_days("6wk"), stage_days("2 years"), stage_days("visit 2")) == (42, 730.5, None)


def test_stages_are_ordered_by_dates_or_else_by_names():
    assert in_order(["2yr", "after", "10yr", "6wk", "pre"]) == (
        "pre",
        "after",
        "6wk",
        "2yr",
        "10yr",
    )
    assert in_order(["v10", "v2", "v1"]) == ("v1", "v2", "v10")
    assert in_order(["standing", "left", "bent"]) == ("standing", "left", "bent")
    dates = [{"a": date(2021, 1, 1), "b": date(2020, 1, 1)}] * 2
    assert in_order(["a", "b"], [*dates, {"a": date.min, "b": date.max}]) == ("b", "a")


def test_a_task_picks_a_pair_and_loses_nobody(study):
    assert (len(study.cohort), len(study.cohort.training)) == (11, 10)
    later = study.with_stages("12 months", "2yr").cohort
    assert (later.stages, len(later), len(later.training)) == (("1yr", "2yr"), 11, 11)
    assert later.all_stages == study.cohort.all_stages == tuple(STAGES)
    assert [each.id for each in later.patients] == [each.id for each in study.cohort.patients]
    with pytest.raises(InputError, match="There are: pre, 6wk, 1yr, 2yr"):
        study.with_stages("pre", "5yr")


def test_each_task_keeps_its_own_results_also_in_a_file(study, tmp_path):
    new = study.cohort.cases[-1]
    both = study.with_saved_prediction(new.id, Forecaster(study).predict(new))
    both = both.with_stages("pre", "2yr")
    assert both.status("mean") == "missing" and not both.saved_predictions
    both = edits.dated(train(both), "demo-001", "1yr", date(2024, 5, 6))
    save_study(edits.dated(both, "demo-001", None, date(2023, 5, 1)), tmp_path / "s.backvalley")
    opened = load_study(tmp_path / "s.backvalley")
    for stage in ("2yr", "6wk"):
        task = opened.with_stages("pre", stage)
        assert not task.pending
        grown = Forecaster(task).predict(task.cohort[new.id]).curve.span / new.before.curve.span
        assert grown == pytest.approx(STAGES[stage], rel=0.02)
    assert list(opened.predictions_for(new.id)) == [("pre", "6wk")]
    first = opened.cohort.patient("demo-001")
    assert (first.surgery, first.visits["1yr"].date) == (date(2023, 5, 1), date(2024, 5, 6))
    assert visits(opened, "demo-011") == visits(study, "demo-011")


def test_an_edit_makes_only_the_tasks_that_use_it_stale(study):
    both = train(study.with_stages("pre", "2yr"))
    edited = edits.without_visit(both, "demo-001", "2yr")
    assert edited.status("mean") == "stale"
    assert edited.with_stages("pre", "6wk").status("mean") == "current"


def test_a_new_follow_up_waits_to_be_accepted_and_leaves_other_tasks_alone(study):
    visit = Visit(Curve(study.cohort["demo-001"].before.curve.points * 1.3))
    grown = edits.with_visit(study, "demo-001", "5 years", visit)
    assert grown.status("mean") == "current" and grown.cohort.all_stages[-1] == "5 years"
    assert not grown.with_stages("pre", "5y").cohort["demo-001"].trains
    assert edits.included(grown, "demo-001").with_stages("pre", "5y").cohort["demo-001"].trains
    replaced = edits.with_visit(study, "demo-001", "6 weeks", visit)
    assert replaced.cohort["demo-001"].trains
    assert replaced.cohort["demo-001"].after.curve is visit.curve


def test_restaging_onto_a_visit_swaps_the_two(study):
    was, now = (
        visits(s, "demo-001") for s in (study, edits.restaged(study, "demo-001", "pre", "6w"))
    )
    assert now == was | {"pre": was["6wk"], "6wk": was["pre"]}


def test_a_visit_moves_to_another_patient(study):
    moved = edits.moved(study, "demo-012", "pre", "demo-011", "pre")
    assert "demo-012" not in [each.id for each in moved.cohort.patients]
    assert moved.cohort.cases[0].id == "demo-011"
    assert moved.cohort.cases[0].before is study.cohort["demo-012"].before
    with pytest.raises(InputError, match="already has a visit at '1 year'"):
        edits.moved(study, "demo-001", "1yr", "demo-002", "1yr")
    with pytest.raises(InputError, match="only visit"):
        edits.without_visit(study, "demo-012", "pre")


def test_a_file_that_belongs_to_someone_is_noticed_and_never_learned_from(study):
    visit = Visit(Curve(np.array(study.cohort.patient("demo-003").visits["2yr"].curve.points)))
    assert edits.owner_of(study.cohort, visit) == ("demo-003", "2yr")
    assert edits.owner_of(study.cohort, Visit(Curve(visit.curve.points.round(1)))) == (
        "demo-003",
        "2yr",
    )
    assert edits.owner_of(study.cohort, Visit(Curve(visit.curve.points * [2, 1, 1]))) is None
    assert Forecaster(study).predict(Case("new", visit)).held_out


def test_a_saved_prediction_follows_its_inputs_under_every_task(study):
    new = study.cohort.cases[-1]
    saved = study.with_saved_prediction(new.id, Forecaster(study).predict(new))
    other = Visit(Curve(new.before.curve.points * 1.01))
    elsewhere = saved.with_stages("1yr", "2yr")
    assert elsewhere.predictions_for(new.id)
    assert not edits.with_visit(elsewhere, new.id, "pre", other).predictions_for(new.id)
    assert not saved.with_case(replace(new, before=other)).saved_predictions
    judged = edits.with_visit(saved, new.id, "6wk", other)
    assert edits.with_visit(judged, new.id, "pre", other).saved_predictions
    assert edits.without_visit(judged, new.id, "6wk").saved_predictions


def test_undo_keeps_what_was_trained_under_another_task(study):
    later = train(study.with_stages("pre", "2yr"))
    undone = study.with_results_of(later)
    assert undone.cohort.stages == ("pre", "6wk")
    assert not undone.pending and not undone.with_stages("pre", "2yr").pending
