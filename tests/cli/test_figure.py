from dataclasses import replace

import pytest
from PIL import Image
from pypdf import PdfReader

from backvalley.core.figures import needs
from backvalley.core.figures.registry import KINDS, typed_panels
from backvalley.core.study.file.saving import save_study
from backvalley.core.study.saved_figures import Panel, SavedFigure
from backvalley.core.study.study import Study


@pytest.fixture
def source(trained_study, tmp_path):
    def save(**changes):
        save_study(replace(trained_study, **changes), tmp_path / "s.backvalley")
        return tmp_path / "s.backvalley"

    return save


def test_one_figure_with_its_numbers_caption_and_methods(cli, source, tmp_path):
    out = tmp_path / "out"
    outcome = cli(
        *("figure", source(), "curves,scores", "--case", "demo-004", "--journal", "IEEE"),
        *("--width", "150", "--height", "70", "--set", "b.methods=ridge,mean", "--csv"),
        *("--caption", "--paragraph", out / "methods.txt", "--out", out / "f.pdf"),
    )
    assert outcome.status == 0, outcome.err
    assert set(outcome.out.split()) == {str(path) for path in out.iterdir()}
    assert len(list(out.iterdir())) == 5
    page = PdfReader(out / "f.pdf").pages[0]
    size = [float(side) * 25.4 / 72 for side in page.mediabox.upper_right]
    assert size == pytest.approx([150, 70], abs=0.1)
    assert "Ridge" in page.extract_text()
    assert "Euclidean" not in page.extract_text()
    assert "case 4" in (out / "f_caption.txt").read_text(encoding="utf-8").lower()


def test_an_untrained_source_is_trained_for_the_methods_named(cli, source, tmp_path):
    out = tmp_path / "f.svg"
    outcome = cli(
        "figure", source(results={}), "curves", "--methods", "mean", "--caption", "--out", out
    )
    assert outcome.status == 0, outcome.err
    assert "Cohort mean" in (tmp_path / "f_caption.txt").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("kind", "settings", "methods", "surfaces"),
    [
        ("polar", ["methods=ridge,mean"], {"ridge", "mean"}, False),
        (
            "scores",
            [],
            {"lmnn", "euclidean", "random", "kriging", "ridge", "mean", "no-change"},
            False,
        ),
        ("case-errors", ["second=ridge"], {"lmnn", "ridge"}, False),
        ("weights", [], {"lmnn"}, False),
        ("similar", [], {"lmnn"}, False),
        ("overlay", [], {"kriging"}, False),
        ("predicted-back", ["method=ridge"], {"ridge"}, True),
        ("displacement", [], set(), False),
        ("distance", [], set(), False),
        ("distance", ["pair=predicted and after"], {"kriging"}, True),
        ("sweep", [], set(), False),
    ],
)
def test_only_what_is_shown_is_trained(
    kind, settings, methods, surfaces, trained_study, monkeypatch
):
    asked = []

    def train(study, progress, *, surfaces):
        asked.append(({method.key for method in study.methods}, surfaces))
        return study

    monkeypatch.setattr(needs, "train", train)
    needs.trained_for(Study(trained_study.cohort), typed_panels(kind, settings))
    assert asked == [(methods, surfaces and "all")]


def test_all_saved_figures_are_drawn_and_a_broken_one_is_named(cli, source, tmp_path):
    figures = (
        SavedFigure(name="Old one", panels=[Panel(kind="sweep")]),
        SavedFigure(name="Figure 2", panels=[Panel(kind="scores")], journal="plos", caption="Mine"),
    )
    outcome = cli(
        "figure", source(figures=figures), "saved", "--caption", "--out", tmp_path / "all"
    )
    assert outcome.status == 2
    assert "1 of 2 figures failed" in outcome.err
    assert "Old one: " in outcome.err
    with Image.open(tmp_path / "all" / "Figure_2.tiff") as image:
        assert image.width == round(132 / 25.4 * 300)
    assert (tmp_path / "all" / "Figure_2_caption.txt").read_text() == "Mine\n"


def test_kinds_and_their_options_are_listed(cli):
    outcome = cli("figure", "--list")
    assert outcome.status == 0
    assert all(f"{name}: " in outcome.out for name in KINDS)
    assert "methods=METHOD,..." in outcome.out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["pie"], "Choose from overlay"),
        (["polar", "--set", "colour=red"], "no option 'colour'"),
        (["polar", "--set", "units=feet"], "cannot be 'feet'"),
        (["polar", "--set", "c.units=mm"], "sets nothing"),
        (["polar", "--set", "methods=svm"], "no method 'svm'"),
        (["overlay", "--case", "nobody"], "no case 'nobody'"),
        (["scores", "--case", "demo-001"], "no option 'case'"),
        (["polar", "--width", "wide"], "no width 'wide'"),
        (["polar", "--width", "0"], "0 mm wide"),
        (["polar", "--height", "0"], "0 mm tall"),
        (["polar", "--journal", "slides", "--width", "25"], "at least 42 mm"),
        (["polar", "--dpi", "0"], "0 dpi"),
        (["saved"], "no saved figures"),
    ],
)
def test_mistakes_get_one_message_before_any_training(cli, arguments, cause, tmp_path, monkeypatch):
    monkeypatch.delattr(needs, "train")
    outcome = cli("figure", "demo", *arguments, "--out", tmp_path / "f.pdf")
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert cause in outcome.err
    assert not list(tmp_path.iterdir())


def test_the_source_is_never_overwritten(cli, source, tmp_path):
    path = source()
    outcome = cli("figure", path, "scores", "--paragraph", path, "--out", tmp_path / "f.pdf")
    assert outcome.status == 2
    assert "overwrite an input" in outcome.err
