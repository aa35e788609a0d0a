"""What lies under a place in the picture."""

import numpy as np

from ...model.arrays import Floats
from ...model.curve import LEVEL_POSITIONS, LEVELS
from .camera import Projection
from .scene import Scene

_LEVEL_REACH_MM = 75.0


def level_under(scene: Scene, project: Projection, place: Floats) -> str | None:
    if scene.spine is None:
        return None
    distances = np.linalg.norm(project(scene.spine.at(LEVEL_POSITIONS)) - place, axis=1)
    near = distances.min() <= _LEVEL_REACH_MM * project.per_mm
    return LEVELS[int(distances.argmin())] if near else None


def handle_under(scene: Scene, project: Projection, place: Floats, reach: float) -> int | None:
    distances = [np.linalg.norm(project(handle.point) - place) for handle in scene.handles]
    return int(np.argmin(distances)) if distances and min(distances) <= reach else None


def skin_under(scene: Scene, project: Projection, place: Floats) -> Floats | None:
    """The point of the first skin that is nearest to the viewer there."""
    if not scene.skins:
        return None
    surface = scene.skins[0].mesh.surface
    flat = project(surface.vertices) - place
    faces = surface.faces
    for axis in (1, 0):
        a, b, c = (flat[:, axis] > 0).take(faces.T)
        faces = faces[(a != b) | (b != c)]
    corners = flat[faces]
    following, last = np.roll(corners, -1, axis=1), np.roll(corners, 1, axis=1)
    weights = following[..., 0] * last[..., 1] - following[..., 1] * last[..., 0]
    totals = weights.sum(axis=1, keepdims=True)
    inside = (weights * totals >= 0).all(axis=1) & (totals[:, 0] != 0)
    if not inside.any():
        return None
    hits = np.einsum(
        "fc,fcx->fx", weights[inside] / totals[inside], surface.vertices[faces[inside]]
    )
    return np.asarray(hits[(hits @ project.axes[2]).argmax()])
