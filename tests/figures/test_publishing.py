"""Saved figures, from a study to files."""

import csv
import re
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from pypdf import PdfReader

from backvalley.core.figures.export.drawing import picture
from backvalley.core.figures.export.journals import paths_in
from backvalley.core.figures.export.methods_paragraph import methods_paragraph
from backvalley.core.figures.export.publishing import drawing_of, export_figure
from backvalley.core.figures.registry import KINDS, options_of, references
from backvalley.core.io.tables.writing import write_table
from backvalley.core.model.cohort import LeftOut
from backvalley.core.model.errors import InputError
from backvalley.core.study.file.loading import load_study
from backvalley.core.study.file.saving import save_study
from backvalley.core.study.forecaster import Forecaster
from backvalley.core.study.saved_figures import Panel, SavedFigure

SVG = "{http://www.w3.org/2000/svg}"
AWKWARD = ["<b>x", "$a_1$", "=1+1", "Zoë 背"]
# Kinds that show an analysis are tested where the analyses are run.
READY = [name for name in KINDS if not any(references(options_of(Panel(kind=name)), "analysis"))]


@pytest.fixture(scope="module")
def forecaster(trained_study):
    return Forecaster(trained_study)


def figure(*kinds, **choices):
    panels = [Panel(kind=kind) if isinstance(kind, str) else kind for kind in kinds]
    return SavedFigure(name="f", panels=panels, **{"dpi": 150} | choices)


def texts_in(path):
    """Each text with its size in points."""
    return [
        (text.text or "", float(re.search(r"([\d.]+)px", text.get("style"))[1]))
        for text in ElementTree.parse(path).iter(f"{SVG}text")
    ]


def rows_in(path):
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("kind", READY)
def test_every_kind_fits_a_column_and_names_nobody(kind, forecaster, tmp_path):
    saved = figure(kind, with_numbers=True, with_caption=True)
    made = export_figure(saved, forecaster, tmp_path / "f.svg")
    texts = texts_in(tmp_path / "f.svg")
    assert made.notes == ()
    assert all(5 <= size <= 7 for _, size in texts)
    assert rows_in(tmp_path / "f_numbers.csv")
    for path in tmp_path.iterdir():
        content = path.read_text(encoding="utf-8")
        assert "synthetic" in content
        assert "demo-0" not in content
        assert str(tmp_path) not in content


@pytest.mark.parametrize(
    ("journal", "letters", "low", "high"),
    [
        ("nature", ["a", "b"], 5, 8),
        ("ieee", ["(a)", "(b)"], 9, 10),
        ("elsevier", ["(a)", "(b)"], 7, 7),
        ("plos", ["A", "B"], 8, 12),
    ],
)
def test_panels_are_lettered_in_the_journals_sizes(
    journal, letters, low, high, forecaster, tmp_path
):
    saved = figure("displacement", "scores", journal=journal, width="double", with_numbers=True)
    made = export_figure(saved, forecaster, tmp_path / "f.svg")
    texts = texts_in(tmp_path / "f.svg")
    assert set(letters) <= {text for text, _ in texts}
    assert all(low <= size <= high for _, size in texts)
    assert re.match(r"\(a\) Displacement.* \(b\) ", made.result.caption, re.IGNORECASE)
    assert "dx_mm" in rows_in(tmp_path / "f_a_numbers.csv")[0]
    assert "dx_mm" not in rows_in(tmp_path / "f_b_numbers.csv")[0]


def test_the_csv_holds_the_plotted_values(forecaster, tmp_path):
    saved = figure(Panel(kind="polar", options={"methods": ["ridge"]}), with_numbers=True)
    export_figure(saved, forecaster, tmp_path / "f.pdf")
    drawing = drawing_of(saved, forecaster)
    body = picture(replace(drawing, draw=lambda body: drawing.draw(body) and body), 50)[1].result
    plotted = max((line.get_ydata() for line in body.axes[0].lines), key=len)
    rows = rows_in(tmp_path / "f_numbers.csv")
    (column,) = (name for name in rows[0] if name.startswith("mean"))
    written = [float(row[column]) for row in rows]
    assert written == pytest.approx(plotted)
    assert written == pytest.approx(forecaster.study.evaluation.errors("ridge").mean(axis=0))


