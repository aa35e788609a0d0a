"""Everything drawn as vectors over a render: the curves, their labels and the keys."""

from collections.abc import Iterator, Sequence

import numpy as np

from ...model.arrays import Floats
from ...model.curve import position_of
from ..look import LIGHT, Look
from . import keys
from .camera import Camera, Projection, panes
from .ruler import TAG, level_ruler, tagged
from .scene import DASHES, Scene
from .shapes import Patch, Shape, Stroke, Text, text_width

_GRID_MM = 50.0
_CIRCLE = np.exp(2j * np.pi * np.linspace(0, 1, 25)).view(float).reshape(-1, 2)


def marks(
    scenes: Sequence[Scene],
    camera: Camera,
    width: float,
    height: float,
    look: Look,
    *,
    keyed: bool = True,
) -> list[Shape]:
    """In drawing order, for a picture of this size in points. Unkeyed ones suit a montage."""
    projections = panes(camera, [scene.framing for scene in scenes], width, height)
    shapes: list[Shape] = []
    for scene, project in zip(scenes, projections, strict=True):
        shapes += pane_marks(scene, project, look)
        shapes += keys.sides(scene, project, look)
    if keyed and scenes:
        shapes += keys.legend(scenes, width, look)
        shapes += keys.colour_bars(scenes, width, height, look)
        shapes += keys.footer(scenes, projections[0].per_mm, width, height, look)
        shapes += keys.cube(camera, width, height, look)
    return shapes


def level_marks(scene: Scene, project: Projection, level: str, look: Look) -> list[Shape]:
    """A ring and a rule where the scene's spine passes a level."""
    if scene.spine is None:
        return []
    colour = LIGHT.accent if scene.skins else look.accent
    between = project.left, project.left + project.width
    x, y = project(scene.spine.at(np.array(position_of(level))))
    reach = 70 * project.per_mm
    rule = np.array([[x - reach, y], [x + reach, y]])
    return [
        Stroke(rule, colour, 0.5 * look.line, between=between),
        Stroke(np.array([x, y]) + 2.6 * look.line * _CIRCLE, colour, look.line, between=between),
        *tagged(Text(level, x + reach, y, "", look.text, "center", True), LIGHT.accent),
    ]


def pane_marks(scene: Scene, project: Projection, look: Look) -> Iterator[Shape]:
    between = project.left, project.left + project.width
    # The skin is light in both themes.
    ground = LIGHT if scene.skins else look
    if scene.lines and not scene.skins:
        for points in _floor(scene):
            yield Stroke(project(points), look.grid, 0.45 * look.line, between=between)
    yield from level_ruler(scene, project, look)
    lines = sorted(scene.lines, key=lambda line: (line.width, line.style != "solid"))
    if any(skin.bar for skin in scene.skins):
        for line in (each for each in lines if each.colour):
            width = look.line * (keys.CURVE_WIDTH * line.width + 0.9)
            yield Stroke(project(line.points), TAG, width, between=between)
    for line in lines:
        colour, width = line.colour or ground.muted, keys.CURVE_WIDTH * look.line * line.width
        yield Stroke(project(line.points), colour, width, DASHES[line.style], between)
    for handle in scene.handles:
        place = project(handle.point)
        yield Patch(place + 3.6 * look.line * _CIRCLE, "#FFFFFF")
        yield Patch(place + 2.6 * look.line * _CIRCLE, handle.colour)
        if handle.text:
            x = place[0] + 1.3 * look.text + text_width(handle.text, look.text) / 2
            yield from tagged(Text(handle.text, x, place[1], "", look.text, "center"), LIGHT.ink)
    if scene.title:
        yield Text(scene.title, project.middle[0], look.text, look.ink, look.text, "center", True)


def _floor(scene: Scene) -> Iterator[Floats]:
    """A grid under L5, which gives bare curves something to stand on as the camera turns."""
    origin = scene.spine.l5 if scene.spine else np.zeros(3)
    for offset in _GRID_MM * np.arange(-2, 3):
        ends = np.array([[offset, -2 * _GRID_MM, 0], [offset, 2 * _GRID_MM, 0]])
        yield origin + ends
        yield origin + ends[:, [1, 0, 2]]
