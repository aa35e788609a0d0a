from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from pydantic import BaseModel, Field
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QApplication, QColorDialog, QLabel

from backvalley.core.demo.cohort import demo_cohort
from backvalley.core.evaluation.methods import new_entry, reconfigured, renamed
from backvalley.core.figures.look import AFTER, PREDICTED
from backvalley.core.model.cohort import Cohort
from backvalley.core.study.study import Study
from backvalley.gui.widgets.options_form import OptionsForm
from backvalley.gui.widgets.plot_view import Spot

LEFT = Qt.MouseButton.LeftButton


def open_tab(compare, name):
    titles = [compare.tabs.tabText(index) for index in range(compare.tabs.count())]
    compare.tabs.setCurrentIndex(titles.index(name))
    return compare.tab


@pytest.fixture
def compare(new_window, user, trained_study):
    window = new_window()
    window.show_workspace("compare")
    window.state.open(trained_study)
    user.wait()
    return window.workspace()


def cells(compare, column):
    table = compare.scores.table
    return [table.item(row, column).text() for row in range(table.rowCount())]


def statuses(compare):
    return [compare.methods.list.status(method) for method in compare.state.study.methods]


def add(compare, label):
    next(a for a in compare.methods.add.menu().actions() if a.text() == label).trigger()


def pick(picker, text):
    assert picker.findText(text) >= 0
    picker.setCurrentIndex(picker.findText(text))


def trained(compare, user, qtbot):
    qtbot.waitUntil(lambda: not compare.state.study.pending, timeout=120_000)
    user.wait()


def tick(compare, qtbot, key):
    view = compare.methods.list
    place = view.visualItemRect(view.item_of(key))
    qtbot.mouseClick(view.viewport(), LEFT, pos=QPoint(place.left() + 9, place.center().y()))


def test_plot_and_scores_show_at_once_and_fit_a_small_screen(compare, user, qtbot):
    study, plot = compare.state.study, compare.errors_card.plot
    assert compare.window().minimumSizeHint().width() <= 1366
    assert compare.window().minimumSizeHint().height() <= 700
    assert plot.panel.options["methods"] == ["lmnn", "euclidean", "random", "kriging"]
    assert user.count(plot, study.method("kriging").colour) > 100
    assert user.count(plot, study.method("ridge").colour, 25) == 0
    assert cells(compare, 0) == [method.label for method in study.methods]
    assert cells(compare, 1)[3].startswith(
        f"{study.evaluation.case_errors('kriging', 'mm').mean():.1f}"
    )
    assert "95% interval" in compare.scores.verdict.text()

    tick(compare, qtbot, "ridge")
    user.wait()
    assert user.count(plot, study.method("ridge").colour, 25) > 20
    assert compare.state.study is study


def test_values_under_the_pointer(compare, user, qtbot):
    plot, errors = compare.errors_card.plot, compare.state.study.evaluation.errors("kriging", "mm")
    at_point = {"polar": (np.pi / 2 * 30 / 49, 8), "cartesian": (30 / 49, 8)}
    for view, place in at_point.items():
        compare.errors_card.show_view(view)
        user.wait()
        qtbot.mouseMove(plot, plot.position_of(Spot(plot.figure.axes[0], *place)).toPoint())
        qtbot.waitUntil(plot.readout.isVisible)
        assert f"Kriging: {errors[:, 30].mean():.1f}" in plot.readout.text()
    for view in ("directions", "scores", "subgroups"):
        compare.errors_card.show_view(view)
        user.wait()
        axes = plot.figure.axes[0]
        plot.pointed.emit(Spot(axes, np.mean(axes.get_xlim()), axes.get_ylim()[0]))
        assert "Kriging: " in plot.readout.text()


def test_a_subgroup_changes_both_plot_and_table(compare, user, tmp_path):
    study = compare.state.study
    boys = [case.attributes["sex"] == "male" for case in study.cohort.cases]
    pick(compare.errors_card.whom, "sex: male")
    user.wait()
    mean = study.evaluation.case_errors("lmnn", "mm")[boys].mean()
    assert cells(compare, 1)[0].startswith(f"{mean:.1f}")
    assert f"n = {sum(boys)}" in compare.errors_card.plot.current.caption
    user.paths.append(tmp_path / "scores.csv")
    compare.scores.export.menu().actions()[0].trigger()
    user.wait()
    lines = (tmp_path / "scores.csv").read_text(encoding="utf-8-sig").splitlines()
    assert lines[1].startswith(f"male,Learned metric,lmnn,{sum(boys)},")
    assert lines[1].endswith("synthetic")


