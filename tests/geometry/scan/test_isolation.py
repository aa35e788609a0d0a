import numpy as np
import pytest

from backvalley.core.geometry.scan.depth import scattered
from backvalley.core.geometry.scan.isolation import cropped, find_patient, without_empty_pixels
from backvalley.core.geometry.scan.posture import tilt_of
from backvalley.core.model.errors import InputError
from backvalley.core.model.frame import levelling
from backvalley.core.model.surface import Surface


def plane(centre, first, second, count=30_000, noise=3):
    random = np.random.default_rng(0)
    return (
        centre
        + random.uniform(-1, 1, (count, 2)) @ np.array([first, second])
        + random.normal(0, noise, (count, 3))
    )


@pytest.fixture(scope="module")
def skin(severe):
    points = scattered(severe[0][0], 60_000)
    return points[points[:, 1] > -70]


def test_a_patient_alone_is_left_whole(severe):
    patient = find_patient(severe[0][0])
    assert patient.surface is severe[0][0]
    assert patient.floor(np.eye(3)) is None


CURTAIN = plane((0, -400, 200), (900, 0, 0), (0, 0, 900))
CURTAIN[:, 1] += 40 * np.sin(CURTAIN[:, 0] / 40)


@pytest.mark.parametrize(
    "clutter",
    [
        plane((0, -110, 200), (600, 0, 0), (0, 0, 600)),
        plane((0, 300, 200), (1400, 0, 0), (0, 0, 1000), noise=15),
        CURTAIN,
        np.full((9000, 3), (0.0, 1500, 0)),
    ],
    ids=["a wall at arm's length", "a noisy wall behind", "a curtain", "one far point"],
)
def test_the_room_is_left_out(skin, clutter):
    np.testing.assert_array_equal(
        find_patient(Surface(np.r_[skin, clutter])).surface.vertices, skin
    )


def test_a_floor_of_two_triangles_is_removed_and_gives_the_tilt(severe):
    body = severe[0][0]
    floor = [(x, y, -900) for x in (-1500, 1500) for y in (-1500, 1500)]
    faces = np.r_[body.faces, np.array([(0, 1, 2), (1, 3, 2)]) + len(body.vertices)]
    patient = find_patient(Surface(np.r_[body.vertices, floor] @ levelling(7, -3), faces))
    np.testing.assert_array_equal(patient.surface.faces, body.faces)
    assert tilt_of(patient.floor(np.eye(3))) == pytest.approx((7, -3), abs=0.05)


def test_empty_pixels_go_but_skin_at_the_origin_stays(skin):
    far = skin + np.array([0, 2500, 0])
    for count in (1, 50_000):
        kept = without_empty_pixels(Surface(np.r_[np.zeros((count, 3)), far]))
        np.testing.assert_array_equal(kept.vertices, far)
    assert len(without_empty_pixels(Surface(skin - skin[0])).vertices) == len(skin)


def test_a_crop_keeps_whole_triangles(sheet):
    surface = sheet(lambda x, z: 0 * x, 10)
    part = cropped(surface, [(50, 1, 100), (0, -1, 0)])
    assert (len(part.vertices), len(part.faces)) == (6 * 11, 2 * 5 * 10)
    assert np.ptp(part.vertices[part.faces], axis=1).max() == 10
    for box, message in [([(0, 5, 0), (9, 9, 9)], "holds none"), ([1, 2, 3], "not a box")]:
        with pytest.raises(InputError, match=message):
            cropped(surface, box)
