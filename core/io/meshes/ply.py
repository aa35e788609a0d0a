"""PLY, text or binary. VTK's reader ends the process on a damaged one."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...model.arrays import Ints
from .parsing import (
    RawMesh,
    as_colours,
    blocks,
    cut_short,
    damaged,
    numbers,
    refuse_too_many,
    strip_triangles,
    triangles,
)

_TYPES = {"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4"}
_TYPES |= {"float": "f4", "double": "f8", "float32": "f4", "float64": "f8"}
_TYPES |= {f"{u}int{bits}": f"{u}int{bits}" for u in ("", "u") for bits in (8, 16, 32, 64)}
_BYTE_ORDERS = {"ascii": None, "binary_little_endian": "<", "binary_big_endian": ">"}
_CHANNELS = (
    ("r", "g", "b"),
    *([f"{kind}{c}" for c in ("red", "green", "blue")] for kind in ("diffuse_", "")),
)
_LONGEST_HEADER = 1 << 16


@dataclass(frozen=True)
class _Property:
    name: str
    kind: np.dtype[Any]
    # The type of the length that leads a list; None for a single value.
    length_kind: np.dtype[Any] | None


@dataclass(frozen=True)
class _Element:
    name: str
    rows: int
    properties: list[_Property] = field(default_factory=list)


# Each property's values, row after row, and how many of them each row has.
_Columns = dict[str, tuple[NDArray[Any], Ints]]


def read_ply(path: Path) -> RawMesh:
    with path.open("rb") as file:
        head = file.read(_LONGEST_HEADER)
    found = re.match(rb"(?s)(?:\xef\xbb\xbf)?ply\s(.*?)\nend_header[ \r]*\n", head)
    if not found:
        raise damaged("it has no whole PLY header")
    header = found[1].decode(errors="replace")
    elements, is_text = _elements(header)
    for element in elements:
        refuse_too_many(element.rows, "triangles" if element.name == "face" else "points")
    with path.open("rb") as file:
        file.seek(found.end())
        # Text becomes doubles, so that one walk serves both forms.
        doubles = np.concatenate([[], *map(numbers, blocks(file))]) if is_text else None
        data = memoryview(file.read()) if doubles is None else doubles.view("u1").data
    tables: dict[str, _Columns] = {}
    offset = 0
    for element in elements:
        tables[element.name], offset = _table(element, data, offset)
    if is_text and offset != len(data):
        raise damaged("it holds more numbers than its header says")
    if not {"x", "y", "z"} <= tables.get("vertex", {}).keys():
        raise damaged("it has no points with x, y and z")
    points = {name: values.ravel() for name, (values, _) in tables["vertex"].items()}
    cloud = RawMesh(np.stack([points[axis] for axis in "xyz"], axis=1), comments=header)
    for names in _CHANNELS:
        if all(len(points.get(name, ())) == len(cloud.vertices) for name in names):
            cloud = replace(cloud, colours=as_colours(np.stack([points[n] for n in names], axis=1)))
    for name in ("vertex_indices", "vertex_index"):
        if name in tables.get("face", {}):
            corners, counts = tables["face"][name]
            return replace(cloud, faces=triangles(corners.ravel(), counts))
        if name in tables.get("tristrips", {}):
            corners, counts = tables["tristrips"][name]
            joined = np.insert(corners.ravel().astype(np.int64), counts.cumsum(), -1)
            return replace(cloud, faces=strip_triangles(joined))
    if tables.get("face") or tables.get("tristrips"):
        raise damaged("its faces have no vertex_indices")
    return cloud


def _elements(header: str) -> tuple[list[_Element], bool]:
    elements: list[_Element] = []
    order: str | None = None

    def kind(name: str) -> np.dtype[Any]:
        stored = np.dtype(_TYPES[name]).str[1:]
        return np.dtype(order + stored if order else float)

    for line in header.splitlines():
        try:
            match line.split():
                case ["format", form, *_]:
                    order = _BYTE_ORDERS[form]
                case ["element", name, rows] if rows.isdecimal():
                    elements.append(_Element(name, int(rows)))
                case ["property", "list", length, item, name]:
                    elements[-1].properties.append(_Property(name, kind(item), kind(length)))
                case ["property", item, name]:
                    elements[-1].properties.append(_Property(name, kind(item), None))
                case ["element" | "property" as keyword, *_]:
                    raise LookupError(keyword)
        except LookupError:
            raise damaged(f"its header has the line '{line.strip()[:60]}'") from None
    return elements, order is None


def _table(element: _Element, data: memoryview, offset: int) -> tuple[_Columns, int]:
    """An element's columns, and where the next element starts."""
    if not element.rows or not element.properties:
        return {}, offset
    # Nearly always all rows are laid out as the first is, and make one array.
    first, end = _row(element, data, offset)
    fields: list[Any] = []
    for index, (item, values) in enumerate(zip(element.properties, first, strict=True)):
        fields += [(f"n{index}", item.length_kind)] if item.length_kind else []
        fields += [(f"v{index}", item.kind, (len(values),))]
    stop = offset + (end - offset) * element.rows
    if stop <= len(data):
        table = np.frombuffer(data, np.dtype(fields), element.rows, offset)
        if all(
            not item.length_kind or (table[f"n{index}"] == len(first[index])).all()
            for index, item in enumerate(element.properties)
        ):
            return {
                item.name: (table[f"v{index}"], np.broadcast_to(len(first[index]), element.rows))
                for index, item in enumerate(element.properties)
            }, stop
    if not any(item.length_kind for item in element.properties):
        raise cut_short()
    rows = []
    for _ in range(element.rows):
        row, offset = _row(element, data, offset)
        rows.append(row)
    return {
        item.name: (np.concatenate(column), np.array([len(values) for values in column]))
        for item, column in zip(element.properties, zip(*rows, strict=True), strict=True)
    }, offset


def _row(element: _Element, data: memoryview, offset: int) -> tuple[list[NDArray[Any]], int]:
    row = []
    try:
        for item in element.properties:
            length = 1
            if item.length_kind:
                length = abs(int(np.frombuffer(data, item.length_kind, 1, offset)[0]))
                offset += item.length_kind.itemsize
            row.append(np.frombuffer(data, item.kind, length, offset))
            offset += length * item.kind.itemsize
    except (ValueError, OverflowError):
        raise cut_short() from None
    return row, offset
