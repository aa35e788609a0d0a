"""A synthetic patient's trunk, bent on demand from the straight one that all share."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ..geometry.profiles import HeightLookup, blurred, continued, smoothstep
from ..model.arrays import Floats, Ints
from ..model.errors import MAX_TRIANGLES, InputError
from ..model.surface import Surface
from . import anatomy
from .meshing import cut, subdivided, surface_net
from .patients import HEIGHTS, Backs, Patients, Timepoint, draw_patients

# The triangles that a grid of 1 mm gives on the skin, and along the rims of the cuts.
_SKIN_TRIANGLES, _RIM_TRIANGLES = 1_302_000, 36_500
# Finer meshes come from subdividing, because a grid's cost grows with its volume.
_MAX_GRID_TRIANGLES = 100_000
_HIP_CUT, _NECK_CUT, _ARM_CUT = -92.0, 442.0, 98.0

MIN_TRIANGLES = 1_000

_CURVE_HEIGHTS = HEIGHTS * anatomy.C7_HEIGHT
_HIPS, _WAIST, _SHOULDERS = -70.0, 85.0, 310.0
# The ribs swing further sideways than the skin over the spine does.
_RIB_SWING = 0.12
_EASE = 25.0


@dataclass(frozen=True, eq=False)
class Template:
    """Values for each vertex, in mm."""

    left: Floats
    # From the valley at the same height, without the reliefs that vary between patients.
    behind: Floats
    up: Floats
    muscles: Floats
    shoulder_blades: Floats
    faces: Ints
    # The valley's y at each of anatomy.HEIGHTS.
    valley: Floats


@lru_cache(maxsize=2)
def template(triangles: int) -> Template:
    mesh = _mesh(triangles)
    left, y, z = np.ascontiguousarray(mesh.vertices.T, dtype=np.float32)
    x = np.abs(left)
    back = anatomy.facing_back(y, z)
    y = y + back * (anatomy.pelvis(x, z) + anatomy.nape(x, z)) - (1 - back) * anatomy.chest(x, z)
    valley = _valley()
    faces = mesh.faces.astype(np.int32)
    faces.flags.writeable = False
    return Template(
        left,
        (y - np.interp(z, anatomy.HEIGHTS, valley)).astype(np.float32),
        z,
        back * anatomy.muscles(x, z),
        back * anatomy.shoulder_blades(x, z),
        faces,
        valley,
    )


def _valley() -> Floats:
    z = anatomy.HEIGHTS
    x, y = np.zeros_like(z), np.zeros_like(z)
    for _ in range(8):
        y -= anatomy.body(x, y, z)
    return y


def _mesh(triangles: int) -> Surface:
    rounds = max(0, math.ceil(math.log(triangles / _MAX_GRID_TRIANGLES, 4)))
    step = 2**rounds * float(np.roots((triangles, -_RIM_TRIANGLES, -_SKIN_TRIANGLES)).max())
    # Columns are closest at the valley, and one runs along it.
    half = np.arange(step / 2, 290 + step, step)
    half -= 38 * np.tanh(half / 80)
    axes = (
        np.r_[-half[::-1], half],
        np.arange(-185 - step, 36 + 2 * step, step),
        np.arange(_HIP_CUT - 1.5 * step, _NECK_CUT + 22 + 2 * step, step),
    )
    mesh = surface_net(anatomy.body, [axis.astype(np.float32) for axis in axes])
    for _ in range(rounds):
        mesh = subdivided(mesh, anatomy.body)

    down = np.array([0.0, 0.0, -1.0])
    mesh = cut(mesh, _HIP_CUT - mesh.vertices[:, 2], down)
    neck = np.array([0.0, -0.28, 0.96])
    mesh = cut(mesh, (mesh.vertices - (0, -75, _NECK_CUT)) @ neck, neck)
    along = np.subtract(anatomy.ELBOW, anatomy.SHOULDER)
    along /= np.linalg.norm(along)
    for mirror in ((1, 1, 1), (-1, 1, 1)):
        points = mesh.vertices * mirror
        beyond = (points - anatomy.SHOULDER) @ along - _ARM_CUT
        x, y, z = points.T
        on_torso = anatomy.torso(np.abs(x), y, z) < anatomy.arm(x, y, z)
        beyond[on_torso | (x < 0) | (z < anatomy.ELBOW[2] - 60)] = -2 * step
        mesh = cut(mesh, beyond, along * mirror)
    return mesh


@dataclass(frozen=True)
class DemoSurface:
    seed: int
    # The patient's place in the cohort, from 0.
    index: int
    stage: Timepoint
    # Approximate.
    triangles: int = 56_000

    def load(self) -> Surface:
        if not MIN_TRIANGLES <= self.triangles <= MAX_TRIANGLES:
            raise InputError(
                f"A synthetic trunk cannot have {self.triangles:,} triangles.",
                f"Ask for {MIN_TRIANGLES:,} to {MAX_TRIANGLES:,}.",
            )
        patient = draw_patients(self.seed, [self.index])
        straight = template(self.triangles)
        at = HeightLookup(anatomy.HEIGHTS, straight.up)
        back = patient.backs[self.stage]
        x, y = _built(straight, at, patient, back)
        return Surface(_bent(straight, at, back, x, y), straight.faces)


def _built(
    straight: Template, at: HeightLookup, patient: Patients, back: Backs
) -> tuple[Floats, Floats]:
    """Each vertex's distance to the left of the valley and behind it, for this patient's build."""
    shoulders, waist, hips, depth = patient.build[0].tolist()
    muscles, blades = patient.relief[0].tolist()
    lumbar_cobb, thoracic_cobb, _ = back.cobb[0].tolist()

    breadth = np.interp(anatomy.HEIGHTS, (_HIPS, _WAIST, _SHOULDERS), (hips, waist, shoulders))
    # The waist folds in on the concave side of the lumbar curve, and fills out on the other.
    fold = lumbar_cobb / 25 * np.exp(-(((anatomy.HEIGHTS - _WAIST) / 38) ** 2))
    x = straight.left * at(blurred(breadth, 25)) - at(fold) * (straight.left / 115) ** 2
    # The hump lifts the shoulder blade that lies on it.
    lift = 1 - thoracic_cobb / 300 * np.tanh(x / 40)
    relief = muscles * straight.muscles + blades * lift * straight.shoulder_blades
    return x, depth * straight.behind + relief


def _bent(straight: Template, at: HeightLookup, back: Backs, x: Floats, y: Floats) -> Floats:
    curve = back.curves[0]
    in_front = smoothstep(y, -20, -190)
    # The valley follows the curve exactly, and the rest of the body a smoother line.
    aside = smoothstep(np.hypot(x, y), 5, 90)

    sway = continued(anatomy.HEIGHTS, _CURVE_HEIGHTS, curve[:, 0], _EASE)
    left = x + at(sway) + aside * at(blurred(sway, 30) - sway + _RIB_SWING * _bow(curve[:, 0]))

    unusual = curve[:, 1] - np.interp(_CURVE_HEIGHTS, anatomy.HEIGHTS, straight.valley)
    rounding = continued(anatomy.HEIGHTS, _CURVE_HEIGHTS, unusual, _EASE)
    behind = y + at(straight.valley + rounding) + aside * at(blurred(rounding, 25) - rounding)
    # A round back deepens the chest more than it carries the breastbone with it.
    behind -= in_front * at(0.6 * _bow(unusual))
    behind += _hump(at, back.rotation[0], x, y)

    girdle = smoothstep(anatomy.HEIGHTS, 60, 300) * smoothstep(anatomy.HEIGHTS, 470, 370)
    up = straight.up * float(curve[-1, 2] / anatomy.C7_HEIGHT)
    up -= x * at(girdle * np.tan(np.radians(back.shoulder_tilt[0])))
    return np.stack([left, behind, up], axis=1)


def _hump(at: HeightLookup, rotation: Floats, x: Floats, y: Floats) -> Floats:
    """Tilts the back in full, the chest and arms a little, and the pelvis not at all."""
    slope = blurred(np.interp(anatomy.HEIGHTS, _CURVE_HEIGHTS, np.tan(np.radians(rotation))), 12)
    slope *= smoothstep(anatomy.HEIGHTS, -28, 62)
    reach = (1 - 0.8 * smoothstep(np.abs(x), 65, 190)) * (1 - 0.8 * smoothstep(y, -15, -130))
    return np.asarray(-x * at(slope) * reach)


def _bow(values: Floats) -> Floats:
    """The smoothed distance of a curve from its chord, at all the trunk's heights."""
    from_chord = values - np.linspace(values[0], values[-1], len(values))
    return blurred(np.interp(anatomy.HEIGHTS, _CURVE_HEIGHTS, from_chord), 30)
