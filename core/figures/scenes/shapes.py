"""Flat shapes that a toolkit draws over a render, in points from the top left corner."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ...model.arrays import Floats


@dataclass(frozen=True, eq=False)
class Stroke:
    """A line with round ends and joins."""

    points: Floats
    colour: str
    width: float
    # On and off, in line widths.
    dashes: tuple[float, ...] = ()
    # It is cut off outside these x, where it belongs to one of several panes.
    between: tuple[float, float] | None = None


@dataclass(frozen=True, eq=False)
class Patch:
    """A filled, opaque polygon."""

    points: Floats
    colour: str


@dataclass(frozen=True)
class Text:
    """Centred on `y`."""

    text: str
    x: float
    y: float
    colour: str
    size: float
    align: Literal["left", "center", "right"] = "left"
    bold: bool = False


Shape = Stroke | Patch | Text


def text_width(text: str, size: float) -> float:
    """A generous guess, so that the layout needs no font."""
    return 0.56 * size * len(text)


def rgb(colour: str) -> Floats:
    """From "#RRGGBB" to three numbers from 0 to 255."""
    return np.array(list(bytes.fromhex(colour[1:])), dtype=float)


def hexadecimal(channels: Floats) -> str:
    return "#" + channels.round().astype(np.uint8).tobytes().hex()


def mixed(colour: str, other: str, share: float) -> str:
    """`colour` moved this share of the way to `other`."""
    return hexadecimal(rgb(colour) + share * (rgb(other) - rgb(colour)))
