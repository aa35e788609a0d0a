"""A reference to a surface file, which loads it into the patient frame on demand."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...geometry.scan.winding import facing_outwards
from ...model.arrays import Floats
from ...model.errors import InputError
from ...model.surface import Surface
from ..text import reading
from .reading import read_mesh


def file_checksum(path: Path) -> str:
    """The file's SHA-256, in hexadecimal."""
    with reading(Path(path)), Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@dataclass(frozen=True)
class SurfaceFile:
    path: Path
    checksum: str
    # Takes the file's column vectors to LPS mm, with the scan's yaw removed.
    matrix: tuple[tuple[float, ...], ...]

    @classmethod
    def of(cls, path: Path, matrix: Floats) -> "SurfaceFile":
        rows = tuple(tuple(float(value) for value in row) for row in matrix)
        return cls(Path(path).resolve(), file_checksum(path), rows)

    def load(self) -> Surface:
        """Triangles in the patient frame, facing outwards; a point cloud is meshed."""
        if not self.path.is_file():
            raise InputError(
                "The surface is no longer there.", "Put it back, or find its new place.", self.path
            )
        if file_checksum(self.path) != self.checksum:
            raise InputError(
                "The surface has changed since it was imported.",
                "Put the original back, or import it again.",
                self.path,
            )
        surface = read_mesh(self.path).surface.transformed(np.array(self.matrix))
        if not surface.is_cloud:
            return facing_outwards(surface)
        from ...geometry.scan.meshing import mesh_cloud

        return mesh_cloud(surface.vertices)
