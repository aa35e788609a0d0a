from dataclasses import replace

import numpy as np
import pytest

import backvalley as bv
from backvalley.core.figures.scenes.building import SceneOptions, subject_scenes
from backvalley.core.figures.scenes.subject import Subject
from backvalley.core.geometry.skin import carried, skin_errors, skin_rms
from backvalley.core.geometry.surface_distance import signed_distance
from backvalley.core.model.surface import Surface
from backvalley.core.study.predicted_surface import skin_of, surface_error


def coarse(visit):
    return replace(visit, surface=replace(visit.surface, triangles=12_000))


*CASES, NEW = (
    replace(case, before=coarse(case.before), after=coarse(case.after))
    for case in bv.demo_cohort(25, seed=4).cases
)
METHODS = ["kriging", "lmnn", "mean", "no-change"]


def trained(cases, methods=METHODS, **settings):
    study = bv.Study(bv.Cohort(tuple(cases))).with_only(methods).with_settings(folds=4, **settings)
    return bv.train(study, surfaces="all")


@pytest.fixture(scope="module")
def study():
    return trained(CASES)


def test_the_back_is_the_patients_own_scan_with_the_predicted_curve_on_it(study):
    forecaster, scan = bv.Forecaster(study), NEW.before.surface.load()
    back, prediction = forecaster.surface(NEW), forecaster.predict(NEW)
    assert np.array_equal(back.faces, scan.faces) and back.vertices.shape == scan.vertices.shape
    assert np.abs(signed_distance(Surface(prediction.curve.points), back)).max() < 1.5
    assert prediction.surface_method == "Kriging"


def test_the_back_goes_with_a_given_curve_wherever_that_starts(study):
    forecaster, curve = bv.Forecaster(study), NEW.after.curve
    back = forecaster.surface(NEW, curve.starting_at(np.array([50.0, 900, 7])))
    on_back = Surface(curve.starting_at(NEW.before.curve.l5).points)
    assert np.abs(signed_distance(on_back, back)).max() < 1.5
    same = forecaster.surface(NEW, NEW.before.curve)
    np.testing.assert_allclose(same.vertices, NEW.before.surface.load().vertices, atol=0.05)


def test_what_is_learned_beats_geometry_alone_and_both_baselines(study):
    forecaster = bv.Forecaster(study)
    found = [(case, forecaster.predict(case)) for case in CASES]
    learned = [surface_error(case, each) for case, each in found]
    alone = [surface_error(case, replace(each, vectors={})) for case, each in found]
    evaluation = study.surface_evaluation
    assert learned == pytest.approx(evaluation.case_errors("kriging"), abs=0.1)
    assert np.mean(learned) < 0.95 * np.mean(alone)
    scores = {score.method.key: score.rmse_mm for score in evaluation.scores}
    assert scores["kriging"] < scores["mean"] and scores["kriging"] < scores["no-change"]
    assert "Kriging misses by" in evaluation.verdicts[-1]


def test_no_change_is_the_scan_itself(study):
    back = bv.Forecaster(study).surface(NEW, key="no-change")
    np.testing.assert_allclose(back.vertices, NEW.before.surface.load().vertices, atol=1)


@pytest.mark.parametrize("surface_input", [False, True])
def test_nothing_of_a_held_out_outcome_reaches_that_patients_back(surface_input):
    own, *others = CASES[:14]
    later = replace(NEW, id="later", patient=own.id, after=None)
    first, second = (
        bv.Forecaster(trained([replace(own, after=after), *others], surface_input=surface_input))
        for after in (own.after, NEW.after)
    )
    for key in METHODS:
        for cases in (each.study.cohort[own.id] for each in (first, second)), (later, later):
            a, b = (f.surface(c, key=key) for f, c in zip((first, second), cases, strict=True))
            np.testing.assert_array_equal(a.vertices, b.vertices)
    stranger = [
        each.surface(replace(later, patient="", before=CASES[20].before))
        for each in (first, second)
    ]
    assert not np.allclose(stranger[0].vertices, stranger[1].vertices, atol=0.01)


