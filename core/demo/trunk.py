"""A synthetic patient's trunk, made on demand."""

from dataclasses import dataclass

import numpy as np

from ..geometry.profiles import HeightLookup, blurred, continued, smoothstep
from ..model.arrays import Floats
from ..model.errors import InputError
from ..model.limits import MAX_TRIANGLES
from ..model.surface import Surface
from . import anatomy
from .patients import HEIGHTS, Stage, draw_patients
from .template import template

MIN_TRIANGLES = 1_000

_CURVE_HEIGHTS = HEIGHTS * anatomy.C7_HEIGHT
_HIPS, _WAIST, _SHOULDERS = -70.0, 85.0, 310.0
# The ribs swing further sideways than the skin over the spine does.
_RIB_SWING = 0.12


@dataclass(frozen=True)
class DemoSurface:
    seed: int
    # The patient's place in the cohort, from 0.
    index: int
    stage: Stage
    # Met to within a few percent.
    triangles: int = 56_000

    def load(self) -> Surface:
        if not MIN_TRIANGLES <= self.triangles <= MAX_TRIANGLES:
            raise InputError(
                f"A synthetic trunk cannot have {self.triangles:,} triangles.",
                f"Ask for {MIN_TRIANGLES:,} to {MAX_TRIANGLES:,}.",
            )
        patient = draw_patients(self.seed, [self.index])
        back = patient.backs[self.stage]
        curve = back.curves[0]
        shoulders, waist, hips, depth = patient.build[0].tolist()
        muscles, blades = patient.relief[0].tolist()
        lumbar_cobb, thoracic_cobb, _ = back.cobb[0].tolist()
        straight = template(self.triangles)
        at = HeightLookup(anatomy.HEIGHTS, straight.up)

        breadth = np.interp(anatomy.HEIGHTS, (_HIPS, _WAIST, _SHOULDERS), (hips, waist, shoulders))
        x = straight.left * at(blurred(breadth, 25))
        right = np.tanh(-x / 40)
        # The hump lifts the shoulder blade that lies on it.
        blade = blades * (1 + thoracic_cobb / 220 * right) * straight.shoulder_blades
        y = depth * straight.behind + muscles * straight.muscles + blade
        z = straight.up * float(curve[-1, 2] / anatomy.C7_HEIGHT)

        front = smoothstep(y, -20, -190)
        aside = smoothstep(np.hypot(x, y), 5, 90)
        slope = at(blurred(_tabulated(np.tan(np.radians(back.rotation[0])), 0), 14))
        y -= slope * _ruler(x) * (1 - 0.8 * smoothstep(y, -15, -130))

        shoulder_slope = float(np.tan(np.radians(back.shoulder_tilt[0])))
        girdle = smoothstep(anatomy.HEIGHTS, 60, 300) * smoothstep(anatomy.HEIGHTS, 470, 370)
        z -= shoulder_slope * x * at(girdle)

        # The waist folds in on the concave side of the lumbar curve, and fills on the other.
        fold = lumbar_cobb / 25 * np.exp(-(((anatomy.HEIGHTS - _WAIST) / 38) ** 2))
        x -= at(fold) * (straight.left / 115) ** 2

        sway = _tabulated(curve[:, 0], 25)
        x += at(sway) + aside * at(_RIB_SWING * _bow(curve[:, 0]) + blurred(sway, 30) - sway)

        usual = np.interp(_CURVE_HEIGHTS, anatomy.HEIGHTS, straight.valley)
        unusual = curve[:, 1] - usual
        # A round back deepens the chest more than it carries the breastbone with it.
        rounding = _tabulated(unusual, 25)
        y += at(straight.valley + rounding)
        y += aside * at(blurred(rounding, 25) - rounding) - front * at(0.6 * _bow(unusual))
        return Surface(np.stack([x, y, z], axis=1), straight.faces)


def _tabulated(values: Floats, ease: float) -> Floats:
    """From the curve's points to all the trunk's heights."""
    if ease == 0:
        return np.interp(anatomy.HEIGHTS, _CURVE_HEIGHTS, values)
    return continued(anatomy.HEIGHTS, _CURVE_HEIGHTS, values, ease)


def _bow(values: Floats) -> Floats:
    """The smoothed distance from the chord."""
    return blurred(_tabulated(values - np.linspace(values[0], values[-1], len(values)), 0), 30)


def _ruler(x: Floats) -> Floats:
    """Equal to x across the back, and falling away at the flanks so that the arms stay."""
    return x * (1 - 0.8 * smoothstep(np.abs(x), 65, 190))
