"""Wavefront OBJ: its points and faces, without textures or normals."""

import codecs
import re
from pathlib import Path

import numpy as np

from ...model.arrays import Floats, Ints
from .parsing import RawMesh, blocks, cut_short, numbers, refuse_too_many, triangles

_MARK = -1_987_654_321


def read_obj(path: Path) -> RawMesh:
    vertices, faces, notes = [], [], []
    points = polygons = 0
    with path.open("rb") as file:
        for block in blocks(file):
            text = b"\n" + block.removeprefix(codecs.BOM_UTF8).replace(b"\r", b"")
            text = re.sub(rb"\n +", b"\n", text.replace(b"\\\n", b" ").replace(b"\t", b" "))
            notes += re.findall(rb"\n#([^\n]*)", text)
            values, widths = _rows(text, b"v")
            corners, counts = _rows(text, b"f")
            if (widths < 3).any() or (counts < 3).any():
                raise cut_short()
            if (corners < 0).any():
                # These count back from the last point before their face.
                is_point = np.array(re.findall(rb"\n([vf]) ", text)) == b"v"
                before = points + np.repeat(is_point.cumsum()[~is_point], counts)
                corners = np.where(corners < 0, corners + before + 1, corners)
            vertices.append(values[(widths.cumsum() - widths)[:, None] + np.arange(3)])
            faces.append(triangles(corners - 1, counts))
            points, polygons = points + len(widths), polygons + len(counts)
            refuse_too_many(polygons)
    comments = b"\n".join(notes).decode(errors="replace")
    mesh = RawMesh(np.concatenate(vertices), np.concatenate(faces), comments)
    # The format has no end mark, so a cut shows only in a stated count, or as an unfinished
    # list of faces that leaves much of the surface unused.
    stated = re.search(r"(?m)^ Faces: (\d+)$", comments)
    if stated and int(stated[1]) > polygons:
        raise cut_short()
    ends_in_a_face = text.rpartition(b"\n")[2].startswith(b"f")
    if ends_in_a_face and len(np.unique(mesh.faces)) < 0.9 * points - 100:
        raise cut_short()
    return mesh


def _rows(text: bytes, keyword: bytes) -> tuple[Floats, Ints]:
    """The numbers on the lines that start with `keyword`, and how many each line has."""
    start = b"\n" + keyword + b" "
    block = b"".join(re.findall(b"(?:" + start + rb"[^\n]*+)++", text))
    if b"/" in block or b"#" in block:
        block = re.sub(rb"/\S*|#[^\n]*", b"", block)
    # A number that no file holds marks each line's start, so that all are parsed in one call.
    values = numbers(block.replace(start, b" %d " % _MARK))
    is_mark = values == _MARK
    return values[~is_mark], np.diff(np.flatnonzero(is_mark), append=len(values)) - 1
