"""The review queue, the crop and the tilt, as a user meets them."""

from dataclasses import replace

import numpy as np
import pytest
import pyvista
from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from backvalley import Cohort, Forecaster, InputError, Study, demo_cohort, train
from backvalley.core.figures.look import BEFORE
from backvalley.core.geometry.scan.depth import scattered
from backvalley.core.importing.scans import read_scan
from backvalley.core.model.frame import levelling
from backvalley.core.study.edits import awaiting_prediction
from backvalley.core.study.review import unchecked
from backvalley.gui.importing.back_view import AMBER

LEFT = Qt.MouseButton.LeftButton
PEN = "#00C800"


def save_scan(path, points):
    """With a green pen mark on the patient's left."""
    cloud = pyvista.PolyData(points)
    marked = np.hypot(points[:, 0] - 60, points[:, 2] - 250) < 15
    cloud["RGB"] = np.where(marked[:, None], np.uint8([0, 200, 0]), np.uint8([220, 180, 160]))
    cloud.save(path, texture="RGB")
    return path


@pytest.fixture(scope="module")
def skin():
    points = scattered(demo_cohort(3, 2).cases[0].before.surface.load(), 60_000)
    return points[points[:, 1] > -70]


@pytest.fixture(scope="module")
def clinic(skin, tmp_path_factory):
    """Four patients with curves, and one with two scans, of which the first is unsure."""
    read = read_scan(save_scan(tmp_path_factory.mktemp("scans") / "a.ply", skin)).visit
    sure = replace(read.doubt, overall=0.5, reasons=(), l5=3, c7=3, line=(2.0,) * 100)
    sure = replace(sure, covered=(False,) * 100)
    unsure = replace(sure, overall=2.0, reasons=("Unsure: L5 is hidden.",), l5=30.0)
    cases = demo_cohort(5, 0, False).cases
    scanned = replace(cases[0], before=replace(read, doubt=unsure), after=replace(read, doubt=sure))
    return Study(Cohort((*cases[1:], scanned))).with_only(["mean"])


@pytest.fixture
def queue(new_window, user, clinic):
    window = new_window()
    window.state.open(clinic)
    window.commands["Check the scans"].trigger()
    user.wait()
    return QApplication.activeModalWidget()


def press(user, dialog, key, *modifier):
    QTest.keyClick(dialog.sheet, key, *modifier)
    user.wait()


def drag(user, view, start, end):
    QTest.mousePress(view, LEFT, pos=start)
    QTest.mouseMove(view, end)
    QTest.mouseRelease(view, LEFT, pos=end)
    user.wait()


def raise_l5(user, view, mm):
    l5 = view.draft.curve.l5
    start, end = view.shown.pixels(view.size(), [l5, l5 + np.array([0, 0, mm])])
    drag(user, view, start.toPoint(), end.toPoint())


def test_an_unsure_visit_is_not_used(clinic):
    case = clinic.cohort.cases[-1]
    assert case.waits and case not in clinic.cohort.training
    study = train(clinic.with_case(replace(case, after=None)), surfaces=False)
    assert awaiting_prediction(study) == [] and Forecaster(study).similar(case) == []
    with pytest.raises(InputError, match=r"waits for a person.*L5 is hidden"):
        Forecaster(study).predict(case)


def test_one_key_a_scan_and_a_correction_is_carried(queue, user, clinic):
    window, case = queue.parent(), clinic.cohort.cases[-1]
    state, trainer = window.state, window.shell.trainer
    assert queue.places == [(case.id, "before"), (case.id, "after")]
    assert "L5 is hidden" in queue.note.text()
    assert user.count(queue.view, AMBER) > 50 and user.count(queue.other_view, AMBER) == 0
    held = QKeyEvent(QEvent.Type.KeyPress, Qt.Key.Key_Return, Qt.KeyboardModifier(0), "", True)
    QApplication.sendEvent(queue.sheet, held)
    assert state.study is clinic

    raise_l5(user, queue.view, 20)
    press(user, queue, Qt.Key.Key_Return)
    first, wanted = state.study.cohort[case.id].before, case.before.curve.l5[2] + 20
    assert first.confirmed and first.curve.l5[2] == pytest.approx(wanted, abs=1.5)
    assert queue.place.stage == "after" and "carried" in queue.note.text()
    assert queue.view.draft.curve.l5[2] == pytest.approx(wanted, abs=3)
    assert trainer.has_work and not trainer.running and not state.study.results

    started = []
    trainer.start = lambda: started.append(len(state.study.cohort.training))
    press(user, queue, Qt.Key.Key_Return)
    assert QApplication.activeModalWidget() is None and not unchecked(state.study.cohort)
    assert started == [5] and not window.commands["Check the scans"].isEnabled()
    state.undo()
    assert len(unchecked(state.study.cohort)) == 2 and not state.can_undo


