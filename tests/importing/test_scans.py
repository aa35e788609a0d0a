from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import pyvista
import trimesh

from backvalley import Case, Cohort, Study, load_case, load_cohort, load_study, save_study
from backvalley.core.demo.cohort import demo_cohort
from backvalley.core.geometry.scan.depth import depth_gaps, scattered
from backvalley.core.geometry.scan.orientation import Verdict
from backvalley.core.importing.curve_draft import Draft
from backvalley.core.importing.scan_frames import _proposed
from backvalley.core.importing.scans import confirm_curve, pair_with_scan, read_scan, scan_mesh
from backvalley.core.importing.sources import one_visit
from backvalley.core.importing.visits import read_visit
from backvalley.core.io.cohort_writer import write_cohort
from backvalley.core.io.meshes import reading
from backvalley.core.io.meshes.writing import write_mesh
from backvalley.core.model.curve import Curve
from backvalley.core.model.errors import InputError
from backvalley.core.model.frame import Frame, levelling, turn
from backvalley.core.study.update_sources import preview_update

CAMERA = Frame("RIA", "m")


@pytest.fixture(scope="module")
def patient():
    return demo_cohort(3, 2).cases[0].before


@pytest.fixture
def scan_file(tmp_path, patient):
    """Saves the patient as a scanner would, in a frame that the file does not declare."""

    def save(frame=CAMERA, yaw=0.0, name="scan.ply"):
        to_file = np.linalg.inv(frame.matrix) @ turn(np.radians(yaw))
        surface = patient.surface.load().transformed(to_file)
        pyvista.PolyData.from_regular_faces(surface.vertices, surface.faces).save(tmp_path / name)
        return tmp_path / name, patient.curve.points @ to_file.T

    return save


@pytest.fixture(scope="module")
def skin(patient):
    """What a camera behind the patient sees, in LPS mm."""
    points = scattered(patient.surface.load(), 80_000)
    return points[points[:, 1] > -70]


@pytest.fixture
def read_cloud(tmp_path):
    def read(points, **options):
        pyvista.PolyData(CAMERA.from_patient(points)).save(tmp_path / "cloud.ply")
        return read_scan(tmp_path / "cloud.ply", **options)

    return read


def grid(xs, ys, zs):
    return np.stack(np.meshgrid(xs, ys, zs), axis=-1).reshape(-1, 3)


def written_points(path):
    rows = [line for line in path.read_text().splitlines() if not line.startswith(("#", "x"))]
    return np.loadtxt(rows, delimiter=",")


def lateral_rms(points, line):
    """In the camera's frame, as mm."""
    line = line[line[:, 1].argsort()]
    misses = points[:, 0] - np.interp(points[:, 1], line[:, 1], line[:, 0])
    return 1000 * np.sqrt(np.mean(misses**2))


@pytest.mark.parametrize("frame", [CAMERA, Frame("RAS", "cm"), Frame("SLP", "in")])
def test_units_and_axes_are_proposed(scan_file, patient, frame):
    scan = read_scan(scan_file(frame)[0])
    assert scan.scan_frame == frame
    assert not scan.visit.confirmed
    assert sum("proposed" in sentence for sentence in scan.assumptions) == 3
    assert np.linalg.norm(scan.visit.curve.c7 - patient.curve.c7) < 20


def test_days_with_different_yaw_give_one_curve(scan_file):
    curves = []
    for yaw in (0, 15):
        path, truth = scan_file(yaw=yaw)
        scan = read_scan(path, l5=truth[0], c7=truth[-1])
        assert scan.visit.confirmed
        assert lateral_rms(scan.frame.from_patient(scan.visit.curve.points), truth) < 2
        paired = pair_with_scan(Curve(CAMERA.to_patient(truth)), CAMERA, path)
        np.testing.assert_allclose(paired.surface.matrix, scan.surface.matrix, atol=1e-6)
        curves.append(scan.visit.curve.points)
    np.testing.assert_allclose(*curves, atol=1)
    # The yaw took the patient's front towards their left.
    assert "to the patient's left" in scan.assumptions[2]


def test_a_confirmed_curve_stays_on_its_surface(scan_file):
    path, truth = scan_file(yaw=10)
    scan = read_scan(path)
    edited = scan.back.trace(*truth[[0, -1]] @ np.transpose(scan.surface.matrix))
    visit = confirm_curve(replace(scan, draft=Draft.of(scan.back, edited)))
    direct = read_scan(path, l5=truth[0], c7=truth[-1])
    assert visit.confirmed
    np.testing.assert_allclose(visit.curve.points, direct.visit.curve.points, atol=1)
    np.testing.assert_allclose(visit.surface.matrix, direct.surface.matrix, atol=5)


