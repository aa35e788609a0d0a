import csv
import json

import pytest

from backvalley import demo_cohort
from backvalley.core.evaluation.repeatability import measure_visit
from backvalley.core.io.curves.writing import write_curve
from backvalley.core.io.meshes.writing import write_mesh


@pytest.fixture
def visit(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    visit = demo_cohort(1, 3).cases[0].before
    write_mesh(tmp_path / "scan.ply", visit.surface.load())
    write_curve(tmp_path / "line.csv", visit.curve.points)
    return visit


def test_scans_and_curves_are_measured_with_no_cohort(cli, visit, tmp_path):
    result = cli("measure", "scan.ply", "line.csv", "--json", "--out", "out")
    found, true = json.loads(result.out), measure_visit(visit)
    assert list(found) == ["scan", "line"]
    assert list(found["scan"]) == list(found["line"]) == list(true)
    assert found["line"]["kyphosis"] == pytest.approx(true["kyphosis"], abs=0.1)
    assert found["line"]["asymmetry"] is None
    assert found["scan"]["thoracic_rotation"] == pytest.approx(true["thoracic_rotation"], abs=2)
    assert "scan: C7 and L5 are unconfirmed" in result.err
    written = {path.name for path in (tmp_path / "out").iterdir()}
    assert written == {"measures.csv", "scan_topography.png"}
    scan, line = csv.DictReader((tmp_path / "out/measures.csv").read_text("utf-8-sig").splitlines())
    assert float(scan["asymmetry"]) == pytest.approx(found["scan"]["asymmetry"], abs=0.01)
    assert (line["file"], line["asymmetry"]) == ("line", "")


def test_a_scan_can_be_measured_on_its_own_curve(cli, visit):
    result = cli("measure", "scan.ply", "--curve", "line.csv", "--json")
    found = json.loads(result.out)["scan"]
    assert found["trunk_length"] == pytest.approx(visit.curve.span, abs=0.01)
    assert found["asymmetry"] == pytest.approx(measure_visit(visit)["asymmetry"], abs=0.2)
    assert "unconfirmed" not in result.err


def test_the_printed_table_gives_real_changes_and_leaves_out_what_does_not_repeat(cli, visit):
    lines = [" ".join(line.split()) for line in cli("measure", "line.csv").out.splitlines()]
    assert f"Trunk length {visit.curve.span:.0f} mm 21 mm" in lines
    assert not [line for line in lines if line.startswith(("Apex", "Asymmetry"))]


def test_one_bad_file_does_not_lose_the_others(cli, visit, save):
    result = cli("measure", save("broken.ply", "ply\n"), "line.csv", "--json")
    assert (result.status, list(json.loads(result.out))) == (2, ["line"])
    assert "broken.ply" in result.err


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("line.csv", "other/line.csv"), "same name"),
        (("scan.ply", "line.csv", "--curve", "line.csv"), "one scan"),
        (("measures.csv", "--out", "."), "input"),
    ],
)
def test_refusals(cli, visit, tmp_path, arguments, words):
    write_curve(tmp_path / "measures.csv", visit.curve.points)
    result = cli("measure", *arguments)
    assert result.status == 2
    assert words in result.err
