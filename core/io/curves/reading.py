"""Reads a curve file as it stands: a table, an array, 3D Slicer's markups or landmarks."""

import csv
import io
import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from tokenize import TokenError
from typing import Any
from xml.etree import ElementTree

import numpy as np

from ...model.arrays import Floats, Ints
from ...model.errors import InputError, blaming
from ...model.frame import Frame
from ..declarations import Declared, declared_in
from ..tables.cells import number
from ..tables.headers import ID_NAMES, LABEL_NAMES, ORDER_NAMES, STAGE_NAMES, column_named
from ..tables.points import Points, read_points
from ..tables.table import TABLE_SUFFIXES, RawTable, read_table
from ..text import MAX_CURVE_BYTES, read_bytes, read_text, reading
from ..words import unit_named, words

_COUNTS = {"C": 7, "T": 13, "L": 6, "S": 5}
_LEVELS = {f"{part}{n + 1}" for part, count in _COUNTS.items() for n in range(count)}
_LEVEL = re.compile(r"\b(?:(l|r|left|right) ?)??(c|th?|d|l|s) ?0?(\d+) ?(l|r|left|right)?\b")

POLYLINE_SUFFIXES = (".vtp", ".vtk")

_SAVE_AGAIN = "Save it again from 3D Slicer."
_SYSTEMS = {"0": "RAS", "RAS": "RAS", "1": "LPS", "LPS": "LPS"}
_COLUMNS = "id,x,y,z,ow,ox,oy,oz,vis,sel,lock,label,desc,associatedNodeID"
# An unplaced point keeps its old coordinates. Only a 15th field, which no header names, tells.
_UNPLACED = ("0", "1", "3")


@dataclass(frozen=True, eq=False, slots=True)
class RawCurve:
    """Points in the file's own order, units and axes."""

    points: Floats
    declared: Declared = field(default_factory=Declared)
    # The vertebra that each point's label names, or ""; empty where the labels name none.
    levels: tuple[str, ...] = ()
    # Whether the labels name both a left and a right side.
    is_paired: bool = False
    # How many points beyond C7 and L5 were left out.
    trimmed: int = 0

    @classmethod
    def labelled(cls, points: Floats, declared: Declared, labels: Sequence[str]) -> "RawCurve":
        """The curve with what its `labels`, one a point, say; cut to C7 and L5 if both show."""
        levels = tuple(_level_and_side(label)[0] for label in labels)
        named = set(levels) - {""}
        # L1, L2 ... L18 or S1, S2, S3 only count the points.
        if len(named) < 2 or named - _LEVELS or {name[0] for name in named} in ({"C"}, {"S"}):
            return cls(points, declared)
        is_paired = {"l", "r"} <= {_level_and_side(label)[1] for label in labels}
        ends = [place for place, level in enumerate(levels) if level in ("C7", "L5")]
        kept = slice(ends[0], ends[-1] + 1) if {"C7", "L5"} <= named else slice(None)
        return cls(points[kept], declared, levels[kept], is_paired, len(levels) - len(levels[kept]))


@dataclass(frozen=True, eq=False)
class CurveFile:
    """All that a file holds, whether or not it is a back."""

    format: str
    curves: list[RawCurve]


@lru_cache(maxsize=1024)
def _level_and_side(label: str) -> tuple[str, str]:
    """("T2", "l") for `Th2 left`, with "" for what the label does not say."""
    # 3D Slicer names points after their list, as in L-1.
    found = _LEVEL.search(" ".join(words(re.sub(r"-\d+$", "", label))))
    if not found:
        return "", ""
    return found[2][0].upper().replace("D", "T") + found[3], (found[1] or found[4] or "")[:1]


def read_curve_file(path: Path) -> CurveFile:
    """Every curve in a file, each (points, 3) in the file's own units and axes."""
    reader = _READERS.get(path.suffix.lower())
    if reader is None:
        from ..meshes.reading import SCAN_FORMATS

        with reading(path):
            raise InputError(
                "This kind of file cannot be read as a curve.",
                f"Curves are read from {', '.join(CURVE_SUFFIXES)}. {SCAN_FORMATS}",
            )
    with blaming(path):
        return reader(path)


