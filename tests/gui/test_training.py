"""Training in the background, and everything that can interrupt it."""

import os

import psutil
import pytest
from PySide6.QtCore import Qt

from backvalley import Study, demo_cohort, evaluate, load_cohort
from backvalley.core.evaluation.workers import run_tasks


@pytest.fixture
def training(new_window, qtbot):
    """A window whose workers are in the middle of a job that would take minutes."""
    workers = [psutil.Process(pid) for pid in set(run_tasks([os.getpid] * 8))]
    window = new_window()
    window.state.open(Study(demo_cohort(surfaces=False)).with_only(["lmnn:solver=sdp"]))
    qtbot.mouseClick(window.header.train, Qt.MouseButton.LeftButton)
    qtbot.waitUntil(lambda: window.status.bar.maximum() > 1, timeout=60_000)
    return window, workers


def gone(workers):
    return not psutil.wait_procs(workers, timeout=20)[1]


def test_cancel_stops_the_workers_and_records_nothing(training, user, qtbot):
    window, workers = training
    qtbot.mouseClick(window.status.cancel, Qt.MouseButton.LeftButton)
    user.wait()
    assert gone(workers)
    assert not window.state.study.results
    assert "cancelled" in window.status.currentMessage()
    assert window.header.train.isVisible()


def test_closing_the_window_leaves_no_worker(training):
    window, workers = training
    assert window.close()
    assert gone(workers)


def test_changing_settings_trains_the_new_ones_instead(training, user):
    window, _ = training
    window.state.edit(lambda study: study.with_only(["mean"]).with_settings(folds=3))
    user.wait()
    expected = evaluate(window.state.study.cohort, ["mean"], folds=3).errors("mean")
    assert (window.state.study.evaluation.errors("mean") == expected).all()


def test_opening_another_study_gets_none_of_the_old_results(training, user):
    window, _ = training
    window.shell.documents.open_cohort(demo_cohort(12, seed=2, surfaces=False))
    user.wait()
    study = window.state.study
    assert not study.pending
    assert {len(result.held_out.predictions) for result in study.results.values()} == {12}


def test_a_worker_that_dies_gives_a_message(training, user):
    window, workers = training
    workers[0].kill()
    user.wait()
    assert "stopped unexpectedly" in user.told[0]
    assert window.shell.trainer.failure(window.state.study.methods[0])
    assert not window.state.study.results


def test_one_failing_method_does_not_stop_the_others(new_window, user):
    window = new_window()
    window.state.open(Study(demo_cohort(8, surfaces=False)).with_only(["euclidean:k=50", "mean"]))
    window.commands["Train"].trigger()
    user.wait()
    assert list(window.state.study.results) == ["mean"]
    assert user.told[0].startswith("Euclidean (k=50)")


def test_real_patients_train_in_the_window(new_window, user, real_data):
    cohort = load_cohort(real_data / "back-to-spine" / "curves.csv", stages=("back", "spine"))
    window = new_window()
    window.state.open(Study(cohort).with_only(["lmnn"]))
    window.commands["Train"].trigger()
    user.wait()
    rmse = window.state.study.evaluation.case_errors("lmnn").mean()
    assert rmse == pytest.approx(0.0556, rel=0.03)
    assert user.count(window, "#009E73") > 200
