"""The tube and the arrows as triangles."""

import numpy as np

from ...model.arrays import Floats
from ...model.surface import Surface
from .meshes import Mesh
from .scene import Arrows, Tube

_SIDES = 20
_CAP_RINGS = 6
_SHAFT_MM, _HEAD_MM, _HEAD_LENGTH_MM = 1.3, 3.6, 9.0


def tube_mesh(tube: Tube) -> Mesh:
    """Rounded at C7, since the range there is a ball."""
    tangents = _unit(np.gradient(tube.points, axis=0))
    # Rings that followed every wiggle of the curve would cut through one another.
    tangents = _unit(tangents + 2 * _unit(tube.points[-1] - tube.points[0]))
    angles = np.linspace(0, np.pi / 2, _CAP_RINGS + 1)[1:]
    cap = tube.points[-1] + tube.radius[-1] * np.sin(angles)[:, None] * tangents[-1]
    centres = np.concatenate([tube.points, cap])
    radii = np.concatenate([tube.radius, tube.radius[-1] * np.cos(angles)])
    directions = np.concatenate([tangents, np.tile(tangents[-1], (_CAP_RINGS, 1))])
    return _lathed(centres[None], radii[None], directions[None], np.array([[1.0, 0.0, 0.0]]))


def arrows_mesh(arrows: Arrows) -> Mesh:
    """Each arrow has the same number of vertices, in order."""
    vectors = arrows.vectors * arrows.magnification
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    head = np.minimum(_HEAD_LENGTH_MM, 0.6 * lengths)
    along = lengths * (0, 0, 1, 1, 1, 1) - head * (0, 0, 1, 1, 1, 0)
    radii = np.sqrt(head / _HEAD_LENGTH_MM) * (0, _SHAFT_MM, _SHAFT_MM, _HEAD_MM, _HEAD_MM, 0)
    directions = _unit(vectors)[:, None]
    centres = arrows.starts[:, None] + along[..., None] * directions
    return _lathed(centres, radii, directions, np.eye(3)[np.abs(vectors).argmin(axis=1)])


def _lathed(centres: Floats, radii: Floats, directions: Floats, aside: Floats) -> Mesh:
    """Solids made of (solid, ring) circles. `aside` is, for each, a line across its axis."""
    first = _unit(np.cross(directions, aside[:, None]))
    second = np.cross(directions, first)
    angles = np.linspace(0, 2 * np.pi, _SIDES, endpoint=False)[:, None]
    spokes = first[:, :, None] * np.cos(angles) + second[:, :, None] * np.sin(angles)
    vertices = centres[:, :, None] + radii[..., None, None] * spokes
    here = np.arange(vertices.size // 3).reshape(vertices.shape[:3])
    beside = np.roll(here, -1, axis=2)
    a, b, c, d = here[:, :-1], beside[:, :-1], beside[:, 1:], here[:, 1:]
    faces = np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3)
    return Mesh.of(Surface(vertices.reshape(-1, 3), faces))


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-12))
