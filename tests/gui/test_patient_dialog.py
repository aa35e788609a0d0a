"""A new patient, the curve editor, and the prediction that is saved."""

from dataclasses import replace
from datetime import date

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QPushButton

from backvalley.core.demo.cohort import demo_cohort
from backvalley.core.figures.look import BEFORE
from backvalley.core.figures.scenes.scene import CLAY
from backvalley.core.io.meshes.writing import write_mesh
from backvalley.core.model.frame import Frame
from backvalley.core.study.running import train
from backvalley.core.study.study import Study

LEFT = Qt.MouseButton.LeftButton
NEW = demo_cohort(cases=1, seed=5).cases[0]
CURVES = demo_cohort(cases=12, surfaces=False)
LPS = Frame()


@pytest.fixture(scope="module")
def untrained():
    return Study(CURVES).with_only(["kriging"]).with_settings(folds=3, attributes=("age",))


@pytest.fixture(scope="module")
def study(untrained):
    return train(untrained)


@pytest.fixture
def window(new_window, user, study):
    window = new_window()
    window.state.open(study)
    user.wait()
    return window


@pytest.fixture
def drop(window, user):
    def drop(path):
        user.drop(window, path)
        return QApplication.activeModalWidget()

    return drop


@pytest.fixture
def press(user):
    def press(parent, text):
        buttons = parent.findChildren(QPushButton)
        (button,) = (each for each in buttons if text in each.text() and each.isVisible())
        QTest.mouseClick(button, LEFT)
        user.wait()

    return press


@pytest.fixture
def scan(tmp_path):
    write_mesh(tmp_path / "today.ply", NEW.before.surface.load(), ["synthetic"])
    return tmp_path / "today.ply"


def curve_file(path, visit=NEW.before, frame=LPS):
    np.savetxt(path, frame.from_patient(visit.curve.points), delimiter=",")
    return path


