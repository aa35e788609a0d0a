"""Browsing and editing the cases, and reading one's prediction."""

import csv
from dataclasses import replace
from datetime import date

import numpy as np
import pytest
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication, QLabel, QLineEdit

from backvalley import train
from backvalley.core.demo.cohort import demo_cohort
from backvalley.core.figures.look import AFTER, PREDICTED
from backvalley.core.io.meshes.reading import SurfaceFile
from backvalley.core.model.cohort import Case, Visit
from backvalley.core.model.curve import Curve
from backvalley.core.outcomes import all_measures
from backvalley.core.study.forecaster import error_mm
from backvalley.core.study.study import Study
from backvalley.gui.app import exporting
from backvalley.gui.patients.case_summary import answers, straightening
from backvalley.gui.patients.editing import AttributeEditor
from backvalley.gui.patients.filters import Condition

LEFT = Qt.MouseButton.LeftButton
SEX, FUSED = ("Attributes", "sex"), ("Attributes", "levels_fused")


@pytest.fixture
def patients(window):
    return window.workspace("patients")


@pytest.fixture
def trainings(window, monkeypatch):
    """Counts the requests to train, in place of training."""
    started = []
    monkeypatch.setattr(window.shell.trainer, "start", lambda: started.append(True))
    return started


def pick(button, text):
    button.menu().aboutToShow.emit()
    next(action for action in button.menu().actions() if action.text() == text).trigger()


def listed(patients):
    model = patients.browser.model
    return [model.case_id(row) for row in range(model.rowCount())]


def marks(patients, case_id):
    table = patients.browser.model.table
    return table.marks[table.cohort.number(case_id) - 1]


def bowed(right_mm, lean_left_mm, height):
    up = np.linspace(0, 1, 60)
    left = lean_left_mm * up - right_mm * np.sin(np.pi * up)
    return Visit(Curve(np.c_[left, 15 * np.sin(2 * np.pi * up), height * up]))


def test_search_filter_and_sort(patients, user, qtbot, window):
    browser, cases = patients.browser, window.state.study.cohort.cases
    qtbot.keyClicks(browser.search, "male")
    assert listed(patients) == [c.id for c in cases if c.attributes["sex"] == "male"] != []
    qtbot.keyClicks(browser.search, " nobody")
    assert browser.hint.isVisible()
    browser.search.clear()

    pick(browser.filters.button, "Levels fused")
    editor = browser.filters.editor
    qtbot.keyClick(editor.sliders[0], Qt.Key.Key_End)
    editor.close()
    most = max(c.attributes["levels_fused"] for c in cases)
    assert listed(patients) == [c.id for c in cases if c.attributes["levels_fused"] == most]
    browser.filters.clear()

    header = browser.table.horizontalHeader()
    place = header.rect().center()
    place.setX(header.sectionViewportPosition(2) + 20)
    for _ in range(2):
        qtbot.mouseClick(header.viewport(), LEFT, pos=place)
    errors = {c.id: round(error_mm(c, window.state.forecaster.predict(c)), 1) for c in cases}
    order = listed(patients)
    assert [errors[each] for each in order] == sorted(errors.values(), reverse=True)
    window.state.select(order[0])
    qtbot.keyClick(browser.table, Qt.Key.Key_Down)
    user.wait()
    assert patients.view.name.text() == order[1]


def test_the_headline_gives_sides_in_words_and_follows_the_method(patients, user, qtbot, window):
    results = patients.results
    assert "Held out" in results.method.origin.text()
    assert patients.summary.subject.prediction.method == "Kriging"
    qtbot.mouseClick(results.method.learned, LEFT)
    user.wait()
    learned = window.state.forecaster.predict(window.state.case, "lmnn")
    assert np.allclose(patients.summary.subject.prediction.curve.points, learned.curve.points)
    assert f"{learned.accuracy.rmse_mm:.1f} mm" in results.headline.mains[3].text()

    odd = Case("<b>x", bowed(90, 0, 400), bowed(-6, 12, 420), exclusion="Braced")
    window.state.edit(lambda study: study.with_case(odd))
    window.state.select(odd.id)
    pick(results.method.others, window.state.study.method("no-change").label)
    user.wait()
    mains = [each.text() for each in results.headline.mains]
    details = [each.text() for each in results.headline.details]
    assert mains[0].startswith("Right 90 → ? mm,  left 0 → ? mm")
    assert details[0] == "right: not predicted, actual 0 · left: not predicted, actual ≈ 6"
    assert mains[2] == "No detectable change (under 21 mm)"
    assert [each.partition("actual ")[2] for each in details[1:3]] == ["change not detectable"] * 2
    assert "No change is a baseline" in results.notices.cautions.text.text()
    assert mains[4] == "Nobody is close"
    assert "Unusual" in results.notices.cautions.text.text()
    assert marks(patients, odd.id) == ("Excluded", "Unusual")
    label, before, predicted, _, actual, _ = results.measures.cells[0]
    assert (label, before, predicted, actual) == ("Trunk length", "400 mm", "≈ 400 mm", "≈ 420 mm")
    assert results.measures.visibleRegion().boundingRect() == results.measures.rect()


