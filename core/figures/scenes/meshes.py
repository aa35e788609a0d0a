"""Surfaces made ready to draw: reduced to what a screen can show, with smooth normals."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from ...model.arrays import Floats, Ints
from ...model.cohort import Visit
from ...model.surface import Surface, SurfaceSource

SCREEN_TRIANGLES = 120_000
# Enough to keep a pen mark on a whole trunk.
_PAINTED_TRIANGLES = 800_000
# Both visits of the case on show and of its neighbours in the table.
_CACHED_MESHES = 8


@dataclass(frozen=True, eq=False)
class Mesh:
    surface: Surface
    normals: Floats

    @staticmethod
    def of(surface: Surface) -> "Mesh":
        vertices = np.ascontiguousarray(surface.vertices, np.float32)
        faces = np.ascontiguousarray(surface.faces, np.int32)
        return Mesh(Surface(vertices, faces, surface.colours), _normals(vertices, faces))

    @staticmethod
    def for_screen(surface: Surface) -> "Mesh":
        return Mesh.of(reduced(surface, SCREEN_TRIANGLES))

    def towards(self, other: "Mesh", share: float) -> "Mesh":
        """Part of the way to another shape with the same faces."""
        start, end = self.surface.vertices, other.surface.vertices
        return Mesh(
            Surface(start + share * (end - start), self.surface.faces, self.surface.colours),
            self.normals + share * (other.normals - self.normals),
        )


def visit_mesh(visit: Visit, *, full: bool = False) -> Mesh | None:
    """With L5 at the origin. Only reduced meshes are kept, and only the last few."""
    if visit.surface is None:
        return None
    if full:
        return Mesh.of(visit.surface.load().shifted(-visit.curve.l5))
    return _screen_mesh(cast(Hashable, visit.surface), tuple(visit.curve.l5.tolist()))


@lru_cache(_CACHED_MESHES)
def _screen_mesh(source: SurfaceSource, l5: tuple[float, ...]) -> Mesh:
    return Mesh.of(reduced(source.load(), SCREEN_TRIANGLES).shifted(-np.array(l5)))


def painted_mesh(visit: Visit, *, full: bool = False) -> Mesh | None:
    """As `visit_mesh`, but fine enough for the scan's own colours. None if it is no file."""
    from ...io.meshes.reading import SurfaceFile

    if not isinstance(visit.surface, SurfaceFile):
        return None
    surface = visit.surface.painted().shifted(-visit.curve.l5)
    return Mesh.of(surface if full else reduced(surface, _PAINTED_TRIANGLES))


def reduced(surface: Surface, triangles: int) -> Surface:
    """To about this many triangles, by merging the vertices in each cell of a grid."""
    vertices, faces = surface.vertices, surface.faces
    if len(faces) <= triangles:
        return surface
    sample = faces[np.random.default_rng(0).integers(len(faces), size=20_000)]
    area = np.linalg.norm(_face_normals(vertices, sample), axis=1).mean() / 2 * len(faces)
    # A slanting surface meets about 1.5 cells for each cell face of its area: 3 triangles.
    cell = max(float(np.sqrt(3 * area / triangles)), 1e-3)
    keys = np.zeros(len(vertices), np.int64)
    for axis in vertices.T:
        keys = (keys << 21) + ((axis - axis.min()) / cell).astype(np.int64)
    _, owner, counts = np.unique(keys, return_inverse=True, return_counts=True)

    def means(values: NDArray[Any]) -> Floats:
        return np.stack([np.bincount(owner, column) / counts for column in values.T], axis=1)

    colours = None if surface.colours is None else means(surface.colours).round().astype(np.uint8)
    a, b, c = (owner.astype(np.int32).take(corner) for corner in faces.T)
    whole = (a != b) & (b != c) & (a != c)
    return Surface(means(vertices), np.stack([a[whole], b[whole], c[whole]], axis=1), colours)


def _face_normals(vertices: Floats, faces: Ints) -> Floats:
    a, b, c = (vertices.take(corner, axis=0) for corner in faces.T)
    return np.cross(b - a, c - a)


def _normals(vertices: Floats, faces: Ints) -> Floats:
    corners, of_faces = faces.T.ravel(), _face_normals(vertices, faces)
    sums = [np.bincount(corners, np.tile(axis, 3), len(vertices)) for axis in of_faces.T]
    normals = np.stack(sums, axis=1).astype(np.float32)
    return np.asarray(normals / np.linalg.norm(normals, axis=1, keepdims=True).clip(1e-20))
