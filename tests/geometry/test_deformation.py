import numpy as np
import pytest

from backvalley.core.demo.cohort import demo_cohort
from backvalley.core.geometry.deformation import deform
from backvalley.core.geometry.surface_distance import back_distance, signed_distance
from backvalley.core.geometry.surface_rotation import surface_rotation
from backvalley.core.model.curve import LEVEL_POSITIONS, Curve
from backvalley.core.model.surface import Surface

CASES = demo_cohort(8, seed=11).cases
BEFORE, AFTER = CASES[0].before, CASES[0].after
T = np.linspace(0, 1, 50)
MIDLINE = Curve(np.outer(T, (0, 0, 400)))


def test_no_change_moves_nothing():
    trunk = BEFORE.surface.load()
    same = deform(trunk, BEFORE.curve, BEFORE.curve, np.full(18, np.nan))
    assert same.faces is trunk.faces
    assert same.vertices.dtype == np.float32
    np.testing.assert_allclose(same.vertices, trunk.vertices, atol=1e-3)


def test_the_predicted_curve_lies_on_the_result():
    result = deform(BEFORE.surface.load(), BEFORE.curve, AFTER.curve, np.full(18, -8.0))
    assert np.abs(signed_distance(Surface(AFTER.curve.points), result)).max() < 0.5


def test_the_measured_rotation_changes_as_asked():
    trunk = BEFORE.surface.load()
    change = -8 * np.sin(np.pi * LEVEL_POSITIONS)
    result = deform(trunk, BEFORE.curve, AFTER.curve, change)
    measured = surface_rotation(result, AFTER.curve) - surface_rotation(trunk, BEFORE.curve)
    assert measured == pytest.approx(change, abs=0.6)


def test_legs_stay_and_the_head_moves_as_one():
    block = np.random.default_rng(0).uniform(-80, 80, (50, 3))
    body = Surface(np.r_[block - (0, 0, 600), block + np.array([0, 0, 620])])
    taller = Curve(np.outer(T, (10, 0, 420)))
    moves = deform(body, MIDLINE, taller, np.full(18, 10.0)).vertices - body.vertices
    assert np.abs(moves[:50]).max() < 1.5
    assert np.abs(moves[50:] - (10, 0, 20)).max() < 1.5


def test_a_noisy_curve_leaves_no_ridges_on_the_flanks(sheet):
    noisy = Curve(MIDLINE.points + np.random.default_rng(0).normal(0, 1, (50, 3)))
    back = sheet(lambda x, z: 0 * x, 5)
    flank = deform(back, MIDLINE, noisy).vertices[back.vertices[:, 0] == 80, 1]
    assert np.abs(np.diff(flank, 2)).max() < 0.15


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.id)
def test_curve_and_rotation_each_bring_the_surface_closer_to_the_true_one(case):
    before, after = case.before.curve, case.after.curve
    trunk, truth = case.before.surface.load(), case.after.surface.load()
    change = surface_rotation(truth, after) - surface_rotation(trunk, before)
    unchanged = back_distance(trunk, truth, before)
    curve_only = back_distance(deform(trunk, before, after), truth, after)
    full = back_distance(deform(trunk, before, after, change), truth, after)
    assert full < curve_only < unchanged
