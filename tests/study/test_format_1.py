"""A study saved in format 1 opens whole in every later release. Never save its files again."""

import json
from datetime import date
from pathlib import Path

import pytest

from backvalley import Forecaster, Settings, load_study
from backvalley.core.figures.registry import options_of
from backvalley.core.model.frame import Frame

FOLDER = Path(__file__).parent / "format-1"
EXPECTED = json.loads((FOLDER / "expected.json").read_text())
NEW_PATIENT = "demo-018"


@pytest.fixture(scope="module")
def study():
    return load_study(FOLDER / "study.backvalley")


def test_cohort(study):
    cohort = study.cohort
    assert (len(cohort), len(cohort.training), cohort.synthetic) == (18, 16, True)
    assert (cohort.name, cohort.stages) == ("Format 1", ("pre-op", "two years"))
    assert cohort.assumptions == ("Axes are LPS, as given.",)
    assert cohort.frames == (Frame("LPS", "mm"),)
    assert [(each.id, each.reason) for each in cohort.left_out] == [("lost", "The file is empty.")]
    assert not cohort["007"].before.confirmed
    assert cohort["Zoë 背"].attributes["age"] is None
    assert cohort["demo-003"].patient == "007"
    assert cohort["demo-017"].exclusion == "Moved during the scan"
    assert cohort["demo-003"].before.surface is None
    for visit in (cohort["007"].before, cohort["007"].after):
        assert len(visit.surface.load().faces) > 1000


def test_settings_and_results(study):
    assert study.settings == Settings(
        points=12, folds=4, seed=5, coverage=0.8, attributes=("age", "sex")
    )
    assert (study.methods[0].label, study.methods[0].colour) == ("<b>x", "#123456")
    assert [study.status(method.key) for method in study.methods] == ["current"] * 10 + ["stale"]
    found = {
        key: study.evaluation.case_errors(key, "mm").mean() for key in study.evaluation.results
    }
    assert found == pytest.approx(EXPECTED["held_out_rmse_mm"], abs=1e-3)


@pytest.mark.parametrize(("key", "c7"), EXPECTED["new_patient_c7"].items())
def test_trained_models_predict_as_they_did(study, key, c7):
    prediction = Forecaster(study).predict(study.cohort[NEW_PATIENT], key)
    assert prediction.curve.c7 == pytest.approx(c7, abs=1e-3)
    assert "rib_hump" in prediction.ranges


def test_saved_prediction(study):
    saved = study.saved_predictions[NEW_PATIENT]
    assert (saved.method, saved.made_on, saved.accuracy.cases) == ("Kriging", date(2027, 1, 2), 16)
    assert saved.curve.c7 == pytest.approx(EXPECTED["new_patient_c7"]["kriging"], abs=1e-3)
    assert saved.radius[-1] == pytest.approx(EXPECTED["saved_radius_at_c7"], abs=1e-3)
    assert saved.rotation_change[9] == pytest.approx(
        EXPECTED["saved_rotation_change_at_t8"], abs=1e-3
    )


def test_analyses_and_figures(study):
    kinds = ["sweep", "learning-curve", "outside-test", "classification"]
    assert [analysis.kind for analysis in study.analyses] == kinds
    assert all(study.is_current(analysis) and analysis.table().rows for analysis in study.analyses)
    errors, case = study.figures
    assert (errors.journal, errors.width, errors.caption) == ("elsevier", 150, "Our own words.")
    assert options_of(errors.panels[0]).methods == ("lmnn", "ridge")
    assert options_of(case.panels[0]).case == "007"