def test_how_straight_follows_each_curve_by_itself(patients):
    rows = [
        replace(row, before=before, predicted=predicted, range=(1, 20), usual=None, actual=np.nan)
        for row, before, predicted in zip(
            patients.summary.rows[2:4], (28, 21), (9, 13), strict=True
        )
    ]
    reading = replace(patients.summary, rows=[*patients.summary.rows, *rows])
    assert answers(reading, str)[0].main == "Right 28 → 9 mm,  left 21 → 13 mm"
    still = replace(reading, rows=[*reading.rows, *(replace(r, predicted=r.before) for r in rows)])
    assert answers(still, str)[0].main == "Stays about 28 mm right, 21 mm left"
    for after, words in ((-17, "28 → 0 mm right"), (25, "stayed about 28 mm right")):
        case = Case("x", bowed(28, 0, 400), bowed(after, 0, 400))
        assert straightening(case, 51, all_measures()) == words


def test_a_mistyped_input_gets_no_prediction_and_says_why(patients, user, window):
    study = window.state.study.with_only(["ridge"]).with_settings(attributes=["age"])
    odd = Case("new", bowed(20, 0, 400), attributes={"age": 2011.0, "origin": "real"})
    window.state.open(train(study, surfaces=False).with_case(odd), unsaved=True)
    window.state.select("new")
    user.wait()
    assert patients.summary.subject.prediction is None and not user.told
    assert "2011, far outside the cohort's range" in patients.results.notices.training.text.text()
    window.state.edit(lambda now: now.with_case(replace(odd, attributes={"origin": "real"})))
    user.wait()
    assert "30 synthetic patients" in patients.results.method.origin.text()
    assert "says nothing about a real one" in patients.results.notices.cautions.text.text()


def test_similar_patients_overlay_open_and_filter(patients, user, qtbot, window):
    similar, cohort = patients.results.similar, window.state.study.cohort
    patients.results.tabs.setCurrentWidget(similar)
    user.wait()
    assert similar.shown == window.state.forecaster.similar(window.state.case)
    assert user.count(similar.list, "#C8C1B9", 25) > 5000, "the trunks are pictured"

    similar.filters.set_condition(SEX, Condition(frozenset({"male"})))
    assert {cohort[each.case_id].attributes["sex"] for each in similar.shown} == {"male"}
    assert similar.count.text().startswith(f"{len(similar.shown)} of the")
    similar.filters.set_condition(FUSED, Condition(low=99, high=99))
    assert "Nobody is left" in similar.warning.text.text()
    similar.filters.clear()
    user.wait()

    nearest = similar.shown[0].case_id
    place = similar.list.visualRect(similar.list.model().index(0, 0)).center()
    qtbot.mouseClick(similar.list.viewport(), LEFT, pos=place)
    user.wait()
    overlay = next(each for each in patients.viewport.scenes[0].lines if "Similar" in each.label)
    chord = cohort[nearest].before.curve.c7 - cohort[nearest].before.curve.l5
    assert np.allclose(
        overlay.points[-1], chord * window.state.case.before.curve.span / np.linalg.norm(chord)
    )
    qtbot.mouseDClick(similar.list.viewport(), LEFT, pos=place)
    user.wait()
    assert patients.view.name.text() == nearest
    assert patients.options.neighbour is None


def test_excluding_hides_stale_predictions_until_it_is_undone(
    patients, user, qtbot, window, trainings
):
    def answer():
        field = QApplication.activeModalWidget().findChild(QLineEdit)
        qtbot.keyClicks(field, "Moved during the scan")
        qtbot.keyClick(field, Qt.Key.Key_Return)

    QTimer.singleShot(0, answer)
    pick(patients.view.edit, "Exclude from learning…")
    user.wait()
    notices = patients.results.notices
    assert trainings
    assert "Moved during the scan" in notices.status.text.text()
    assert "Excluded" in marks(patients, "demo-001")
    assert user.count(patients.viewport, PREDICTED) == 0
    assert np.isnan(patients.browser.model.shown[-1].values).all()
    qtbot.mouseClick(notices.status.button, LEFT)
    user.wait()
    assert user.count(patients.viewport, PREDICTED) > 100

    user.answers = ["Remove"]
    pick(patients.view.edit, "Remove from the study…")
    user.wait()
    assert listed(patients)[0] == patients.view.name.text() == "demo-002"


