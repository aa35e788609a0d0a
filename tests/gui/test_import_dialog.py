"""The import dialog."""

import threading

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QPushButton

from backvalley.core.demo.cohort import demo_cohort
from backvalley.core.figures.look import AFTER, BEFORE
from backvalley.core.importing.sources import inspect_source
from backvalley.core.model.frame import Frame
from backvalley.gui.importing import import_dialog
from backvalley.gui.importing.inspection_views import PairingTable

CASES = demo_cohort(cases=8, surfaces=False).cases
LPS = Frame()


@pytest.fixture
def window(new_window, monkeypatch):
    """With no study, and a trainer that only counts its starts."""
    window = new_window()
    window.trainings = []
    monkeypatch.setattr(window.shell.trainer, "start", lambda: window.trainings.append(1))
    return window


def press(parent, text):
    (button,) = (b for b in parent.findChildren(QPushButton) if text in b.text() and b.isVisible())
    QTest.mouseClick(button, Qt.MouseButton.LeftButton)


def long_table(path, frame=LPS, stages=("pre", "post")):
    rows = [
        f"{case.id},{stage},{x},{y},{z}"
        for case in CASES
        for stage, visit in zip(stages, (case.before, case.after), strict=True)
        for x, y, z in frame.from_patient(visit.curve.points)
    ]
    path.write_text("\n".join(["id,stage,x,y,z", *rows]))
    return path


@pytest.fixture
def messy(tmp_path):
    """Patient 2 is in cm, 3 is unreadable, and 4 has no outcome."""
    folder = tmp_path / "clinic"
    folder.mkdir()
    rows = ["id,Surname,age,pre_curve,post_curve"]
    for number, case in enumerate(CASES):
        for stage, visit in (("pre", case.before), ("post", case.after)):
            points = visit.curve.points / (10 if number == 2 else 1)
            np.savetxt(folder / f"{number}_{stage}.csv", points, delimiter=",")
        outcome = "" if number == 4 else f"{number}_post.csv"
        rows.append(f"<b>0{number},Smith{number},14,{number}_pre.csv,{outcome}")
    (folder / "3_pre.csv").write_text("not a curve")
    (folder / "cohort.csv").write_text("\n".join(rows))
    return folder


def test_a_messy_folder_shows_every_problem_and_imports_the_rest(window, user, messy):
    user.drop(window, messy)
    dialog = QApplication.activeModalWidget()
    listed = dialog.problems.toPlainText()
    assert all(words in listed for words in ("<b>02", "2_pre.csv", "Convert it", "3_pre.csv"))
    assert user.count(dialog.viewport, BEFORE) > 50 < user.count(dialog.viewport, AFTER)
    assert dialog.confirm.text() == "Leave out 2 and import 6 patients"

    cell = dialog.table.visualRect(dialog.table.pairs.index(7, 0))
    tick = QPoint(cell.left() + 10, cell.center().y())
    QTest.mouseClick(dialog.table.viewport(), Qt.MouseButton.LeftButton, pos=tick)
    press(dialog, "Leave out 3 and import 5 patients")
    user.wait()
    cohort = window.state.study.cohort
    assert [case.id for case in cohort.cases] == [f"<b>0{n}" for n in (0, 1, 4, 5, 6)]
    assert cohort.attribute_names == ("age",)
    reasons = {each.id: each.reason for each in cohort.left_out}
    assert reasons.keys() == {"<b>02", "<b>03", "<b>07"} and "in cm" in reasons["<b>02"]
    assert window.trainings and window.state.unsaved
    assert not window.findChildren(QDialog)


def test_a_corrected_file_is_read_again_and_a_ticked_column_is_kept(window, user, messy):
    user.drop(window, messy)
    dialog = QApplication.activeModalWidget()
    np.savetxt(messy / "3_pre.csv", CASES[3].before.curve.points, delimiter=",")
    press(dialog, "Read again")
    user.wait()
    assert dialog.confirm.text() == "Leave out 1 and import 7 patients"
    QTest.mouseClick(dialog.choices.ticks["Surname"], Qt.MouseButton.LeftButton, pos=QPoint(6, 8))
    assert not dialog.confirm.isEnabled()
    user.wait()
    press(dialog, "import 7")
    assert window.state.study.cohort["<b>03"].attributes["Surname"] == "Smith3"