def test_a_click_on_the_table_tests_that_method(compare, user, qtbot):
    table = compare.scores.table
    qtbot.mouseClick(table.viewport(), LEFT, pos=table.visualItemRect(table.item(3, 1)).center())
    user.wait()
    assert compare.focus.pair == ("kriging", "euclidean")
    assert compare.errors_card.plot.panel.options["first"] == "kriging"
    pick(compare.scores.pair.second, "Kriging")
    assert compare.focus.pair == ("euclidean", "kriging")


def test_from_adding_a_method_to_an_exported_figure(compare, user, qtbot, tmp_path):
    state, before = compare.state, compare.state.study
    add(compare, "Euclidean")
    assert statuses(compare)[-1] == "current"
    neighbours = compare.methods.form.editors["k"]
    neighbours.selectAll()
    qtbot.keyClicks(neighbours, "5")
    qtbot.keyClick(neighbours, Qt.Key.Key_Return)
    assert statuses(compare) == ["current"] * 7 + ["out of date"]
    qtbot.wait(20)
    assert "euclidean 2" not in compare.errors_card.plot.panel.options["methods"]
    trained(compare, user, qtbot)
    assert all(state.study.results[key] is result for key, result in before.results.items())
    assert cells(compare, 0)[-1] == "Euclidean (k=5)"
    assert cells(compare, 1)[-1] != cells(compare, 1)[1]

    user.paths.append(tmp_path / "polar.png")
    qtbot.mouseClick(compare.errors_card.exports.image, LEFT)
    user.wait()
    pixels = np.asarray(Image.open(tmp_path / "polar.png").convert("RGB"))
    colour = list(bytes.fromhex(state.study.methods[-1].colour[1:]))
    assert (pixels == colour).all(axis=2).sum() > 200

    qtbot.mouseClick(compare.errors_card.exports.figures, LEFT)
    user.wait()
    (panel,) = compare.window().workspace().editor.figure.panels
    assert panel.options["methods"] == compare.errors_card.plot.panel.options["methods"]


def test_copy_rename_recolour_and_remove_train_nothing(compare, user, qtbot, monkeypatch):
    methods, state = compare.methods, compare.state

    def rename(name):
        qtbot.mouseClick(methods.rename, LEFT)
        editor = methods.list.indexWidget(methods.list.currentIndex())
        editor.setText(name)
        qtbot.keyClick(editor, Qt.Key.Key_Return)
        user.wait()

    qtbot.mouseClick(methods.copy, LEFT)
    rename("<b>x $a_1 =1+1 Zoë")
    assert cells(compare, 0)[-1] == "<b>x $a_1 =1+1 Zoë"
    rename("Ridge")
    assert "Another method is called" in user.told[0]
    assert methods.list.currentItem().text(0) == "<b>x $a_1 =1+1 Zoë"

    monkeypatch.setattr(QColorDialog, "getColor", lambda *_: QColor("#00ff00"))
    qtbot.mouseClick(methods.recolour, LEFT)
    user.wait()
    assert user.count(compare.errors_card.plot, "#00FF00") > 20
    assert not state.study.pending

    qtbot.mouseClick(methods.remove, LEFT)
    user.wait()
    assert len(cells(compare, 0)) == 7
    assert user.count(compare.errors_card.plot, "#00FF00") == 0


def test_a_name_that_the_user_chose_outlasts_new_settings(trained_study):
    named = renamed(trained_study.method("lmnn"), "Ours", [])
    assert reconfigured(named, "lmnn:k=3", []).label == "Ours"
    copy = new_entry("lmnn", [new_entry("lmnn")])
    assert reconfigured(copy, "lmnn:k=2", []).label == "Learned metric (k=2)"


