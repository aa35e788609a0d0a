"""The one-page report, read back as text."""

from dataclasses import dataclass, replace
from datetime import date

import pytest
from pypdf import PdfReader

from backvalley.core.demo.cohort import demo_cohort
from backvalley.core.evaluation.methods import new_entry
from backvalley.core.figures.report.report import write_report
from backvalley.core.model.curve import Curve
from backvalley.core.model.errors import InputError
from backvalley.core.model.prediction import Estimate
from backvalley.core.study.forecaster import Forecaster, error_mm
from backvalley.core.study.measure_sheet import measure_sheet
from backvalley.core.study.running import train
from backvalley.core.study.study import Study


@dataclass(frozen=True)
class Gone:
    def load(self):
        raise InputError("The file is gone.", file="/scans/smith.ply")


@pytest.fixture
def report(tmp_path):
    def read(study, case_id, key=None):
        write_report(Forecaster(study), case_id, tmp_path / "r.pdf", key)
        reader = PdfReader(tmp_path / "r.pdf")
        (page,) = reader.pages
        return " ".join([*page.extract_text().split(), str(reader.metadata)])

    return read


@pytest.fixture
def newcomer():
    return replace(demo_cohort(1, seed=9, surfaces=False).cases[0], id="<b>x $a_1$", after=None)


def test_it_gives_this_patients_numbers_and_names_nobody_else(trained_study, report, tmp_path):
    forecaster, case = Forecaster(trained_study), trained_study.cohort.cases[6]
    prediction, text = forecaster.predict(case), report(trained_study, case.id)
    for row in measure_sheet(forecaster, case, prediction):
        assert (" ".join([row.measure.label, *row.marked]) in text) == row.measure.is_clinical
    accuracy, error = prediction.accuracy.rmse_mm, error_mm(case, prediction)
    for words in (
        f"{accuracy:.1f} mm on average",
        f"by {error:.1f} mm",
        "30 synthetic patients",
        "5-fold",
    ):
        assert words in text
    for words in ("Synthetic", "illustration", "research use only", "90% range", case.id):
        assert words in text
    assert text.count("demo-") == 1
    assert str(tmp_path) not in text
    assert "Unconfirmed" not in text


def test_doubts_are_flagged_without_naming_a_file(trained_study, newcomer, report):
    bent = Curve(newcomer.before.curve.points * (6, 3, 1))
    visit = replace(newcomer.before, curve=bent, confirmed=False, surface=Gone())
    text = report(trained_study.with_case(replace(newcomer, before=visit)), newcomer.id)
    for words in ("Unusual back", "Unconfirmed landmarks", "could not be read", newcomer.id):
        assert words in text
    assert "smith" not in text
    assert "actual" not in text


def test_a_saved_prediction_is_used_unless_another_method_is_named(trained_study, newcomer, report):
    made = Forecaster(trained_study).predict(newcomer)
    saved = replace(made, estimates={"trunk_length": Estimate(777)}, made_on=date(2020, 3, 4))
    study = trained_study.with_case(newcomer).with_saved_prediction(newcomer.id, saved)
    text = report(replace(study, results={}), newcomer.id)
    assert "as saved on 4 March 2020" in text
    assert "777 mm" in text
    assert "777 mm" not in report(study, newcomer.id, "ridge")


def test_a_patients_error_and_the_average_are_one_measure_under_rigid_registration(report):
    study = Study(demo_cohort(12, surfaces=False)).with_methods([new_entry("ridge")])
    study = train(study.with_settings(folds=3, registration="rigid"))
    forecaster, cases = Forecaster(study), study.cohort.cases
    errors = [error_mm(case, forecaster.predict(case)) for case in cases]
    assert study.evaluation.case_errors("ridge", "mm") == pytest.approx(errors)
    text = report(study, cases[0].id)
    assert f"{sum(errors) / 12:.1f} mm on average" in text
    assert f"by {errors[0]:.1f} mm" in text
