"""Point clouds: PCD, and tables of points as XYZ, ASC or CSV."""

import codecs
import re
import struct
import warnings
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from ...model.errors import InputError
from ...model.surface import Colours
from ..tables.headers import ID_NAMES, STAGE_NAMES, column_named, coordinates_in
from ..tables.points import Points, read_points
from ..tables.table import RawTable, parse_table
from ..text import MAX_TABLE_BYTES, read_bytes
from .parsing import RawMesh, as_colours, cut_short, damaged, refuse_too_large, refuse_too_many

# These may also hold a curve or a cohort.
SHARED_SUFFIXES = (".csv", ".tsv", ".txt")
_FEWEST_POINTS = 500
_SAMPLED_LINES = 1000
_READ_WHOLE = 1 << 18


def read_pcd(path: Path) -> RawMesh:
    from pypcd4 import PointCloud

    with path.open("rb") as file:
        head = file.read(1 << 16)
        found = re.match(rb"(?s)(.*?\nPOINTS +(\d{1,18})\s.*?)DATA +(\w+)[ \r]*\n", head)
        if not found or re.search(rb"\nCOUNT[^\n]*\d{5}", found[1]):
            raise damaged("it has no whole PCD header")
        refuse_too_many(count := int(found[2]), "points")
        if b"compressed" in found[3]:
            refuse_too_large(int.from_bytes(head[found.end() + 4 :][:4], "little"))
        file.seek(0)
        try:
            with warnings.catch_warnings(action="ignore"):
                rows = np.atleast_1d(PointCloud.from_fileobj(file).pc_data)
            vertices = np.stack([rows[axis] for axis in "xyz"], axis=1)
        except (ValueError, LookupError, TypeError, RuntimeError, MemoryError, struct.error):
            raise damaged("it is cut short, or is not PCD 0.7 with x, y and z") from None
    # pypcd4 returns as many rows as it finds.
    if len(rows) < count:
        raise cut_short()
    colours = None
    for name in {"rgb", "rgba"} & set(rows.dtype.names or ()):
        packed = np.ascontiguousarray(rows[name])
        # As text, PCL writes the integer even where the header promises a float's bits.
        with np.errstate(invalid="ignore"):
            if found[3] == b"ascii" and ((packed >= 0) & (packed % 1 == 0)).all():
                packed = packed.astype(np.int64).astype(np.uint32)
        if packed.itemsize == 4:
            colours = packed.view(np.uint8).reshape(-1, 4)[:, 2::-1]
    return RawMesh(vertices, comments=found[1].decode(errors="replace"), colours=colours)


def read_point_table(path: Path) -> RawMesh:
    data = read_bytes(path, MAX_TABLE_BYTES)
    refuse_too_many(data.count(b"\n") - 1, "points")
    table, points = _points(path, data)
    for fault in points.faults.values():
        raise fault
    if path.suffix.lower() in SHARED_SUFFIXES and not holds_cloud(path):
        raise InputError(
            "This table is not a surface: it holds a curve, a cohort or too few points.",
            "Give the scan itself, with x, y and z for each point.",
        )
    declared = points.declared
    notes = [f"SPACE={declared.axes}", f"units: {declared.units}", "synthetic" * declared.synthetic]
    vertices = points.values[points.is_point]
    return RawMesh(vertices, comments="\n".join(notes), colours=_colours(table, points))


def _is_header(row: Sequence[str]) -> bool:
    return coordinates_in(row) is not None


def _points(path: Path, data: bytes) -> tuple[RawTable, Points]:
    table = parse_table(path, data, 0, _is_header)
    if not any(table.header) and len(table.header) > 3:
        # Scanners put x, y and z first, unless they number the points.
        first = int((np.diff(table.columns[0].numbers()[:20]) == 1).all())
        first *= len(table.header) % 3 != 0
        names = ("",) * first + ("x", "y", "z") + table.header[first + 3 :]
        table = replace(table, header=names)
    return table, read_points(table, has_gaps=True)


def _colours(table: RawTable, points: Points) -> Colours | None:
    """From columns that are named so, or else three unnamed ones that can be nothing else."""
    names = (("r", "red", "rf"), ("g", "green", "gf"), ("b", "blue", "bf"))
    named = [place for each in names if (place := column_named(table.header, each)) is not None]
    spare = [n for n, name in enumerate(table.header) if not name and n > max(points.columns)]
    places = named if len(named) == 3 else spare
    if len(places) < 3:
        return None
    values = np.column_stack([table.columns[n].numbers() for n in places])[points.is_point]
    # An intensity comes before the colours, so the last three that fit are taken.
    for start in reversed(range(len(places) - 2)):
        three = values[:, start : start + 3]
        sample = three[:: len(three) // 1000 + 1]
        is_normal = np.median(np.abs(np.linalg.norm(sample, axis=1) - 1)) < 0.01
        is_channel = (sample >= 0).all() and ((sample <= 1).all() or (sample % 1 == 0).all())
        if places is named or (is_channel and not is_normal and sample.any(axis=0).all()):
            return as_colours(three)
    return None


def holds_cloud(path: Path) -> bool:
    """Whether a text table's points cover a surface, judged from lines all through it."""
    try:
        stat = path.stat()
        # No point takes fewer bytes than "10,20,30\n".
        return stat.st_size > 9 * _FEWEST_POINTS and _is_cloud(path, stat.st_size, stat.st_mtime_ns)
    except (InputError, OSError):
        return False


@lru_cache(maxsize=4096)
def _is_cloud(path: Path, size: int, _modified: int) -> bool:
    with path.open("rb") as file:
        lines = file.readlines(1 << 13 if size > _READ_WHOLE else -1)
        for offset in range(file.tell(), size, size // _SAMPLED_LINES):
            file.seek(offset)
            file.readline(4096)
            lines.append(file.readline(4096))
    data = b"".join(lines)
    if max(data.count(b"\n"), data.count(b"\r")) < _FEWEST_POINTS:
        return False
    if data.startswith(codecs.BOM_UTF16_LE):
        data += b"\0" * (len(data) % 2)
    table, points = _points(path, data)
    for names in (ID_NAMES, STAGE_NAMES[:-1]):
        place = column_named(table.header, names)
        # An id that changes on every row numbers the points.
        if place is not None and len(set(table.coded(place)[1][:40].tolist())) < 20:
            return False
    spread = np.unique(points.values[points.is_point], axis=0)
    if len(spread) < 100:
        return False
    # Cut across its longest axis, a curve's slices are spots, and a surface's are wide.
    turned = spread @ np.linalg.eigh(np.cov(spread.T))[1]
    slices = np.array_split(turned[turned[:, 2].argsort(), :2], 25)
    width = np.median([np.linalg.norm(each.std(axis=0)) for each in slices])
    return bool(width > 0.035 * np.ptp(np.percentile(turned[:, 2], [5, 95])))