def test_a_scan_is_parsed_once_from_its_reading_to_its_use(scan_file, monkeypatch):
    parsed, read = [], reading.read_mesh
    monkeypatch.setattr(reading, "read_mesh", lambda path: parsed.append(path) or read(path))
    scan = read_scan(scan_file()[0])
    scan.surface.load()
    confirm_curve(replace(scan, draft=Draft.of(scan.back, scan.curve).retraced())).surface.load()
    assert len(parsed) == 1
    assert read_scan(scan_file(Frame("RAS"))[0]).scan_frame == Frame("RAS")


@pytest.mark.parametrize("frame", [Frame("LSA", "m"), Frame("RAS", "mm")])
def test_a_glb_need_not_keep_to_metres_and_y_up(tmp_path, patient, frame):
    surface = patient.surface.load().transformed(np.linalg.inv(frame.matrix))
    trimesh.Trimesh(surface.vertices, surface.faces).export(tmp_path / "scan.glb")
    found = read_visit(tmp_path / "scan.glb").frame
    assert (found.axes, found.units) == (frame.axes, frame.units)


def test_y_up_decides_what_the_anatomy_leaves_open():
    def verdict(upright):
        fits = {"RIA": 0.95, "LSA": upright}
        return Verdict({axes: SimpleNamespace(back=fit, chest=0) for axes, fit in fits.items()})

    assert [_proposed(verdict(fit), None, (0, 1, 0)) for fit in (0.94, 0.1)] == ["LSA", "RIA"]
    with pytest.raises(InputError, match="which way is up"):
        _proposed(verdict(0.94), None, None)


def test_a_table_of_points_is_a_scan_wherever_it_is_given(cli, skin, patient, save, tmp_path):
    (folder := tmp_path / "scans").mkdir()
    cloud = folder / "007_pre.csv"
    np.savetxt(cloud, skin, "%.2f", ",", header="x,y,z", comments="")
    assert one_visit([cloud]).scan == cloud
    # The second time, the curve lies beside the scan, and is not taken for another.
    assert [cli("extract", folder, "--out", folder).status for _ in range(2)] == [0, 0]
    for source in (folder, save("m.csv", "id,pre_surface\n007,scans/007_pre.csv\n")):
        (case,) = load_cohort(source).cases
        assert (case.id, case.before.surface.path) == ("007", cloud)
        assert case.before.curve.span == pytest.approx(patient.curve.span, abs=25)


def test_an_unknown_format_is_answered_with_those_that_are_read(save):
    with pytest.raises(InputError, match=r"Curves are read from \.csv.*Scans are .*\.glb.*\.pcd"):
        read_visit(save("scan.fbx", "Kaydara"))


def test_a_declaration_comes_first(tmp_path, patient):
    write_mesh(tmp_path / "a.stl", patient.surface.load(), ["synthetic"])
    scan = read_scan(tmp_path / "a.stl", units="m", axes="RAS")
    assert (scan.scan_frame, scan.synthetic) == (Frame(), True)
    assert sum("declared" in sentence for sentence in scan.assumptions) == 2


def test_a_declaration_that_the_anatomy_contradicts_can_be_corrected(tmp_path, patient):
    write_mesh(tmp_path / "a.ply", patient.surface.load().transformed(np.diag([-1.0, 1, -1])))
    with pytest.raises(InputError, match="axes='RPI'"):
        read_scan(tmp_path / "a.ply")
    assert read_scan(tmp_path / "a.ply", axes="RPI").frame.axes == "RPI"


def test_only_the_user_can_declare_a_mirror(scan_file, patient):
    scan = read_scan(scan_file(Frame("RPS"))[0], axes="rps")
    assert np.linalg.norm(scan.visit.curve.at(np.array(0.6)) - patient.curve.at(np.array(0.6))) < 20
    assert np.linalg.det(read_scan(scan_file(Frame("RPS"))[0]).surface.matrix) > 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"axes": "LSA"}, "suggests axes='RIA'"),
        ({"axes": "LIP"}, "suggests axes='RIA'"),
        ({"axes": "XYZ"}, "three axes"),
        ({"units": "mm"}, "units='m'"),
        ({"c7": (0, -400, 0)}, "C7 is .* mm from the back"),
        ({"l5": (0, np.nan, 0)}, "not a point"),
    ],
)
def test_wrong_options_are_caught(scan_file, options, message):
    with pytest.raises(InputError, match=message):
        read_scan(scan_file()[0], **options)


