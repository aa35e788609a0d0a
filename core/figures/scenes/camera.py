"""Where a scene is seen from. The projection is parallel, so one scale holds everywhere."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from pydantic import Field

from ...model.arrays import Floats
from ..kind import Options
from .scene import Framing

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
