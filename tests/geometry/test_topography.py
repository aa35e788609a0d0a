import numpy as np
import pytest

from backvalley import Curve, InputError, demo_cohort
from backvalley.core.geometry.topography.landmarks import LANDMARKS
from backvalley.core.geometry.topography.measures import SURFACE_MEASURES
from backvalley.core.geometry.topography.topography import Topography
from backvalley.core.model.curve import position_of
from backvalley.core.model.frame import Frame
from backvalley.core.model.surface import Surface

MIDLINE = Curve([[0, 0, 0], [0, 0, 400]])
MIRROR = np.diag([-1.0, 1, 1])
SIDED = [measure.key for measure in SURFACE_MEASURES if measure.directions]


def mound(x, z, at, width):
    return np.exp(-((x - at[0]) ** 2 + (z - at[1]) ** 2) / (2 * width**2))


def doll(waists=(90, 90), shift=0, tilt=0, axillae=(270, 270), dimples=(-15, -15), relief=None):
    """A gently rounded back cut to an outline, with stumps of arms. Pairs are right, then left."""
    x, z = np.meshgrid(1.001 * np.arange(-200, 201), np.arange(-110.1, 451, 2))
    waist, axilla = (np.where(x < 0, *pair) for pair in (waists, axillae))
    notch = np.cos(np.clip((z - waist) / 80, -1, 1) * np.pi / 2) ** 2
    reach = np.where(z > axilla, 190, 140 - 25 * notch - np.sign(x) * shift * notch)
    top = np.where(np.abs(x) < 45, 450, 400 - 0.3 * np.abs(x) - x * np.tan(np.radians(tilt)))
    y = -(x**2) / 900 + 10 * sum(mound(x, z, (side, 280), 25) for side in (-75, 75))
    y -= 3 * sum(mound(x, z, at, 10) for at in zip((-45, 45), dimples, strict=True))
    y -= 10 * np.exp(-(x**2) / 100) * np.clip((-70 - z) / 15, 0, 1)
    y += relief(x, z) if relief else 0
    number = np.arange(x.size).reshape(x.shape)
    quads = np.stack([number[:-1, :-1], number[1:, :-1], number[1:, 1:], number[:-1, 1:]], -1)
    quads = quads.reshape(-1, 4)
    inside = ((np.abs(x) <= reach) & (z <= top)).ravel()
    faces = quads[inside[quads].all(axis=1)][:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
    return Surface(np.stack([x, y, z], -1).reshape(-1, 3), faces)


def measured(surface):
    return Topography.of(surface, MIDLINE).measures


def without(surface, is_lost):
    lost = is_lost(surface.vertices[:, 0], surface.vertices[:, 2])
    return Surface(surface.vertices, surface.faces[~lost[surface.faces].any(axis=1)])


def turned(degrees, level):
    """A relief that tilts the sections about one level."""
    at = 400 * position_of(level)
    return lambda x, z: -x * np.tan(np.radians(degrees * np.exp(-(((z - at) / 45) ** 4))))


def test_a_symmetric_back_has_its_landmarks_in_place_and_measures_nothing():
    back = Topography.of(doll(), MIDLINE)
    places = {"shoulder": (120, 364), "axilla": (140, 270), "waist": (115, 90), "hip": (140, 0)}
    places |= {"dimple": (45, -15), "scapula": (64, 280)}
    assert set(back.landmarks) == set(LANDMARKS)
    for name, (out, up) in places.items():
        assert back.landmarks[f"{name}_left"][::2] == pytest.approx((out, up), abs=5), name
        assert back.landmarks[f"{name}_right"][::2] == pytest.approx((-out, up), abs=5), name
    assert back.landmarks["cleft"][::2] == pytest.approx((0, -72), abs=5)
    assert list(back.measures) == [measure.key for measure in SURFACE_MEASURES]
    for key in (*SIDED, "potsi", "hump_sum", "asymmetry"):
        assert back.measures[key] == pytest.approx(0, abs=0.1), key


@pytest.mark.parametrize(
    ("shape", "expected", "within"),
    [
        ({"tilt": 4}, {"shoulder_height_angle": 4}, 0.3),
        ({"tilt": -4}, {"shoulder_height": -240 * np.tan(np.radians(4))}, 1),
        ({"axillae": (280, 260)}, {"axilla_height": 20, "axilla_height_angle": 4.1}, 2.5),
        ({"waists": (80, 100)}, {"waist_height": -20, "waist_height_angle": -4.9}, 2.5),
        ({"shift": 10}, {"waist_shift": 10}, 1.5),
        # The sides lie 15 and 35 mm inside an axilla 180 mm above, and a hip 90 mm below.
        ({"shift": 10}, {"waist_angle": 18.0}, 2.5),
        ({"dimples": (-10, -20)}, {"pelvic_tilt": 10}, 1),
        # 100 x (20 / 230 sideways at the waist + 20 / 472 at the axillae).
        ({"shift": 10, "axillae": (280, 260)}, {"potsi": 12.9}, 1.5),
        ({"relief": lambda x, z: 8 * mound(x, z, (-66, 280), 25)}, {"scapular_prominence": 8}, 0.5),
    ],
)
def test_known_answers(shape, expected, within):
    found = measured(doll(**shape))
    assert {key: found[key] for key in expected} == pytest.approx(expected, abs=within)


def ridges(x, z):
    """Crests 100 mm apart, on which the ruler rests."""
    return x**2 / 900 + 20 * (1 - np.abs(np.abs(x) - 50) / 50).clip(0)


def test_each_hump_of_a_double_curve_keeps_its_own_side():
    def relief(x, z):
        return ridges(x, z) + turned(9, "T9")(x, z) + turned(-8, "L3")(x, z)

    found = measured(doll(relief=relief))
    assert (found["thoracic_rotation"], found["lumbar_rotation"]) == pytest.approx((9, -8), abs=0.1)
    assert found["thoracic_rotation_level"] == position_of("T9")
    assert found["lumbar_rotation_level"] == position_of("L3")
    assert (found["thoracic_hump"], found["lumbar_hump"]) == pytest.approx((15.8, -14.1), abs=0.3)
    assert found["hump_sum"] == pytest.approx(100 * (15.8 / 280 + 14.1 / 262), abs=0.4)


def test_twisting_the_shoulders_on_the_pelvis_makes_no_hump():
    def relief(x, z):
        return ridges(x, z) - x * np.tan(np.radians(z / 50))

    back = Topography.of(doll(relief=relief), MIDLINE)
    assert back.rotation[-3] == pytest.approx(8 * position_of("T2"), abs=0.1)
    for key in ("thoracic_rotation", "lumbar_rotation"):
        assert back.measures[key] == pytest.approx(0, abs=0.1)


def test_asymmetry_is_the_distance_to_the_mirror_image_and_ignores_the_pose():
    # Ripples that no rigid motion can take up: the mirror image lies twice their height away.
    def ripples(x, z):
        return 2 * np.sin(2 * np.pi * x / 70) * np.sin(2 * np.pi * z / 76)

    back = Topography.of(doll(relief=ripples), MIDLINE)
    # Their RMS is half their height, and smoothing over 4 mm leaves 0.89 of them.
    assert back.measures["asymmetry"] == pytest.approx(2 * 0.89, rel=0.05)
    assert back.relief.depth.sample(
        back.asymmetry_map, [17.5, -17.5] * np.ones(2), 95 * np.ones(2)
    ) == (pytest.approx((3.5, -3.5), abs=0.5))
    assert measured(doll().transformed(Frame(yaw=6).matrix))["asymmetry"] < 0.5


def test_the_curvature_of_a_pipe_is_half_that_of_its_circle():
    back = Topography.of(
        doll(relief=lambda x, z: x**2 / 900 + np.sqrt(250**2 - x**2) - 250), MIDLINE
    )
    found = back.relief.depth.sample(back.curvature_map, np.array([0.0, 60]), np.full(2, 120.0))
    assert found == pytest.approx(1000 / 250 / 2, abs=0.05)


@pytest.mark.parametrize("cloud", [False, True])
def test_mirroring_swaps_every_side(cloud):
    visit = demo_cohort(2, 5).cases[1].before
    surface = visit.surface.load()
    surface = Surface(surface.vertices) if cloud else surface
    back = Topography.of(surface, visit.curve)
    twin = Topography.of(surface.transformed(MIRROR), Curve(visit.curve.points @ MIRROR))
    assert np.isfinite([back.measures[key] for key in SIDED]).all()
    expected = {key: -value if key in SIDED else value for key, value in back.measures.items()}
    assert twin.measures == pytest.approx(expected, abs=0.01, nan_ok=True)
    for key, point in back.landmarks.items():
        other = key.replace("_r", "_R").replace("_left", "_right").replace("_Right", "_left")
        assert twin.landmarks[other] == pytest.approx(point @ MIRROR, abs=0.1), key


def test_holes_markers_and_a_touching_arm_change_little():
    shape = {"waists": (80, 100), "tilt": 3}
    hump = turned(8, "T9")

    def marked(x, z):
        return hump(x, z) + 5 * mound(x, z, (30, 400 * position_of("T9")), 2.5)

    back = without(doll(**shape, relief=marked), lambda x, z: np.hypot(x - 55, z - 130) < 22)
    x, z = np.meshgrid(np.arange(140.0, 200, 2), np.arange(-60.0, 270, 2))
    arm = np.stack([x, np.sqrt(30**2 - (x - 170) ** 2) - 30, z], -1).reshape(-1, 3)
    found = measured(Surface(np.r_[back.vertices[np.unique(back.faces)], arm]))
    clean = measured(doll(**shape, relief=hump))
    for key in ("thoracic_rotation", "waist_height_angle", "shoulder_height_angle", "asymmetry"):
        assert found[key] == pytest.approx(clean[key], abs=1), key


@pytest.mark.parametrize(
    ("is_lost", "missing"),
    [
        (lambda x, z: z < -40, {"potsi"}),
        (lambda x, z: z > 360, {"shoulder_height", "shoulder_height_angle", "potsi"}),
        (lambda x, z: x > 140, {"axilla_height", "axilla_height_angle", "waist_angle", "potsi"}),
        (lambda x, z: x > 0, {measure.key for measure in SURFACE_MEASURES}),
        (lambda x, z: z < 440, {measure.key for measure in SURFACE_MEASURES}),
    ],
)
def test_a_measure_that_lacks_its_landmark_has_no_value(is_lost, missing):
    found = measured(without(doll(), is_lost))
    assert {key for key, value in found.items() if np.isnan(value)} == missing


def test_trousers_hide_the_cleft_though_their_seam_is_a_groove():
    back = Topography.of(doll(relief=lambda x, z: 10.0 * (z < -55)), MIDLINE)
    assert set(LANDMARKS) - set(back.landmarks) == {"cleft"}


def test_landmarks_can_be_moved_and_removed():
    back = Topography.of(doll(), MIDLINE)
    raised = back.landmarks["waist_right"] + (0, 0, 12)
    corrected = back.corrected({"waist_right": raised}).corrected({"dimple_left": None})
    assert corrected.measures["waist_height"] == pytest.approx(12)
    assert np.isnan(corrected.measures["pelvic_tilt"])
    assert back.measures["waist_height"] == pytest.approx(0, abs=0.01)
    for wrong in ({"elbow": raised}, {"cleft": raised[:2]}):
        with pytest.raises(InputError):
            back.corrected(wrong)