@pytest.mark.parametrize("axes", [None, "RIA"])
def test_swapped_ends_do_not_turn_the_patient_over(scan_file, axes):
    path, truth = scan_file()
    with pytest.raises(InputError, match="above L5"):
        read_scan(path, axes=axes, c7=truth[0], l5=truth[-1])


@pytest.mark.parametrize(
    "shape",
    [
        pyvista.Sphere(radius=200),
        pyvista.Cylinder(radius=120, height=500).triangulate(),
        pyvista.Plane(i_size=300, j_size=500).triangulate(),
        pyvista.PolyData(np.array([[0.0, 0, 0], [0, 0, 400]])),
    ],
)
def test_other_shapes_get_no_guess(tmp_path, shape):
    shape.save(tmp_path / "shape.ply")
    with pytest.raises(InputError, match=r"axes|not the size") as refused:
        read_scan(tmp_path / "shape.ply")
    assert refused.value.file == tmp_path / "shape.ply"


def test_a_scan_of_a_room_is_levelled_by_its_floor(read_cloud, skin, patient, tmp_path):
    across = np.arange(-1500.0, 1500, 15)
    room = np.r_[skin, grid(across, -600, across[40:]), grid(across, across[60:], -900)]
    away, tilted = np.array([0, -2000, 0]), levelling(6, -4)
    alone = read_cloud(skin)
    scan = read_cloud(np.r_[(room + away) @ tilted, np.zeros((20_000, 3))])
    assert "Levelled by the floor: pitch 6.0°, roll -4.0°." in scan.assumptions
    assert "y axis is taken as vertical" in alone.assumptions[3]
    curve = scan.visit.curve
    np.testing.assert_allclose(
        curve.points - curve.l5, alone.visit.curve.points - alone.visit.curve.l5, atol=2
    )
    # Written out, the curve lies on the scan as it is; paired with it again, it is levelled again.
    written = CAMERA.to_patient(scan.frame.from_patient(curve.points))
    np.testing.assert_allclose(written, (alone.visit.curve.points + away) @ tilted, atol=3)
    paired = pair_with_scan(Curve(written), CAMERA, tmp_path / "cloud.ply")
    np.testing.assert_allclose(
        paired.curve.points - paired.curve.l5, curve.points - curve.l5, atol=1
    )


@pytest.mark.parametrize(("tilt", "towards"), [((6, 0), (0, -1, 0)), ((0, 5), (1, 0, 0))])
def test_a_given_tilt_is_removed(read_cloud, skin, tilt, towards):
    def chord(scan):
        return scan.visit.curve.c7 - scan.visit.curve.l5

    level, leaning = chord(read_cloud(skin)), skin @ levelling(*tilt)
    assert (chord(read_cloud(leaning)) - level) @ towards > 25
    np.testing.assert_allclose(chord(read_cloud(leaning, tilt=tilt)), level, atol=0.1)


def test_a_crop_chooses_between_two_people(read_cloud, skin):
    for x in (0, 900):
        box = CAMERA.from_patient(np.array([(x - 300, -500, -500), (x + 300, 500, 900)]))
        scan = read_cloud(np.r_[skin, skin + np.array([900, 0, 0])], crop=box)
        assert CAMERA.to_patient(scan.frame.from_patient(scan.visit.curve.l5))[0] == pytest.approx(
            x, abs=5
        )


LEGS = grid(np.arange(-140.0, 140, 3), np.arange(-950.0, -70, 3), -140)
LEGS[:, 2] += np.sqrt(70**2 - (np.abs(LEGS[:, 0]) - 70) ** 2)


@pytest.mark.parametrize(
    ("change", "options", "cause"),
    [
        (lambda skin: skin[skin[:, 2] < 300], {}, "stops short of C7"),
        (lambda skin: skin[skin[:, 2] > 70], {}, "stops short of L5"),
        (lambda skin: skin @ levelling(35, 0), {}, "is bent forward"),
        (lambda skin: np.r_[skin, LEGS] @ levelling(90, 0), {}, "is bent forward"),
        (lambda skin: skin @ levelling(90, 0), {"axes": "RIA"}, "is bent forward"),
        (lambda skin: skin, {"tilt": (np.nan, 0)}, "not two angles"),
    ],
)
def test_a_back_that_gives_no_standing_curve_is_refused(read_cloud, skin, change, options, cause):
    with pytest.raises(InputError, match=cause):
        read_cloud(change(skin), **options)


