"""A patient over time: the timeline, the measures, and any two visits in 3D."""

from dataclasses import replace
from datetime import date

import numpy as np
import pytest

import backvalley as bv
from backvalley.core.figures.export.publishing import export_figure
from backvalley.core.figures.look import AFTER, BEFORE, EARLIER
from backvalley.core.figures.report.content import content_of
from backvalley.core.figures.scenes.building import SceneOptions, subject_scenes
from backvalley.core.figures.scenes.subject import Subject
from backvalley.core.study import edits
from backvalley.core.study.history import measure_history, timeline
from backvalley.core.study.saved_figures import Panel, SavedFigure

GROWTH = {"pre": 1.0, "6wk": 1.05, "1yr": 1.1, "2yr": 1.2}
CASES = bv.demo_cohort(12, surfaces=False).cases
FIRST = CASES[0].id


@pytest.fixture(scope="module")
def study():
    patients = [
        bv.Patient(
            case.id,
            {s: bv.Visit(bv.Curve(case.before.curve.points * by)) for s, by in GROWTH.items()},
        )
        for case in CASES
    ]
    cohort = bv.Cohort(()).with_patients(patients, ("pre", "6wk"))
    study = bv.train(bv.Study(cohort).with_only(["mean"]).with_settings(folds=3))
    study = edits.dated(study, FIRST, None, date(2013, 3, 1))
    return edits.dated(study, FIRST, "1yr", date(2014, 3, 11))


def test_surgery_stands_where_dates_or_names_put_it(study):
    def order(study):
        return [each.stage for each in timeline(study.cohort, study.cohort.patient(FIRST))]

    assert order(study) == ["pre", None, "6wk", "1yr", "2yr"]
    assert order(edits.dated(study, FIRST, None, date(2014, 4, 1))).index(None) == 3


def test_a_measure_follows_the_visits_beside_the_others_spread(study):
    study = edits.excluded(edits.without_visit(study, FIRST, "2yr"), CASES[1].id, "moved")
    readings = measure_history(bv.Forecaster(study), FIRST, "trunk_length")
    spans = np.array([case.before.curve.span for case in CASES])
    assert [each.days for each in readings] == [0, 42, 375, 730.5]
    expected = spans[0] * np.array([1, 1.05, 1.1, np.nan])
    np.testing.assert_allclose([each.value for each in readings], expected)
    np.testing.assert_allclose(readings[3].spread, np.quantile(1.2 * spans[2:], [0.1, 0.5, 0.9]))


def test_a_saved_prediction_stands_at_its_stage_under_any_task(study):
    now = bv.Forecaster(study).predict(study.cohort[FIRST])
    estimate = replace(now.estimates["trunk_length"], value=123.0, range=(100.0, 150.0))
    saved = study.with_saved_prediction(FIRST, replace(now, estimates={"trunk_length": estimate}))
    for each, current in ((saved, now), (saved.with_stages("1yr", "2yr"), None)):
        readings = measure_history(bv.Forecaster(each), FIRST, "trunk_length", current)
        found = [(r.stage, f.estimate, f.saved) for r in readings for f in r.forecasts]
        assert found == [("6wk", estimate, True)]


def test_the_figure_has_months_since_surgery_and_no_date(study, tmp_path):
    panel = Panel(kind="over-time", options={"measure": "trunk_length", "axis": "months"})
    figure = SavedFigure(name="f", panels=(panel,), with_numbers=True, with_caption=True)
    export_figure(figure, bv.Forecaster(study), tmp_path / "f.svg")
    svg, numbers, caption = (
        (tmp_path / name).read_text(encoding="utf-8")
        for name in ("f.svg", "f_numbers.csv", "f_caption.txt")
    )
    assert "Months since surgery" in svg and "1yr,375," in numbers and "Case 1" in caption
    assert not any(word in svg + numbers + caption for word in ("2013-", "2014-", FIRST))


@pytest.mark.parametrize(
    ("visits", "titles", "colours"),
    [
        (("2 years", "6wk"), ["6 weeks", "2 years"], [EARLIER, AFTER]),
        (("pre", "1yr"), ["Pre", "1 year"], [BEFORE, AFTER]),
    ],
)
def test_any_two_visits_stand_side_by_side(study, visits, titles, colours):
    subject = Subject.of(bv.Forecaster(study), FIRST).between(visits)
    scenes = subject_scenes(subject, SceneOptions(surface="side by side"))
    assert [scene.title for scene in scenes] == titles
    assert [scene.lines[0].colour for scene in scenes] == colours
    spans = [CASES[0].before.curve.span * GROWTH[stage] for stage in subject.stages]
    assert [scene.spine.span for scene in scenes] == pytest.approx(spans)
    with pytest.raises(bv.InputError, match="two of this patient's visits"):
        subject.between(["pre"])


def test_the_report_names_the_stage(study):
    title = content_of(bv.Forecaster(study), FIRST, None).title
    assert title == "Predicted back 6 weeks after surgery"
