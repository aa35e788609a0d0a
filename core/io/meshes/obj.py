"""Wavefront OBJ: its points and faces, without textures or normals."""

import codecs
import re
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...model.arrays import Ints
from ..apart import apart
from .parsing import RawMesh, cut_short, numbers, refuse_too_many, triangles

_MARK = -1_987_654_321


def read_obj(path: Path) -> RawMesh:
    return apart(partial(_read, path), [path])


def _read(path: Path) -> RawMesh:
    text = b"\n" + path.read_bytes().removeprefix(codecs.BOM_UTF8)
    refuse_too_many(text.count(b"\nf "))
    text = text.replace(b"\r", b"").replace(b"\\\n", b" ").replace(b"\t", b" ")
    text = re.sub(rb"\n +", b"\n", text)
    comments = b"\n".join(re.findall(rb"\n#([^\n]*)", text)).decode(errors="replace")
    values, widths = _rows(text, b"v", float)
    corners, counts = _rows(text, b"f", int)
    if (widths < 3).any() or (counts < 3).any():
        raise cut_short()
    vertices = values[(widths.cumsum() - widths)[:, None] + np.arange(3)]
    if (corners < 0).any():
        # These count back from the last point before their face.
        is_point = np.array(re.findall(rb"\n([vf]) ", text)) == b"v"
        before = np.repeat(is_point.cumsum()[~is_point], counts)
        corners = np.where(corners < 0, corners + before + 1, corners)
    # The format has no end mark, so a cut shows only in what it leaves behind.
    stated = re.search(r"(?m)^ Faces: (\d+)$", comments)
    if stated and int(stated[1]) > len(counts):
        raise cut_short()
    ends_in_data = re.match(rb"[vf]", text[text.rfind(b"\n") + 1 :])
    if ends_in_data and len(np.unique(corners)) < len(vertices):
        raise cut_short()
    return RawMesh(vertices, triangles(corners - 1, counts), comments)


def _rows(text: bytes, keyword: bytes, kind: type) -> tuple[NDArray[Any], Ints]:
    """The numbers on the lines that start with `keyword`, and how many each line has."""
    start = b"\n" + keyword + b" "
    block = b"".join(re.findall(b"(?:" + start + rb"[^\n]*+)++", text))
    if b"/" in block or b"#" in block:
        block = re.sub(rb"/\S*|#[^\n]*", b"", block)
    # A number that no file holds marks each line's start, so that all are parsed in one call.
    values = numbers(block.replace(start, b" %d " % _MARK), kind)
    is_mark = values == _MARK
    return values[~is_mark], np.diff(np.flatnonzero(is_mark), append=len(values)) - 1
