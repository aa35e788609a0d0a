"""Wavefront OBJ: its points and faces, without textures or normals."""

import codecs
import re
from pathlib import Path

import numpy as np

from ...model.arrays import Floats, Ints
from .parsing import RawMesh, cut_short, damaged, numbers, refuse_too_many, triangles


def read_obj(path: Path) -> RawMesh:
    text = b"\n" + path.read_bytes().removeprefix(codecs.BOM_UTF8)
    refuse_too_many(text.count(b"\nf "))
    text = text.replace(b"\r", b"").replace(b"\\\n", b" ")
    comments = b"\n".join(re.findall(rb"\n#([^\n]*)", text)).decode(errors="replace")
    values, widths = _rows(text, b"v")
    corners, counts = _rows(text, b"f")
    if (widths < 3).any() or (counts < 3).any():
        raise cut_short()
    vertices = values[(widths.cumsum() - widths)[:, None] + np.arange(3)]
    if (corners == 0).any():
        raise damaged("a face names a point that is not there")
    if (corners < 0).any():
        # These count back from the last point before their face.
        is_point = np.array(re.findall(rb"\n[ \t]*([vf])[ \t]", text)) == b"v"
        before = np.repeat(is_point.cumsum()[~is_point], counts)
        corners = np.where(corners < 0, corners + before + 1, corners)
    # The format has no end mark, so a cut shows only in what it leaves behind.
    stated = re.search(r"(?m)^ Faces: (\d+)$", comments)
    if stated and int(stated[1]) > len(counts):
        raise cut_short()
    ends_in_data = re.match(rb"[vf]", text[text.rfind(b"\n") + 1 :])
    if ends_in_data and len(np.unique(corners)) < len(vertices):
        raise cut_short()
    return RawMesh(vertices, triangles(corners - 1, counts), comments)  # type: ignore[arg-type]


def _rows(text: bytes, keyword: bytes) -> tuple[Floats, Ints]:
    """The numbers on the lines that start with `keyword`, and how many each line has."""
    rows = re.findall(rb"\n[ \t]*" + keyword + rb"[ \t]([^\n#]*)", text)
    # Infinity marks each line's end, so that all are parsed in one call.
    values = numbers(re.sub(rb"/\S*", b"", b" inf ".join([*rows, b""])))
    is_end = values == np.inf
    if is_end.sum() != len(rows):
        raise damaged("a coordinate is not a number")
    return values[~is_end], np.diff(np.flatnonzero(is_end), prepend=-1) - 1