def test_the_arrows_in_the_csv_are_the_true_shifts(forecaster, tmp_path):
    case = forecaster.study.cohort.cases[4]
    panel = Panel(kind="displacement", options={"case": case.id, "magnification": 3})
    export_figure(figure(panel, with_numbers=True), forecaster, tmp_path / "f.png")
    top = [row for row in rows_in(tmp_path / "f_numbers.csv") if row["dx_mm"]][-1]
    before, after = case.before.curve, case.after.curve
    shift = (after.c7 - after.l5) - (before.c7 - before.l5)
    assert top["case"] == "5"
    assert [float(top[f"d{axis}_mm"]) for axis in "xyz"] == pytest.approx(shift, abs=1e-3)
    assert float(top["value_mm"]) == pytest.approx(np.linalg.norm(shift), abs=1e-3)


@pytest.mark.filterwarnings("ignore:Glyph")
def test_awkward_names_stay_literal(trained_study, tmp_path):
    methods = zip(trained_study.methods, AWKWARD, strict=False)
    study = trained_study.with_methods([m.model_copy(update={"label": n}) for m, n in methods])
    saved = figure("scores", with_numbers=True)
    made = export_figure(saved, Forecaster(study), tmp_path / "f.svg")
    assert set(AWKWARD) <= {text for text, _ in texts_in(tmp_path / "f.svg")}
    export_figure(saved, Forecaster(study), tmp_path / "f.pdf")
    printed = PdfReader(tmp_path / "f.pdf").pages[0].extract_text()
    assert all(name in printed for name in AWKWARD[:3])
    names = {row["method"] for row in rows_in(tmp_path / "f_numbers.csv")}
    assert names == {"<b>x", "$a_1$", "'=1+1", "Zoë 背"}
    (table,) = made.result.tables
    write_table(tmp_path / "f.tex", table.header, table.rows)
    latex = (tmp_path / "f.tex").read_text(encoding="utf-8")
    assert all(name in latex for name in (r"\textless{}b\textgreater{}x", r"\$a\_1\$", "Zoë 背"))


def test_a_failing_panel_is_named_and_the_old_file_is_kept(forecaster, tmp_path):
    (tmp_path / "f.pdf").write_text("earlier")
    with pytest.raises(InputError, match=r"^\(b\) .*no sweep"):
        export_figure(figure("scores", "sweep"), forecaster, tmp_path / "f.pdf")
    assert (tmp_path / "f.pdf").read_text() == "earlier"


def test_figures_survive_the_study_file(trained_study, tmp_path):
    panel = Panel(kind="polar", options={"methods": ["lmnn"], "band": False})
    saved = figure(panel, "montage", width=120.5, format="tiff", caption="Zoë 背", columns=2)
    save_study(replace(trained_study, figures=(saved,)), tmp_path / "s.backvalley")
    assert load_study(tmp_path / "s.backvalley").figures == (saved,)


def test_any_names_give_distinct_files_inside_the_folder(tmp_path):
    names = ["Fig 1", "fig/1", "../../up", "???"]
    figures = [figure("polar").model_copy(update={"name": name}) for name in names]
    expected = ["Fig_1.pdf", "fig_1_2.pdf", "up.pdf", "figure.pdf"]
    assert paths_in(tmp_path, figures) == [tmp_path / name for name in expected]


def test_the_methods_paragraph_states_what_was_really_used(trained_study):
    cohort = trained_study.cohort
    extra = replace(cohort.cases[0], id="smith", exclusion="Same as demo-001")
    cohort = replace(cohort.with_case(extra), left_out=(LeftOut("jones", "/scans/jones.csv"),))
    old = replace(trained_study.results["lmnn"], versions={"numpy": "0.9"})
    study = replace(trained_study, cohort=cohort, results={"lmnn": old})
    text = methods_paragraph(study)
    for fact in (
        "30 synthetic cases",
        "1 excluded",
        "1 left out",
        "5-fold",
        "mu = 0.5",
        "numpy 0.9",
    ):
        assert fact in text
    assert not re.search("smith|jones|demo-|Kriging|t-tests", text)
    with pytest.raises(InputError, match="No method has a current result"):
        methods_paragraph(study.with_settings(points=20))


def test_the_most_panels_are_lettered_in_reading_order(forecaster, tmp_path):
    saved = figure(*["case-errors"] * 11, "scores", width="double", columns=5)
    export_figure(saved, forecaster, tmp_path / "f.svg")
    texts = ElementTree.parse(tmp_path / "f.svg").iter(f"{SVG}text")
    places = {
        t.text: (float(t.get("y")), float(t.get("x"))) for t in texts if "8px" in t.get("style")
    }
    assert "".join(sorted(places, key=places.get)) == "abcdefghijkl"
    assert places["a"][1] == places["f"][1] == places["k"][1]
