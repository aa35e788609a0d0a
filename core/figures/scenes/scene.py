"""What a 3D view shows, as plain data in the patient frame (LPS, mm).

A picture takes two steps: `renderer.SceneRenderer` renders the skins, tube and arrows, and
`marks.marks` lists the curves, labels and keys as flat shapes to draw over that render.
"""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from ...model.arrays import Floats
from ...model.curve import LEVEL_POSITIONS, LEVELS, Curve
from ...model.surface import Surface
from .meshes import Mesh
from .shapes import rgb

LineStyle = Literal["solid", "dashed", "dotted", "dashdot"]
# On and off, in line widths. Ends are round, so a length near zero is a dot.
DASHES: dict[LineStyle, tuple[float, ...]] = {
    "solid": (),
    "dashed": (2.6, 2.2),
    "dotted": (0.05, 1.8),
    "dashdot": (3.5, 2.0, 0.05, 2.0),
}
CLAY = "#EDE5DC"

_SIDES = 20
_CAP_RINGS = 6
_SHAFT_MM, _HEAD_MM, _HEAD_LENGTH_MM = 1.3, 3.6, 9.0


@dataclass(frozen=True)
class ColourBar:
    title: str
    low: float
    high: float
    # Evenly spaced from `low` to `high`.
    colours: tuple[str, ...]
    # For what has no value.
    unknown: str = "#D9A3A3"

    def rgb(self, values: Floats) -> Floats:
        """From 0 to 255. Values past an end take its colour, and NaN is off the bar."""
        stops = np.array([rgb(colour) for colour in self.colours])
        places = np.linspace(self.low, self.high, len(stops))
        mixed = np.stack([np.interp(values, places, channel) for channel in stops.T], axis=-1)
        return np.asarray(np.where(np.isnan(mixed), rgb(self.unknown), mixed))


@dataclass(frozen=True, eq=False)
class Skin:
    mesh: Mesh
    colour: str = CLAY
    opacity: float = 1.0
    # For the legend. Empty leaves it out, here and in the parts below.
    label: str = ""
    # A value at each vertex, coloured by `bar`.
    values: Floats | None = None
    bar: ColourBar | None = None
    # Whether the scan's own colours, if it has any, take the place of `colour`.
    is_painted: bool = False


@dataclass(frozen=True, eq=False)
class Line:
    """Always drawn in front of the skin."""

    points: Floats
    # None is the theme's muted text colour.
    colour: str | None
    label: str = ""
    style: LineStyle = "solid"
    # Relative to a back-valley curve's.
    width: float = 1.0


@dataclass(frozen=True, eq=False)
class Tube:
    points: Floats
    radius: Floats
    colour: str
    label: str = ""


@dataclass(frozen=True, eq=False)
class Arrows:
    starts: Floats
    # At their true length.
    vectors: Floats
    colour: str
    label: str = ""
    magnification: float = 1.0
    # Colours each arrow by its true length, in place of `colour`.
    bar: ColourBar | None = None


@dataclass(frozen=True, eq=False)
class Label:
    text: str
    anchor: Floats


@dataclass(frozen=True, eq=False)
class Handle:
    """A named dot, such as a landmark that can be dragged."""

    point: Floats
    colour: str
    text: str = ""


@dataclass(frozen=True)
class Framing:
    """What the camera turns about, and how many mm it takes in before any zoom."""

    centre: tuple[float, float, float] = (0.0, 0.0, 200.0)
    width: float = 400.0
    height: float = 600.0

    @staticmethod
    def around(points: Floats, margin: float = 1.15) -> "Framing":
        low, high = points.min(axis=0), points.max(axis=0)
        x, y, z = ((low + high) / 2).tolist()
        across, deep, tall = np.maximum((high - low) * margin, 1.0).tolist()
        return Framing((x, y, z), max(across, deep), tall)


@dataclass(frozen=True, eq=False)
class Scene:
    framing: Framing = field(default_factory=Framing)
    skins: tuple[Skin, ...] = ()
    lines: tuple[Line, ...] = ()
    tube: Tube | None = None
    arrows: tuple[Arrows, ...] = ()
    # Vertebral levels, lined up beside the curves.
    labels: tuple[Label, ...] = ()
    handles: tuple[Handle, ...] = ()
    # The curve along which a level can be pointed at.
    spine: Curve | None = None
    title: str = ""
    # Short statements that belong to the picture, such as that it is an illustration.
    notes: tuple[str, ...] = ()
    synthetic: bool = False

    @property
    def bars(self) -> tuple[ColourBar, ...]:
        parts: tuple[Skin | Arrows, ...] = (*self.skins, *self.arrows)
        return tuple(dict.fromkeys(part.bar for part in parts if part.bar))


def level_labels(curve: Curve) -> tuple[Label, ...]:
    return tuple(map(Label, LEVELS, curve.at(LEVEL_POSITIONS)))


def tube_mesh(tube: Tube) -> Mesh:
    """Rounded at C7, since the range there is a ball."""
    tangents = _unit(np.gradient(tube.points, axis=0))
    # Rings that followed every wiggle of the curve would cut through one another.
    tangents = _unit(tangents + 2 * _unit(tube.points[-1] - tube.points[0]))
    angles = np.linspace(0, np.pi / 2, _CAP_RINGS + 1)[1:]
    cap = tube.points[-1] + tube.radius[-1] * np.sin(angles)[:, None] * tangents[-1]
    centres = np.concatenate([tube.points, cap])
    radii = np.concatenate([tube.radius, tube.radius[-1] * np.cos(angles)])
    directions = np.concatenate([tangents, np.tile(tangents[-1], (_CAP_RINGS, 1))])
    return _lathed(centres[None], radii[None], directions[None], np.array([[1.0, 0.0, 0.0]]))


def arrows_mesh(arrows: Arrows) -> Mesh:
    """Each arrow has the same number of vertices, in order."""
    vectors = arrows.vectors * arrows.magnification
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    head = np.minimum(_HEAD_LENGTH_MM, 0.6 * lengths)
    along = lengths * (0, 0, 1, 1, 1, 1) - head * (0, 0, 1, 1, 1, 0)
    radii = np.sqrt(head / _HEAD_LENGTH_MM) * (0, _SHAFT_MM, _SHAFT_MM, _HEAD_MM, _HEAD_MM, 0)
    directions = _unit(vectors)[:, None]
    centres = arrows.starts[:, None] + along[..., None] * directions
    return _lathed(centres, radii, directions, np.eye(3)[np.abs(vectors).argmin(axis=1)])


def _lathed(centres: Floats, radii: Floats, directions: Floats, aside: Floats) -> Mesh:
    """Solids made of (solid, ring) circles. `aside` is, for each, a line across its axis."""
    first = _unit(np.cross(directions, aside[:, None]))
    second = np.cross(directions, first)
    angles = np.linspace(0, 2 * np.pi, _SIDES, endpoint=False)[:, None]
    spokes = first[:, :, None] * np.cos(angles) + second[:, :, None] * np.sin(angles)
    vertices = centres[:, :, None] + radii[..., None, None] * spokes
    here = np.arange(vertices.size // 3).reshape(vertices.shape[:3])
    beside = np.roll(here, -1, axis=2)
    a, b, c, d = here[:, :-1], beside[:, :-1], beside[:, 1:], here[:, 1:]
    faces = np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3)
    return Mesh.of(Surface(vertices.reshape(-1, 3), faces))


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-12))
