"""The numbers behind 3D views: LPS mm, with L5 at the origin."""

from collections.abc import Iterator, Sequence

import numpy as np

from ...model.arrays import Floats
from ...model.table import Cell, Table
from ..scenes.scene import Scene

_HEADER = ("case", "part", "x_mm", "y_mm", "z_mm", "value_mm", "dx_mm", "dy_mm", "dz_mm")


def scene_table(scenes: Sequence[tuple[int, Scene]]) -> Table:
    """Each scene comes with its case's number. A value is a radius, a length or a distance."""
    rows: list[list[Cell]] = [
        [number, part, *values]
        for number, scene in scenes
        for part, block in _blocks(scene)
        for values in block.round(4).tolist()
    ]
    width = max(map(len, rows), default=5)
    return Table(_HEADER[:width], [row + [None] * (width - len(row)) for row in rows])


def _blocks(scene: Scene) -> Iterator[tuple[str, Floats]]:
    for line in scene.lines:
        if line.colour:
            yield line.label, line.points
    if scene.tube:
        yield scene.tube.label, np.column_stack([scene.tube.points, scene.tube.radius])
    for arrows in scene.arrows:
        lengths = np.linalg.norm(arrows.vectors, axis=1)
        yield arrows.label, np.column_stack([arrows.starts, lengths, arrows.vectors])
    for skin in scene.skins:
        if skin.bar and skin.values is not None:
            vertices = skin.mesh.surface.vertices
            yield skin.bar.title, np.column_stack([vertices, skin.values]).astype(float)
