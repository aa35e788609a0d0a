"""Where a scene is seen from, how it is framed, and what lies under a place in the picture.

The projection is parallel, so one scale holds everywhere.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
from pydantic import Field

from ...model.arrays import Floats
from ...model.curve import LEVEL_POSITIONS, LEVELS
from ..base import Options
from .scene import Framing, Scene

View = Literal["back", "front", "left", "right", "top", "bottom"]
# Degrees round from behind towards the patient's right, and up from level.
VIEWS: dict[View, tuple[float, float]] = {
    "back": (0.0, 0.0),
    "front": (180.0, 0.0),
    "left": (-90.0, 0.0),
    "right": (90.0, 0.0),
    "top": (0.0, 90.0),
    "bottom": (0.0, -90.0),
}
MIN_ZOOM, MAX_ZOOM = 0.25, 12.0
MAX_PAN = 2000.0

# Height over width of one patient in a grid, with the title.
TILE_ASPECT = 1.65
_MARGIN = 1.04
# Legs and outstretched arms are cut off sooner than let the back shrink by more than this.
_MOST_WIDENING = 1.4
_SAMPLED_VERTICES = 20_000
# Skin farther than this from the curve is no part of the trunk, in spans.
_TRUNK_REACH = 0.65

_LEVEL_REACH_MM = 75.0


class Camera(Options):
    view: View = Field("back", title="View", description="The side that faces the reader.")
    turn: float = Field(
        0.0, ge=-180, le=180, title="Turn (°)", description="From that view, about the vertical."
    )
    tilt: float = Field(
        0.0, ge=-180, le=180, title="Tilt (°)", description="From that view, upwards."
    )
    zoom: float = Field(1.0, ge=MIN_ZOOM, le=MAX_ZOOM, title="Zoom")
    shift_right: float = Field(0.0, ge=-MAX_PAN, le=MAX_PAN, title="Shift right (mm)")
    shift_up: float = Field(0.0, ge=-MAX_PAN, le=MAX_PAN, title="Shift up (mm)")

    @property
    def axes(self) -> Floats:
        """Rows: the picture's right, its up, and the way to the viewer."""
        around, above = VIEWS[self.view]
        around, above = math.radians(around + self.turn), math.radians(above + self.tilt)
        right = np.array([-math.cos(around), -math.sin(around), 0.0])
        level = np.array([-math.sin(around), math.cos(around), 0.0])
        towards = level * math.cos(above) + np.array([0.0, 0.0, math.sin(above)])
        return np.array([right, np.cross(towards, right), towards])

    def orbited(self, around: float, above: float) -> "Camera":
        """The head stays up: the camera stops over it and under the feet."""
        start = VIEWS[self.view][1]
        tilt = min(max(start + self.tilt + above, -90.0), 90.0) - start
        turn = (self.turn + around + 180) % 360 - 180
        return self.model_copy(update={"turn": turn, "tilt": tilt})

    def shifted(self, right: float, up: float) -> "Camera":
        right, up = np.clip([self.shift_right + right, self.shift_up + up], -MAX_PAN, MAX_PAN)
        return self.model_copy(update={"shift_right": float(right), "shift_up": float(up)})

    def zoomed(self, factor: float) -> "Camera":
        return self.model_copy(update={"zoom": min(max(self.zoom * factor, MIN_ZOOM), MAX_ZOOM)})


@dataclass(frozen=True, eq=False)
class Projection:
    """Onto one pane of a picture, in any unit, with y running down from the top."""

    camera: Camera
    framing: Framing
    width: float
    height: float
    left: float = 0.0

    @cached_property
    def axes(self) -> Floats:
        return self.camera.axes

    @cached_property
    def per_mm(self) -> float:
        fit = min(self.width / self.framing.width, self.height / self.framing.height)
        return fit * self.camera.zoom

    @cached_property
    def focus(self) -> Floats:
        """The point in the middle of the pane."""
        shift = np.array([self.camera.shift_right, self.camera.shift_up])
        return np.asarray(np.array(self.framing.centre) - shift @ self.axes[:2])

    @property
    def middle(self) -> Floats:
        return np.array([self.left + self.width / 2, self.height / 2])

    def __call__(self, points: Floats) -> Floats:
        flat = (points - self.focus) @ self.axes[:2].T * (self.per_mm, -self.per_mm)
        return np.asarray(flat + self.middle)


def panes(camera: Camera, framings: list[Framing], width: float, height: float) -> list[Projection]:
    """Side by side, in equal shares."""
    each = width / max(len(framings), 1)
    return [
        Projection(camera, framing, each, height, place * each)
        for place, framing in enumerate(framings)
    ]