@pytest.mark.parametrize("axes", [None, "RIA"])
def test_a_chest_is_refused(read_cloud, patient, axes):
    body = scattered(patient.surface.load(), 40_000)
    with pytest.raises(InputError, match="not a back"):
        read_cloud(body[body[:, 1] < -70] * (-1, -1, 1), axes=axes)


@pytest.mark.parametrize(("length", "units"), [(260, "cm"), (500, "in")])
def test_a_child_in_centimetres_is_told_from_an_adult_in_inches(
    tmp_path, skin, patient, length, units
):
    points = Frame("LPS", units).from_patient(skin * length / patient.curve.span)
    pyvista.PolyData(points).save(tmp_path / "cloud.ply")
    assert read_scan(tmp_path / "cloud.ply").visit.curve.span == pytest.approx(length, rel=0.06)


def test_a_ponytail_is_said_to_cover_c7(read_cloud, skin, patient):
    x, _, z = (skin - patient.curve.c7).T
    hair = 35 * np.sqrt((1 - (x / 25) ** 2).clip(0) * ((z + 130) / 20).clip(0, 1))
    scan = read_cloud(skin + np.outer(hair, (0, 1, 0)))
    assert scan.visit.doubt.is_unsure
    assert scan.visit.doubt.covered[-1] and not any(scan.visit.doubt.covered[:50])
    assert any("C7 is covered" in sentence for sentence in scan.assumptions)


def test_a_curve_that_fits_only_the_mirrored_surface_is_refused(scan_file, patient):
    path, _ = scan_file(Frame("RPS"))
    with pytest.raises(InputError, match=r"mirror image.*RPS"):
        pair_with_scan(patient.curve, Frame(), path)
    assert (
        np.linalg.det(pair_with_scan(patient.curve, Frame(), path, axes="RPS").surface.matrix) < 0
    )


def test_pairing_finds_a_surface_in_other_units_and_refuses_a_stranger(scan_file, patient):
    path, _ = scan_file(Frame("LPS", "m"))
    visit = pair_with_scan(patient.curve, Frame("RAS"), path)
    vertices = visit.surface.load().vertices
    assert np.linalg.norm(vertices - visit.curve.c7, axis=1).min() < 5
    for offset in ((0, 30, 0), (0, -150, 0), (0, 0, 5000)):
        with pytest.raises(InputError, match="does not lie on"):
            pair_with_scan(Curve(patient.curve.points + offset), Frame(), path)


def test_extract_writes_in_the_scans_frame(cli, scan_file, tmp_path):
    path, truth = scan_file(yaw=10)
    ends = [f"--{name}={','.join(map(str, truth[i]))}" for name, i in (("l5", 0), ("c7", -1))]
    outcome = cli("extract", path, *ends, "--out", tmp_path / "curve.csv")
    assert outcome.status == 0
    assert "RIA" in outcome.out
    text = (tmp_path / "curve.csv").read_text()
    assert "RIA" in text and "unconfirmed" not in text
    np.testing.assert_allclose(
        written_points(tmp_path / "curve.csv")[[0, -1]], truth[[0, -1]], atol=0.002
    )


@pytest.mark.parametrize("name", ["curve.csv", "curve.fcsv", "curve.mrk.json"])
def test_an_extracted_curve_is_read_as_its_scan_is(cli, scan_file, save, tmp_path, name):
    path, _ = scan_file(yaw=-12)
    cli("extract", path, "--out", tmp_path / name)
    expected = read_visit(path).visit.curve.points
    np.testing.assert_allclose(read_visit(tmp_path / name).visit.curve.points, expected, atol=1e-3)
    manifest = save("m.csv", f"id,pre_curve,pre_surface\n1,{name},scan.ply\n")
    paired = load_cohort(manifest, axes="RIA").cases[0].before
    np.testing.assert_allclose(paired.curve.points, expected, atol=1)


