"""Reads a curve file of any format, as it stands."""

import io
from collections.abc import Callable
from pathlib import Path
from tokenize import TokenError

import numpy as np

from ...model.arrays import Ints
from ...model.errors import InputError
from ..declarations import Declared
from ..problems import blaming
from ..tables.columns import plain_numbers
from ..tables.headers import ID_NAMES, LABEL_NAMES, ORDER_NAMES, STAGE_NAMES, column_named
from ..tables.points import Points, read_points
from ..tables.table import TABLE_SUFFIXES, Table, read_table
from ..text import MAX_CURVE_BYTES, read_bytes
from .landmarks import read_picked_points, read_tps
from .raw import CurveFile, RawCurve
from .slicer import read_fiducials, read_markups

POLYLINE_SUFFIXES = (".vtp", ".vtk")


def read_curve_file(path: Path) -> CurveFile:
    reader = _READERS.get(path.suffix.lower())
    if reader is None:
        read_bytes(path, MAX_CURVE_BYTES)
        raise InputError(
            "A file with this ending cannot be read as a curve.",
            f"Use one of {', '.join(CURVE_SUFFIXES)}.",
            path,
        )
    with blaming(path):
        return reader(path)


def read_raw_curve(path: Path) -> RawCurve:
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


def curve_maker(table: Table, points: Points) -> Callable[[Ints], RawCurve]:
    """A function from some of the table's rows to the curve that they hold."""
    order_column = column_named(table.header, ORDER_NAMES)
    numbers = None if order_column is None else plain_numbers(table.columns[order_column])
    label_column = column_named(table.header, LABEL_NAMES)
    if not any(table.header) and 0 not in points.columns:
        label_column = 0

    def curve(rows: Ints) -> RawCurve:
        # Rows that a spreadsheet's sort has shuffled are put back by their point numbers.
        if numbers is not None and (np.diff(np.sort(numbers[rows])) > 0).all():
            rows = rows[np.argsort(numbers[rows])]
        labels = [] if label_column is None else table.columns[label_column][rows].tolist()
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
