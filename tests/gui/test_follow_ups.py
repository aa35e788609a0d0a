"""Follow-up visits in the window: the task, the timeline, and edits with undo."""

from datetime import date

import numpy as np
import pytest
from PySide6.QtWidgets import QApplication, QLineEdit, QPushButton

import backvalley as bv
from backvalley.core.figures.look import BEFORE, EARLIER
from backvalley.core.io.meshes.writing import write_mesh
from backvalley.core.study import edits
from backvalley.gui.importing.visit_form import VisitForm

GROWTH = {"pre": 1.0, "6wk": 1.05, "1yr": 1.1, "2yr": 1.15}
LACKING = {"007": ("1yr",), "009": ("pre",)}
CASES = bv.demo_cohort(10, surfaces=False).cases


def visit(number, stage):
    return bv.Visit(bv.Curve(CASES[number].before.curve.points * GROWTH[stage]))


@pytest.fixture(scope="module")
def study():
    patients = [
        bv.Patient(name, {s: visit(n, s) for s in GROWTH if s not in LACKING.get(name, ())})
        for n, name in enumerate(f"{number:03}" for number in range(10))
    ]
    cohort = bv.Cohort(()).with_patients(patients, ("pre", "6wk"))
    return bv.train(bv.Study(cohort).with_only(["mean"]).with_settings(folds=3))


@pytest.fixture
def window(new_window, user, study):
    window = new_window()
    window.state.open(study)
    user.wait()
    return window


@pytest.fixture
def pick(user):
    def pick(tool, *texts):
        menu = tool.menu()
        menu.aboutToShow.emit()
        for text in texts:
            (action,) = (each for each in menu.actions() if text in each.text())
            menu = action.menu() or action.trigger()
        user.wait()
        return QApplication.activeModalWidget()

    return pick


@pytest.fixture
def press(user):
    def press(dialog, text):
        (button,) = (each for each in dialog.findChildren(QPushButton) if text in each.text())
        button.click()
        user.wait()

    return press


def curve_file(path, number, stage):
    np.savetxt(path, visit(number, stage).curve.points, delimiter=",")
    return path


def test_one_click_switches_the_task_and_keeps_the_patient(window, user, pick, study):
    state, bar = window.state, window.header.task
    state.select("007")
    for place, stage in ((2, "2yr"), (0, "6wk")):
        bar.buttons[place].click()
        assert window.shell.trainer.running == (stage == "2yr")
        user.wait()
        subject = window.workspace().summary.subject
        grown = subject.prediction.curve.span / subject.case.before.curve.span
        assert (subject.case.id, grown) == ("007", pytest.approx(GROWTH[stage], rel=0.02))
    assert not state.can_undo
    # 007 has no visit at one year, and is selected again as soon as the task allows.
    pick(bar.source, "From 1 year", "Predict 2 years")
    assert state.study.cohort.stages == ("1yr", "2yr") and state.case_id != "007"
    pick(bar.source, "From pre", "Predict 6 weeks")
    assert state.case_id == "007"

    pairs = (bv.Case(str(n), visit(n, "pre"), visit(n, "6wk")) for n in range(3))
    state.open(bv.Study(bv.Cohort(tuple(pairs))))
    user.wait()
    assert not bar.isVisible() and not window.workspace().view.timeline.isVisible()


def test_two_follow_ups_are_compared_and_plotted(window, user, pick):
    view, results = window.workspace().view, window.workspace().results
    pick(view.timeline.stops["2yr"], "Compare with “6 weeks”")
    assert user.count(view.viewport, EARLIER) > 50 > user.count(view.viewport, BEFORE, 10)
    assert [stage for stage, stop in view.timeline.stops.items() if stop.colour] == ["6wk", "2yr"]
    results.tabs.setCurrentWidget(results.history)
    results.history.measure.setCurrentText("Trunk length")
    view.back.click()
    user.wait()
    assert user.count(view.viewport, BEFORE) > 50
    values = [row[2] for row in results.history.plot.result.table.rows]
    assert values == pytest.approx([visit(0, stage).curve.span for stage in GROWTH])


