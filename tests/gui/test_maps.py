"""Maps, landmarks, and a clinic that has scans but no outcomes."""

from dataclasses import replace

import pytest
from pypdf import PdfReader
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMenu

from backvalley import Forecaster, Study, load_study
from backvalley.core.demo.cohort import demo_cohort
from backvalley.core.evaluation.repeatability import measure_visit
from backvalley.core.io.meshes.writing import write_mesh
from backvalley.core.model.cohort import Cohort
from backvalley.core.outcomes import all_measures
from backvalley.core.study.measure_sheet import MeasureRow
from backvalley.gui.patients.case_summary import CaseSummaries, answers

LEFT = Qt.MouseButton.LeftButton
NEW = demo_cohort(cases=1, seed=5).cases[0]


def table(window):
    return {line[0]: line[1:-1] for line in window.workspace().results.measures.cells}


def pick(user, button, *path):
    menu = button.menu()
    menu.aboutToShow.emit()
    for text in path:
        action = next(each for each in menu.actions() if text in each.text())
        menu = QMenu.menuInAction(action)
    action.trigger()
    user.wait()


@pytest.fixture
def scan(tmp_path):
    def write(name, visit):
        write_mesh(tmp_path / name, visit.surface.load(), ["synthetic"])
        return tmp_path / name

    return write


def test_a_clinic_measures_and_follows_a_patient_with_no_cohort(new_window, user, scan, tmp_path):
    window = new_window()
    patients = window.workspace()
    for name, visit, verb in (
        ("synthetic.ply", NEW.before, "measure"),
        ("synthetic_6mo.ply", NEW.after, "attach"),
    ):
        user.drop(window, scan(name, visit))
        dialog = QApplication.activeModalWidget()
        assert dialog.confirm.text() == f"Confirm and {verb}"
        dialog.confirm.click()
        user.wait()
    assert patients.view.shows_maps and "waist_left" in patients.view.maps.plot.places
    assert patients.view.maps.visit.currentText() == "6 months"
    assert patients.results.measures.header == ["", "Before", "6 months", "Limit"]
    assert set(table(window)) == {m.label for m in all_measures().values() if m.is_clinical}
    assert not (patients.results.notices.isVisible() or window.header.train.isVisible())
    assert window.header.summary.text().endswith(" 1 case")

    user.paths += [tmp_path / "report.pdf", tmp_path / "clinic.backvalley"]
    patients.view.report.click()
    user.wait()
    text = " ".join(PdfReader(tmp_path / "report.pdf").pages[0].extract_text().split())
    assert all(" ".join([name, *cells]) in text for name, cells in table(window).items())
    assert "Synthetic data" in text and "by the defaults" in text and "Predicted" not in text
    window.commands["Save"].trigger()
    assert len(load_study(tmp_path / "clinic.backvalley").cohort.patients[0].visits) == 2
    assert not (user.asked or user.told)


def test_measuring_leaves_the_demo_and_takes_any_first_stage(new_window, user, scan):
    window = new_window()
    window.state.open(Study(demo_cohort(cases=2)))
    user.paths.append(scan("007_1yr.ply", NEW.before))
    window.commands["Measure a scan"].trigger()
    user.wait()
    QApplication.activeModalWidget().confirm.click()
    user.wait()
    cohort = window.state.study.cohort
    assert (len(cohort.patients), cohort.synthetic) == (1, False)
    assert window.workspace().results.measures.header[1] == "1 year"


def test_landmarks_are_dragged_removed_added_reset_and_undone(new_window, user):
    window = new_window()
    window.state.open(Study(Cohort((replace(NEW, after=None, others={}),), synthetic=True)))
    user.wait()
    maps, found = window.workspace().view.maps, table(window)
    plot, start = maps.plot, maps.plot.places["waist_right"].toPoint()

    def drag(start, end):
        QTest.mousePress(plot, LEFT, pos=start)
        QTest.mouseRelease(plot, LEFT, pos=end)
        user.wait()

    c7 = plot.places["c7"].toPoint()
    for way in (
        (start, start),
        (c7, c7 + QPoint(0, 20)),
        (start, plot.places["hip_left"].toPoint()),
    ):
        drag(*way)
    assert not window.state.unsaved and "left side" in maps.hint.text()
    drag(start, start - QPoint(0, 40))
    assert (plot.places["waist_right"].toPoint() - start + QPoint(0, 40)).manhattanLength() <= 2
    dragged = table(window)
    assert dragged["Higher waist"] != found["Higher waist"]
    was, now = (measure_visit(v)["waist_height"] for v in (NEW.before, window.state.case.before))
    assert now > was + 30
    assert dragged["Higher waist"][0] == all_measures()["waist_height"].describe(now)
    pick(user, maps.landmarks, "Remove", "Right waist")
    assert table(window)["Higher waist"][0] == "–" and "waist_right" not in plot.places
    pick(user, maps.landmarks, "Add", "Right waist")
    QTest.mouseClick(plot, LEFT, pos=start - QPoint(0, 40))
    user.wait()
    assert table(window) == dragged
    pick(user, maps.landmarks, "Reset")
    assert table(window) == found
    window.commands["Undo"].trigger()
    user.wait()
    assert table(window) == dragged


def test_two_stages_are_named_as_repeats(new_window, user):
    window = new_window()
    window.state.open(Study(demo_cohort(cases=10, surfaces=False)))
    user.wait()
    sheet = window.workspace().results.sheet
    assert sheet.note.text().endswith("by the defaults.")
    pick(user, sheet.repeats, "“before” and “after”")
    assert sheet.note.text().endswith("by this study's 10 pairs of repeat scans.")
    pick(user, sheet.repeats, "default")
    assert sheet.note.text().endswith("by the defaults.")


def test_the_answers_call_no_small_difference_a_change():
    cohort = demo_cohort(cases=1, surfaces=False)
    summary = CaseSummaries(Forecaster(Study(cohort))).of(cohort.cases[0].id, None)
    values = {
        "deviation_right": (24, 9, 10),
        "deviation_left": (5, 2, 3),
        "coronal_imbalance": (12, -2, -9),
        "trunk_length": (400, 415, 390),
    }
    rows = [MeasureRow(all_measures()[key], a, b, None, c) for key, (a, b, c) in values.items()]
    assert [(a.main, a.detail) for a in answers(replace(summary, rows=rows), str)[:3]] == [
        ("Right 24 → 9 mm,  left stays about 5 mm", "right: actual 10 · left: actual ≈ 3"),
        ("Stays about 12 mm right", "actual 9 mm left"),
        ("No detectable change (under 21 mm)", "actual change not detectable"),
    ]