def with_whole_trunks(scenes: Sequence[Scene]) -> list[Scene]:
    """At one scale, with each framing moved and widened no more than a leaning trunk needs."""
    boxes = [(points.min(axis=0), points.max(axis=0)) for points in map(_trunk, scenes)]
    needed = max(float((high - low)[:2].max()) for low, high in boxes)
    width, found = max(scenes[0].framing.width, _MARGIN * needed), []
    for scene, (low, high) in zip(scenes, boxes, strict=True):
        reach, centre = width / 2 / _MARGIN, scene.framing.centre
        x, y, _ = np.clip(centre, high - reach, low + reach).tolist()
        found.append(
            replace(scene, framing=Framing((x, y, centre[2]), width, scene.framing.height))
        )
    return found


def _trunk(scene: Scene) -> Floats:
    """The scene's `outline`, less its legs and outstretched arms."""
    if scene.spine is None:
        return np.array([scene.framing.centre])
    points, levels = outline(scene)[::5], scene.spine.at(LEVEL_POSITIONS)
    gaps = np.linalg.norm(points[:, None] - levels[::2], axis=-1).min(axis=1)
    kept = (gaps < _TRUNK_REACH * scene.spine.span) & (points[:, 2] >= scene.spine.l5[2])
    return np.concatenate([points[kept], levels])


def uncropped(scenes: Sequence[Scene], camera: Camera) -> list[Scene]:
    """At one scale, widened if need be. A zoomed view is cropped on purpose."""
    if camera.zoom > 1:
        return list(scenes)
    scenes = with_whole_trunks(scenes)
    usual = scenes[0].framing
    reach = 2 * _MARGIN * np.abs(_flat(scenes, camera)).max(axis=0)
    least = np.array([usual.width, usual.height])
    width, height = reach.clip(least, _MOST_WIDENING * least).tolist()
    return [
        replace(scene, framing=Framing(scene.framing.centre, width, height)) for scene in scenes
    ]


def close_up(scenes: Sequence[Scene], camera: Camera) -> list[Scene]:
    """At the one scale that just holds them all."""
    scenes = with_whole_trunks(scenes)
    usual = scenes[0].framing
    limit = _MOST_WIDENING / 2 * np.array([usual.width, usual.height])
    flat = _flat(scenes, camera).clip(-limit, limit)
    low, high = flat.min(axis=0), flat.max(axis=0)
    shift, size = (low + high) / 2 @ camera.axes[:2], (_MARGIN * (high - low)).tolist()
    return [
        replace(scene, framing=Framing(tuple((scene.framing.centre + shift).tolist()), *size))
        for scene in scenes
    ]


def outline(scene: Scene) -> Floats:
    """Points that reach as far as anything in the scene does."""
    parts = [np.array([scene.framing.centre]), *(line.points for line in scene.lines)]
    for skin in scene.skins:
        vertices = skin.mesh.surface.vertices
        parts.append(vertices[:: len(vertices) // _SAMPLED_VERTICES + 1])
    parts += [each.starts + each.magnification * each.vectors for each in scene.arrows]
    if scene.tube:
        parts += [scene.tube.points + side * scene.tube.radius[:, None] for side in (-1, 1)]
    return np.concatenate(parts)


def _flat(scenes: Sequence[Scene], camera: Camera) -> Floats:
    points = np.concatenate([outline(scene) - scene.framing.centre for scene in scenes])
    return np.asarray(points @ camera.axes[:2].T)


def level_under(scene: Scene, project: Projection, place: Floats) -> str | None:
    if scene.spine is None:
        return None
    distances = np.linalg.norm(project(scene.spine.at(LEVEL_POSITIONS)) - place, axis=1)
    near = distances.min() <= _LEVEL_REACH_MM * project.per_mm
    return LEVELS[int(distances.argmin())] if near else None


def handle_under(scene: Scene, project: Projection, place: Floats, reach: float) -> int | None:
    distances = [np.linalg.norm(project(handle.point) - place) for handle in scene.handles]
    return int(np.argmin(distances)) if distances and min(distances) <= reach else None


def skin_under(scene: Scene, project: Projection, place: Floats) -> Floats | None:
    """The point of the first skin that is nearest to the viewer there."""
    if not scene.skins:
        return None
    surface = scene.skins[0].mesh.surface
    flat = project(surface.vertices) - place
    faces = surface.faces
    for axis in (1, 0):
        a, b, c = (flat[:, axis] > 0).take(faces.T)
        faces = faces[(a != b) | (b != c)]
    corners = flat[faces]
    following, last = np.roll(corners, -1, axis=1), np.roll(corners, 1, axis=1)
    weights = following[..., 0] * last[..., 1] - following[..., 1] * last[..., 0]
    totals = weights.sum(axis=1, keepdims=True)
    inside = (weights * totals >= 0).all(axis=1) & (totals[:, 0] != 0)
    if not inside.any():
        return None
    hits = np.einsum(
        "fc,fcx->fx", weights[inside] / totals[inside], surface.vertices[faces[inside]]
    )
    return np.asarray(hits[(hits @ project.axes[2]).argmax()])
