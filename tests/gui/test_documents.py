"""Opening, saving and recovering: nothing is ever lost."""

import os
import stat
import subprocess
import sys
from dataclasses import replace

from PySide6.QtCore import Qt

from backvalley import Study, demo_cohort, load_cohort, load_study, save_study
from backvalley.gui.app import dialogs, folders


def exclude_first(window, reason="moved"):
    window.state.edit(lambda s: s.with_case(replace(s.cohort.cases[0], exclusion=reason)))


def test_closing_with_unsaved_work_asks_first(window, user, tmp_path):
    exclude_first(window)
    assert window.header.stale.isVisible()
    assert not window.close()
    user.answers, user.paths = ["Save"], [tmp_path / "kept"]
    assert window.close()
    assert load_study(tmp_path / "kept.backvalley").cohort.cases[0].exclusion == "moved"
    assert not list(folders.recovery().iterdir())


def test_a_failed_save_keeps_the_window_and_the_work(window, user, tmp_path):
    exclude_first(window)
    (tmp_path / "file").touch()
    user.answers, user.paths = ["Save"], [tmp_path / "file" / "study.backvalley"]
    assert not window.close()
    assert "Could not be written" in user.told[0]
    assert window.state.unsaved


def test_a_study_open_twice_is_not_overwritten_unasked(new_window, user, trained_study, tmp_path):
    path = tmp_path / "shared.backvalley"
    save_study(trained_study, path)
    first, second = new_window(), new_window()
    for window, reason in ((first, "first"), (second, "second")):
        user.drop(window, path)
        exclude_first(window, reason)
    assert first.shell.documents.save()
    assert not second.shell.documents.save()
    assert "has changed since you opened it" in user.asked[0]
    assert load_study(path).cohort.cases[0].exclusion == "first"


def test_a_read_only_study_is_kept_and_so_is_the_work(new_window, user, trained_study, tmp_path):
    save_study(trained_study, path := tmp_path / "locked.backvalley")
    path.chmod(0o444)
    user.drop(window := new_window(), path)
    exclude_first(window)
    assert not window.shell.documents.save()
    assert "read-only" in user.told[0]
    assert window.state.unsaved
    assert load_study(path).cohort.cases[0].exclusion is None


def test_starting_and_opening_clear_away_killed_saves(new_window, user, trained_study, tmp_path):
    save_study(trained_study, path := tmp_path / "s.backvalley")
    folders.recovery().mkdir(parents=True, exist_ok=True)
    parts = [folder / ".0123456789ab.part.backvalley" for folder in (tmp_path, folders.recovery())]
    for part in parts:
        part.touch()
        os.utime(part, (0, 0))
    user.drop(window := new_window(), path)
    assert window.close()
    assert not any(part.exists() for part in parts)


def test_the_last_study_opens_with_no_training(new_window, window, user, qtbot, tmp_path):
    user.paths = [tmp_path / "last.backvalley"]
    qtbot.keyClick(window, Qt.Key.Key_S, Qt.KeyboardModifier.ControlModifier)
    again = new_window()
    again.start()
    user.wait()
    assert again.state.path == tmp_path / "last.backvalley"
    assert len(again.state.study.evaluation.methods) == 7
    assert not again.state.unsaved
    assert again.welcome.isVisible()


def test_work_is_recovered_after_a_crash(new_window, user):
    script = (
        "import os\n"
        "from PySide6.QtWidgets import QApplication\n"
        "from backvalley import Study, demo_cohort\n"
        "from backvalley.gui.app import documents, folders, state\n"
        "application, shown = QApplication([]), state.AppState()\n"
        "recovery = documents.Recovery(shown)\n"
        "shown.open(Study(demo_cohort(4)), unsaved=True)\n"
        "while not list(folders.recovery().glob('[!.]*.backvalley')):\n"
        "    application.processEvents()\n"
        "os._exit(9)"
    )
    assert subprocess.run([sys.executable, "-c", script], timeout=120).returncode == 9
    (copy,) = folders.recovery().glob("*.backvalley")
    assert os.name == "nt" or stat.S_IMODE(copy.stat().st_mode) == 0o600
    window = new_window()
    user.answers = ["Recover"]
    window.start()
    user.wait()
    assert len(window.state.study.cohort) == 4
    assert window.state.unsaved
    assert not new_window().shell.documents.recovery.abandoned()


def test_moved_surfaces_are_offered_for_finding(new_window, user, qtbot, cli, tmp_path):
    cli("demo", tmp_path / "cohort", "--cases", 3)
    save_study(Study(load_cohort(tmp_path / "cohort")), tmp_path / "s.backvalley")
    (tmp_path / "cohort").rename(tmp_path / "moved")
    window = new_window()
    user.drop(window, tmp_path / "s.backvalley")
    assert "10" in window.missing.text.text()
    user.paths = [tmp_path]
    qtbot.mouseClick(window.missing.button, Qt.MouseButton.LeftButton)
    user.wait()
    assert not window.missing.isVisible()
    assert window.state.case.before.surface.path.is_file()


def test_undo_brings_back_the_results_and_redo_the_edit(window):
    exclude_first(window)
    window.commands["Undo"].trigger()
    assert not window.state.study.pending
    window.commands["Redo"].trigger()
    assert window.state.study.cohort.cases[0].exclusion == "moved"


def test_an_unexpected_error_is_shown_and_logged_without_patient_data(user):
    patient = demo_cohort(1).cases[0].id
    try:
        {}[patient]
    except KeyError as error:
        dialogs.show_error(error)
    log = (folders.logs() / "errors.log").read_text()
    assert isinstance(user.unexpected.pop(), KeyError)
    assert "errors.log" in user.told[0]
    assert "KeyError" in log
    assert patient not in log
