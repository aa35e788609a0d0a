"""Surface references as plain data."""

import hashlib
import os
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict

from ..demo.patients import Timepoint
from ..demo.trunk import DemoSurface
from ..io.meshes.reading import Box, SurfaceFile
from ..model.cohort import Visit
from ..model.errors import BackvalleyError
from ..model.frame import Frame
from ..model.surface import SurfaceSource
from ..outcomes.outcome import Outcome
from ..runtime.files import path_from


class FileRecord(BaseModel):
    model_config = ConfigDict(extra="forbid")

    kind: Literal["file"] = "file"
    # From the study's folder, with forward slashes.
    path: str
    checksum: str
    matrix: tuple[tuple[float, ...], ...]
    frame: Frame | None = None
    crop: Box | None = None
    isolated: bool = False

    def source(self, folder: Path) -> SurfaceSource:
        path = Path(os.path.normpath(folder / self.path))
        return SurfaceFile(path, self.checksum, self.matrix, self.frame, self.crop, self.isolated)


class DemoRecord(BaseModel):
    model_config = ConfigDict(extra="forbid")

    kind: Literal["demo"] = "demo"
    seed: int
    index: int
    stage: Timepoint
    triangles: int

    def source(self, folder: Path) -> SurfaceSource:
        return DemoSurface(self.seed, self.index, self.stage, self.triangles)


def record_of(source: SurfaceSource, folder: Path) -> FileRecord | DemoRecord:
    if isinstance(source, DemoSurface):
        return DemoRecord(
            seed=source.seed, index=source.index, stage=source.stage, triangles=source.triangles
        )
    if not isinstance(source, SurfaceFile):
        raise BackvalleyError("A surface is not in a file.", "Write it to one, and import that.")
    return FileRecord(**vars(source) | {"path": path_from(folder, source.path)})


def visit_key(visit: Visit, outcome: Outcome | None = None) -> str:
    """Names a curve on a surface, wherever that surface's file has been moved.

    For an `outcome` that uses landmarks, it names their corrections too.
    """
    surface = visit.surface
    if isinstance(surface, SurfaceFile):
        identity = surface.checksum
    else:
        # Stored studies hold these keys, so the word must outlive the class's name.
        identity = "DemoSurface" if surface else ""
    if outcome and outcome.uses_landmarks and visit.landmarks:
        identity += repr(sorted(visit.landmarks.items()))
    return hashlib.sha256(f"{visit.curve.digest} {identity}".encode()).hexdigest()[:32]


def keeping_landmarks(earlier: Visit, visit: Visit) -> Visit:
    """`visit` with the corrected landmarks of the one that it replaces, if both have one scan."""
    old, new = earlier.surface, visit.surface
    if visit.landmarks or not earlier.landmarks:
        return visit
    if isinstance(old, SurfaceFile) and isinstance(new, SurfaceFile):
        # A new curve may have turned the scan a little.
        turn = np.array(new.matrix) @ np.linalg.inv(old.matrix)
        points = earlier.landmarks.items() if old.checksum == new.checksum else ()
        return replace(
            visit, landmarks={key: p and tuple((turn @ p).tolist()) for key, p in points}
        )
    return replace(visit, landmarks=earlier.landmarks if old == new else {})
