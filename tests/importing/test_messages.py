"""What the command line says when it cannot go on, and what it does not keep quiet about."""

import numpy as np
import pytest

from backvalley import load_cohort
from backvalley.core.demo.cohort import demo_cohort
from backvalley.core.importing.anatomy import likely_axes, measure
from backvalley.core.importing.sources import inspect_source
from backvalley.core.io.text import read_text
from backvalley.core.model.errors import InputError
from backvalley.core.model.frame import Frame


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("evaluate t.csv --out taken", "taken: This is a file, where a folder is needed"),
        ("demo taken/below --cases 1", "taken: This is a file, where a folder is needed"),
        ("train t.csv --out folder.backvalley", "This is a folder, where a file is needed"),
        (f"train t.csv --out {'long' * 80}/a.backvalley", "too long"),
        ("evalute t.csv", "but there is 'evaluate'"),
        ("evaluate", "Missing argument"),
        ("evaluate t.csv --bogus", "backvalley evaluate --help"),
    ],
)
def test_a_refusal_is_one_line(cli, save, long_text, backs, tmp_path, monkeypatch, command, words):
    monkeypatch.chdir(tmp_path)
    save("t.csv", long_text(backs))
    save("taken", "mine")
    (tmp_path / "folder.backvalley").mkdir()
    outcome = cli(*command.split())
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert words in outcome.err


def test_version_and_short_help(cli):
    assert cli("--version").out.startswith("backvalley ")
    assert "--methods" in cli("evaluate", "-h").out


def test_damaged_text_is_refused(tmp_path):
    (tmp_path / "t.csv").write_bytes("x,y,z\n1,2,3".encode("utf-16")[:-1])
    with pytest.raises(InputError, match="cut short"):
        read_text(tmp_path / "t.csv")


def test_a_second_drawing_and_an_unused_file_are_mentioned(save_curve, backs, tmp_path):
    save_curve("a_pre_line.csv", backs[0][0])
    save_curve("a_pre_line2.csv", backs[1][0])
    save_curve("b.csv", backs[2][0])
    cohort = load_cohort(tmp_path)
    np.testing.assert_allclose(cohort["a"].before.curve.points, backs[0][0])
    assert "not used: a_pre_line2.csv" in " ".join(cohort.assumptions)
    assert "1 thing to check" in cohort.assumptions[-1]


def test_the_axes_offered_for_a_lone_curve_hold_the_true_ones():
    curves = [Frame("RIA").from_patient(c.before.curve.points) for c in demo_cohort(60).cases]
    offered = [likely_axes(samples[None]) for samples in measure(curves).samples]
    assert np.mean(["RIA" in likely for likely in offered]) >= 0.95


@pytest.mark.parametrize(("sway", "bulge"), [(0, 0), (10, 0), (0, 20)])
def test_flat_backs_with_a_right_thoracic_curve_are_not_taken_for_turned(
    save, long_text, sway, bulge
):
    height = np.linspace(0, 1, 12)
    wave = np.sin(2 * np.pi * height)
    depth = bulge * np.sin(np.pi * height) - sway * wave
    pairs = [
        [np.c_[(25 + n) * left * wave, depth, 450 * height] for left in (1, 0.5)] for n in range(12)
    ]
    assert len(load_cohort(save("t.csv", long_text(pairs)))) == 12


def test_a_cell_that_makes_a_column_text_is_pointed_out(save, save_curve, backs):
    rows = [
        f"{n},{save_curve(f'{n}.csv', backs[n][0]).name},{age}\n"
        for n, age in enumerate(("14", "about 12", "15.5"))
    ]
    (problem,) = inspect_source(save("m.csv", "id,pre_curve,age\n" + "".join(rows))).problems
    assert (problem.case_id, problem.blocks) == ("1", False)
    assert "'about 12'" in problem.cause


def test_given_axes_that_the_shape_contradicts_are_doubted(cli, save_curve, back):
    file = save_curve("c.csv", back)
    assert "check right and left" in cli("inspect", file, "--axes", "RAS").out
    assert "check right and left" not in cli("inspect", file, "--axes", "LPS").out


def test_predict_names_the_option_for_the_files_at_fault(cli, tmp_path):
    points, folder = demo_cohort(2).cases[0].before.curve.points, tmp_path / "cohort"
    folder.mkdir()
    lying, upright = folder / "a_pre.csv", tmp_path / "b.csv"
    np.savetxt(lying, Frame("RIA").from_patient(points))
    np.savetxt(upright, points)
    assert " --source-axes RIA" in cli("predict", folder, upright, "--out", tmp_path).err
    assert " --axes RIA" in cli("predict", folder, lying, "--out", tmp_path).err
    assert " --axes RIA" in cli("inspect", folder).out
