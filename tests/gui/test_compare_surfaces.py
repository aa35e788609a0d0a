"""Compare, scoring surfaces in place of curves."""

import csv
from dataclasses import replace

import pytest

from backvalley.core.demo.cohort import demo_cohort
from backvalley.core.study.running import train
from backvalley.core.study.study import Study


@pytest.fixture(scope="module")
def scanned():
    study = Study(demo_cohort(cases=12)).with_only(["kriging", "euclidean", "mean"])
    return train(study.with_settings(folds=3))


@pytest.fixture
def compare(new_window, user, scanned):
    window = new_window()
    window.show_workspace("compare")
    window.state.open(scanned)
    user.wait()
    window.workspace().methods.switch.surface.click()
    user.wait()
    return window.workspace()


def scored(compare):
    table = compare.scores.table
    return {table.item(r, 0).text(): table.item(r, 1).text() for r in range(table.rowCount())}


def test_surfaces_are_scored_mapped_ranked_and_exported(compare, user, tmp_path):
    study, card = compare.state.study, compare.errors_card
    errors = study.surface_evaluation.case_errors("kriging")
    assert list(scored(compare)) == ["Kriging", "Cohort mean"]
    assert scored(compare)["Kriging"].startswith(f"{errors.mean():.1f} (")
    assert "95% interval" in compare.scores.verdict.text()
    assert card.plot.current.table.header[-1] == "mean_error_mm"
    assert compare.window().minimumSizeHint().width() <= 1366
    ranked = compare.tab.table.model().rows
    assert [row[2] for row in ranked] == sorted(errors.tolist(), reverse=True)
    assert ranked[0][0] == study.dataset.ids[errors.argmax()]

    user.paths.append(tmp_path / "cases.csv")
    offered = [action for action in compare.scores.export.menu().actions() if action.isVisible()]
    offered[-1].trigger()
    user.wait()
    rows = list(csv.DictReader((tmp_path / "cases.csv").read_text("utf-8-sig").splitlines()))
    assert [float(row["rmse_mm"]) for row in rows[:12]] == pytest.approx(errors, abs=1e-3)

    card.show_view("side-by-side")
    user.wait()
    assert card.trunks.titles[0][1].text() == f"{errors[0]:.1f} mm off"
    card.show_view("error-map")
    compare.methods.switch.curve.click()
    user.wait()
    curves = study.evaluation.case_errors("kriging", "mm")
    assert scored(compare)["Kriging"].startswith(f"{curves.mean():.1f} (")
    assert card.plot.panel.kind == "polar"

    compare.methods.switch.surface.click()
    user.wait()
    card.exports.figures.click()
    assert not compare.isVisible()


def test_the_rest_are_trained_on_request_and_that_can_be_cancelled(compare, user):
    methods, trainer = compare.methods, compare.shell.trainer
    euclidean = compare.state.study.method("euclidean")
    assert methods.list.status(euclidean) == "untrained"
    methods.train.click()
    compare.window().status.cancel.click()
    user.wait()
    assert methods.train.isEnabled()
    trainer.start()
    user.wait()
    assert list(scored(compare)) == ["Kriging", "Cohort mean", "No change"]

    methods.train.click()
    assert methods.list.status(euclidean) == "training"
    user.wait()
    assert "Euclidean" in scored(compare)
    assert not methods.train.isVisible()
    assert not trainer.trains_surfaces


def test_too_few_pairs_say_what_to_do_and_no_scans_leave_no_switch(compare, user, scanned):
    def with_scans(count):
        cases = tuple(
            case
            if place < count
            else replace(
                case,
                before=replace(case.before, surface=None),
                after=replace(case.after, surface=None),
            )
            for place, case in enumerate(scanned.cohort.cases)
        )
        compare.shell.trainer.edit(lambda s: s.with_cohort(replace(s.cohort, cases=cases)))
        compare.shell.trainer.start()
        user.wait()

    with_scans(4)
    assert "10 patients scanned at both stages. Add scans" in compare.errors_card.plot.message
    assert not scored(compare)
    assert not compare.methods.train.isVisible()
    with_scans(0)
    assert not compare.methods.switch.isVisible()
    assert compare.errors_card.plot.panel.kind == "polar"
