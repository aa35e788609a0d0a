"""A surgeon's whole visit, by mouse and keys, from a dropped scan to its outcome months later."""

import numpy as np
import pytest
from pypdf import PdfReader
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from backvalley.core.demo.cohort import demo_cohort
from backvalley.core.figures.look import AFTER, PREDICTED
from backvalley.core.io.meshes.writing import write_mesh
from backvalley.core.study.file.saving import save_study

LEFT = Qt.MouseButton.LeftButton
Key = QKeySequence.StandardKey


@pytest.fixture(params=["synthetic", "real"])
def scans(request, tmp_path):
    """Today's scan and a later one. The real ones are of two people: no pair is public."""
    if request.param == "real":
        folder = request.getfixturevalue("real_data") / "back-scans"
        return folder / "p01.ply", folder / "p02.ply"
    patient = demo_cohort(cases=1, seed=5).cases[0]
    paths = tmp_path / "today.ply", tmp_path / "later.ply"
    for path, visit in zip(paths, (patient.before, patient.after), strict=True):
        write_mesh(path, visit.surface.load(), ["synthetic"])
    return paths


def test_a_visit(new_window, user, qtbot, trained_study, scans, tmp_path):
    def click(widget, position=None):
        QTest.mouseClick(widget, LEFT, pos=position or QPoint())
        user.wait()

    def click_row(view, index):
        view.scrollTo(index)
        click(view.viewport(), view.visualRect(index).center())

    def keys(window, key, path=None):
        user.paths[:] = [path] if path else []
        window.activateWindow()
        qtbot.waitUntil(window.isActiveWindow)
        QTest.keySequence(window, key)
        user.wait()

    def find(window, case_id):
        browser = window.workspace().browser
        browser.search.clear()
        QTest.keyClicks(browser.search, case_id)
        user.wait()
        click_row(browser.table, browser.table.model().index(0, 0))
        assert window.state.case_id == case_id

    def answers(window):
        headline = window.workspace().results.headline
        return [label.text() for label in (*headline.mains, *headline.details)]

    clinic, report, case_id = tmp_path / "clinic.backvalley", tmp_path / "a.pdf", scans[0].stem
    save_study(trained_study.with_only(["kriging"]), clinic)
    window = new_window()
    keys(window, Key.Open, clinic)
    results = window.state.study.results

    # One click from the dropped scan to its prediction, with no training.
    user.drop(window, scans[0])
    click(QApplication.activeModalWidget().confirm)
    patients, state = window.workspace(), window.state
    assert state.case_id == case_id and state.case.before.confirmed
    assert state.study.results == results and not state.study.pending
    assert user.count(patients.viewport, PREDICTED) > 100
    read, saved = answers(window), state.study.saved_predictions[case_id]
    assert "→" in read[0] and "mm" in read[0]
    assert np.array_equal(patients.summary.subject.prediction.curve.points, saved.curve.points)

    tabs, similar = patients.results.tabs, patients.results.similar
    click(tabs.tabBar(), tabs.tabBar().tabRect(tabs.indexOf(similar)).center())
    nearest = similar.list.model().index(0, 0)
    neighbour, spot = nearest.data(), similar.list.visualRect(nearest).center()
    click_row(similar.list, nearest)
    assert patients.options.neighbour == neighbour
    QTest.mouseDClick(similar.list.viewport(), LEFT, pos=spot)
    user.wait()
    assert state.case_id == neighbour and answers(window) != read
    find(window, case_id)

    user.paths.append(report)
    click(patients.view.report)
    (page,) = PdfReader(report).pages
    text = page.extract_text()
    assert case_id in text and neighbour not in text and f"{saved.curve.span:.0f} mm" in text

    keys(window, Key.Save)
    assert not state.unsaved
    window.close()
    window = new_window()
    keys(window, Key.Open, clinic)
    find(window, case_id)
    assert answers(window) == read

    patients, state = window.workspace(), window.state
    status = patients.results.notices.status
    user.paths.append(scans[1])
    click(status.button)
    click(QApplication.activeModalWidget().confirm)
    assert state.case.after and not state.case.trains and not state.study.pending
    assert user.count(patients.viewport, AFTER) > 100
    assert answers(window)[:3] == read[:3]

    assert status.button.text() == "Add to cohort"
    click(status.button)
    assert len(state.study.cohort.training) == len(trained_study.cohort) + 1
    assert not state.study.pending and not user.told
    assert np.array_equal(state.study.saved_predictions[case_id].curve.points, saved.curve.points)

    # The screen now has the held-out prediction, and a report must not say otherwise.
    user.paths.append(report)
    click(patients.view.report)
    text = PdfReader(report).pages[0].extract_text()
    assert "as saved" not in text
    assert f"{patients.summary.subject.prediction.curve.span:.0f} mm" in text
