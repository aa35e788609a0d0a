"""Surfaces fit to be shaded: point clouds as triangles, and triangles that face outwards."""

import numpy as np

from ...model.arrays import Floats
from ...model.surface import Surface

_CELL = 2.5
# A step this deep between neighbouring cells is a gap, as between an arm and the trunk, mm.
_GAP = 14.0
# Pieces with less than this share of the largest one's area are stray fragments.
_FRAGMENT = 0.05


def facing_outwards(surface: Surface) -> Surface:
    """The same triangles, reversed if most of them face into the body."""
    sample = surface.vertices[surface.faces[:: len(surface.faces) // 5000 * 2 + 1]]
    a, b, c = np.moveaxis(sample - sample.mean(axis=(0, 1)), 1, 0)
    # The volume that they enclose with a point before the back, whether open or closed.
    volume = np.sum(np.cross(b - a, c - a) * (a + np.array([0.0, 50.0, 0.0])))
    return surface if volume >= 0 else Surface(surface.vertices, surface.faces[:, ::-1].copy())


def mesh_cloud(points: Floats) -> Surface:
    """The skin that a cloud in the patient frame shows from behind."""
    from .depth import depth_map

    depth = depth_map(Surface(points), _CELL)
    y = depth.y
    index = np.arange(y.size).reshape(y.shape)
    a, b, c, d = index[:-1, :-1], index[1:, :-1], index[1:, 1:], index[:-1, 1:]
    faces = np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3)
    faces = faces[np.ptp(y.ravel()[faces.T], axis=0) < _GAP]
    x, z = np.meshgrid(depth.x, depth.z)
    used, faces = np.unique(faces, return_inverse=True)
    return Surface(
        np.stack([x, y, z], -1).reshape(-1, 3)[used], faces.reshape(-1, 3).astype(np.int32)
    )
