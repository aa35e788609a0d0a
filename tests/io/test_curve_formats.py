"""Other programs' curve files, and round trips of those that we write."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from backvalley.core.importing.options import ImportOptions
from backvalley.core.importing.visits import is_scan, read_visit
from backvalley.core.io.curves.reading import read_curve_file
from backvalley.core.io.curves.writing import write_curve
from backvalley.core.model.errors import InputError
from backvalley.core.model.frame import MM_PER_UNIT, Frame

TO_RAS = np.array([-1, -1, 1])


def points_of(path, **options):
    return read_visit(path, ImportOptions(**options)).visit.curve.points


@given(
    ending=st.sampled_from([".csv", ".mrk.json", ".fcsv"]),
    axes=st.sampled_from(["LPS", "RAS", "RIA", "ALS", "RPS"]),
    units=st.sampled_from(list(MM_PER_UNIT)),
    shift=st.tuples(*[st.floats(-3000, 3000)] * 3),
    step=st.sampled_from([1, -1]),
    note=st.text(max_size=30),
)
def test_round_trip_whatever_the_options_say(
    tmp_path_factory, back, ending, axes, units, shift, step, note
):
    path, frame = tmp_path_factory.mktemp("trip") / f"c{ending}", Frame(axes, units)
    written = frame.from_patient(back + shift)[::step]
    write_curve(path, written, frame=frame, radius=np.ones(len(back)), notes=[note])
    assert_allclose(points_of(path, axes="LAI", units="cm"), back + shift, atol=1e-5)


@pytest.mark.parametrize("ending", [".csv", ".mrk.json", ".fcsv"])
@pytest.mark.parametrize("marked", [True, False])
def test_notes_come_back(tmp_path, back, ending, marked):
    path = tmp_path / f"c{ending}"
    write_curve(path, back, notes=["synthetic", "unconfirmed landmarks"] * marked)
    reading = read_visit(path)
    assert (reading.synthetic, reading.visit.confirmed) == (marked, not marked)


def test_written_csv_is_plain(tmp_path):
    path = tmp_path / "c.csv"
    write_curve(path, np.array([[1.0, 2, -0.0]]), radius=np.array([4.0]), notes=["a,=1\nb"])
    assert path.read_text() == (
        "# axes: LPS\n# units: mm\n# a, =1 b\n# checksum: 1ac95b25\n"
        "x,y,z,radius\n1.000000,2.000000,0.000000,4.000000\n"
    )
    with pytest.raises(InputError, match="ending"):
        write_curve(tmp_path / "c.xlsx", np.zeros((4, 3)))


@pytest.mark.parametrize(
    ("head", "signs"),
    [
        ("# CoordinateSystem = 0\n", TO_RAS),
        ("# CoordinateSystem = RAS\n", TO_RAS),
        ("# CoordinateSystem = 1\n", 1),
        ("# CoordinateSystem = LPS\n", 1),
        ("# columns = label,x,y,z,sel,vis\n", TO_RAS),
    ],
)
def test_fiducials_with_stray_carriage_returns(save, lines, back, head, signs):
    path = save("c.fcsv", head + lines(back * signs, "F{n},{},{},{}\r,1,1"))
    assert_allclose(points_of(path), back)


def test_fiducials_in_voxels_are_refused(save, lines, back):
    with pytest.raises(InputError, match="neither LPS nor RAS"):
        points_of(save("c.fcsv", "# CoordinateSystem = 2\n" + lines(back, "F,{},{},{}")))


def test_markups_skip_rulers_and_unplaced_points(save, back):
    placed = [{"position": point} for point in (back * TO_RAS).tolist()]
    unplaced = {"position": [0, 0, 0], "positionStatus": "undefined"}
    markups = [
        {"type": "Line", "controlPoints": placed[:2]},
        {"type": "Curve", "coordinateSystem": "RAS", "controlPoints": [*placed, unplaced]},
    ]
    assert_allclose(points_of(save("c.json", json.dumps({"markups": markups}))), back)


def test_picked_points(save, lines, back):
    points = lines(back, '<point z="{2}" x="{0}" y="{1}" active="1" name="{n}"/>')
    inactive = '<point x="0" y="0" z="0" active="0"/>'
    text = f"<!DOCTYPE PickedPoints>\n<PickedPoints>{points}{inactive}</PickedPoints>"
    assert_allclose(points_of(save("c.pp", text)), back)


def test_tps_applies_its_scale_and_counts_its_points(save, lines, back):
    rest = lines(back * 2, "{} {} {}") + "ID=a\nSCALE=0.5\n"
    assert_allclose(points_of(save("c.tps", f"LM3={len(back)}\n{rest}")), back)
    with pytest.raises(InputError, match="Specimen 1"):
        points_of(save("c.tps", f"LM3=99\n{rest}"))


@pytest.mark.parametrize("outline", ["OUTLINES=1\nPOINTS=20\n", "CURVES=1\nPOINTS=4\n"])
def test_tps_landmarks_come_before_an_outline_or_a_lesser_curve(save, lines, back, outline):
    rest = outline + "0 1 2\n" * int(outline.split("=")[-1])
    assert_allclose(points_of(save("c.tps", f"LM3=15\n{lines(back, '{} {} {}')}{rest}")), back)


def test_tps_curve_between_two_landmarks(save, lines, back):
    text = (
        f"LM3=2\n{lines(back[[0, -1]], '{} {} {}')}CURVES=1\nPOINTS=15\n{lines(back, '{} {} {}')}"
    )
    assert_allclose(points_of(save("c.tps", text)), back)


def labelled(save, ending, points, labels, unplaced=()):
    rows = [
        (*p, label, n not in unplaced)
        for n, (p, label) in enumerate(zip(points.tolist(), labels, strict=True))
    ]
    if ending == ".json":
        marks = [
            {"position": p, "label": label, "positionStatus": "defined" if placed else "missing"}
            for *p, label, placed in rows
        ]
        return save("c.json", json.dumps({"markups": [{"controlPoints": marks}]}))
    head, form, foot = {
        ".fcsv": ("# CoordinateSystem = LPS\n", "0,{},{},{},0,0,0,1,1,1,0,{},,,{status},0\n", ""),
        ".csv": ("l,p,s,label,defined\n", "{},{},{},{},{:d}\n", ""),
        ".pp": ("<P>", '<point x="{}" y="{}" z="{}" name="{}" active="{:d}"/>', "</P>"),
    }[ending]
    body = "".join(form.format(*row, status=2 if row[-1] else 3) for row in rows)
    return save(f"c{ending}", head + body + foot)


LEVELS = ["S1", *(f"L{n}" for n in range(5, 0, -1)), *(f"T{n}" for n in range(12, 0, -1)), "C7"]
each_format = pytest.mark.parametrize("ending", [".fcsv", ".json", ".csv", ".pp"])


@each_format
def test_unplaced_points_are_skipped(save, back, ending):
    assert_allclose(
        points_of(labelled(save, ending, back, "F" * 15, [0, 6])), np.delete(back, [0, 6], 0)
    )


@each_format
@pytest.mark.parametrize("form", ["{}", "SP_{}", "{} tip"])
def test_labels_of_other_levels_stop(save, back, ending, form):
    with pytest.raises(InputError, match="from L4 to T2, not from C7 to L5"):
        points_of(labelled(save, ending, back, map(form.format, LEVELS[2:17])))


@each_format
def test_points_beyond_l5_are_left_out(save, back, ending):
    reading = read_visit(labelled(save, ending, back, [*LEVELS[:14], "C7"]))
    assert_allclose(reading.visit.curve.points, back[1:])
    assert "beyond C7 or L5: 1 point" in reading.assumptions[-1]


@pytest.mark.parametrize("form", ["L{}", "L-{}", "T{}", "S1_F-{}", "T8"])
def test_labels_that_name_no_levels_are_ignored(save, back, form):
    assert_allclose(points_of(labelled(save, ".fcsv", back, map(form.format, range(1, 16)))), back)


def test_labels_show_a_back_upside_down(save, back):
    with pytest.raises(InputError, match="upside down"):
        points_of(labelled(save, ".fcsv", back, ["C7", *[""] * 13, "L5"]))


@pytest.mark.parametrize("form", ["{}{}", "{1}_{0}", "F"])
def test_left_and_right_pairs_are_recognised(save, back, form):
    points = (back[:, None] + [[25, 0, 0], [-25, 0, 0]]).reshape(-1, 3)
    labels = [form.format(level, side) for level in LEVELS[1:16] for side in "LR"]
    with pytest.raises(InputError, match="left and right pairs"):
        points_of(labelled(save, ".fcsv", points, labels))


@pytest.mark.parametrize("ending", [".fcsv", ".json", ".csv"])
@pytest.mark.parametrize("axes", ["RAS", "RIA"])
def test_a_declaration_that_the_shape_contradicts_stops(save, backs, ending, axes):
    back = backs[0][1]
    path = labelled(save, ending, Frame(axes).from_patient(back), "F" * 15)
    with pytest.raises(InputError, match=f"declared as LPS.*axes='{axes}'"):
        points_of(path)
    assert_allclose(points_of(path, axes=axes), back)


def test_a_contradicted_declaration_can_be_confirmed(save, backs):
    turned = backs[0][1] * TO_RAS
    assert_allclose(points_of(labelled(save, ".fcsv", turned, "F" * 15), axes="LPS"), turned)


def test_arrays(tmp_path, back):
    path = tmp_path / "c.npy"
    for array in (back, back.T, back[None]):
        np.save(path, array)
        assert_allclose(points_of(path), back)
    np.save(path, np.array([{}]), allow_pickle=True)
    with pytest.raises(InputError, match="not a whole NumPy array"):
        points_of(path)


@pytest.mark.parametrize("ending", [".vtp", ".vtk"])
def test_vtk_holds_a_curve_or_a_scan(tmp_path, back, ending):
    import pyvista

    line, ball = tmp_path / f"line{ending}", tmp_path / f"ball{ending}"
    pyvista.lines_from_points(back).save(line)
    pyvista.Sphere().save(ball)
    assert (is_scan(line), is_scan(ball)) == (False, True)
    assert_allclose(points_of(line), back, atol=1e-2)


@pytest.mark.parametrize(
    ("name", "curves", "shape", "axes"),
    [
        ("Centerline curve (0).mrk.json", 1, (31, 3), "LPS"),
        ("afids_RAS_valid_flip.json", 1, (32, 3), "RAS"),
        ("afids_tpl-MNI305_afids.fcsv", 1, (32, 3), "RAS"),
        ("slicer3.fcsv", 1, (56, 3), "RAS"),
        ("slicer_L1.fcsv", 1, (2, 3), "RAS"),
        ("trilobite_cephala.tps", 300, (16, 2), None),
    ],
)
def test_real_files_are_read_and_are_no_backs(real_data, name, curves, shape, axes):
    path = real_data / "formats" / name
    found = read_curve_file(path).curves
    assert (len(found), found[0].points.shape, found[0].declared.axes) == (curves, shape, axes)
    with pytest.raises(InputError):
        read_visit(path)
