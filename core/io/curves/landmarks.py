"""Landmark files from morphometrics: MeshLab's picked points, and TPS."""

import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from ...model.errors import InputError
from ..tables.cells import number
from ..text import read_text
from .raw import CurveFile, RawCurve


def read_picked_points(path: Path) -> CurveFile:
    try:
        root = ElementTree.fromstring(read_text(path).strip())
    except ElementTree.ParseError as error:
        raise InputError(
            f"Its XML breaks at line {error.position[0]}.", "Save it again from MeshLab."
        ) from error
    points = [
        [number(point.get(axis, "")) for axis in "xyz"]
        for point in root.iter("point")
        if point.get("active", "1") != "0"
    ]
    return CurveFile("MeshLab picked points", [RawCurve(np.reshape(points, (-1, 3)))])


def read_tps(path: Path) -> CurveFile:
    """A curve for each specimen: its traced curve if it has just one, or else its landmarks."""
    specimens = re.split(r"(?im)^\s*(?=LM3?\s*=)", "\n".join(read_text(path).splitlines()))[1:]
    return CurveFile("TPS", [_specimen(text, place) for place, text in enumerate(specimens, 1)])


def _specimen(text: str, place: int) -> RawCurve:
    blocks: list[tuple[float, list[list[float]]]] = []
    scale = 1.0
    for line in text.splitlines():
        name, is_setting, value = (part.strip().upper() for part in line.partition("="))
        if name in ("LM", "LM3", "POINTS"):
            blocks.append((number(value), []))
        elif name == "SCALE":
            scale = number(value, decimal_comma="," in value)
        elif name and not is_setting:
            blocks[-1][1].append([number(cell, "." not in line) for cell in line.split()])
    for count, rows in blocks:
        if count != len(rows) or len({len(row) for row in rows}) > 1 or not scale > 0:
            raise InputError(
                f"Specimen {place} does not have the points or the scale that it announces.",
                "Export the file again.",
            )
    rows = blocks[1 if len(blocks) == 2 else 0][1]
    return RawCurve(np.array(rows or np.empty((0, 3))) * scale)
