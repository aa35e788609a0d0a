"""The names of the vertebral levels: beside the trunk where there is room, and else on it."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ...model.arrays import Floats
from ..look import LIGHT, Look
from .camera import Projection
from .scene import Scene
from .shapes import Shape, Stroke, Text, text_width

TAG = "#F4F0EB"
_LEADER = "#8A93A0"
_LED = ("L5", "T12", "T6", "C7")
_OUTLINE_POINTS = 1500


def level_ruler(scene: Scene, project: Projection, look: Look) -> Iterator[Shape]:
    if not scene.labels:
        return
    size, edge = look.small_text, project.left + project.width
    anchors = project(np.array([label.anchor for label in scene.labels]))
    curves = np.concatenate([anchors, *(project(line.points) for line in scene.lines)])[:, 0]
    x = _clear_of(scene, project, float(curves.max())) + 2 * size
    keys = max((text_width(bar.title, size) for bar in scene.bars), default=size)
    beside = x + 3.5 * size + keys < edge
    if not beside:
        x = float(curves.min()) - 2.8 * size
    if not project.left + size < x < edge:
        return
    for place in _with_room(anchors[:, 1], size * (1.3 if beside else 2.8)):
        name, (start, y) = scene.labels[place].text, anchors[place].tolist()
        if not size < y < project.height - size:
            continue
        if beside:
            led = name in _LED
            ends = np.array([[max(start, project.left) if led else x - size, y], [x - size / 2, y]])
            yield Stroke(ends, _LEADER, 0.35 * look.line, (1.0, 4.0) if led else ())
            yield Text(name, x, y, look.muted, size)
        else:
            yield from tagged(Text(name, x, y, "", size, "center"), LIGHT.ink)


def tagged(text: Text, colour: str, height: float = 1.15) -> tuple[Shape, Shape]:
    """Centred text on a pale tag, which reads on skin of any shade and on either background."""
    half = max(text_width(text.text, text.size) / 2 - 0.2 * text.size, 0.1)
    ends = np.array([[text.x - half, text.y], [text.x + half, text.y]])
    return Stroke(ends, TAG, height * text.size), replace(text, colour=colour)


def _clear_of(scene: Scene, project: Projection, curves: float) -> float:
    """The x past which nothing is drawn."""
    reaches = [curves]
    for skin in scene.skins:
        vertices = skin.mesh.surface.vertices
        reaches.append(project(vertices[:: len(vertices) // _OUTLINE_POINTS + 1])[:, 0].max())
    if tube := scene.tube:
        reaches.append((project(tube.points)[:, 0] + tube.radius * project.per_mm).max())
    for arrows in scene.arrows:
        reaches.append(project(arrows.starts + arrows.magnification * arrows.vectors)[:, 0].max())
    return float(max(reaches))


def _with_room(heights: Floats, spacing: float) -> list[int]:
    """Both ends and evenly picked levels between, or none if the spine is seen end on."""
    last = len(heights) - 1
    step = int(np.ceil(spacing * len(heights) / max(abs(heights[-1] - heights[0]), 1e-6)))
    return [] if step > last else [0, *range(last % step + step, last + 1, step)]
