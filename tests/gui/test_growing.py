"""Adding to the open study, and exporting it, in the window."""

from dataclasses import replace

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from backvalley import Study, demo_cohort, load_cohort
from backvalley.core.io.curves.writing import write_curve

# Too few to train, which keeps these tests quick.
COHORT = replace(demo_cohort(2, surfaces=False), synthetic=False)


@pytest.fixture
def window(new_window):
    window = new_window()
    window.state.open(Study(COHORT), unsaved=True)
    return window


def press_main_button(user):
    QApplication.activeModalWidget().confirm.click()
    user.wait()


def test_a_dropped_folder_of_visits_is_added_as_one_edit(window, user, tmp_path):
    for case in COHORT.cases:
        write_curve(tmp_path / "new" / f"{case.id}_5yr.csv", case.after.curve.points * 1.01)
    user.answers.append("Add to this study")
    user.drop(window, tmp_path / "new")
    press_main_button(user)
    assert window.state.study.cohort is COHORT
    press_main_button(user)
    assert all("5yr" in each.visits for each in window.state.study.cohort.patients)
    window.state.undo()
    assert (window.state.study.cohort, window.state.can_undo) == (COHORT, False)


def test_a_conflict_is_applied_only_once_ticked(window, user, tmp_path):
    state, first = window.state, COHORT.cases[0]
    state.edit(lambda study: study.with_case(replace(first, attributes={"age": 9.0})))
    strangers = "".join(f"nobody-{number},12\n" for number in range(9))
    (sheet := tmp_path / "ages.csv").write_text(f"id,age\ndemo-001,10\ndemo-002,20\n{strangers}")
    for ticks, ages in ((False, [9, 20]), (True, [10, 20])):
        user.paths.append(sheet)
        window.commands["Update from a spreadsheet"].trigger()
        user.wait()
        if ticks:
            dialog = QApplication.activeModalWidget()
            assert not dialog.confirm.isEnabled()
            dialog.model.setData(dialog.model.index(0, 0), True, Qt.ItemDataRole.CheckStateRole)
        press_main_button(user)
        assert [case.attributes["age"] for case in state.study.cohort.cases] == ages
    sheet.write_text("id,age\ndemo-001,10\n")
    user.paths.append(sheet)
    window.commands["Update from a spreadsheet"].trigger()
    user.wait()
    assert "nothing new" in user.told[-1]


def test_the_cohort_is_exported_and_never_over_other_files(window, user, tmp_path):
    for _ in range(2):
        user.paths.append(tmp_path / "out")
        window.commands["Export the cohort"].trigger()
        user.wait()
    assert len(load_cohort(tmp_path / "out").patients) == 2
    assert ["already there" in each for each in user.told] == [True]
