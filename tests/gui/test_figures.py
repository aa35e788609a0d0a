from dataclasses import replace

import pytest
from PIL import Image
from pypdf import PdfReader
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QApplication

from backvalley.core.figures.look import AFTER
from backvalley.core.model.cohort import Cohort
from backvalley.core.model.table import Table
from backvalley.core.study.saved_figures import Panel
from backvalley.core.study.study import Study
from backvalley.gui.app import exporting

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def figures(new_window, user, trained_study):
    window = new_window()
    window.show_workspace("figures")
    window.state.open(trained_study)
    user.wait()
    return window.workspace()


@pytest.fixture
def click(qtbot, user):
    def click(widget, place=None):
        assert widget.isVisible() and widget.isEnabled()
        qtbot.mouseClick(widget, LEFT, pos=place or QPoint(9, widget.height() // 2))
        user.wait()

    return click


@pytest.fixture
def choose_kind(figures, click):
    def choose(label):
        kinds = figures.chooser.kinds
        (item,) = kinds.findItems(
            label, Qt.MatchFlag.MatchEndsWith | Qt.MatchFlag.MatchCaseSensitive
        )
        kinds.scrollToItem(item)
        click(kinds.viewport(), kinds.visualItemRect(item).center())

    return choose


def test_from_adding_a_method_to_an_exported_figure(figures, user, qtbot, click, tmp_path):
    window = figures.window()
    click(window.header.tabs["compare"])
    menu = window.workspace().methods.add.menu()
    menu.popup(window.mapToGlobal(QPoint(50, 100)))
    action = next(each for each in menu.actions() if each.text() == "Kernel neighbours")
    click(menu, menu.actionGeometry(action).center())
    qtbot.waitUntil(lambda: "kernel" in window.state.study.results, timeout=120_000)
    click(window.header.tabs["figures"])
    assert user.count(figures.preview, window.state.study.method("kernel").colour, 25) > 100

    qtbot.keyClicks(figures.page.journal, "IEEE")
    user.wait()
    qtbot.keyClicks(figures.page.preset_width, "D")
    click(figures.page.with_numbers)
    click(figures.page.with_caption)
    sheet = figures.preview.sheet()
    user.paths.append(tmp_path / "polar")
    click(figures.export)
    page = PdfReader(tmp_path / "polar.pdf").pages[0]
    width, height = map(float, page.mediabox.upper_right)
    assert width * 25.4 / 72 == pytest.approx(182, abs=0.1)
    assert sheet.height() / sheet.width() == pytest.approx(height / width, abs=0.01)
    assert "Kernel neighbours" in page.extract_text()
    assert "Kernel neighbours" in (tmp_path / "polar_numbers.csv").read_text(encoding="utf-8")
    caption = (tmp_path / "polar_caption.txt").read_text(encoding="utf-8")
    assert caption.strip() == figures.words.caption.toPlainText()
    assert "Kernel neighbours (k = 1" in figures.words.methods.toPlainText()
    assert window.minimumSizeHint().width() <= 1366
    assert window.minimumSizeHint().height() <= 700


def test_a_draft_follows_the_selected_patient_into_3d(figures, user, click, choose_kind):
    state = figures.state
    choose_kind("Displacement")
    assert user.count(figures.preview, AFTER) > 50
    state.select("demo-007")
    user.wait()
    assert "case 7," in figures.words.caption.toPlainText()
    click(figures.grey)
    assert user.count(figures.preview, AFTER) == 0
    assert not state.unsaved

    click(figures.page.keep)
    state.select("demo-002")
    state.set_look(presenting=True)
    user.wait()
    assert figures.chooser.forms[0].editors["case"].currentText() == "Case 7"


def test_panels_and_captions_are_kept_in_the_study(figures, user, qtbot, click, choose_kind):
    state = figures.state
    click(figures.panels.add)
    choose_kind("Scores")
    figures.panels.tabs.moveTab(1, 0)
    user.wait()
    (saved,) = state.study.figures
    assert ([panel.kind for panel in saved.panels], saved.width) == (["scores", "polar"], "double")
    draft = figures.words.caption.toPlainText()
    assert draft.startswith("(a) Mean error of each method")

    drawn = figures.preview.made
    for box, text in ((figures.words.caption, "My <b>own"), (figures.page.name, "Errors & all")):
        click(box.viewport() if hasattr(box, "viewport") else box)
        qtbot.keyClick(box, Qt.Key.Key_A, Qt.KeyboardModifier.ControlModifier)
        qtbot.keyClicks(box, text)
    qtbot.keyClick(figures.page.name, Qt.Key.Key_Return)
    user.wait()
    (saved,) = state.study.figures
    assert (saved.name, saved.caption) == ("Errors & all", "My <b>own")
    assert figures.preview.made is drawn

    click(figures.chooser.delete)
    assert state.study.figures == ()
    state.undo()
    state.open(state.study)
    user.wait()
    assert figures.words.caption.toPlainText() == "My <b>own"
    click(figures.words.restore)
    assert figures.words.caption.toPlainText() == draft
    click(figures.panels.remove)
    assert [panel.kind for panel in state.study.figures[0].panels] == ["polar"]


def test_unticking_a_method_leaves_it_out(figures, user, click):
    colour = figures.state.study.methods[0].colour
    assert user.count(figures.preview, colour, 25) > 30
    ticks = figures.chooser.forms[0].editors["methods"]
    box = QPoint(11, ticks.visualItemRect(ticks.item(0)).center().y())
    click(ticks.viewport(), box)
    assert user.count(figures.preview, colour, 25) == 0
    click(ticks.viewport(), box)
    assert figures.editor.panel.options["methods"] == []


def test_copying_and_exporting_all(figures, user, click, tmp_path):
    figures.state.figure_requested.emit(Panel(kind="scores"))
    user.wait()
    click(figures.copy)
    assert QApplication.clipboard().image().width() == round(89 / 25.4 * 450)
    user.paths.append(tmp_path / "numbers.tex")
    click(figures.numbers)
    assert (tmp_path / "numbers.tex").read_text().count("synthetic") == 7

    click(figures.page.keep)
    click(figures.chooser.duplicate)
    (tmp_path / "Figure_2.pdf").write_text("earlier")
    for answers, replaced in (([], False), (["Replace"], True)):
        user.paths[:], user.answers[:] = [tmp_path], answers
        click(figures.chooser.export_all)
        assert (tmp_path / "Figure_2.pdf").read_bytes().startswith(b"%PDF") == replaced
        assert (tmp_path / "Figure_1.pdf").exists() == replaced


def test_nothing_stale_is_shown_and_each_gap_says_what_to_do(figures, user, trained_study):
    state = figures.state
    state.edit(lambda study: study.with_settings(points=20))
    user.wait()
    assert "Train" in figures.preview.message
    assert figures.training.button.isVisible()
    assert not figures.export.isEnabled()
    assert figures.words.caption.toPlainText() == figures.words.methods.toPlainText() == ""
    assert user.count(figures.preview, trained_study.methods[0].colour, 25) == 0

    figures.open_panel(Panel(kind="curves", options={"case": "smith"}))
    user.wait()
    assert "smith" in figures.preview.message
    state.set_look(presenting=True)
    user.wait()
    assert "smith" not in figures.preview.message

    figures.open_panel(Panel(kind="from-the-future"))
    user.wait()
    state.open(Study(Cohort(())))
    user.wait()
    assert "Open a study" in figures.preview.message
    assert user.told == []


def test_exports_for_the_other_workspaces(figures, user, tmp_path):
    shell = figures.shell
    user.paths += [tmp_path / name for name in ("view", "table", "report")]
    exporting.save_panel(shell, Panel(kind="scores"))
    exporting.save_table(shell, "table", Table(["name"], [["=1+1"]]))
    exporting.save_report(shell, "demo-003")
    user.wait()
    with Image.open(tmp_path / "view.png") as image:
        assert image.width > 1000
    table = (tmp_path / "table.csv").read_text(encoding="utf-8-sig")
    assert table == "name,data\n'=1+1,synthetic\n"
    assert "demo-003" in PdfReader(tmp_path / "report.pdf").pages[0].extract_text()

    shell.state.edit(lambda study: replace(study, results={}))
    user.paths.append(tmp_path / "animation")
    exporting.save_animation(shell, "demo-003")
    user.wait()
    assert "no current prediction" in user.told[0]