def test_attributes_keep_their_kind(patients, user, qtbot, window):
    pick(patients.view.edit, "Edit attributes…")
    editor = window.findChild(AttributeEditor)
    editor.fields["age"].setText("twelve")
    qtbot.mouseClick(editor.save, LEFT)
    assert "is a number" in editor.problem.text.text()
    for field, text in (
        (editor.fields["age"], "12,5"),
        (editor.fields["sex"], " MALE"),
        (editor.new_name, "Surname"),
        (editor.new_value, "Zoë 背"),
    ):
        field.setText(text)
    qtbot.mouseClick(editor.save, LEFT)
    user.wait()
    assert window.state.case.attributes["age"] == 12.5
    assert window.state.case.attributes["sex"] == "male"
    assert "Zoë 背" in patients.view.facts.text()

    def shown():
        labels = [each for each in patients.findChildren(QLabel) if each.isVisible()]
        columns = patients.browser.model.table.columns.values()
        return " ".join([*(w.text() + w.toolTip() for w in labels), *(c.text(0) for c in columns)])

    assert "demo-0" in shown()
    window.state.set_look(presenting=True)
    assert "demo-0" not in shown(), "not even for a frame"
    user.wait()
    assert "Case 1" in shown()
    assert "demo-0" not in shown()
    assert "Zoë" not in shown()


def test_an_outcome_meets_the_saved_prediction_then_joins_the_cohort(
    patients, user, qtbot, window, trainings, monkeypatch
):
    state, results = window.state, patients.results
    whole = replace(demo_cohort(31).cases[-1], id="new")
    saved = replace(state.forecaster.predict(whole, "mean"), made_on=date(2020, 3, 4))
    waiting = replace(whole, after=None)
    state.edit(lambda study: study.with_case(waiting).with_saved_prediction("new", saved))
    state.select("new")
    user.wait()
    assert results.notices.status.button.text() == "Attach outcome…"
    assert "No outcome" in marks(patients, "new")
    assert user.count(patients.viewport, AFTER) == 0

    state.edit(
        lambda study: study.with_case(replace(whole, after=replace(whole.after, accepted=False)))
    )
    user.wait()
    assert "2020-03-04" in results.method.origin.text()
    assert f"{error_mm(whole, saved):.1f} mm" in results.headline.details[3].text()
    reports = []
    monkeypatch.setattr(
        exporting, "save_report", lambda _, *chosen, afresh: reports.append((*chosen, afresh))
    )
    qtbot.mouseClick(patients.view.report, LEFT)
    assert reports == [("new", None, False)], "of the saved prediction, not of the method in use"
    assert results.notices.status.button.text() == "Add to cohort"
    qtbot.mouseClick(results.notices.status.button, LEFT)
    assert state.case.trains
    assert trainings


def test_all_measures_export_as_one_table(patients, user, qtbot, tmp_path):
    user.paths = [tmp_path / "all.csv"]
    qtbot.mouseClick(patients.browser.export, LEFT)
    user.wait()
    rows = list(csv.DictReader((tmp_path / "all.csv").read_text("utf-8-sig").splitlines()))
    on_screen = patients.results.measures.cells
    assert len(rows) == 30 * len(all_measures())
    words = {row["measure"]: row["predicted in words"] for row in rows if row["id"] == "demo-001"}
    assert {cells[0]: cells[2].removeprefix("≈ ") for cells in on_screen} == {
        each.label: words[each.label] for each in all_measures().values() if each.is_clinical
    }


def test_empty_untrained_and_surfaceless_studies_say_what_to_do(new_window, user, tmp_path):
    window = new_window()
    patients = window.workspace("patients")
    user.wait()
    assert "Drop one scan" in patients.viewport.message

    cohort = demo_cohort(12, surfaces=False)
    gone = SurfaceFile(tmp_path / "gone.ply", "0", tuple(map(tuple, np.eye(3))))
    broken = replace(cohort.cases[1], before=replace(cohort.cases[1].before, surface=gone))
    window.state.open(Study(cohort.with_case(broken)))
    user.wait()
    notices = patients.results.notices
    assert notices.training.button.text() == "Train"
    assert user.count(patients.viewport, AFTER) > 300
    assert not patients.view.player.isVisible()
    window.state.select(broken.id)
    user.wait()
    assert "no longer there" in notices.cautions.text.text()
    assert user.count(patients.viewport, AFTER) > 300
    assert not user.told
    assert window.minimumSizeHint().width() <= 1366


def test_a_kept_column_of_names_is_not_the_one_shown_unasked(window, patients, user):
    cohort = demo_cohort(4, surfaces=False)
    cases = (replace(c, attributes={"Surname": f"Of {c.id}", "sex": "F"}) for c in cohort.cases)
    window.state.open(Study(replace(cohort, cases=tuple(cases))))
    user.wait()
    assert [each.key for each in patients.browser.model.shown if each.key[0]] == [SEX]
