from dataclasses import replace

import numpy as np
import pytest

from backvalley import Case, Curve, Forecaster, Study, Visit, demo_cohort, measure_sheet, train
from backvalley.core.study.forecaster import error_mm
from backvalley.core.study.measure_sheet import measure_table


@pytest.fixture(scope="module")
def forecaster(trained_study):
    return Forecaster(trained_study)


def strangers(count):
    return [replace(c, id=f"new {c.id}") for c in demo_cohort(count, seed=77).cases]


def test_a_member_gets_the_held_out_prediction(forecaster):
    study = forecaster.study
    for method in study.methods:
        errors = [error_mm(c, forecaster.predict(c, method.key)) for c in study.cohort.cases[:4]]
        assert errors == pytest.approx(study.evaluation.case_errors(method.key, "mm")[:4])
    assert forecaster.predict(study.cohort.cases[0]).method == "Kriging"


def test_a_copy_of_a_members_curve_gets_that_members_prediction(forecaster):
    member = forecaster.study.cohort.cases[3]
    turn = np.array([[0.995, -0.0998749, 0], [0.0998749, 0.995, 0], [0, 0, 1]])
    copy = Case("someone", Visit(Curve(member.before.curve.points @ turn + 100)))
    expected, found = forecaster.predict(member), forecaster.predict(copy)
    assert found.held_out
    np.testing.assert_allclose(found.curve.points, expected.curve.points @ turn + 100, atol=0.01)
    assert member.id not in [each.case_id for each in forecaster.similar(copy)]


def test_another_visit_of_a_member_does_not_learn_from_that_member(forecaster):
    study, member = forecaster.study, forecaster.study.cohort.cases[3]
    posture = np.outer(np.linspace(0, 4, len(member.before.curve.points)), (1, 0, 0))
    again = Case("again", Visit(Curve(member.before.curve.points + posture)), patient=member.id)
    without = Forecaster(
        train(study.without_case(member.id).with_only(["euclidean"]), surfaces=False)
    )
    np.testing.assert_allclose(
        forecaster.predict(again, "euclidean").curve.points, without.predict(again).curve.points
    )


@pytest.fixture(scope="module")
def with_inputs():
    cohort = demo_cohort(14, surfaces=False)
    cohort = cohort.with_case(replace(cohort.cases[0], patient="P1"))
    study = Study(cohort).with_only(["ridge"]).with_settings(attributes=["curve_type", "age"])
    return Forecaster(train(study))


def test_a_member_is_known_by_id_patient_or_outcome(with_inputs):
    member, (new,) = with_inputs.study.cohort.cases[0], strangers(1)
    expected = with_inputs.predict(replace(new, patient="P1"))
    assert expected.held_out
    for known in ({"id": member.id}, {"patient": member.id}, {"after": member.after}):
        found = with_inputs.predict(replace(new, **known))
        np.testing.assert_array_equal(found.curve.points, expected.curve.points)


def test_text_inputs_ignore_letter_case(with_inputs):
    (new,) = strangers(1)
    known = with_inputs.study.cohort.cases[0].attributes["curve_type"]
    typed, swapped = (
        with_inputs.predict(replace(new, attributes={"curve_type": text, "age": 14}))
        for text in (known, known.swapcase())
    )
    np.testing.assert_array_equal(typed.curve.points, swapped.curve.points)
    assert not [note for note in swapped.notes if "curve_type" in note]


def test_other_inputs_for_a_members_curve_are_used(with_inputs):
    member = with_inputs.study.cohort.cases[2]
    own = with_inputs.predict(member)
    same, older = (
        with_inputs.predict(Case("copy", member.before, attributes=member.attributes | change))
        for change in ({}, {"age": 19.5})
    )
    np.testing.assert_allclose(same.curve.points, own.curve.points, atol=1e-9)
    assert older.held_out
    assert not np.allclose(older.curve.points, own.curve.points)


def test_a_members_own_error_does_not_set_its_tube(trained_study):
    study = trained_study.with_only(["no-change"])
    case = study.cohort.cases[0]
    wild = replace(case, after=Visit(Curve(case.after.curve.points * (4, 4, 1))))
    changed = train(study.with_case(wild), surfaces=False)
    plain, found = Forecaster(study).predict(case), Forecaster(changed).predict(wild)
    np.testing.assert_allclose(found.radius, plain.radius)
    assert found.ranges["trunk_length"] == plain.ranges["trunk_length"]


def test_a_new_patient_gets_a_range_for_every_measure(forecaster):
    (case,) = strangers(1)
    prediction = forecaster.predict(case)
    assert not prediction.held_out
    np.testing.assert_allclose(prediction.curve.l5, case.before.curve.l5)
    assert prediction.radius[0] == 0 < prediction.radius[1:].min()
    for row in measure_sheet(forecaster, case, prediction):
        assert row.usual or row.range[0] <= row.predicted <= row.range[1], row.measure.key
    distances = [each.distance for each in forecaster.similar(case)]
    assert distances == sorted(distances)
    assert len(distances) == 30


def test_a_small_cohort_gets_no_tube_and_says_why():
    study = train(Study(demo_cohort(6, surfaces=False)).with_only(["mean"]))
    prediction = Forecaster(study).predict(strangers(1)[0])
    assert prediction.radius is None
    assert prediction.ranges == {}
    assert "too small for a 90% range" in prediction.notes[0]


def test_all_cases_export_as_one_table(forecaster):
    table = measure_table(forecaster, "kriging")
    rows = [dict(zip(table.header, row, strict=True)) for row in table.rows]
    lengths = [row["before"] for row in rows if row["measure"] == "Trunk length"]
    assert lengths == pytest.approx(forecaster.study.dataset.spans)
    assert {row["data"] for row in rows} == {"synthetic"}


def test_a_synthetic_case_in_a_real_study_is_marked_in_that_table():
    cohort = replace(demo_cohort(3, surfaces=False), synthetic=False)
    assert "data" not in measure_table(Forecaster(Study(cohort)), None).header
    mixed = cohort.with_case(replace(cohort.cases[1], attributes={"origin": "synthetic"}))
    table = measure_table(Forecaster(Study(mixed)), None, ids=False)
    assert table.header[-1] == "data"
    assert {(row[0], row[-1]) for row in table.rows} == {(1, None), (2, "synthetic"), (3, None)}