def test_undo_steps_back_and_closing_keeps_a_drag(queue, user, clinic):
    state, case = queue.state, clinic.cohort.cases[-1]
    press(user, queue, Qt.Key.Key_Return)
    assert state.study.cohort[case.id].before.curve is case.before.curve
    queue.undo.click()
    user.wait()
    assert queue.place.stage == "before" and state.study.cohort[case.id].before.waits
    raise_l5(user, queue.view, 15)
    queue.parent().shell.trainer.start = lambda: None
    queue.close()
    kept = state.study.cohort[case.id].before
    assert kept.curve.l5[2] == pytest.approx(case.before.curve.l5[2] + 15, abs=1.5)
    assert kept.waits and not kept.is_proposal


def test_a_scan_is_confirmed_in_3d_from_the_queue(queue, user):
    queue.in_3d.click()
    user.wait()
    editor = QApplication.activeModalWidget()
    assert editor is not queue
    editor.confirm.click()
    user.wait()
    assert QApplication.activeModalWidget() is queue and queue.progress.text().startswith("1 of 2")
    queue.undo.click()
    assert queue.progress.text().startswith("0 of 2")


def test_a_pen_mark_shows_on_the_patients_left(queue, user):
    assert user.count(queue.view, PEN) == 0
    queue.styles["Colours"].click()
    queue.bare.click()
    user.wait()
    _, columns = (np.abs(user.pixels(queue.view) - (0, 200, 0)).max(axis=2) < 40).nonzero()
    assert len(columns) > 200 and columns.max() < queue.view.width() / 2
    assert user.count(queue.view, BEFORE) == 0 and not queue.confirm.isEnabled()


def test_an_import_keeps_its_tilt_and_offers_the_queue(new_window, user, skin, tmp_path):
    window, leaning = new_window(), skin @ levelling(0, 5)
    (tmp_path / "clinic").mkdir()
    save_scan(tmp_path / "clinic" / "1_pre.ply", leaning)
    window.shell.importer.import_cohort([tmp_path / "clinic"])
    user.wait()
    dialog = QApplication.activeModalWidget()
    assert "z axis is taken as vertical" in dialog.assumptions.text.text()
    dialog.choices.frame_form.show_tilt((0, 0))
    dialog.choices.frame_form.angles[1].setValue(5)
    user.wait()
    user.answers.append("Check them now")
    dialog.confirm.click()
    user.wait()
    queue, cohort = QApplication.activeModalWidget(), window.state.study.cohort
    assert queue.places == [("1", "before")] and cohort.tilt == (0, 5)
    queue.close()

    # A later scan, of two people: it is levelled as the study's were, and cropped to the second.
    both = np.r_[skin, skin + np.array([900, 0, 0])] @ levelling(0, 5)
    window.shell.importer.add_patient(save_scan(tmp_path / "later.ply", both))
    user.wait()
    dialog = QApplication.activeModalWidget()
    dialog.crop.click()
    user.wait()
    crop = QApplication.activeModalWidget()
    drag(user, crop.views[0], QPoint(1, 1), QPoint(crop.views[0].width() // 2, 2000))
    crop.confirm.click()
    user.wait()
    curve, known = dialog.editor.imported.curve, cohort["1"].before.curve
    assert curve.l5[0] == pytest.approx(900, abs=10)
    np.testing.assert_allclose(curve.c7 - curve.l5, known.c7 - known.l5, atol=6)
    dialog.close()