def test_a_prediction_lies_over_the_scan_as_the_patient_stood(cli, patient, tmp_path):
    stood = levelling(4, -3).T @ turn(np.radians(12)), np.array([80, -1000, 300])
    write_mesh(
        tmp_path / "scan.ply", patient.surface.load().transformed(stood[0]).shifted(stood[1])
    )
    cli("demo", tmp_path / "cohort", "--cases", 6, "--no-surfaces")
    files = tmp_path / "scan.ply", tmp_path / "curve.csv"
    cli("extract", files[0], "--tilt=4,-3", "--out", files[1])
    # The study keeps the tilt for later scans, and the extracted curve declares its own.
    study = Study(load_cohort(tmp_path / "cohort", tilt=(4, -3)))
    save_study(study, tmp_path / "a.backvalley")
    cli("predict", tmp_path / "a.backvalley", *files, "--method", "mean", "--out", tmp_path)
    assert depth_gaps(scan_mesh(files[0]).surface, written_points(files[1])).max() < 2
    from_scan, from_curve = (written_points(tmp_path / f"{f.stem}_predicted.csv") for f in files)
    np.testing.assert_allclose(from_scan, from_curve, atol=1e-3)
    np.testing.assert_allclose(from_scan[0, :3], written_points(files[1])[0], atol=1e-3)
    assert np.linalg.norm(from_scan[0, :3] - stood[0] @ patient.curve.l5 - stood[1]) < 40


def test_a_batch_replaces_its_own_curves_but_not_a_drawn_one(cli, scan_file, save, tmp_path):
    scan_file()
    assert [cli("extract", tmp_path, "--out", tmp_path).status for _ in range(2)] == [0, 0]
    drawn = save("scan_curve.csv", "x,y,z\n")
    assert "would be lost" in cli("extract", tmp_path, "--out", tmp_path).err
    assert drawn.read_text() == "x,y,z\n"


def test_a_bad_scan_does_not_lose_the_batch(cli, scan_file, tmp_path):
    scan_file(name="b.ply")
    (tmp_path / "a.stl").write_text("solid")
    outcome = cli("extract", tmp_path, "--out", tmp_path / "curves")
    assert outcome.status == 2
    assert "1 of 2" in outcome.err and "a.stl" in outcome.err
    assert "unconfirmed landmarks" in (tmp_path / "curves" / "b_curve.csv").read_text()


def test_extract_refuses_before_it_writes(cli, scan_file, tmp_path):
    first, second = scan_file(name="a.ply")[0], scan_file(name="a.stl")[0]
    out = tmp_path / "curves"
    for arguments, message in [
        ((first, second, "--out", out), "this name"),
        ((first, "--out", first), "overwrite an input"),
        ((first, second, "--out", tmp_path / "one.csv"), "a folder"),
        ((first, second, "--c7=1,2,3", "--out", out), "one scan"),
        ((first, "--c7=1,2", "--out", out), "not 3 numbers"),
    ]:
        outcome = cli("extract", *arguments)
        assert (outcome.status, message in outcome.err) == (2, True)
    assert set(tmp_path.iterdir()) == {first, second}


def test_real_scans_meet_the_drawn_lines(real_data):
    errors = []
    for path in sorted((real_data / "back-scans").glob("*.ply")):
        line = written_points(path.with_name(f"{path.stem}_line.csv"))
        scan = read_scan(path, c7=line[0], l5=line[-1])
        assert scan.scan_frame == CAMERA
        errors.append(lateral_rms(scan.frame.from_patient(scan.visit.curve.points), line))
        assert pair_with_scan(Curve(CAMERA.to_patient(line[::-1])), CAMERA, path).confirmed
    assert len(errors) == 20
    assert np.median(errors) <= 3.5
    assert max(errors) <= 8


def test_real_uncropped_scans_get_their_ends(real_data):
    misses = []
    for path in sorted((real_data / "postures").glob("*_standing.ply"))[::3]:
        line = written_points(path.with_name(f"{path.stem}_line.csv"))
        scan = read_scan(path)
        ends = scan.frame.from_patient(scan.visit.curve.points[[-1, 0]])
        misses.append(1000 * np.abs(ends - line[[0, -1]])[:, 1])
    assert np.median(misses, axis=0).max() < 15


@pytest.mark.parametrize(
    ("name", "frame"),
    [
        ("Torso", Frame()),
        ("Human", Frame("RAS", "cm")),
    ],
)
def test_modelled_bodies_get_a_curve_down_the_back(real_data, name, frame):
    scan = read_scan(real_data / "trunks" / f"{name}.vtp")
    assert scan.scan_frame == frame
    assert 400 < scan.visit.curve.span < 520
    assert np.abs(scan.visit.curve.points[:, 0]).max() < 6


def test_surfaces_show_that_given_axes_turn_the_cohort_over(scan_file, save_curve, tmp_path):
    save_curve("scan_line.csv", scan_file()[1])
    assert len(load_cohort(tmp_path, axes="RIA")) == 1
    with pytest.raises(InputError, match=r"not standing backs.*axes='RIA'"):
        load_cohort(tmp_path, axes="LSA")


