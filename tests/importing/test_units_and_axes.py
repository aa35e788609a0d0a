import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from backvalley.cli.options import Reading
from backvalley.core.importing.options import ImportOptions
from backvalley.core.importing.visits import read_visit
from backvalley.core.model.errors import InputError
from backvalley.core.model.frame import MM_PER_UNIT, Frame


@given(
    patient=st.integers(0, 11),
    units=st.sampled_from(list(MM_PER_UNIT)),
    shift=st.tuples(*[st.floats(-3000, 3000)] * 3),
    step=st.sampled_from([1, -1]),
)
def test_units_place_and_order_change_nothing(tmp_path_factory, backs, patient, units, shift, step):
    path, points = tmp_path_factory.mktemp("same") / "c.csv", backs[patient][0] + shift
    np.savetxt(path, points[::step] / MM_PER_UNIT[units], delimiter=",")
    reading = read_visit(path)
    assert_allclose(reading.visit.curve.points, points, atol=1e-8)
    assert reading.frame == Frame("LPS", units)
    assert f"taken as {units}" in reading.assumptions[0]
    assert "taken as LPS" in reading.assumptions[1]


def test_a_length_that_fits_two_units_is_asked_about(save_curve, back):
    path = save_curve("c.csv", back / np.linalg.norm(back[-1] - back[0]) * 22)
    with pytest.raises(InputError, match="units='cm' or units='in'"):
        read_visit(path)
    assert read_visit(path, ImportOptions(units="cm")).visit.curve.span == pytest.approx(220)


def test_given_units_that_make_no_back_are_refused(save_curve, back):
    with pytest.raises(InputError, match="units='cm'"):
        read_visit(save_curve("c.csv", back / 10), ImportOptions(units="mm"))


@pytest.mark.parametrize("axes", ["RAS", "RIA", "RSP", "LSA", "SLP"])
def test_other_axes_are_refused_with_the_cure(save_curve, backs, axes):
    back = backs[0][1]
    path = save_curve("c.csv", Frame(axes).from_patient(back))
    with pytest.raises(InputError, match=f"axes='{axes}'"):
        read_visit(path)
    assert_allclose(read_visit(path, ImportOptions(axes=axes)).visit.curve.points, back)


def test_given_axes_are_trusted_unless_the_curve_lies_down(save_curve, back):
    path = save_curve("c.csv", back * [-1, -1, 1])
    reading = read_visit(path, ImportOptions(axes="LPS"))
    assert_allclose(reading.visit.curve.points, back * [-1, -1, 1])
    with pytest.raises(InputError, match="does not run up the back"):
        read_visit(path, ImportOptions(axes="RIA"))


def test_a_straight_line_cannot_confirm_the_axes(save_curve):
    reading = read_visit(save_curve("c.csv", np.linspace([0, 0, 0], [0, 0, 400], 9)))
    assert "check right and left" in reading.assumptions[1]


def test_disorder_is_refused(save_curve, back):
    swapped, mistyped = back.copy(), back.copy()
    swapped[[5, 6]] = back[[6, 5]]
    mistyped[7, 0] += 90
    for points, message in [
        (swapped, "turn back at point 7"),
        (np.vstack([back, back]), "turn back at point 16"),
        (np.random.default_rng(0).permutation(back), "turn back"),
        (mistyped, "Point 8 lies far off"),
        (back[:3], "only 3 points"),
        (np.zeros((5, 3)), "no back"),
    ]:
        with pytest.raises(InputError, match=message):
            read_visit(save_curve("c.csv", points))


def test_dense_noisy_and_repeated_points_are_fine(save_curve, back):
    dense = np.repeat(np.linspace(back[:-1], back[1:], 20, axis=1).reshape(-1, 3), 2, axis=0)
    dense[::2] += np.random.default_rng(0).normal(0, 0.7, dense[::2].shape)
    assert_allclose(read_visit(save_curve("c.csv", dense)).visit.curve.points, dense)


def test_options_are_tidied_and_checked():
    assert ImportOptions(" CM", "ras ") == ImportOptions("cm", "RAS")
    assert Reading(stages="back, spine").import_options().stages == ("back", "spine")
    for bad in ({"units": "ft"}, {"axes": "LRS"}, {"axes": ""}, {"stages": ("pre", "Before")}):
        with pytest.raises(InputError):
            ImportOptions(**bad)
    for text in ("pre", "a,b,c", "a,"):
        with pytest.raises(InputError, match="stages"):
            Reading(stages=text).import_options()


def test_real_drawn_lines(real_data):
    for path in (real_data / "back-scans").glob("*_line*.csv"):
        with pytest.raises(InputError, match=r"axes='RIA' \(\+x right, \+y down"):
            read_visit(path)
        assert read_visit(path, ImportOptions(axes="RIA")).frame == Frame("RIA", "m")
