from dataclasses import replace

import numpy as np
import pytest

from backvalley import Forecaster, demo_cohort, load_case
from backvalley.core.figures.scenes.subject import Subject
from backvalley.core.geometry.surface_distance import signed_distance
from backvalley.core.io.curves.writing import write_curve
from backvalley.core.io.meshes.reading import read_mesh
from backvalley.core.io.meshes.writing import write_mesh
from backvalley.core.model.frame import Frame, turn
from backvalley.core.model.surface import Surface

NEW = demo_cohort(2, seed=31).cases[1]
POINTS = NEW.before.curve.points + np.array([12, -300, 950])


def read(path):
    lines = [line for line in path.read_text().splitlines() if not line.startswith("#")]
    assert lines[0] == "x,y,z,radius"
    return np.genfromtxt(lines[1:], delimiter=",")


def write_plain(path, points, separator=","):
    np.savetxt(path, points, "%.6f", separator, header=separator.join("xyz"), comments="")
    return path


def test_one_patient_in_five_forms_gets_one_prediction(cli, study_file, tmp_path):
    files = [
        write_plain(tmp_path / "mm.csv", POINTS[::-1]),
        write_plain(tmp_path / "cm.csv", POINTS[::-1] / 10, ";"),
        write_plain(tmp_path / "upwards.csv", POINTS),
        tmp_path / "ras.fcsv",
        tmp_path / "lps.mrk.json",
    ]
    write_curve(files[3], POINTS * (-1, -1, 1), frame=Frame("RAS"))
    write_curve(files[4], POINTS)
    assert cli("predict", study_file, *files, "--out", tmp_path / "out").status == 0
    names = ("mm", "cm", "upwards", "ras", "lps")
    first, *others = (read(tmp_path / "out" / f"{name}_predicted.csv") for name in names)
    np.testing.assert_allclose(first[0], [*POINTS[0], 0], atol=1e-4)
    assert first[-1, 3] > 5
    for other in others:
        np.testing.assert_allclose(other, first, atol=1e-3)


def test_a_members_curve_gets_the_held_out_prediction(cli, study_file, trained_study, tmp_path):
    member = trained_study.cohort.cases[4]
    file = write_plain(tmp_path / "x.csv", member.before.curve.points)
    cli("predict", study_file, file, "--method", "lmnn", "--out", tmp_path)
    expected = Forecaster(trained_study).predict(member, "lmnn")
    np.testing.assert_allclose(
        read(tmp_path / "x_predicted.csv")[:, :3], expected.curve.points, atol=1e-3
    )
    assert "# held out" in (tmp_path / "x_predicted.csv").read_text()


def test_a_scan_is_taken_directly_and_marked_unconfirmed(cli, study_file, tmp_path):
    write_mesh(tmp_path / "scan.ply", demo_cohort(1, seed=7).cases[0].before.surface.load())
    result = cli("predict", study_file, tmp_path / "scan.ply", "--out", tmp_path)
    text = (tmp_path / "scan_predicted.csv").read_text()
    assert "# unconfirmed landmarks" in text
    assert "# synthetic" in text
    assert "Rib hump" in result.out
    assert np.ptp(read(tmp_path / "scan_predicted.csv")[:, 2]) == pytest.approx(
        NEW.after.curve.span, rel=0.2
    )


def test_an_outlier_is_marked(cli, study_file, tmp_path):
    bent = POINTS + np.outer(90 * np.sin(np.linspace(0, np.pi, len(POINTS))), (1, 0, 0))
    cli(
        "predict",
        study_file,
        write_plain(tmp_path / "b.csv", bent),
        "--axes",
        "LPS",
        "--out",
        tmp_path,
    )
    assert "# outlier" in (tmp_path / "b_predicted.csv").read_text()


def test_attributes_reach_the_prediction_and_missing_ones_are_reported(
    cli, cohort_folder, tmp_path
):
    file = write_plain(tmp_path / "p.csv", POINTS)
    command = (
        "predict",
        cohort_folder,
        file,
        "--method",
        "ridge",
        "--inputs",
        "age",
        "--out",
        tmp_path,
    )
    assert "'age' is missing" in cli(*command).out
    without = read(tmp_path / "p_predicted.csv")
    assert "missing" not in cli(*command, "--attribute", "age=11").out
    assert not np.array_equal(read(tmp_path / "p_predicted.csv"), without)
    assert "must be a number" in cli(*command, "--attribute", "age=young").err


def test_colliding_names_are_refused_before_anything_is_written(cli, study_file, tmp_path):
    files = [write_plain(tmp_path / name, POINTS) for name in ("p.csv", "p.txt")]
    result = cli("predict", study_file, *files, "--out", tmp_path / "out")
    assert result.status == 2
    assert not (tmp_path / "out").exists()
    files[1] = write_plain(tmp_path / "p_predicted.csv", POINTS)
    assert "overwrite an input" in cli("predict", study_file, *files, "--out", tmp_path).err


def test_a_scans_predicted_back_lies_over_it_in_its_colours(
    cli, study_file, trained_study, tmp_path
):
    scan = NEW.before.surface.load().transformed(turn(0.2)).shifted(np.array([40, -900, 300]))
    colours = np.random.default_rng(0).integers(256, size=scan.vertices.shape, dtype=np.uint8)
    write_mesh(tmp_path / "new.ply", replace(scan, colours=colours))
    command = "predict", study_file, tmp_path / "new.ply", "--out", tmp_path, "--accept-unsure"
    assert cli(*command).status == 0
    mesh, curve = read_mesh(tmp_path / "new_predicted.ply"), read(tmp_path / "new_predicted.csv")
    back, hips = mesh.surface, scan.vertices[:, 2] < 240
    assert mesh.synthetic and np.array_equal(back.faces, scan.faces)
    assert np.array_equal(back.colours, colours)
    case = load_case(tmp_path / "new.ply", accept_unsure=True)
    shown = Subject(trained_study.cohort, case, Forecaster(trained_study).predict(case))
    assert shown.whole_surface("predicted").colours is None
    assert np.abs(signed_distance(Surface(curve[:, :3]), back)).max() < 1.5
    assert np.linalg.norm(back.vertices - scan.vertices, axis=1)[hips].mean() < 4
    both = cli(
        "predict", study_file, *sorted(tmp_path.glob("*.ply")), "--out", tmp_path, "--replace"
    )
    assert both.status == 2 and "new_predicted.ply" in both.err
