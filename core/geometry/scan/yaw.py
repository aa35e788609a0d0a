"""How far a patient was turned about the vertical, judged where no rib hump reaches."""

import numpy as np

from ...model.arrays import Floats
from ...model.frame import turn
from ...model.surface import Surface
from .depth import depth_map

# The skin over the back of the pelvis, about L5: its half width, its depth below and above, mm.
_HALF_WIDTH, _BELOW, _ABOVE = 70.0, 30.0, 15.0
_CELL = 4.0


def squaring(surface: Surface, l5: Floats) -> Floats:
    """The rotation about the vertical after which the back of the pelvis faces straight back."""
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
