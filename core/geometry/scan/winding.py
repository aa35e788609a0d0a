"""Which side of a mesh is its outside."""

import numpy as np

from ...model.surface import Surface


def facing_outwards(surface: Surface) -> Surface:
    """The same triangles, in the patient frame, reversed if most of them face into the body."""
    sample = surface.vertices[surface.faces[:: len(surface.faces) // 10_000 * 2 + 1]]
    a, b, c = np.moveaxis(sample - sample.mean(axis=(0, 1)), 1, 0)
    # The volume that they enclose with a point before the back, whether open or closed.
    volume = np.sum(np.cross(b - a, c - a) * (a + np.array([0.0, 50.0, 0.0])))
    return surface if volume >= 0 else Surface(surface.vertices, surface.faces[:, ::-1].copy())
