import numpy as np
import pytest

from backvalley.core.geometry.measures import MEASURES, measure_curves
from backvalley.core.model.curve import Curve
from backvalley.core.outcomes.rib_hump import RibHump

BY_KEY = {measure.key: measure for measure in (*MEASURES, *RibHump.measures)}
T = np.linspace(0, 1, 801)


def measured(left=0 * T, back=0 * T, up=400 * T, points=50):
    curve = Curve(np.c_[left, back, up] + (30, -70, 900))
    return {key: values[0] for key, values in measure_curves(curve.resampled(points)[None]).items()}


def leaning(degrees):
    """The side view of a 400 mm curve whose tangent tips back by these angles."""
    angle = np.radians(degrees)
    return {"back": np.sin(angle).cumsum() / 2, "up": np.cos(angle).cumsum() / 2}


def test_a_straight_line_leaning_right_and_forward():
    values = measured(left=-30 * T, back=-40 * T)
    assert list(values) == [measure.key for measure in MEASURES]
    assert values["trunk_length"] == pytest.approx(np.linalg.norm([30, 40, 400]))
    assert {key: BY_KEY[key].describe(value) for key, value in values.items()} == {
        "trunk_length": "403 mm",
        "coronal_imbalance": "30 mm right",
        "sagittal_inclination": "6° forward",
        "deviation_right": "0 mm",
        "deviation_left": "0 mm",
        "deviation_rms": "0 mm",
        "apex": "–",
        "kyphosis": "0°",
        "lordosis": "0°",
        "lumbar_depth": "0 mm",
    }


@pytest.mark.parametrize(("sign", "side", "other"), [(-1, "right", "left"), (1, "left", "right")])
def test_a_single_bow(sign, side, other):
    values = measured(left=sign * 20 * np.sin(np.pi * T))
    assert values[f"deviation_{side}"] == pytest.approx(20, abs=0.05)
    assert values[f"deviation_{other}"] == pytest.approx(0)
    assert values["deviation_rms"] == pytest.approx(20 / np.sqrt(2), abs=0.1)
    assert values["apex"] == pytest.approx(0.5, abs=0.002)


def test_a_double_curve_has_its_apex_in_the_larger_bow():
    values = measured(left=np.where(T < 0.5, 12, 8) * np.sin(2 * np.pi * T))
    assert (values["deviation_left"], values["deviation_right"]) == pytest.approx((12, 8), abs=0.1)
    assert values["apex"] == pytest.approx(0.25, abs=0.01)


@pytest.mark.parametrize("points", [20, 50, 500])
def test_kyphosis_and_lordosis_end_at_the_inflections(points):
    # From L5 the tangent swings back by 25°, forward by 40°, then back into the neck.
    knots = np.interp(T, (0, 0.35, 0.9, 1), (0, 1, 2, 2.3))
    lean = np.where(knots < 1, 2.5 - 12.5 * np.cos(np.pi * knots), -5 - 20 * np.cos(np.pi * knots))
    values = measured(**leaning(lean), points=points)
    assert (values["lordosis"], values["kyphosis"]) == pytest.approx((25, 40), abs=2)


def test_a_circular_arc_is_all_kyphosis():
    values = measured(**leaning(20 - 40 * T))
    assert (values["lordosis"], values["kyphosis"]) == pytest.approx((0, 40), abs=0.3)


def test_noise_hardly_moves_the_angles():
    smooth = np.c_[0 * T, -15 * np.sin(2 * np.pi * T), 400 * T][::8]
    noisy = smooth + np.random.default_rng(0).normal(0, 0.5, (200, *smooth.shape))
    truth, values = measure_curves(smooth[None]), measure_curves(noisy)
    for key in ("kyphosis", "lordosis"):
        assert np.abs(values[key] - truth[key]).mean() < 1.5


def test_lumbar_depth_is_from_the_plumb_line_on_the_thoracic_apex():
    back = np.interp(T, (0, 0.1, 0.2, 0.6, 0.7, 1), (0, -10, -10, 25, 25, -30))
    assert measured(back=back)["lumbar_depth"] == pytest.approx(35)


@pytest.mark.parametrize("points", [2, 3, 5])
def test_very_few_points_still_give_numbers(points):
    values = measured(back=20 * np.sin(np.pi * T), points=points)
    assert all(np.isfinite(value) for key, value in values.items() if key != "apex")


@pytest.mark.parametrize(
    ("key", "low", "high", "words"),
    [
        ("coronal_imbalance", -4, 9, "4 mm left to 9 mm right"),
        ("coronal_imbalance", -9, -4, "4 to 9 mm left"),
        ("coronal_imbalance", -0.3, 9, "0 to 9 mm right"),
        ("coronal_imbalance", -0.3, 0.2, "0 mm"),
        ("sagittal_inclination", -2, 3, "2° back to 3° forward"),
        ("trunk_length", 410.2, 430.8, "410 to 431 mm"),
        ("deviation_left", -3, 5, "0 to 5 mm"),
        ("apex", 0.34, 0.52, "T11 to T8"),
        ("rib_hump", 8, 14, "8 to 14° right"),
        ("kyphosis", np.nan, 3, "–"),
    ],
)
def test_ranges_in_words(key, low, high, words):
    assert BY_KEY[key].describe_range(low, high) == words


def test_lordosis_is_steady_on_nearly_the_same_profile():
    # Two backward swings of about one size, of which the upper is the neck's.
    lean = np.interp(T, (0, 0.3, 0.6, 0.85, 1), (-15, 15, -25, 15, -20))
    lower, higher = (measured(**leaning(lean + nudge * (T > 0.6))) for nudge in (-3, 3))
    assert lower["lordosis"] == pytest.approx(higher["lordosis"], abs=0.1)
    # A marker or a waistband moves the last centimetre of skin by a millimetre.
    profile = -15 * np.sin(2 * np.pi * T)
    hooked = measured(back=profile + np.clip(1 - 40 * T, 0, 1))
    assert hooked["lordosis"] == pytest.approx(measured(back=profile)["lordosis"], abs=3)