def test_a_saved_visit_loads_only_the_cropped_patient_in_their_colours(skin, tmp_path):
    across = np.arange(-700.0, 1500, 12)
    wall, other = grid(across, -500, across[:140]), skin + np.array([900, 0, 0])
    room = pyvista.PolyData(CAMERA.from_patient(np.r_[skin, other, wall]))
    counts = [len(skin), len(other), len(wall)]
    room["RGB"] = np.repeat(np.uint8([(200, 0, 0), (0, 200, 0), (0, 0, 200)]), counts, axis=0)
    room.save(tmp_path / "room.ply", texture="RGB")
    box = CAMERA.from_patient(np.array([(450, -900, -900), (1600, 900, 1200)]))
    visit = read_scan(tmp_path / "room.ply", crop=box, tilt=(2, 1)).visit
    save_study(Study(Cohort((Case("a", visit),))), tmp_path / "a.backvalley")
    stored = load_study(tmp_path / "a.backvalley").cohort["a"].before
    surface = stored.surface.load()
    assert np.unique(surface.colours, axis=0).tolist() == [[0, 200, 0]]
    assert depth_gaps(surface, stored.curve.points).max() < 1.5
    assert stored.doubt == visit.doubt


def test_an_unsure_curve_waits_for_a_person(cli, skin, backs, save_curve, tmp_path):
    unscanned = (np.abs(skin[:, 0]) < 45) & (np.abs(skin[:, 2] - 200) < 50)
    scan, cohort = tmp_path / "scan.ply", tmp_path / "cohort"
    pyvista.PolyData(skin[~unscanned]).save(scan)
    for number, pair in enumerate(backs[:4]):
        for stage, points in zip(("pre", "post"), pair, strict=True):
            save_curve(f"cohort/{number}_{stage}.csv", points)
    curve = cohort / "0_pre.csv"
    assert "waits for a person" in cli("extract", scan, "--out", curve, "--replace").out
    assert [len(load_cohort(cohort, accept_unsure=it).training) for it in (False, True)] == [3, 4]
    assert load_case(scan).before.waits and not load_case(curve, accept_unsure=True).before.waits

    predict = "predict", cohort, curve, "--method", "mean", "--out", tmp_path
    refused = cli(*predict)
    assert refused.status == 2 and not (tmp_path / "0_pre_predicted.csv").exists()
    assert all(words in refused.err for words in ("waits for", "not scanned", "--accept-unsure"))
    assert "unconfirmed landmarks" in cli(*predict, "--accept-unsure").out
    train = "train", cohort, "--methods", "mean", "--out", tmp_path / "a.backvalley"
    assert "waits for a person: 0." in cli(*train).err
    assert "Too few patients" in cli(*train, "--leave-out", 1).err
    assert load_study(tmp_path / "a.backvalley").cohort["0"].waits


def test_extract_crops_and_a_cohort_says_what_is_vertical(cli, skin, tmp_path):
    pyvista.PolyData(np.r_[skin, skin + np.array([900, 0, 0])]).save(tmp_path / "1_pre.ply")
    extract = "extract", tmp_path / "1_pre.ply", "--out", tmp_path / "out" / "curve.csv"
    assert cli(*extract, "--crop=450,-500,-500,1400,500,900").status == 0
    assert written_points(extract[-1])[0, 0] == pytest.approx(900, abs=5)
    assert "not 6 numbers" in cli(*extract, "--crop=1,2,3").err
    assert "from -90 to 90" in cli(*extract, "--tilt=100,0").err
    extract[-1].unlink()
    assert "z axis is taken as vertical in 1 scan" in cli("inspect", tmp_path).out


def test_a_studys_tilt_levels_added_curves_and_exported_ones_only_once(backs, save_curve, tmp_path):
    for number in range(2):
        save_curve(f"{number}/{number}_pre.csv", backs[number][0] @ levelling(5, -3))
    study = Study(load_cohort(tmp_path / "0", axes="LPS", tilt=(5, -3)))
    study = preview_update(study, tmp_path / "1", axes="LPS").apply()
    write_cohort(tmp_path / "out", study.cohort)
    for cohort in (study.cohort, load_cohort(tmp_path / "out", tilt=(5, -3))):
        for case, (level, _) in zip(cohort.cases, backs[:2], strict=True):
            np.testing.assert_allclose(case.before.curve.points, level, atol=1e-3)