def test_visits_are_edited_with_undo(window, user, pick, press, study):
    state, stops = window.state, window.workspace().view.timeline.stops
    dialog = pick(stops[None], "Date of surgery")
    for text in ("3/4/2021", "2021-04-03"):
        assert dialog.isVisible()
        dialog.findChild(QLineEdit).setText(text)
        press(dialog, "Save")
    assert state.case.surgery == date(2021, 4, 3) and stops[None].detail == "2021-04-03"

    dialog = pick(stops["1yr"], "Date, stage or patient")
    form = dialog.findChild(VisitForm)
    form.date.setText("2022-04-05")
    for name in ("001", "007"):
        assert dialog.isVisible()
        form.patient.setCurrentText(name)
        press(dialog, "Save")
    given = state.study.cohort.patient("007").visits["1yr"]
    assert (given.curve.digest, given.date) == (visit(0, "1yr").curve.digest, date(2022, 4, 5))
    pick(stops["2yr"], "Detach")
    assert [stops[stage].detail for stage in ("1yr", "2yr")] == ["no visit"] * 2

    state.choose_task(("pre", "2yr"))
    for _ in range(3):
        state.undo()
    assert state.study.cohort.stages == ("pre", "2yr") and not state.can_undo
    assert state.case.surgery is None and set(state.case.others) == {"6wk", "1yr"}


def test_a_dropped_follow_up_joins_its_patient(window, user, press, tmp_path):
    state = window.state
    user.drop(window, curve_file(tmp_path / "007_1yr.csv", 7, "1yr"))
    dialog = QApplication.activeModalWidget()
    assert (dialog.visit_form.patient_id, dialog.visit_form.stage) == ("007", "1yr")
    dialog.visit_form.date.setText("2022-01-02")
    press(dialog, "Confirm and attach")
    assert state.case_id == "007" and len(state.study.cohort.patients) == 10
    assert state.case.others["1yr"].date == date(2022, 1, 2)
    assert not state.study.with_stages("pre", "1yr").cohort["007"].trains
    press(window.workspace().results.notices.status, "Add to cohort")
    assert state.study.with_stages("pre", "1yr").cohort["007"].trains


def test_a_scan_that_is_someones_is_noticed_with_a_new_curve(window, user, press, tmp_path):
    scan = tmp_path / "a.ply"
    write_mesh(scan, bv.demo_cohort(1).cases[0].before.surface.load(), ["synthetic"])
    user.drop(window, scan)
    surface = (dialog := QApplication.activeModalWidget()).editor.imported.surface
    assert "already has" not in dialog.warning.text.text()
    traced = bv.Visit(visit(3, "2yr").curve, surface)
    window.state.edit(lambda now: edits.with_visit(now, "003", "2yr", traced))
    dialog.refresh()
    assert "the visit of 003 at “2 years”" in dialog.warning.text.text()


def test_a_patient_with_no_first_visit_is_counted_and_mended(window, user, pick, press, tmp_path):
    notice = window.workspace().browser.absent
    assert notice.text.text() == "1 more has no visit at “pre”."
    press(notice, "Show")
    user.paths.append(curve_file(tmp_path / "found.csv", 9, "pre"))
    dialog = pick(QApplication.activeModalWidget().timeline.stops["pre"], "Add the visit")
    press(dialog, "Confirm and attach")
    assert window.state.case_id == "009" and window.state.case.trains
    assert not (
        notice.isVisible() or QApplication.activeModalWidget() or window.state.study.pending
    )


@pytest.mark.parametrize(
    ("name", "stage", "expected"),
    [
        ("007", "12 months", (False, "007", "1yr")),
        ("007_2 years", None, (False, "007", "2yr")),
        ("007", "post", (False, "007", "6wk")),
        ("007", "5yr", (False, "007", "5yr")),
        ("007", "pre", (True, "007", "pre")),
        ("009", "pre", (False, "009", "pre")),
        ("new", "1yr", (True, None, "1yr")),
        ("new", None, (True, None, "pre")),
    ],
)
def test_what_a_file_is_taken_for(study, name, stage, expected):
    offer = edits.offer_for(study.cohort, name, stage)
    at = offer.first_stage if offer.is_new else offer.stage
    assert (offer.is_new, offer.patient_id, at) == expected


def test_a_new_patient_is_predicted_under_every_trained_task(window, user, study):
    later = bv.train(study.with_stages("pre", "2yr")).with_stages("pre", "6wk")
    window.state.open(later)
    new = bv.Case("new", bv.demo_cohort(1, seed=5, surfaces=False).cases[0].before)
    window.state.edit(lambda now: now.with_case(new))
    user.wait()
    saved = window.state.study.predictions_for("new")
    spans = {task: each.curve.span / new.before.curve.span for task, each in saved.items()}
    assert spans == pytest.approx({("pre", "6wk"): 1.05, ("pre", "2yr"): 1.15}, abs=0.02)
    assert window.state.study.cohort.stages == ("pre", "6wk")