def test_shared_settings_outdate_everything_and_undo_restores_it(compare, user, qtbot):
    state = compare.state
    state.edit(lambda study: study.with_only(["euclidean", "mean"]))
    user.wait()
    old = cells(compare, 1)
    compare.methods.tabs.setCurrentIndex(1)
    compare.methods.tabs.setCurrentIndex(1)
    compare.methods.shared.inputs["curve_type"].click()
    qtbot.wait(20)
    assert compare.errors_card.plot.figure is None and not compare.scores.table.isVisible()
    trained(compare, user, qtbot)
    assert state.study.settings.attributes == ("curve_type",)
    assert cells(compare, 1)[0] != old[0] and cells(compare, 1)[1] == old[1]
    state.undo()
    user.wait()
    assert cells(compare, 1) == old
    assert not compare.methods.shared.inputs["curve_type"].isChecked()


def test_a_click_on_a_case_opens_it_in_3d(compare, user, qtbot):
    state, trunks = compare.state, compare.errors_card.trunks
    assert trunks.pane.viewport is None
    errors = state.study.evaluation.case_errors("lmnn", "mm")
    worst = state.study.dataset.ids[errors.argmax()]
    for name, case_id in (("Map", state.study.dataset.ids[7]), ("Cases", worst)):
        tab = open_tab(compare, name)
        user.wait()
        place = tab.plot.position_of(tab.plot.spot_of(case_id)).toPoint()
        qtbot.mouseClick(tab.plot, LEFT, pos=place)
        user.wait()
        assert state.case_id == case_id and trunks.name.text() == case_id
    viewport = trunks.pane.viewport
    assert len(viewport.scenes) == 4 and all(scene.skins for scene in viewport.scenes)
    assert trunks.titles[0][1].text() == f"{errors.max():.1f} mm off"
    assert user.count(viewport, PREDICTED) > 100 and user.count(viewport, AFTER) > 100

    qtbot.keyClick(tab.table, Qt.Key.Key_Up)
    assert state.case_id != worst
    state.set_look(presenting=True)
    user.wait()
    model = tab.table.model()
    shown = [model.index(row, 0).data() for row in range(30)]
    shown += [each.text() for each in compare.findChildren(QLabel) if each.isVisible()]
    assert not any(case.id in text for case in state.study.cohort.cases for text in shown)


def test_every_view_of_the_metric_and_the_moving_mode(compare, user, qtbot):
    tab = open_tab(compare, "Metric")
    for index in (0, 2, 3, 4, 5):
        tab.view.setCurrentIndex(index)
        user.wait()
        assert "not a held-out result" in tab.plot.current.caption
    pick(tab.view, "Modes on the trunk")
    user.wait()
    player = tab.player
    qtbot.waitUntil(lambda: player.slider.value() != 0)
    frames = []
    for key in (Qt.Key.Key_Home, Qt.Key.Key_End):
        qtbot.keyClick(player.slider, key)
        user.wait()
        frames.append(user.pixels(player.pane))
    assert not player.playing and player.amount.text() == "+2.0 SD"
    assert (np.abs(frames[0] - frames[1]).max(axis=2) > 30).mean() > 0.02
    assert tab.panel().kind == "trunk-mode"
    qtbot.mouseClick(player.play, LEFT)
    open_tab(compare, "Cases")
    assert not player.playing


def test_analyses_run_and_go_stale(compare, user, qtbot, monkeypatch):
    state, tab = compare.state, open_tab(compare, "Analyses")
    state.edit(lambda study: study.with_only(["euclidean", "mean"]))
    outside = demo_cohort(cases=8, seed=7)
    monkeypatch.setattr(compare.shell.importer, "choose_cohort", lambda done: done(outside))
    user.wait()
    tab.form.values.setText("1,3")
    for index, kind in enumerate(("sweep", "learning-curve", "outside-test", "confusion")):
        tab.form.kind.setCurrentIndex(index)
        qtbot.mouseClick(tab.form.run, LEFT)
        user.wait()
        assert tab.plot.current and tab.plot.panel.kind == kind, user.told
    assert state.study.analyses[0].values == ("1", "3")

    state.edit(lambda study: study.with_settings(seed=3))
    user.wait()
    pick(tab.stored, "Out of date: Sweep of k for euclidean")
    assert tab.stale.isVisible() and tab.plot.figure is None and not tab.sentence.isVisible()
    qtbot.mouseClick(tab.stale.button, LEFT)
    user.wait()
    assert "figure to report" in tab.sentence.text() and not tab.stale.isVisible()
    user.answers.append("Remove")
    qtbot.mouseClick(tab.remove, LEFT)
    assert len(state.study.analyses) == 3


