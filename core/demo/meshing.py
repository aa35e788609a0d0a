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
_BEVEL = ((0.1, 1.0), (1.0, 2.0), (2.2, 2.0))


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


def cut(surface: Surface, beyond: Floats, normal: Floats, margin: float) -> Surface:
    """Cut at a plane and capped. `beyond` is how far past the plane each vertex lies.

    Vertices within `margin` of the plane move onto it, which avoids slivers.
    """
    vertices = surface.vertices.copy()
    lost = beyond > -margin
    a, b, c = lost[surface.faces].T
    faces = surface.faces[~(a & b & c)]
    edges = _edges(surface.faces[(a | b | c) & ~(a & b & c)])

    # Each vertex of the rim slides along the skin, towards or away from its kept neighbours.
    outer, inner = np.r_[edges, edges[:, ::-1]].T
    spokes = lost[outer] & ~lost[inner]
    outer, inner = outer[spokes], inner[spokes]
    steepest = np.lexsort((beyond[inner], outer))
    rim, first = np.unique(outer[steepest], return_index=True)
    anchors = inner[steepest][first]
    slide = beyond[rim] / np.maximum(beyond[rim] - beyond[anchors], 2 * margin)
    vertices[rim] += slide[:, None] * (vertices[anchors] - vertices[rim])
    vertices[rim] -= np.outer(
        beyond[rim] + (vertices[rim] - surface.vertices[rim]) @ normal, normal
    )

    edges = edges[lost[edges].all(axis=1)]
    _, which, uses = np.unique(
        _edge_keys(edges, len(vertices)), return_inverse=True, return_counts=True
    )
    start, end = np.searchsorted(rim, edges[uses[which] == 1]).T

    # Two narrow rings keep smooth shading from smearing the edge over the skin and the cap.
    centre = vertices[rim].mean(axis=0)
    inwards = centre - vertices[rim]
    inwards /= np.linalg.norm(inwards, axis=1, keepdims=True)
    rings = [vertices[rim] + step * inwards + rise * normal for step, rise in _BEVEL]
    numbers = [rim, *(len(vertices) + np.arange(len(rings) * len(rim)).reshape(len(rings), -1))]
    cap = [np.c_[numbers[-1][end], numbers[-1][start], np.full(len(end), numbers[-1][-1] + 1)]]
    for wide, narrow in pairwise(numbers):
        cap.append(np.c_[wide[end], wide[start], narrow[start]])
        cap.append(np.c_[wide[end], narrow[start], narrow[end]])
    vertices = np.concatenate([vertices, *rings, [centre + _BEVEL[-1][1] * normal]])
    return _compacted(vertices, np.concatenate([faces, *cap]))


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