def read_raw_curve(path: Path) -> RawCurve:
    """A file's only curve, (points, 3) in the file's own units and axes."""
    return only_curve(read_curve_file(path), path)


def only_curve(file: CurveFile, path: Path) -> RawCurve:
    """The file's one curve in three dimensions."""
    if not any(len(curve.points) for curve in file.curves):
        raise InputError("It holds no points.", "Export it again.", path)
    if len(file.curves) > 1:
        raise InputError(
            f"It holds {len(file.curves):,} curves, not one back.",
            "Save each curve in a file of its own.",
            path,
        )
    points = file.curves[0].points
    if points.shape[1] != 3:
        raise InputError(
            f"Its points have {points.shape[1]} coordinates.", "A back needs x, y and z.", path
        )
    if not np.isfinite(points).all():
        place = int(np.isfinite(points).all(axis=1).argmin()) + 1
        raise InputError(
            f"Point {place} has a coordinate that is not a number.", "Correct or delete it.", path
        )
    return file.curves[0]


def curve_maker(table: RawTable, points: Points) -> Callable[[Ints], RawCurve]:
    """A function from some of the table's rows to the curve that they hold."""
    order_column = column_named(table.header, ORDER_NAMES)
    numbers = None if order_column is None else table.columns[order_column].numbers()
    label_column = column_named(table.header, LABEL_NAMES)
    if not any(table.header) and 0 not in points.columns:
        label_column = 0
    labelling = None if label_column is None else table.coded(label_column)

    def curve(rows: Ints) -> RawCurve:
        # Rows that a spreadsheet's sort has shuffled are put back by their point numbers.
        if numbers is not None and (np.diff(np.sort(numbers[rows])) > 0).all():
            rows = rows[np.argsort(numbers[rows])]
        if labelling is None:
            return RawCurve(points.values[rows], points.declared)
        labels = [labelling[0][code] for code in labelling[1][rows].tolist()]
        return RawCurve.labelled(points.values[rows], points.declared, labels)

    return curve


def _read_table(path: Path) -> CurveFile:
    table = read_table(path, MAX_CURVE_BYTES)
    points = read_points(table)
    if points.faults:
        raise next(iter(points.faults.values()))
    rows = np.flatnonzero(points.is_point)
    for names in (ID_NAMES, STAGE_NAMES[:-1]):
        if (place := column_named(table.header, names)) is not None:
            count = len(set(table.coded(place)[1][rows].tolist()))
            # An id that changes on every row numbers the points.
            if 1 < count <= len(rows) / 2:
                raise InputError(
                    f"It holds several curves: its {table.header[place]} column has "
                    f"{count:,} values.",
                    "Give one curve a file, or open it as a cohort with id and stage columns.",
                )
    return CurveFile("table", [curve_maker(table, points)(rows)])


def _read_array(path: Path) -> CurveFile:
    data = io.BytesIO(read_bytes(path, MAX_CURVE_BYTES))
    try:
        array = np.lib.format.read_array(data, allow_pickle=False)
    except (ValueError, TypeError, SyntaxError, TokenError, MemoryError) as error:
        raise InputError(
            "It is not a whole NumPy array of numbers.", "Save it again with numpy.save."
        ) from error
    if array.dtype.kind not in "fiu" or array.ndim not in (2, 3):
        raise InputError(
            f"It holds {array.dtype} in the shape {array.shape}.", "Save numbers as (points, 3)."
        )
    stack = array[None] if array.ndim == 2 else array
    if stack.shape[1] == 3 and stack.shape[2] != 3:
        stack = stack.mT
    return CurveFile("NumPy array", [RawCurve(points.astype(float)) for points in stack])


def _read_polylines(path: Path) -> CurveFile:
    from ..meshes.reading import read_mesh

    mesh = read_mesh(path)
    declared = Declared(mesh.axes, mesh.units, mesh.synthetic)
    if not mesh.polylines:
        raise InputError("It holds a surface, not a line.", "List it as a surface.")
    return CurveFile("VTK polyline", [RawCurve(line, declared) for line in mesh.polylines])


