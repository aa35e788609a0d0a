"""The straight trunk as a mesh, which every synthetic patient shares."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ..model.arrays import Floats, Ints
from ..model.surface import Surface
from . import anatomy
from .meshing import cut, subdivided, surface_net

# The triangles that a grid of 1 mm gives on the skin, and along the rims of the cuts.
_SKIN_TRIANGLES, _RIM_TRIANGLES = 1_302_000, 36_500
# Finer meshes come from subdividing, because a grid's cost grows with its volume.
_MAX_GRID_TRIANGLES = 100_000
_HIP_CUT, _NECK_CUT, _ARM_CUT = -92.0, 442.0, 98.0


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
