"""Tiny scenes that make a new OpenGL context compile its shaders, a few at a time."""

import numpy as np

from backvalley.core.figures.scenes.scene import CLAY, Scene, Skin, Tube, tube_mesh

REHEARSAL_PIXELS = 16


def rehearsals() -> list[tuple[Scene, bool]]:
    """Each scene, and whether its edges are smoothed, which has a shader of its own."""
    post = Tube(np.array([[0.0, 0.0, 0.0], [0.0, 0.0, 400.0]]), np.full(2, 100.0), CLAY)
    opaque = Scene(skins=(Skin(tube_mesh(post)),))
    # VTK does not smooth an empty scene.
    return [(Scene(), False), (opaque, False), (Scene(tube=post), False), (opaque, True)]
