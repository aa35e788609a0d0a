import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from backvalley import Curve
from backvalley.core.evaluation.dataset import stack_curves
from backvalley.core.outcomes.curve import CurveOutcome


def backs(seed):
    steps = np.random.default_rng(seed).normal((0.5, -1, 9), 2, (2, 4, 30, 3))
    return steps.cumsum(axis=2)


def test_resampling_is_even_along_the_arc():
    corner = Curve([(0, 0, 0), (0, 0, 1), (0, 0, 1), (0, 0, 3), (3, 0, 3)])
    np.testing.assert_allclose(corner.resampled(4), [(0, 0, 0), (0, 0, 2), (1, 0, 3), (3, 0, 3)])


@given(st.integers(0, 1000), st.integers(2, 200))
def test_curves_of_any_size_resample_together_as_each_is_interpolated_alone(seed, count):
    random = np.random.default_rng(seed)
    curves = []
    for size in random.choice([2, 3, 7, 60], 6):
        points = random.normal((0, 0, 9), 4, (size, 3)).cumsum(axis=0)
        curves.append(Curve(points.repeat(random.integers(1, 3, size), axis=0)))
    for curve, points in zip(curves, stack_curves(curves, count), strict=True):
        np.testing.assert_allclose(points, curve.at(np.linspace(0, 1, count)), atol=1e-9)
        np.testing.assert_array_equal(points, curve.resampled(count))
        np.testing.assert_array_equal(points[[0, -1]], [curve.l5, curve.c7])


@given(st.integers(0, 1000), st.sampled_from(["l5", "rigid"]))
def test_vectors_ignore_place_and_scale_and_convert_back(seed, registration):
    before, after = backs(seed)
    outcome = CurveOutcome(registration=registration)
    vectors = outcome.encode(after, before)
    np.testing.assert_allclose(outcome.encode(3 * after + 50, 3 * before - 7), vectors)
    at_before_l5 = after - after[:, :1] + before[:, :1]
    np.testing.assert_allclose(outcome.decode(vectors, before), at_before_l5, atol=1e-9)


def test_rigid_stands_the_chord_upright_and_l5_keeps_the_lean():
    before, _ = backs(0)
    rigid, anchored = (
        CurveOutcome(30, r).encode(before, before).reshape(4, 30, 3) for r in ("rigid", "l5")
    )
    np.testing.assert_allclose(rigid[:, -1] - rigid[:, 0], [(0, 0, 1)] * 4, atol=1e-12)
    chords = before[:, -1] - before[:, 0]
    np.testing.assert_allclose(anchored[:, -1], chords / np.linalg.norm(chords, axis=1)[:, None])
