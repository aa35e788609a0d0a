"""Trunk surfaces, and references to them that load on demand."""

from dataclasses import dataclass, field, replace
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from .arrays import Floats, Ints

# (n, 3): red, green and blue, from 0 to 255.
Colours = NDArray[np.uint8]
# The grey of parts that have no colour of their own.
UNPAINTED = 200


@dataclass(frozen=True, eq=False)
class Surface:
    """Triangles, or a point cloud where there are no faces."""

    vertices: Floats
    faces: Ints = field(default_factory=lambda: np.empty((0, 3), dtype=np.int32))
    # One for each vertex, where the scanner recorded them.
    colours: Colours | None = None

    @property
    def is_cloud(self) -> bool:
        return len(self.faces) == 0

    def transformed(self, matrix: Floats) -> "Surface":
        """Under a 3 x 3 linear map. A mirroring one keeps the faces' outsides out."""
        faces = self.faces[:, ::-1] if np.linalg.det(matrix) < 0 else self.faces
        return replace(self, vertices=self.vertices @ matrix.T, faces=faces)

    def shifted(self, offset: Floats) -> "Surface":
        return replace(self, vertices=self.vertices + offset)


class SurfaceSource(Protocol):
    """A small, hashable stand-in, so that a cohort's surfaces are never all in memory."""

    def load(self) -> Surface:
        """Triangles in the patient frame, in the same place as the visit's curve."""


def welded(points: Floats) -> tuple[Ints, Ints]:
    """Which of the (n, 3) points are the distinct ones, and each point's place among those."""
    # Adding zero gives -0.0 the bits of 0.0. Sorting one hash is far quicker than sorting rows.
    bits = (points + 0.0).view(f"u{points.itemsize}")
    keys = np.zeros(len(bits), np.uint64)
    for column in bits.T:
        keys = (keys ^ (keys >> np.uint64(29)) ^ column) * np.uint64(0x9E3779B97F4A7C15)
    order = keys.argsort()
    ordered = bits.take(order, axis=0)
    is_new = np.ones(len(order), bool)
    is_new[1:] = np.logical_or.reduce([column[1:] != column[:-1] for column in ordered.T])
    places = np.empty(len(order), np.int32)
    places[order] = is_new.cumsum(dtype=np.int32) - 1
    return order[is_new], places