def test_axes_are_asked_about_and_a_task_is_picked_without_the_files(window, user, tmp_path):
    user.drop(window, long_table(tmp_path / "t.csv", Frame("RIA", "m"), ("brace", "later")))
    dialog = QApplication.activeModalWidget()
    assert not dialog.confirm.isEnabled()
    assert "--" not in dialog.choices.question.text.text() + dialog.problems.toPlainText()
    press(dialog.choices.question, "RIA: +x right, +y down, +z front")
    user.wait()
    assert [box.currentText() for box in dialog.choices.stage_boxes] == ["brace", "later"]
    (tmp_path / "t.csv").unlink()
    for box, key in zip(dialog.choices.stage_boxes, (Qt.Key.Key_Down, Qt.Key.Key_Up), strict=True):
        QTest.keyClick(box, key)
        user.wait()
    assert "Axes are RIA" in dialog.assumptions.text.text()
    QTest.keyClick(dialog, Qt.Key.Key_Return)
    cohort = window.state.study.cohort
    assert cohort.stages == ("later", "brace")
    assert np.allclose(cohort.cases[0].after.curve.points, CASES[0].before.curve.points)


def test_half_chosen_axes_cannot_be_imported(window, user, tmp_path):
    user.drop(window, long_table(tmp_path / "t.csv"))
    dialog = QApplication.activeModalWidget()
    assert dialog.confirm.isEnabled()
    QTest.keyClick(dialog.choices.frame_form.axis_boxes[0], Qt.Key.Key_Down)
    user.wait()
    assert not dialog.confirm.isEnabled()
    assert "Choose all three" in dialog.choices.frame_form.hint.text()


def test_unsaved_work_is_asked_about_and_the_dialog_waits(window, user, messy, tmp_path):
    window.shell.documents.open_cohort(demo_cohort(cases=3, surfaces=False))
    study = window.state.study
    window.commands["Import a cohort"].trigger()
    user.wait()
    dialog = QApplication.activeModalWidget()
    user.paths.append(messy)
    press(dialog, "Choose a folder")
    user.wait()
    press(dialog, "import 6")
    assert user.asked == ["This study has unsaved work."]
    assert window.state.study is study and dialog.isVisible()


def test_a_test_cohort_is_handed_back_and_the_study_stays(window, user, tmp_path):
    chosen, study = [], window.state.study
    window.shell.importer.choose_cohort(chosen.append)
    user.wait()
    dialog = QApplication.activeModalWidget()
    user.drop(dialog, long_table(tmp_path / "t.csv"))
    press(dialog, "Test on 8 patients")
    assert [len(cohort) for cohort in chosen] == [8] and window.state.study is study


@pytest.mark.parametrize("ending", ["stop", "cancel", "another study", "close"])
def test_reading_can_be_interrupted(window, user, qtbot, monkeypatch, messy, ending):
    def endless(paths, options, progress):
        while True:
            progress(3, 10, "Reading the curves")
            threading.Event().wait(0.01)

    monkeypatch.setattr(import_dialog, "inspect_source", endless)
    window.take([messy])
    qtbot.waitUntil(lambda: QApplication.activeModalWidget() is not None, timeout=60_000)
    dialog = QApplication.activeModalWidget()
    qtbot.waitUntil(lambda: dialog.status.text() == "Reading the curves: 3 of 10", timeout=60_000)
    plotter = dialog.viewport.plotter
    {
        "stop": lambda: press(dialog, "Stop"),
        "cancel": lambda: press(dialog, "Cancel"),
        "another study": window.shell.documents.open_demo,
        "close": window.close,
    }[ending]()
    assert plotter._closed == (ending != "stop")
    user.wait()
    assert not window.shell.jobs.active and not user.told
    if ending == "stop":
        assert dialog.status.text() == "Not read yet." and not dialog.confirm.isEnabled()
    else:
        assert not window.findChildren(QDialog)


def test_many_stages_leave_room_for_the_status(window, tmp_path):
    for case in CASES[:3]:
        for stage in ("pre", "6wk", "1yr", "2yr"):
            np.savetxt(tmp_path / f"{case.id}_{stage}.csv", case.before.curve.points, delimiter=",")
    table = PairingTable("red")
    table.setParent(window)
    table.resize(500, 300)
    table.show_pairing(inspect_source(tmp_path))
    assert table.columnWidth(1) > table.fontMetrics().horizontalAdvance("No outcome yet") + 6
    assert table.pairs.headerData(9, Qt.Orientation.Vertical, Qt.ItemDataRole.DisplayRole) is None
