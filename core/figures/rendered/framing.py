"""The window frames all cases alike. A figure must not cut off a large or a leaning one."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...model.arrays import Floats
from ..scenes.camera import Camera
from ..scenes.scene import Framing, Scene

# Height over width of one patient in a grid, with the title.
TILE_ASPECT = 1.65
_MARGIN = 1.04
# Legs and outstretched arms are cut off sooner than let the back shrink by more than this.
_MOST_WIDENING = 1.4
_SAMPLED_VERTICES = 20_000


def uncropped(scenes: Sequence[Scene], camera: Camera) -> list[Scene]:
    """With one framing, widened if need be. A zoomed view is cropped on purpose."""
    usual = scenes[0].framing
    if camera.zoom > 1:
        return list(scenes)
    reach = 2 * _MARGIN * np.abs(_flat(scenes, camera)).max(axis=0)
    least = np.array([usual.width, usual.height])
    width, height = reach.clip(least, _MOST_WIDENING * least).tolist()
    return [replace(scene, framing=Framing(usual.centre, width, height)) for scene in scenes]


def close_up(scenes: Sequence[Scene], camera: Camera) -> list[Scene]:
    """With one framing that just holds them all."""
    usual = scenes[0].framing
    limit = _MOST_WIDENING / 2 * np.array([usual.width, usual.height])
    flat = _flat(scenes, camera).clip(-limit, limit)
    low, high = flat.min(axis=0), flat.max(axis=0)
    x, y, z = (usual.centre + (low + high) / 2 @ camera.axes[:2]).tolist()
    framing = Framing((x, y, z), *(_MARGIN * (high - low)).tolist())
    return [replace(scene, framing=framing) for scene in scenes]


def outline(scene: Scene) -> Floats:
    """Points that reach as far as anything in the scene does."""
    parts = [np.array([scene.framing.centre]), *(line.points for line in scene.lines)]
    for skin in scene.skins:
        vertices = skin.mesh.surface.vertices
        parts.append(vertices[:: len(vertices) // _SAMPLED_VERTICES + 1])
    parts += [each.starts + each.magnification * each.vectors for each in scene.arrows]
    if scene.tube:
        parts += [scene.tube.points + side * scene.tube.radius[:, None] for side in (-1, 1)]
    return np.concatenate(parts)


def _flat(scenes: Sequence[Scene], camera: Camera) -> Floats:
    points = np.concatenate([outline(scene) for scene in scenes]) - scenes[0].framing.centre
    return np.asarray(points @ camera.axes[:2].T)
