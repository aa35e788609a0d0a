"""Landmark files from morphometrics: MeshLab's picked points, and TPS."""

import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from ...model.errors import InputError
from ..declarations import Declared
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
    active = [point for point in root.iter("point") if point.get("active", "1") != "0"]
    points = np.array([[number(point.get(axis, "")) for axis in "xyz"] for point in active])
    labels = [point.get("name", "") for point in active]
    return CurveFile("MeshLab picked points", [RawCurve.labelled(points, Declared(), labels)])


def read_tps(path: Path) -> CurveFile:
    """A curve for each specimen: its landmarks, or its one traced curve if that has more points."""
    specimens = re.split(r"(?im)^\s*(?=LM3?\s*=)", "\n".join(read_text(path).splitlines()))[1:]
    return CurveFile("TPS", [_specimen(text, place) for place, text in enumerate(specimens, 1)])


def _specimen(text: str, place: int) -> RawCurve:
    blocks: list[tuple[float, list[list[float]]]] = []
    scale, is_outline = 1.0, False
    for line in text.splitlines():
        name, is_setting, value = (part.strip().upper() for part in line.partition("="))
        if name == "SCALE":
            scale = number(value, decimal_comma="," in value)
        elif name in ("OUTLINES", "CURVES"):
            is_outline = name == "OUTLINES"
        elif is_outline:
            continue
        elif name in ("LM", "LM3", "POINTS"):
            blocks.append((number(value), []))
        elif name and not is_setting:
            blocks[-1][1].append([number(cell, "." not in line) for cell in line.split()])
    for count, rows in blocks:
        if count != len(rows) or len({len(row) for row in rows}) > 1 or not scale > 0:
            raise InputError(
                f"Specimen {place} does not have the points or the scale that it announces.",
                "Export the file again.",
            )
    rows = max((rows for _, rows in blocks), key=len) if len(blocks) == 2 else blocks[0][1]
    return RawCurve(np.array(rows or np.empty((0, 3))) * scale)
