import numpy as np
import pytest

from backvalley.core.geometry.topography.topography import Topography
from backvalley.core.model.curve import LEVEL_POSITIONS, Curve
from backvalley.core.model.frame import Frame
from backvalley.core.model.surface import Surface
from backvalley.core.outcomes.rib_hump import rib_hump

MIDLINE = Curve([[0, 0, 0], [0, 0, 400]])


def two_ridges(right_higher_by):
    """Their crests are 100 mm apart."""
    return lambda x, z: (
        np.where(x < 0, 10 + right_higher_by, 10) * (1 - np.abs(np.abs(x) - 50) / 50)
    )


@pytest.mark.parametrize("step", [2, 10, 50])
def test_the_line_rests_on_both_crests(sheet, step):
    back = sheet(two_ridges(15), step)
    assert Topography.of(back, MIDLINE).rotation == pytest.approx(
        np.degrees(np.arctan(0.15)), abs=0.01
    )
    mirrored = back.transformed(np.diag([-1.0, 1, 1]))
    assert Topography.of(mirrored, MIDLINE).rotation == pytest.approx(-8.53, abs=0.01)


@pytest.mark.parametrize("cloud", [False, True])
def test_levels_run_from_l5_up(sheet, cloud):
    back = sheet(lambda x, z: -x * np.tan(np.radians(z / 20 - 5)), 2)
    rotation = Topography.of(Surface(back.vertices) if cloud else back, MIDLINE).rotation
    assert rotation == pytest.approx(20 * LEVEL_POSITIONS - 5, abs=0.25)


def test_arms_hair_and_holes_are_passed_over(sheet):
    skin = sheet(two_ridges(15), 2).vertices
    holed = skin[np.abs(skin[:, 0] - 80) > 12]
    arm = skin[skin[:, 0] > 130] + (0, 70, 0)
    hair = skin[np.abs(skin[:, 0] - 25) < 4] + (0, 45, 0)
    rotation = Topography.of(Surface(np.r_[holed, arm, hair]), MIDLINE).rotation
    # Fitting skin through a cloud blunts these sharp crests a little.
    assert rotation == pytest.approx(8.53, abs=0.15)


def test_a_level_without_both_sides_is_unknown_though_the_chest_shows(sheet):
    skin = sheet(two_ridges(0), 2).vertices
    back = skin[(skin[:, 0] > 0) | (skin[:, 2] > 200)]
    rotation = Topography.of(Surface(np.r_[back, skin - (0, 170, 0)]), MIDLINE).rotation
    assert np.array_equal(np.isnan(rotation), LEVEL_POSITIONS < 0.5)
    elsewhere = sheet(two_ridges(0), 10).shifted(np.array([0, 0, 2000]))
    assert np.isnan(Topography.of(elsewhere, MIDLINE).rotation).all()


def test_the_rib_hump_keeps_its_side_and_is_never_the_neck():
    assert rib_hump(np.r_[np.nan, 5, -9, np.zeros(14), 20]) == -9
    assert np.isnan(rib_hump(np.full(18, np.nan)))


def test_real_scans_give_a_steady_profile(real_data):
    import pyvista

    frame = Frame("RIA", "m")
    scans = sorted((real_data / "back-scans").glob("*.ply"))
    assert scans
    for scan in scans:
        line = np.genfromtxt(scan.with_name(f"{scan.stem}_line.csv"), delimiter=",")
        curve = Curve(frame.to_patient(line[np.isfinite(line[:, 0])][::-1]))
        cloud = Surface(frame.to_patient(np.array(pyvista.read(scan).points)))
        steps = np.abs(np.diff(Topography.of(cloud, curve).rotation))
        assert np.median(steps) < 3, scan.name
