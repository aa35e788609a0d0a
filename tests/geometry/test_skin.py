import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from backvalley.core.demo.cohort import demo_cohort
from backvalley.core.geometry.ribbon import Ribbon
from backvalley.core.geometry.skin import (
    COLUMNS,
    ROWS,
    carried,
    on_vertices,
    radii_of,
    skin_errors,
    skin_points,
    skin_rms,
    smoothed,
)
from backvalley.core.geometry.surface_distance import signed_distance
from backvalley.core.model.curve import Curve
from backvalley.core.model.surface import Surface

CASES = demo_cohort(4, seed=11).cases
BEFORE, AFTER = CASES[0].before, CASES[0].after
TRUNK = BEFORE.surface.load()
T = np.linspace(0, 1, 50)
UPRIGHT = Curve(np.outer(T, (0, 0, 450)))
LEVEL = np.s_[:20]


def arc(degrees):
    turn = np.radians(degrees)
    return Curve(np.c_[1 - np.cos(turn * T), 0 * T, np.sin(turn * T)] * 450 / turn)


def tube(wide=80.0, deep=80.0, centre=(0, -80), sweep=180):
    """An upright, elliptic tube. By default, UPRIGHT lies on its back."""
    angle, z = np.meshgrid(np.radians(np.arange(-sweep, sweep + 1, 2)), np.arange(-50.0, 500, 10))
    number = np.arange(z.size).reshape(z.shape)
    quads = np.stack([number[:-1, :-1], number[1:, :-1], number[1:, 1:], number[:-1, 1:]], -1)
    x, y = centre[0] + wide * np.sin(angle), centre[1] + deep * np.cos(angle)
    faces = quads[..., [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
    return Surface(np.stack([x, y, z], -1).reshape(-1, 3), faces)


def joined(first, second):
    faces = np.r_[first.faces, second.faces + len(first.vertices)]
    return Surface(np.r_[first.vertices, second.vertices], faces)


def back(surface, curve):
    return skin_points(radii_of(surface, curve), curve)


@given(st.floats(5, 70), st.sampled_from([-1, 1]))
def test_straightening_undoes_bending(degrees, side):
    ribbon = Ribbon(arc(side * degrees))
    straight = np.random.default_rng(0).uniform((-250, -200, -150), (250, 30, 600), (300, 3))
    assert ribbon.straightened(ribbon.bent(straight)) == pytest.approx(straight, abs=1)


def test_radii_reach_both_flanks_and_lead_back_to_the_skin():
    assert radii_of(tube(120), UPRIGHT)[LEVEL, [0, 15, 30]] == pytest.approx(
        np.tile([120, 80, 120], (20, 1)), abs=0.2
    )
    points = back(TRUNK, BEFORE.curve).reshape(-1, 3)
    points = points[np.isfinite(points[:, 0])]
    assert len(points) > 0.9 * ROWS * COLUMNS
    assert np.nanmax(np.abs(signed_distance(Surface(points), TRUNK))) < 1


def test_a_mirrored_back_has_its_columns_reversed():
    mirror = np.diag([-1.0, 1, 1])
    mirrored = radii_of(TRUNK.transformed(mirror), Curve(BEFORE.curve.points @ mirror))
    np.testing.assert_allclose(mirrored[:, ::-1], radii_of(TRUNK, BEFORE.curve), atol=0.05)


def test_holes_and_arms_are_masked():
    open_back = tube(120, sweep=60)
    x, _, z = open_back.vertices[open_back.faces].mean(axis=1).T
    holed = Surface(open_back.vertices, open_back.faces[np.hypot(x - 35, z - 150) > 25])
    radii = radii_of(joined(holed, tube(35, 35, (170, -70))), UPRIGHT)
    assert np.isnan(radii[10, 19]) and np.isfinite(radii[10, [14, 24]]).all()
    assert np.isnan(radii[LEVEL, -3:]).all() and np.nanmax(radii[LEVEL]) < 120


def test_the_same_curve_moves_nothing():
    same = carried(TRUNK, BEFORE.curve, BEFORE.curve, np.zeros((ROWS, COLUMNS)))
    assert same.faces is TRUNK.faces
    np.testing.assert_allclose(same.vertices, TRUNK.vertices, atol=1e-3)


def test_the_new_curve_lies_on_a_back_that_has_the_change():
    change = radii_of(AFTER.surface.load(), AFTER.curve) - radii_of(TRUNK, BEFORE.curve)
    plain, changed = (carried(TRUNK, BEFORE.curve, AFTER.curve, c) for c in (None, change))
    for result in plain, changed:
        assert np.abs(signed_distance(Surface(AFTER.curve.points), result)).max() < 0.5
    found = radii_of(changed, AFTER.curve) - radii_of(plain, AFTER.curve)
    assert skin_rms(found - smoothed(change, radii_of(TRUNK, BEFORE.curve))) < 0.5


def test_shoulders_tilt_with_the_curve_while_the_legs_stay():
    body = Surface(np.array([[180.0, -50, 400], [-180, -50, 400], [90, -50, -900]]))
    left, right, foot = carried(body, UPRIGHT, arc(30)).vertices
    assert np.degrees(np.arctan2(*(left - right)[[2, 0]])) == pytest.approx(-24, abs=3)
    assert foot == pytest.approx(body.vertices[2], abs=5)


def test_a_longer_trunk_stretches_neither_the_legs_nor_the_head():
    block = np.random.default_rng(0).uniform(-80, 80, (50, 3))
    body = Surface(np.r_[block - (0, 0, 600), block + np.array([0, 0, 660])])
    moves = carried(body, UPRIGHT, Curve(UPRIGHT.points * 1.1)).vertices - body.vertices
    assert np.abs(moves[:50]).max() < 0.1 and np.abs(moves[50:] - (0, 0, 45)).max() < 0.1


@pytest.mark.parametrize("degrees", [-60, 60])
def test_a_deep_bend_and_a_ragged_change_leave_no_tear_or_fold(degrees):
    body = joined(tube(130), tube(35, 35, (180, -70)))
    ragged = np.random.default_rng(0).normal(0, 8, (ROWS, COLUMNS))
    bent = carried(body, UPRIGHT, arc(degrees), ragged)
    a, b = (np.diff(each.vertices[body.faces], axis=1) for each in (body, bent))
    stretch = np.linalg.norm(b, axis=2) / np.linalg.norm(a, axis=2)
    assert stretch.min() > 0.4 and stretch.max() < 1.7
    normals = [np.cross(each[:, 0], each[:, 1]) for each in (a, b)]
    assert ((normals[0] * normals[1]).sum(axis=1) > 0).all()


def test_a_noisy_curve_leaves_no_ridges_on_the_flanks(sheet):
    noisy = Curve(UPRIGHT.points + np.random.default_rng(0).normal(0, 1, (50, 3)))
    flat = sheet(lambda x, z: 0 * x, 5)
    flank = carried(flat, UPRIGHT, noisy).vertices[flat.vertices[:, 0] == 80, 1]
    assert np.abs(np.diff(flank, 2)).max() < 0.15


def test_the_error_is_a_known_gap_and_ignores_a_slide_along_the_skin():
    true = back(tube(), UPRIGHT)
    assert skin_errors(back(tube(85, 85), UPRIGHT), true)[LEVEL] == pytest.approx(5, abs=0.1)
    assert skin_errors(true + np.array([0, 0, 7]), true)[1:20].max() < 0.1


def test_the_error_notices_a_wrong_outline_whichever_back_is_wider():
    narrow, wide = back(tube(100), UPRIGHT), back(tube(120), UPRIGHT)
    errors = skin_errors(narrow, wide)
    assert errors[LEVEL, [0, -1]] == pytest.approx(20, abs=0.5)
    assert errors[LEVEL, 15] == pytest.approx(0, abs=0.1)
    np.testing.assert_allclose(errors, skin_errors(wide, narrow))
    assert np.isnan(skin_rms(skin_errors(narrow, wide * np.nan)))


def test_values_are_painted_on_the_back_and_not_on_the_chest_or_an_arm():
    body = joined(tube(120), tube(35, 35, (190, -70)))
    x, y, z = body.vertices.T
    painted = on_vertices(np.indices((ROWS, COLUMNS))[0] * 15.0, body, UPRIGHT)
    on_back = (np.abs(x) < 120) & (y > -75) & (z >= 0) & (z < 300)
    assert painted[on_back] == pytest.approx(z[on_back], abs=0.1)
    assert np.isnan(painted[(y < -100) | (x > 150)]).all()


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.id)
def test_the_curve_and_the_change_each_bring_the_back_closer(case):
    before, after = case.before.curve, case.after.curve
    trunk, truth = case.before.surface.load(), case.after.surface.load()
    change = radii_of(truth, after) - radii_of(trunk, before)
    backs = [back(carried(trunk, before, after, each), after) for each in (change, None)]
    full, plain, unchanged = (
        skin_rms(skin_errors(each, back(truth, after))) for each in (*backs, back(trunk, before))
    )
    assert full < 1.5 and full < plain < unchanged
