"""What a 3D view shows, as plain data in the patient frame (LPS, mm).

A picture takes two steps: `plotting.Theatre` renders the skins, tube and arrows, and
`marks.marks` lists the curves, labels and keys as flat shapes to draw over that render.
"""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from ...model.arrays import Floats
from ...model.curve import LEVEL_POSITIONS, LEVELS, Curve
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
_UNKNOWN = "#D9A3A3"


@dataclass(frozen=True)
class ColourBar:
    title: str
    low: float
    high: float
    # Evenly spaced from `low` to `high`.
    colours: tuple[str, ...]

    def rgb(self, values: Floats) -> Floats:
        """From 0 to 255. Values past an end take its colour, and NaN is off the bar."""
        stops = np.array([rgb(colour) for colour in self.colours])
        places = np.linspace(self.low, self.high, len(stops))
        mixed = np.stack([np.interp(values, places, channel) for channel in stops.T], axis=-1)
        return np.asarray(np.where(np.isnan(mixed), rgb(_UNKNOWN), mixed))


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
