import json
import shutil
import subprocess
import sys

import pytest
from numpy.testing import assert_allclose

from backvalley import load_cohort
from backvalley.core.demo.cohort import demo_cohort
from backvalley.core.importing.sources import inspect_source
from backvalley.core.importing.visits import read_visit
from backvalley.core.io.cohort_writer import write_cohort
from backvalley.core.io.curves.writing import write_curve


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    return write_cohort(tmp_path_factory.mktemp("demo"), demo_cohort(2)).parent


def test_the_demo_comes_back(cli, tmp_path):
    assert cli("demo", tmp_path, "--cases", 30, "--seed", 3, "--no-surfaces").status == 0
    inspection, made = inspect_source(tmp_path), demo_cohort(30, 3, False)
    assert (inspection.cohort.synthetic, inspection.problems) == (True, ())
    for case, original in zip(inspection.cohort.cases, made.cases, strict=True):
        assert (case.id, case.attributes) == (original.id, original.attributes)
        assert_allclose(case.after.curve.points, original.after.curve.points, atol=1e-6)


def test_every_demo_file_says_synthetic(written):
    files = [path for path in written.rglob("*") if path.is_file()]
    assert len(files) == 15
    assert all(b"synthetic" in path.read_bytes()[:300] for path in files)
    assert read_visit(written / "curves/demo-001_pre.csv").synthetic


def test_the_demo_replaces_only_its_own_files(cli, tmp_path):
    arguments = ("demo", tmp_path, "--cases", 2, "--no-surfaces")
    assert (cli(*arguments).status, cli(*arguments, "--seed", 1).status) == (0, 0)
    for name, edit in [
        ("cohort.csv", lambda text: text + "mine,mine.csv\n"),
        ("curves/demo-002_post.csv", lambda text: "x,y,z\n"),
    ]:
        path = tmp_path / name
        original = path.read_text("utf-8")
        path.write_text(edit(original), "utf-8")
        outcome = cli(*arguments)
        assert (outcome.status, path.read_text("utf-8")) == (2, edit(original))
        assert "empty folder" in outcome.err
        path.write_text(original, "utf-8")


def test_surfaces_pair_with_their_curves_or_give_them(written, tmp_path):
    folder = shutil.copytree(written, tmp_path / "copy")
    (folder / "cohort.csv").unlink()
    (folder / "curves/demo-002_post.csv").unlink()
    cohort = load_cohort(folder)
    visits = [visit for case in cohort.cases for visit in (case.before, case.after)]
    assert [visit.confirmed for visit in visits] == [True, True, True, False]
    assert [visit.surface.path.stem for visit in visits[:2]] == ["demo-001_pre", "demo-001_post"]

    moved = folder / "curves/demo-001_pre.csv"
    write_curve(moved, read_visit(moved).visit.curve.points - [0, -60, 0])
    (problem,) = inspect_source(folder).blocking
    assert (problem.kind, problem.case_id) == ("surface", "demo-001")


def test_inspect_a_curve(cli, save_curve, back):
    path = save_curve("c.csv", back / 10)
    summary = json.loads(cli("inspect", path, "--json").out)
    assert (summary["units"], summary["axes"], summary["points"]) == ("cm", "LPS", 15)
    assert summary["l5"] == [12, -1020, 900]
    assert "Units are taken as cm" in cli("inspect", path).out


def test_inspect_tells_what_it_read_from_something_else(cli, save):
    outcome = cli("inspect", save("c.tps", "LM=2\n1 2\n3 4\nLM=2\n5 6\n7 8\n"))
    assert (outcome.status, outcome.err.count("\n")) == (2, 1)
    assert "2 curves, the first of 2 points in 2D" in outcome.out


def test_inspect_a_scan_and_a_folder(cli, written):
    scan = json.loads(cli("inspect", written / "surfaces/demo-001_pre.ply", "--json").out)
    assert (scan["format"], scan["synthetic"], scan["confirmed"]) == ("mesh", True, False)
    outcome = cli("inspect", written)
    assert (outcome.status, outcome.err) == (0, "")
    assert "manifest (synthetic)" in outcome.out
    assert "demo-002_post.ply" in outcome.out


def test_inspect_lists_problems_and_leaves_out(cli, save, long_text, backs):
    path = save("t.csv", long_text([*backs[:3], (backs[3][0] / 10,)]))
    outcome = cli("inspect", path, "--json")
    assert [(p["kind"], p["id"]) for p in json.loads(outcome.out)["problems"]] == [("units", "003")]
    assert (outcome.status, outcome.err.count("\n")) == (2, 1)
    outcome = cli("inspect", path, "--leave-out", "003")
    assert outcome.status == 0
    assert "Left out\n  003: Read in mm" in outcome.out


def test_inspect_the_demo(cli):
    summary = json.loads(cli("inspect", "demo", "--json").out)
    assert (summary["cases"], summary["synthetic"]) == (141, True)


def test_small_tables_need_no_heavy_imports(save, long_text, backs):
    script = (
        "import sys, pathlib; from backvalley import load_cohort;"
        "load_cohort(pathlib.Path(sys.argv[1]));"
        "print(*{'scipy', 'vtkmodules', 'numba'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", script, save("t.csv", long_text(backs))]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout == "\n"
