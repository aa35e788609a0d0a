"""A method written in one file works in the window, on the command line and in a saved study."""

import json
import runpy
import subprocess
import sys
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest
from PySide6.QtWidgets import QLabel

import backvalley as bv
from backvalley.core.figures.export.methods_paragraph import methods_paragraph
from backvalley.core.learn.registry import METHODS

SOURCE = """
from pydantic import Field
from sklearn.base import BaseEstimator

import backvalley as bv


class Shifted(BaseEstimator):
    def __init__(self, share=0.5):
        self.share = share

    def fit(self, X, Y):
        self.n_features_in_, self.shift_ = X.shape[1], (Y - X).mean(axis=0)
        return self

    def predict(self, X):
        return X + self.share * self.shift_


class Settings(bv.MethodSettings):
    share: float = Field(0.5, title="Share", description="Of the mean change.", ge=0, le=1)


bv.register_method(
    bv.Method("shift", "Shift", "Adds a change.", Shifted, Settings(), state={"by": "shift_"})
)

if __name__ == "__main__":
    from backvalley.cli.app import main

    main()
"""
COHORT = bv.demo_cohort(cases=14, surfaces=False)
NEW = bv.Case("new", bv.demo_cohort(cases=1, seed=7, surfaces=False).cases[0].before)


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "shift.py"
    path.write_text(SOURCE)
    with patch.dict(METHODS):
        runpy.run_path(str(path))
        yield path


def trained(*methods):
    return bv.train(bv.Study(COHORT).with_only(methods).with_settings(folds=3))


def points(study, key, case=NEW):
    return bv.Forecaster(study).predict(case, key).curve.points


def test_in_the_window(file, new_window, user, qtbot):
    window = new_window()
    window.state.open(trained("no-change"))
    window.show_workspace("compare")
    user.wait()
    card = window.workspace().methods
    next(action for action in card.add.menu().actions() if action.text() == "Shift").trigger()
    card.form.editors["share"].setValue(0)
    qtbot.waitUntil(lambda: not window.state.study.pending, timeout=120_000)
    user.wait()
    study = window.state.study
    assert study.method("shift").label == "Shift (share=0.0)"
    assert study.evaluation.errors("shift") == pytest.approx(study.evaluation.errors("no-change"))

    window.state.edit(lambda now: now.with_case(NEW))
    window.show_workspace("patients")
    window.state.select(NEW.id)
    user.wait()
    patients = window.workspace()
    menu = patients.results.method.others.menu()
    menu.aboutToShow.emit()
    next(action for action in menu.actions() if action.text().startswith("Shift")).trigger()
    user.wait()
    prediction = patients.summary.subject.prediction
    assert prediction.method == "Shift (share=0.0)"
    assert prediction.curve.points == pytest.approx(points(study, "no-change"))


def test_on_the_command_line(file, tmp_path):
    bv.save_study(trained("no-change"), path := tmp_path / "s.backvalley")
    command = [file, "evaluate", path, "--methods", "shift:share=0,shift,no-change", "--json"]
    done = subprocess.run([sys.executable, *command], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    errors = {key: each["rmse"] for key, each in json.loads(done.stdout)["methods"].items()}
    assert errors["shift"] < errors["shift:share=0"] == pytest.approx(errors["no-change"])


@pytest.mark.parametrize("stores", [True, False])
def test_in_a_saved_study(file, tmp_path, stores):
    if not stores:
        bv.register_method(replace(METHODS["shift"], state={}))
    bv.save_study(trained("shift:share=1"), path := tmp_path / "s.backvalley")
    study = bv.load_study(path)
    assert ("by" in study.results["shift:share=1"].state) == stores
    data, new = study.dataset, bv.Dataset.of(bv.Cohort((replace(NEW, after=NEW.before),)))
    expected = new.decode(new.inputs + (data.outcomes - data.inputs).mean(axis=0))[0]
    assert points(study, "shift:share=1") == pytest.approx(expected)


def test_a_study_keeps_a_method_that_is_not_registered(file, tmp_path, cli, new_window, user):
    first = trained("shift", "euclidean")
    first = first.with_analysis(bv.sweep(COHORT, "shift", "share", [0, 1], first.settings))
    bv.save_study(first, path := tmp_path / "s.backvalley")
    del METHODS["shift"]
    bv.save_study(bv.train(bv.load_study(path)), path)
    study, member = bv.load_study(path), COHORT.cases[0]
    assert np.array_equal(study.results["shift"].state["by"], first.results["shift"].state["by"])
    assert (points(study, "shift", member) == points(first, "shift", member)).all()
    assert "Shift (shift)" in methods_paragraph(study)
    with pytest.raises(bv.InputError, match="'shift' is not registered"):
        points(study, "shift")
    assert cli("evaluate", path, "--out", tmp_path / "out").status == 0
    assert cli("figure", path, "sweep", "--out", tmp_path / "sweep.png").status == 0

    window = new_window()
    window.state.open(study)
    window.show_workspace("compare")
    compare = window.workspace()
    for tab in range(compare.tabs.count()):
        compare.tabs.setCurrentIndex(tab)
        user.wait()
    assert compare.scores.table.item(0, 0).text() == "Shift"
    assert any("not registered" in each.text() for each in compare.methods.findChildren(QLabel))
    assert user.told == []
