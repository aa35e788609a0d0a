"""STL, text or binary."""

import re
from pathlib import Path
from typing import BinaryIO

import numpy as np

from ...model.arrays import Floats
from ...model.surface import welded
from .parsing import RawMesh, blocks, cut_short, damaged, numbers, refuse_too_many

STL_HEADER_BYTES = 80
STL_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")])


def read_stl(path: Path) -> RawMesh:
    with path.open("rb") as file:
        header, count = file.read(STL_HEADER_BYTES), file.read(4)
        # Binary files may start with "solid" too, but text holds no control characters.
        is_text = b"solid" in header.lower() and min(count, default=9) >= 9
        if not is_text:
            facets = int.from_bytes(count, "little")
            refuse_too_many(facets)
            if path.stat().st_size < STL_HEADER_BYTES + 4 + facets * STL_FACET.itemsize:
                raise cut_short()
            corners = np.fromfile(file, STL_FACET, facets)["corners"].reshape(-1, 3)
            return _welded(corners, header)
        file.seek(0)
        title = file.readline(1000)
        file.seek(0)
        return _welded(_text_corners(file), title)


def _text_corners(file: BinaryIO) -> Floats:
    parts, count, is_closed = [], 0, False
    for block in blocks(file):
        # A solid's name may hold any word.
        text = re.sub(rb"solid[^\r\n]*", b"solid", block.lower())
        rows = re.findall(rb"vertex[ \t]([^\r\n]*)", text)
        if rows or b"endsolid" in text:
            is_closed = text.rfind(b"endsolid") > text.rfind(b"vertex")
        parts.append(numbers(b" ".join(rows)))
        count += len(rows)
        refuse_too_many(count // 3)
    if not is_closed:
        raise cut_short()
    if count % 3 or sum(map(len, parts)) != 3 * count:
        raise damaged("a facet does not have three corners with x, y and z")
    return np.concatenate(parts).reshape(-1, 3)


def _welded(corners: Floats, header: bytes) -> RawMesh:
    """STL repeats a point for each triangle that has it; smooth shading needs it once."""
    kept, faces = welded(corners)
    return RawMesh(corners[kept], faces.reshape(-1, 3), header.decode(errors="replace"))
