"""The shape of a straight trunk of mean size, in LPS mm with the skin over L5 at the origin."""

import numpy as np

from ..geometry.profiles import HeightLookup, blurred, smoothstep
from ..model.arrays import Floats

C7_HEIGHT = 400.0
HEIGHTS = np.arange(-160.0, 500.0)

# Height, half breadth, back, front, and the squareness of the back (2 is an ellipse).
_SECTIONS = np.array(
    [
        (-160, 160, 24, -150, 2.5),
        (-110, 162, 30, -158, 2.5),
        (-70, 157, 24, -168, 2.5),
        (-35, 148, 13, -174, 2.45),
        (0, 138, 0, -178, 2.4),
        (30, 127, -9, -179, 2.4),
        (60, 117, -11, -178, 2.4),
        (85, 113, -9, -175, 2.4),
        (120, 116, -2, -170, 2.45),
        (160, 121, 8, -166, 2.55),
        (200, 122, 17, -163, 2.65),
        (240, 124, 22, -160, 2.8),
        (275, 131, 23, -154, 2.8),
        (310, 138, 19, -139, 2.7),
        (340, 122, 12, -123, 2.5),
        (365, 90, 4, -112, 2.3),
        (385, 64, -4, -109, 2.2),
        (400, 53, -12, -112, 2.15),
        (420, 49, -23, -118, 2.1),
        (445, 48, -30, -126, 2.1),
        (500, 50, -32, -138, 2.1),
    ]
)
_PROFILES = [blurred(np.interp(HEIGHTS, _SECTIONS[:, 0], row), 13) for row in _SECTIONS.T[1:]]

Point = tuple[float, float, float]
SHOULDER: Point = (143.0, -52.0, 319.0)
ELBOW: Point = (192.0, -54.0, 140.0)


def body(x: Floats, y: Floats, z: Floats) -> Floats:
    """Roughly the distance to the skin, negative inside."""
    x = np.abs(x)
    return _joined(
        torso(x, y, z), arm(x, y, z), 10 + 34 * smoothstep(z, 230, 300) * smoothstep(z, 400, 290)
    )


def torso(x: Floats, y: Floats, z: Floats) -> Floats:
    """The left half, without its arm."""
    at = HeightLookup(HEIGHTS, z)
    breadth, back, front, squareness = (at(profile) for profile in _PROFILES)
    depth = (back - front) / 2
    behind = (y - back) / depth + 1
    power = np.where(behind > 0, squareness, 0.5 * squareness + 1.1)
    radius = ((x / breadth) ** power + np.abs(behind) ** power) ** (1 / power)
    trapezius = _limb(x, y, z, (16, -54, 388), (134, -51, 331), (25, 25))
    return _joined((radius - 1) * depth, trapezius, 34)


def arm(x: Floats, y: Floats, z: Floats) -> Floats:
    deltoid = 6.5 * _mound(x, z, (180, 298), (45, 45))
    narrowed = 0.82 * (y - SHOULDER[1]) + SHOULDER[1]
    return _limb(x, narrowed, z, SHOULDER, ELBOW, (30, 27)) - deltoid


def facing_back(y: Floats, z: Floats) -> Floats:
    """1 over the back, fading to 0 round the sides."""
    at = HeightLookup(HEIGHTS, z)
    back, front = at(_PROFILES[1]), at(_PROFILES[2])
    return smoothstep((back - y) / (back - front), 0.55, 0.1)


def muscles(x: Floats, z: Floats) -> Floats:
    """How far the columns beside the spine stand behind the valley between them."""
    at = HeightLookup(HEIGHTS, z)
    heights = (-45, -10, 40, 110, 190, 270, 340, 385, 405, 450)
    depth = at(blurred(np.interp(HEIGHTS, heights, (0, 1.5, 6, 7.5, 6.5, 6, 3.5, 0.5, 0, 1.5)), 12))
    width = at(blurred(np.interp(HEIGHTS, (0, 90, 200, 300, 400), (19, 15, 16, 22, 18)), 20))
    return np.asarray(
        depth * (1 - np.exp(-((x / width) ** 2))) * (1 - 0.75 * smoothstep(x, 25, 80))
    )


def shoulder_blades(x: Floats, z: Floats) -> Floats:
    """A triangular plate, steepest along its inner border and at its lower angle."""
    inner = smoothstep(x - 0.13 * (330 - z), 25, 60)
    lower = smoothstep(z - 0.7 * np.hypot(x - 70, 24), 176, 230)
    plate = inner * lower * smoothstep(z, 375, 260) * smoothstep(x, 160, 45)
    ridge = _mound(x, z - 0.25 * (x - 100), (98, 326), (42, 16))
    return np.asarray(11 * plate + 1.3 * ridge + 5 * _mound(x, z, (128, 292), (24, 40)))


def pelvis(x: Floats, z: Floats) -> Floats:
    """The top of the buttocks below the flat of the sacrum, and the dimples at its corners."""
    cleft = 1 - np.exp(-((x / (15 + 8 * np.logaddexp(0, (z + 80) / 10))) ** 2))
    buttocks = 21 * _mound(x, z, (62, -108), (72, 62)) * cleft
    dimples = 2.8 * _mound(x, z, (41, -14), (14, 15))
    return np.asarray(buttocks - dimples)


def nape(x: Floats, z: Floats) -> Floats:
    """The skin falls away on both sides of C7, which leaves its knob on the midline."""
    return 3 * (_mound(x, z, (0, C7_HEIGHT), (13, 20)) - _mound(x, z, (0, C7_HEIGHT), (48, 20)))


def chest(x: Floats, z: Floats) -> Floats:
    """As plain as a dress form: collarbones, and the slightest swell below them."""
    collarbones = 3.2 * _mound(x, z - 0.08 * x, (55, 349), (55, 11)) * smoothstep(x, 0, 26)
    swell = 7 * (_mound(x, z, (58, 262), (52, 52)) + _mound(x, z, (-58, 262), (52, 52)))
    notch = 4 * _mound(x, z, (0, 362), (14, 14))
    return np.asarray(collarbones - notch + swell)


def _mound(x: Floats, z: Floats, centre: tuple[float, float], size: tuple[float, float]) -> Floats:
    return np.asarray(
        np.exp(-(((x - centre[0]) / size[0]) ** 2) - ((z - centre[1]) / size[1]) ** 2)
    )


def _limb(
    x: Floats, y: Floats, z: Floats, start: Point, end: Point, radii: tuple[float, float]
) -> Floats:
    """A tapering rod with round ends."""
    x, y, z = x - start[0], y - start[1], z - start[2]
    a, b, c = (to - at for at, to in zip(start, end, strict=True))
    along = np.clip((a * x + b * y + c * z) / (a * a + b * b + c * c), 0, 1)
    distance = np.sqrt((x - a * along) ** 2 + (y - b * along) ** 2 + (z - c * along) ** 2)
    return np.asarray(distance - radii[0] - (radii[1] - radii[0]) * along)


def _joined(first: Floats, second: Floats, fillet: Floats | float) -> Floats:
    """The union of two shapes, with the crease between them filled."""
    overlap = np.maximum(1 - np.abs(first - second) / fillet, 0)
    return np.asarray(np.minimum(first, second) - overlap * overlap * overlap * fillet / 6)
