"""Closed triangle meshes of shapes that are given as a function, negative inside."""

from collections.abc import Callable, Sequence
from itertools import pairwise, product

import numpy as np

from ..model.arrays import Floats, Ints
from ..model.surface import Surface

Field = Callable[[Floats, Floats, Floats], Floats]

_GRADIENT_STEP = 0.05
_BLOCK = 32_768
# Rings round a cap: mm inwards from the rim, and mm out of the plane.
_BEVEL = ((0.0, 0.8), (1.0, 1.8), (2.0, 1.8))


def surface_net(field: Field, axes: Sequence[Floats]) -> Surface:
    """A vertex in each grid cell that the skin passes through, and a quad across each cut edge."""
    x, y, z = np.meshgrid(*axes, indexing="ij", sparse=True)
    values = field(x, y, z)
    inside = values < 0
    cells, crossings = [], []
    for axis, step in enumerate(np.eye(3, dtype=int)):
        across = np.roll(step, 1), np.roll(step, 2)
        nodes = np.argwhere(np.diff(inside, axis=axis))
        inner = (nodes > 0) & (nodes < np.array(values.shape) - 1)
        nodes = nodes[(inner | (step == 1)).all(axis=1)]
        near, far = values[*nodes.T], values[*(nodes + step).T]
        crossings.append(nodes + np.outer(near / (near - far), step))
        around = nodes[:, None] - [
            a * across[0] + b * across[1] for a, b in product((0, 1), (0, 1))
        ]
        quads = np.ravel_multi_index(tuple(around.T), values.shape).T[:, [0, 2, 3, 1]]
        cells.append(np.where((near < 0)[:, None], quads, quads[:, ::-1]))

    quads = np.unique(np.concatenate(cells), return_inverse=True)[1].reshape(-1, 4)
    counts = np.bincount(quads.ravel())
    coordinates = [
        np.interp(np.bincount(quads.ravel(), place.repeat(4)) / counts, range(len(ticks)), ticks)
        for place, ticks in zip(np.concatenate(crossings).T, axes, strict=True)
    ]
    vertices = _projected(np.stack(coordinates, axis=1), field)
    diagonals = np.linalg.norm(vertices[quads[:, :2]] - vertices[quads[:, 2:]], axis=-1)
    quads = np.where(diagonals[:, :1] <= diagonals[:, 1:], quads, np.roll(quads, 1, axis=1))
    return Surface(vertices, quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3))


def subdivided(surface: Surface, field: Field) -> Surface:
    """Four triangles for each one, with the new vertices on the skin."""
    count = len(surface.vertices)
    keys, numbers = np.unique(_edge_keys(_edges(surface.faces), count), return_inverse=True)
    middles = (surface.vertices[keys // count] + surface.vertices[keys % count]) / 2
    corners = np.c_[surface.faces, count + numbers.reshape(-1, 3)]
    faces = corners[:, [0, 3, 5, 1, 4, 3, 2, 5, 4, 3, 4, 5]].reshape(-1, 3)
    return Surface(np.r_[surface.vertices, _projected(middles, field)], faces)


def cut(surface: Surface, beyond: Floats, normal: Floats) -> Surface:
    """Cut at a plane and capped. `beyond` is how far past the plane each vertex lies."""
    count = len(beyond)
    lost = beyond > 0
    losses = lost[surface.faces].sum(axis=1)
    crossing = surface.faces[(losses == 1) | (losses == 2)]
    # Turned so that corner a is alone on its side of the plane.
    alone = (lost[crossing] == (lost[crossing].sum(axis=1, keepdims=True) == 1)).argmax(axis=1)
    a, b, c = np.take_along_axis(crossing, (alone[:, None] + np.arange(3)) % 3, axis=1).T

    spokes = np.r_[np.c_[a, b], np.c_[a, c]]
    keys, numbers = np.unique(_edge_keys(spokes, count), return_inverse=True)
    first, second = np.divmod(keys, count)
    share = beyond[first] / (beyond[first] - beyond[second])
    # Kept off the corners, where it would leave a face with no area.
    share = np.clip(share, 0.01, 0.99)[:, None]
    rim = surface.vertices[first] * (1 - share) + surface.vertices[second] * share
    ab, ac = count + numbers.reshape(2, -1)
    tip = lost[a]
    stubs = np.c_[a, ab, ac][~tip], np.c_[ab, b, c][tip], np.c_[ab, c, ac][tip]

    cap = _cap(rim, np.where(tip, (ac, ab), (ab, ac)) - count, normal)
    faces = np.concatenate([surface.faces[losses == 0], *stubs, count + cap.faces])
    return _compacted(np.r_[surface.vertices, cap.vertices], faces)


def _cap(rim: Floats, open_edges: Ints, normal: Floats) -> Surface:
    """A fan inside narrow rings, which keep smooth shading from smearing the edge."""
    centre = rim.mean(axis=0)
    inwards = (centre - rim) / np.linalg.norm(centre - rim, axis=1, keepdims=True)
    flat = rim - np.outer((rim - centre) @ normal, normal)
    rings = [rim, *(flat + step * inwards + rise * normal for step, rise in _BEVEL)]
    sides = [open_edges + ring * len(rim) for ring in range(len(rings))]
    start, end = sides[-1]
    faces = [np.c_[end, start, np.full_like(end, len(rings) * len(rim))]]
    for (start, end), (inner_start, inner_end) in pairwise(sides):
        faces += [np.c_[end, start, inner_start], np.c_[end, inner_start, inner_end]]
    vertices = np.concatenate([*rings, [centre + _BEVEL[-1][1] * normal]])
    return Surface(vertices, np.concatenate(faces))


def _compacted(vertices: Floats, faces: Ints) -> Surface:
    used = np.bincount(faces.ravel(), minlength=len(vertices)) > 0
    return Surface(vertices[used], (used.cumsum() - 1)[faces])


def _edges(faces: Ints) -> Ints:
    return faces[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)


def _edge_keys(edges: Ints, vertices: int) -> Ints:
    """One number for an edge, whichever way it runs."""
    return np.asarray(np.minimum(*edges.T) * vertices + np.maximum(*edges.T))


def _projected(points: Floats, field: Field) -> Floats:
    """Points near the skin moved onto it, by two Newton steps along the same gradient."""
    moved = points.T.astype(np.float32, order="C")
    nudges = _GRADIENT_STEP * np.eye(3, dtype=np.float32)[..., None]
    for first in range(0, len(points), _BLOCK):
        block = moved[:, first : first + _BLOCK]
        value = field(*block)
        gradient = np.stack([field(*(block + nudge)) - value for nudge in nudges]) / _GRADIENT_STEP
        gradient /= np.maximum((gradient**2).sum(axis=0), 0.1)
        block -= value * gradient
        block -= field(*block) * gradient
    return moved.T