def test_with_too_few_pairs_the_back_follows_the_curve_and_says_so():
    bare = [replace(case, after=replace(case.after, surface=None)) for case in CASES[4:12]]
    few = trained([*CASES[:4], *bare], ["ridge"])
    forecaster = bv.Forecaster(few)
    prediction = forecaster.predict(NEW)
    assert not prediction.surface_method and "geometry alone" in " ".join(prediction.notes)
    alone = carried(NEW.before.surface.load(), NEW.before.curve, prediction.curve)
    np.testing.assert_allclose(forecaster.surface(NEW).vertices, alone.vertices, atol=1e-6)
    assert not list(few.untrained(surfaces="all"))
    with pytest.raises(bv.InputError, match="10 patients"):
        _ = few.surface_evaluation
    with pytest.raises(bv.InputError, match="no surface"):
        forecaster.surface(bv.Case("bare", bv.Visit(NEW.before.curve)))


def test_other_methods_learn_surfaces_on_request_and_go_stale_with_a_scan(study):
    usual = bv.train(bv.Study(study.cohort, study.settings, study.methods))
    assert [m.key for m in usual.surface_evaluation.methods] == ["kriging", "mean", "no-change"]
    assert bv.Forecaster(usual).predict(NEW, "lmnn").surface_method == "Cohort mean"
    assert bv.Forecaster(study).predict(NEW, "lmnn").surface_method == "Learned metric"
    edited = study.with_case(replace(CASES[0], after=replace(CASES[0].after, surface=None)))
    assert not edited.pending and len(list(edited.untrained(surfaces="all"))) == 5
    assert not [key for key in study.with_only(["mean"]).results if "lmnn" in key]


def test_a_saved_study_gives_the_same_back(study, tmp_path):
    bv.save_study(study, tmp_path / "a.backvalley")
    loaded = bv.load_study(tmp_path / "a.backvalley")
    assert not list(loaded.untrained(surfaces="all"))
    for case in NEW, CASES[3]:
        a, b = (bv.Forecaster(each).surface(case, key="lmnn") for each in (study, loaded))
        np.testing.assert_array_equal(a.vertices, b.vertices)


def test_the_uncertainty_map_holds_new_patients_errors(study):
    forecaster, inside = bv.Forecaster(study), []
    reach = forecaster.uncertainty(NEW)
    for case in bv.demo_cohort(30, seed=5).cases:
        errors = skin_errors(skin_of(case.before, forecaster.predict(case)), skin_of(case.after))
        inside.append((errors <= reach)[np.isfinite(errors + reach)].mean())
    assert np.mean(inside) == pytest.approx(0.9, abs=0.07)
    assert skin_rms(reach[:3]) < skin_rms(reach[-10:])


def test_the_surface_can_be_an_input_for_the_curve(study):
    skinned = study.with_only(["ridge"]).with_settings(surface_input=True)
    forecaster = bv.Forecaster(bv.train(skinned, surfaces=False))
    scans = NEW.before.surface, replace(NEW.before.surface, stage="after"), None
    own, other, bare = (
        bv.Forecaster(forecaster.study).predict(bv.Case("new", bv.Visit(NEW.before.curve, scan)))
        for scan in scans
    )
    assert not np.allclose(own.curve.points, other.curve.points, atol=0.01)
    assert "no scan" in " ".join(bare.notes) and "no scan" not in " ".join(own.notes)
    direct = bv.evaluate(study.cohort, ["ridge"], folds=4, surface_input=True)
    assert direct.errors("ridge") == pytest.approx(forecaster.study.evaluation.errors("ridge"))


def test_a_picture_says_what_changed_the_skin(study):
    prediction = bv.Forecaster(study).predict(NEW)
    notes = [
        subject_scenes(subject, SceneOptions(surface="predicted"))[0].notes[-1]
        for name in ("Kriging", "Cohort mean", "")
        for subject in [Subject(study.cohort, NEW, replace(prediction, surface_method=name))]
    ]
    assert "illustration" in notes[0] and "mean change" in notes[1] and "geometry" in notes[2]
