"""How a patient stood before the scanner: its tilt, their stoop, and their turn."""

import numpy as np

from ...model.arrays import Floats
from ...model.errors import InputError
from ...model.frame import turn
from ...model.surface import Surface
from .depth import depth_map, scattered

# The skin over the back of the pelvis, about L5: its half width, its depth below and above, mm.
_HALF_WIDTH, _BELOW, _ABOVE = 70.0, 30.0, 15.0
_CELL = 4.0
# A standing trunk leans forward, and back, by less than these, degrees.
_STOOP, _RECLINE = 25.0, 15.0
# Only the hands reach this far ahead of L5, mm, and they are less than this share of the skin.
_AHEAD, _HANDS = 500.0, 0.08


def tilt_of(up: Floats) -> tuple[float, float]:
    """The pitch and roll, in degrees, of a scan in which this unit vector is the true vertical."""
    return float(np.degrees(np.arcsin(-up[1]))), float(np.degrees(np.arctan2(up[0], up[2])))


def refuse_stoop(surface: Surface, l5: Floats, c7: Floats) -> None:
    """Refuse a patient who is not upright. All is in the patient frame."""
    cure = "Use a scan of them standing upright; if it was the scanner that leaned, give its tilt."
    lean = np.degrees(np.arcsin((l5[1] - c7[1]) / np.linalg.norm(c7 - l5)))
    # A trunk bent through a right angle passes for an upright one, but then its legs stand out.
    _, y, z = (scattered(surface, 2000) - l5).T
    if lean > _STOOP or np.mean((y < -_AHEAD) & (z < 100)) > _HANDS:
        raise InputError("The patient is bent forward.", cure)
    if lean < -_RECLINE:
        raise InputError(f"The patient is not upright: the trunk leans back {-lean:.0f}°.", cure)


def squaring(surface: Surface, l5: Floats) -> Floats:
    """The rotation about the vertical after which the back of the pelvis faces straight back.

    It is judged around L5, where no rib hump reaches.
    """
    reach = 1.5 * _HALF_WIDTH
    window = l5[[0, 2]] + np.array([[-reach, -_BELOW], [reach, _ABOVE]])
    skin = depth_map(surface, _CELL, window).points - l5
    angle = 0.0
    for _ in range(4):
        x, y, z = (skin @ turn(angle).T).T
        weight = np.sqrt((1 - (x / _HALF_WIDTH) ** 4).clip(0) * (np.abs(y) < _HALF_WIDTH))
        # Without skin on both sides, the body's roundness would pass for a turn.
        if min(np.count_nonzero(weight[side * x > _HALF_WIDTH / 2]) for side in (-1, 1)) < 10:
            break
        terms = np.stack([x, np.ones_like(x), x * x, np.abs(x), z, z * z], axis=1)
        angle -= np.arctan(np.linalg.lstsq(terms * weight[:, None], y * weight)[0][0])
    return turn(angle)