def read_markups(path: Path) -> CurveFile:
    text = read_text(path)
    try:
        markups = [markup for markup in json.loads(text)["markups"] if markup.get("controlPoints")]
        # A scene's ruler or plane may be saved beside the curve.
        curves = [markup for markup in markups if markup.get("type") == "Curve"] or markups
        return CurveFile("3D Slicer markups", [_markup(markup) for markup in curves])
    except json.JSONDecodeError as error:
        raise InputError(f"Its JSON breaks at line {error.lineno}.", _SAVE_AGAIN) from error
    except InputError:
        raise
    except (LookupError, TypeError, AttributeError, ValueError, RecursionError) as error:
        raise InputError("It is not a 3D Slicer markups file.", _SAVE_AGAIN) from error


def read_fiducials(path: Path) -> CurveFile:
    text = read_text(path)
    # Some files have a stray carriage return inside each row.
    lines = text.replace("\r", "").split("\n") if "\n" in text.strip() else text.split("\r")
    comments = [line for line in lines if line.lstrip().startswith("#")]
    settings = {
        found[1].lower(): found[2].strip(" ,")
        for line in comments
        if (found := re.match(r"\s*#\s*(\w+)\s*=(.*)", line))
    }
    names = [name.strip().lower() for name in settings.get("columns", _COLUMNS).split(",")]
    if not {"x", "y", "z"} <= set(names):
        raise InputError("Its list of columns has no x, y and z.", _SAVE_AGAIN)
    points, labels = [], []
    for place, line in enumerate(lines, 1):
        if line.strip(" \t\n,") and not line.lstrip().startswith("#"):
            row = next(csv.reader([line[:100_000]]))
            if len(row) > 14 and row[14].strip() in _UNPLACED:
                continue
            cells = dict(zip(names, row, strict=False))
            labels.append(cells.get("label", row[0]))
            points.append([number(cells.get(axis, "")) for axis in "xyz"])
            if np.isnan(points[-1]).any():
                raise InputError(f"Line {place} has no numbers for x, y and z.", _SAVE_AGAIN)
    # Slicer wrote RAS before it began to say so.
    axes = _system(settings.get("coordinatesystem", "RAS"))
    declared = replace(declared_in(comments), axes=axes, units="mm")
    return CurveFile(
        "3D Slicer fiducials", [RawCurve.labelled(np.reshape(points, (-1, 3)), declared, labels)]
    )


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


_READERS: dict[str, Callable[[Path], CurveFile]] = {
    **dict.fromkeys(TABLE_SUFFIXES, _read_table),
    ".json": read_markups,
    ".fcsv": read_fiducials,
    **dict.fromkeys(POLYLINE_SUFFIXES, _read_polylines),
    ".pp": read_picked_points,
    ".tps": read_tps,
    ".npy": _read_array,
}
CURVE_SUFFIXES = tuple(_READERS)


def _markup(markup: dict[str, Any]) -> RawCurve:
    placed = [
        point
        for point in markup["controlPoints"]
        if point.get("positionStatus") not in ("undefined", "preview", "missing")
    ]
    units = markup.get("coordinateUnits", "mm")
    # Units may also be a coded term: [code, scheme, meaning].
    units = units if isinstance(units, str) else units[0]
    frame = Frame(_system(markup.get("coordinateSystem", "LPS")), unit_named(units) or units)
    notes = declared_in([markup.get("description", "")])
    return RawCurve.labelled(
        np.array([point["position"] for point in placed], dtype=float).reshape(len(placed), 3),
        replace(notes, axes=frame.axes, units=frame.units),
        [str(point.get("label", "")) for point in placed],
    )


def _system(name: object) -> str:
    if (axes := _SYSTEMS.get(str(name).strip().upper())) is None:
        raise InputError(f"Its coordinate system, '{name}', is neither LPS nor RAS.", _SAVE_AGAIN)
    return axes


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