@pytest.mark.parametrize("emptied", ["cohort", "results", "methods"])
def test_every_pane_says_what_to_do_next(emptied, compare, user, trained_study):
    empty = {"cohort": Cohort(()), "results": {}, "methods": ()}[emptied]
    compare.state.open(replace(trained_study, **{emptied: empty}))
    for index in range(compare.tabs.count()):
        compare.tabs.setCurrentIndex(index)
        QApplication.processEvents()
        tab = compare.tab
        assert tab.plot.message and not tab.exports.image.isEnabled()
    assert compare.errors_card.plot.message and not compare.scores.table.isVisible()
    compare.errors_card.show_view("side-by-side")
    assert compare.errors_card.trunks.pane.message.text()
    user.wait()


# These two stop the workers, so they come last and spare the others a restart.


def test_a_failed_method_says_why(compare, user, qtbot):
    compare.methods.list.choose("euclidean")
    compare.methods.form.editors["k"].setValue(500)
    qtbot.waitUntil(lambda: statuses(compare)[1] == "failed", timeout=60_000)
    user.wait()
    assert "500" in compare.methods.failure.text.text()
    assert compare.methods.failure.isVisible()
    assert "Euclidean" not in cells(compare, 0)


def test_cancelling_the_reference_solver_ends_the_job_and_records_nothing(compare, user, qtbot):
    shell = compare.shell
    shell.state.open(Study(demo_cohort(cases=141)).with_only(["lmnn"]))
    user.wait()
    pick(compare.methods.form.editors["solver"], "sdp")
    qtbot.waitUntil(lambda: any(job.total for job in shell.jobs.active), timeout=60_000)
    qtbot.wait(2000)
    assert statuses(compare) == ["training"]
    qtbot.mouseClick(compare.window().status.cancel, LEFT)
    qtbot.waitUntil(lambda: not shell.jobs.active, timeout=10_000)
    user.wait()
    assert not shell.state.study.results and statuses(compare) == ["untrained"]
    assert not user.told


def test_scores_that_arrive_after_the_study_has_moved_on_are_dropped(compare, user, trained_study):
    state, window = compare.state, compare.window()
    state.edit(lambda study: study.with_only(["ridge", "mean"]))
    compare.refresh({"study"})
    window.show_workspace("patients")
    state.edit(lambda _: trained_study)
    user.wait()
    window.show_workspace("compare")
    user.wait()
    assert len(cells(compare, 0)) == 7


def test_a_methods_sentence_follows_its_settings(compare, user):
    def said():
        return " ".join(each.text() for each in compare.methods.findChildren(QLabel))

    compare.methods.list.choose("euclidean")
    assert "Copies the outcome of the nearest past patient, by plain" in said()
    compare.methods.form.editors["k"].setValue(3)
    compare.methods.stop()
    assert "Takes the mean outcome of the 3 nearest past patients, by plain" in said()


def test_a_form_keeps_small_numbers(qtbot):
    class Small(BaseModel):
        rate: float = Field(1e-4, ge=0, le=1)
        tiny: float = Field(1e-20, ge=0, le=1)
        count: int = Field(1, ge=1, le=9)

    form = OptionsForm(Small())
    qtbot.addWidget(form)
    assert form.editors["rate"].text() == "0.0001"
    form.editors["count"].setValue(2)
    assert form.model == Small(count=2)
    form.editors["rate"].lineEdit().setText("0.00002")
    form.editors["rate"].interpretText()
    assert form.model == Small(count=2, rate=2e-5)


def test_scores_of_an_earlier_study_are_never_shown(compare, user):
    state, answers = compare.state, []
    compare.scores.answered.connect(lambda found: answers.append(len(found.scores)))
    state.edit(lambda study: study.with_only(["euclidean", "mean", "ridge"]))
    compare.scores.refresh(None)
    compare.hide()
    state.edit(lambda study: study.with_only(["euclidean", "mean"]))
    user.wait()
    assert not answers
    compare.show()
    user.wait()
    assert answers == [2]
