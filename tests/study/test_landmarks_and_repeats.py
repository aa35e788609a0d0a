"""Corrected landmarks, and what counts as a change."""

from dataclasses import replace

import numpy as np
import pytest

from backvalley import Forecaster, Study, load_study, save_study
from backvalley.core.demo.cohort import demo_cohort
from backvalley.core.evaluation.repeatability import measure_visit
from backvalley.core.io.meshes.reading import SurfaceFile
from backvalley.core.model.cohort import Cohort, Patient, RepeatScans, Visit
from backvalley.core.model.curve import Curve
from backvalley.core.model.errors import InputError
from backvalley.core.outcomes import all_measures
from backvalley.core.outcomes.topography import corrected_topography, landmark_at
from backvalley.core.study import edits, repeat_scans
from backvalley.core.study.file.saving import work_lost
from backvalley.core.study.history import visit_sheet
from backvalley.core.study.measure_sheet import MeasureRow
from backvalley.core.study.repeat_scans import limits_source, measures_of
from backvalley.core.study.running import train

NEW = demo_cohort(cases=1, seed=5).cases[0]


def raised_waist(study, case, mm=30):
    x, y, z = corrected_topography(case.before).landmarks["waist_right"].tolist()
    moved = {"waist_right": (x, y, z + mm), "shoulder_left": None}
    return edits.with_landmarks(study, case.id, "before", moved)


def test_a_correction_moves_its_measures_and_is_kept_as_work(tmp_path):
    study = Study(Cohort((NEW,)))
    corrected = raised_waist(study, NEW)
    save_study(corrected, tmp_path / "a.backvalley")
    reopened = load_study(tmp_path / "a.backvalley")
    was, now = (measure_visit(each.cohort[NEW.id].before) for each in (study, reopened))
    assert now["waist_height"] == pytest.approx(was["waist_height"] + 30)
    assert np.isfinite(was["shoulder_height"]) and np.isnan(now["shoulder_height"])
    assert now["asymmetry"] == was["asymmetry"]
    assert work_lost(reopened, study) == ["corrected landmarks"]
    assert not work_lost(corrected, reopened) and corrected.hand_edits


def test_only_the_surface_measures_go_stale_and_they_learn_the_correction(trained_study):
    case = trained_study.cohort.cases[0]
    study = raised_waist(trained_study, case)
    assert [key for key in study.results if study.status(key) == "stale"] == ["outcome:topography"]
    reset = edits.with_landmarks(study, case.id, "before", {})
    assert {reset.status(key) for key in reset.results} == {"current"}
    outcome = study.outcome_of("outcome:topography")
    was, now = (
        outcome.measure(each.dataset_for(outcome, each.observed(outcome)).observed)["waist_height"]
        for each in (trained_study, train(study))
    )
    np.testing.assert_allclose(now - was, [30, *[0] * 29], atol=1e-9)


def test_a_prediction_saved_from_other_landmarks_is_dropped(trained_study):
    case = replace(NEW, id="new", after=None)
    study = trained_study.with_case(case)
    study = study.with_saved_prediction("new", Forecaster(study).predict(case))
    assert not raised_waist(study, case).saved_predictions


def test_corrections_turn_with_their_scan_and_leave_with_it(tmp_path):
    scan = SurfaceFile(tmp_path, "a", ((1, 0, 0), (0, 1, 0), (0, 0, 1)))
    visit = Visit(NEW.before.curve, scan, landmarks={"cleft": (1.0, 2.0, 3.0), "hip_left": None})
    study = Study(Cohort((replace(NEW, before=visit),)))
    turned = replace(scan, matrix=((0, -1, 0), (1, 0, 0), (0, 0, 1)))
    for surface, kept in (
        (turned, {"cleft": (-2, 1, 3), "hip_left": None}),
        (replace(scan, checksum="b"), {}),
    ):
        edited = edits.with_visit(study, NEW.id, "before", Visit(visit.curve, surface))
        assert edited.cohort[NEW.id].before.landmarks == kept


@pytest.mark.parametrize(("right", "words"), [(-60, "left side"), (900, "no skin")])
def test_a_landmark_stays_on_its_own_side_of_the_skin(right, words):
    x, _, z = NEW.before.curve.l5
    with pytest.raises(InputError, match=words):
        landmark_at(corrected_topography(NEW.before), "waist_right", x - right, z + 50)


def repeated(count):
    """Straight backs whose second scan is 2 mm longer or shorter, and whose third 5 mm longer."""

    def visit(length):
        return Visit(Curve(np.linspace((0, 0, 0), (0, 0, length), 9)))

    patients = (
        Patient(str(n), {"a": visit(400 + n), "b": visit(400 + n + 2 * (-1) ** n), "c": visit(405)})
        for n in range(count)
    )
    return Cohort((), stages=("a", "b"), repeats=RepeatScans(("a", "b"))).with_patients(patients)


def test_a_studys_own_repeats_decide_what_is_a_change_and_are_read_once(tmp_path, monkeypatch):
    own = Study(repeated(10))
    plain = Study(replace(own.cohort, repeats=None))
    length = Forecaster(own).measures["trunk_length"]
    assert length.smallest_change == pytest.approx(1.96 * 2)
    assert limits_source([length]) == "this study's 10 pairs of repeat scans"
    assert Forecaster(own).measures["asymmetry"] == all_measures()["asymmetry"]
    assert work_lost(own, plain) == ["repeat scans"]
    save_study(own, tmp_path / "a.backvalley")
    monkeypatch.delattr(repeat_scans, "measure_visit")
    for study, last in (
        (load_study(tmp_path / "a.backvalley"), ("405 mm", "4 mm")),
        (plain, ("≈ 405 mm", "21 mm")),
    ):
        sheet = visit_sheet(forecaster := Forecaster(study), "0")
        words = sheet.words(forecaster.measures["trunk_length"])
        assert words == ("Trunk length", "400 mm", "≈ 402 mm", *last)
        assert all(each.is_clinical for each in sheet.values)


def test_too_few_repeats_or_one_file_twice_leave_the_defaults():
    cohort = repeated(10)
    first = cohort.patients[0]
    twice = replace(first, visits=dict.fromkeys("ab", first.visits["a"]))
    for fewer in (twice, replace(first, exclusion="Moved")):
        assert measures_of(cohort.with_patient(fewer)) == all_measures()
    assert limits_source(all_measures().values()) == "the defaults"


def test_a_value_within_the_limit_is_marked():
    row = MeasureRow(all_measures()["waist_shift"], -3, 4, None, 8)
    assert row.marked == ("3 mm left", "≈ 4 mm right", "–", "8 mm right")


def test_a_baseline_says_that_it_is_one(trained_study):
    for key in ("mean", "no-change"):
        assert " is a baseline: " in Forecaster(trained_study).baseline_note(key)
