"""Trunk surfaces, and references to them that load on demand."""

from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from .arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Surface:
    """Triangles, or a point cloud where there are no faces."""

    vertices: Floats
    faces: Ints = field(default_factory=lambda: np.empty((0, 3), dtype=np.int32))

    @property
    def is_cloud(self) -> bool:
        return len(self.faces) == 0

    def transformed(self, matrix: Floats) -> "Surface":
        """Under a 3 x 3 linear map. A mirroring one keeps the faces' outsides out."""
        faces = self.faces[:, ::-1] if np.linalg.det(matrix) < 0 else self.faces
        return Surface(self.vertices @ matrix.T, faces)

    def shifted(self, offset: Floats) -> "Surface":
        return Surface(self.vertices + offset, self.faces)


class SurfaceSource(Protocol):
    """A small, hashable stand-in, so that a cohort's surfaces are never all in memory."""

    def load(self) -> Surface:
        """Triangles in the patient frame, in the same place as the visit's curve."""