def drag(dialog, index, right):
    overlay = dialog.viewport.overlay
    start = dialog.viewport.position_of(dialog.editor.imported.draft.controls[index]).toPoint()
    QTest.mousePress(overlay, LEFT, pos=start)
    for step in (right // 2, right):
        QTest.mouseMove(overlay, start + QPoint(step, 0))
    QTest.mouseRelease(overlay, LEFT, pos=start + QPoint(right, 0))


def click_on(dialog, point):
    QTest.mouseClick(
        dialog.viewport.overlay, LEFT, pos=dialog.viewport.position_of(point).toPoint()
    )


def test_points_are_dragged_and_ends_clicked_with_undo(window, user, drop, press, scan, qtbot):
    dialog = drop(scan)
    editor, proposed = dialog.editor, dialog.editor.imported.draft
    assert user.count(dialog.viewport, CLAY) > 10_000 and user.count(dialog.viewport, BEFORE) > 500
    drag(dialog, 4, 24)
    # The screen's right is the patient's, which is -x.
    assert -35 < editor.imported.draft.controls[4, 0] - proposed.controls[4, 0] < -15
    pulled = editor.imported.draft
    dialog.activateWindow()
    qtbot.waitUntil(dialog.isActiveWindow)
    QTest.keySequence(dialog.focusWidget(), QKeySequence.StandardKey.Undo)
    assert editor.imported.draft is proposed
    press(dialog, "Redo")
    assert editor.imported.draft is pulled
    press(dialog, "Find the valley")
    assert np.allclose(editor.imported.curve.points, proposed.curve.points, atol=0.1)

    lower = proposed.curve.at(np.array(0.93))
    press(dialog, "Place C7")
    click_on(dialog, lower)
    user.wait()
    press(dialog, "Confirm and predict")
    visit = window.state.study.cohort["today"].before
    assert visit.confirmed and visit.curve.c7[2] == pytest.approx(lower[2], abs=2)
    assert np.linalg.norm(visit.surface.load().vertices - visit.curve.c7, axis=1).min() < 5
    assert not window.findChildren(QDialog)


def test_a_scan_turned_away_has_no_curve_until_it_is_turned_back(drop, press, scan):
    dialog = drop(scan)
    proposed = dialog.editor.imported.curve
    for _ in range(3):
        press(dialog, "Roll")
        assert not dialog.confirm.isEnabled() and dialog.question.isVisible()
    press(dialog, "Roll")
    assert np.allclose(dialog.editor.imported.curve.points, proposed.points)
    assert not dialog.question.isVisible()


def test_a_scan_that_declares_wrong_axes_is_asked_about(window, drop, press, tmp_path):
    lying = NEW.before.surface.load().transformed(np.linalg.inv(Frame("RIA").matrix))
    write_mesh(tmp_path / "lying.ply", lying, ["synthetic"])
    dialog = drop(tmp_path / "lying.ply")
    assert not dialog.confirm.isEnabled()
    press(dialog, "Yes: propose the curve")
    press(dialog, "Confirm and predict")
    found, true = window.state.case.before.curve, NEW.before.curve
    sideways = [curve.resampled(30)[:, 0] - curve.l5[0] for curve in (found, true)]
    assert np.corrcoef(*sideways)[0, 1] > 0.8


def test_where_no_back_is_found_the_ends_are_clicked(window, user, drop, press, tmp_path):
    x, z = np.meshgrid(np.arange(-150.0, 151, 5), np.arange(0.0, 501, 5))
    slab = np.stack([x, -(x**2) / 400 - 4 * np.exp(-(x**2) / 200), z], axis=-1).reshape(-1, 3)
    np.savetxt(tmp_path / "slab.obj", slab, fmt="v %f %f %f")
    dialog = drop(tmp_path / "slab.obj")
    assert dialog.question.isVisible() and not dialog.confirm.isEnabled()
    middle = np.array(dialog.editor.backdrop.framing.centre)
    for height, hint in ((120, "Click L5"), (60, "at least"), (-120, "Drag any point")):
        click_on(dialog, middle + np.array([0, 0, height]))
        user.wait()
        assert hint in dialog.editor.hint.text()
    press(dialog, "Confirm and predict")
    curve = window.state.case.before.curve
    assert curve.c7[2] - curve.l5[2] == pytest.approx(240, abs=3)


def test_a_curve_in_unclear_axes_asks_and_keeps_its_sides(window, user, drop, tmp_path):
    dialog = drop(curve_file(tmp_path / "a.csv", frame=Frame("RIA", "m")))
    QTest.keyClicks(dialog.form.case_id, "Zoe <b>")
    assert not dialog.confirm.isEnabled()
    choices = "Patient's right", "Feet (down)", "Front"
    for box, words in zip(dialog.frame_form.axis_boxes, choices, strict=True):
        for _ in range(box.findText(words)):
            QTest.keyClick(box, Qt.Key.Key_Down)
    user.wait()
    assert "not marked so" in dialog.warning.text.text()
    QTest.keyClick(dialog.form.case_id, Qt.Key.Key_Return)
    case = window.state.case
    assert case.id == "Zoe <b>" and case.attributes["origin"] == "outside the synthetic cohort"
    assert np.allclose(case.before.curve.points, NEW.before.curve.points)


def test_a_study_of_left_handed_files_asks_about_each_new_one(window, drop, press, study, tmp_path):
    cohort = replace(study.cohort, frames=(Frame("RPS"),))
    window.state.open(replace(study, cohort=cohort))
    dialog = drop(curve_file(tmp_path / "a.csv", frame=Frame("RPS")))
    assert not dialog.confirm.isEnabled()
    press(dialog, "Yes")
    press(dialog, "Confirm and predict")
    assert np.allclose(window.state.case.before.curve.points, NEW.before.curve.points)


def test_the_form_refuses_a_taken_id_and_a_number_that_is_none(window, drop, press, tmp_path):
    dialog = drop(curve_file(tmp_path / "demo-002_pre.csv"))
    form = dialog.form
    assert (form.chosen_id, form.member) == ("demo-002 (2)", "demo-002")
    for field, wrong, right in ((form.case_id, "Demo-003", "b"), (form.fields["age"], "x", "14,5")):
        for text in (wrong, right):
            field.selectAll()
            QTest.keyClicks(field, text)
            assert dialog.confirm.isEnabled() == (text == right)
    QTest.keyClicks(form.fields["sex"], "FEMALE")
    press(dialog, "Confirm and predict")
    case = window.state.case
    assert (case.patient, case.attributes["age"], case.attributes["sex"]) == (
        "demo-002",
        14.5,
        "female",
    )
    assert window.state.study.saved_predictions["b"].held_out


def test_the_saved_prediction_follows_edits_until_there_is_an_outcome(
    window, user, drop, press, study, tmp_path
):
    state = window.state

    def set_age(age):
        state.edit(lambda now: now.with_case(replace(state.case, attributes={"age": age})))
        user.wait()
        return state.study.saved_predictions["a"]

    press(drop(curve_file(tmp_path / "a_pre.csv")), "Confirm and predict")
    first = state.study.saved_predictions["a"]
    assert first.made_on == date.today() and state.study.results == study.results
    second = set_age(18.0)
    assert not np.array_equal(second.curve.points, first.curve.points)
    assert np.array_equal(second.curve.points, state.forecaster.predict(state.case).curve.points)
    state.undo()
    assert state.study.saved_predictions["a"] is first
    state.redo()

    state.select("demo-001")
    press(drop(curve_file(tmp_path / "a_post.csv", NEW.after)), "Confirm and attach")
    assert state.case.id == "a" and state.case.after and not state.case.trains
    assert set_age(11.0) is second


def test_a_file_is_offered_as_the_selected_patients_outcome(window, drop, press, tmp_path):
    dialog = drop(curve_file(tmp_path / "a.csv"))
    assert dialog.visit_form.patient_id is None
    press(dialog, "Confirm and predict")
    dialog = drop(curve_file(tmp_path / "b.csv", NEW.after))
    assert dialog.as_new.isChecked()
    press(dialog, "Another visit")
    press(dialog, "Confirm and attach")
    assert len(window.state.study.cohort) == 13
    assert np.allclose(window.state.case.after.curve.points, NEW.after.curve.points)


def test_the_prediction_is_saved_once_training_ends(window, drop, press, untrained, tmp_path):
    window.state.open(untrained)
    press(drop(curve_file(tmp_path / "a.csv")), "Confirm and predict")
    assert window.state.study.saved_predictions["a"].accuracy.cases == 12


def test_editing_a_members_curve_outdates_the_results(window, user, press, study, monkeypatch):
    monkeypatch.setattr(window.shell.trainer, "start", lambda: None)
    state, scanned = window.state, study.with_case(demo_cohort(cases=1).cases[0])
    state.open(scanned)
    for pixels, status in ((0, "current"), (20, "stale")):
        window.shell.importer.edit_curve("demo-001", "after")
        user.wait()
        dialog = QApplication.activeModalWidget()
        drag(dialog, 3, pixels)
        press(dialog, "Confirm the curve")
        assert state.study.status("kriging") == status
    assert state.case.before is scanned.cohort["demo-001"].before
    state.undo()
    assert state.study.status("kriging") == "current"


def test_a_broken_scan_is_refused_by_name(user, drop, scan):
    scan.write_bytes(scan.read_bytes()[:5000])
    assert drop(scan) is None
    assert "today.ply" in user.told[0]


@pytest.mark.parametrize("ending", ["another study", "close"])
def test_the_dialog_goes_with_its_study_even_while_it_reads(window, user, qtbot, scan, ending):
    study = window.state.study
    window.take([scan])
    qtbot.waitUntil(lambda: QApplication.activeModalWidget() is not None, timeout=60_000)
    plotter = QApplication.activeModalWidget().viewport.plotter
    window.close() if ending == "close" else window.state.open(study)
    assert plotter._closed
    user.wait()
    assert window.state.study is study and not window.findChildren(QDialog) and not user.told
