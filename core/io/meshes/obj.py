"""Wavefront OBJ, with its colours or texture, and OFF: a point or a face on each line."""

import codecs
import io
import re
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ...model.arrays import Floats, Ints
from ...model.errors import InputError
from ..text import read_text
from .parsing import (
    RawMesh,
    as_colours,
    beside,
    blocks,
    cut_short,
    damaged,
    numbers,
    refuse_too_many,
    triangles,
)
from .textures import Texture, texture_of

if TYPE_CHECKING:
    from PIL.Image import Image

_MARK = -1_987_654_321
# An image's name follows any options, such as "-s 1 1 1" or "-clamp on".
_IMAGE = re.compile(r"(?im)^\s*map_Kd\s+(?:-\w+(?:\s+(?:[-+.\d]+|on|off)(?=\s))+\s+)*(.*\S)")


def read_obj(path: Path) -> RawMesh:
    vertices, faces, notes, colours, libraries = [], [], [], [], []
    points = polygons = 0
    with path.open("rb") as file:
        for block in blocks(file):
            text = _tidied(block)
            libraries += re.findall(rb"\nmtllib +([^\n]*\S)", text)
            notes += re.findall(rb"\n#([^\n]*)", text)
            values, widths = _rows(text, b"v")
            corners, counts = _rows(text, b"f")
            if (widths < 3).any() or (counts < 3).any():
                raise cut_short()
            vertices.append(_columns(values, widths, 0, 3))
            if (widths >= 6).all():
                colours.append(_columns(values, widths, 3, 6))
            faces.append(triangles(_from_zero(corners, counts, text, b"v", points), counts))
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
    if sum(map(len, colours)) == points:
        mesh = replace(mesh, colours=as_colours(np.concatenate(colours)))
    # The shape needs no texture, so one that is missing or damaged is done without.
    try:
        images = _images(path, libraries) if polygons else {}
        texture = _texture(path, images) if images else None
    except InputError:
        return replace(mesh, lost_texture=True)
    return replace(mesh, texture=texture, lost_texture=bool(images) and not texture)


def read_off(path: Path) -> RawMesh:
    with path.open("rb") as file:
        head = re.sub(rb"#[^\n]*", lambda note: b" " * len(note[0]), start := file.read(1 << 16))
        found = re.match(rb"\W*(?:ST)?(C?)(N?)OFF\s*(\d{1,18})\s+(\d{1,18})[^\n]*", head)
        if not found:
            raise damaged("it has no header of a text OFF file")
        points, polygons = int(found[3]), int(found[4])
        refuse_too_many(polygons)
        refuse_too_many(points, "points")
        file.seek(found.end())
        parts = [_marked(b"\n" + re.sub(rb"#[^\n]*", b"", block), b"\n") for block in blocks(file)]
    if not parts:
        raise cut_short()
    values, widths = map(np.concatenate, zip(*parts, strict=True))
    widths = widths[widths > 0]
    of_points, of_faces = widths[:points], widths[points : points + polygons]
    starts = (widths.cumsum() - widths)[points : points + polygons]
    first_colour = 6 if found[2] else 3
    if (
        len(widths) < points + polygons
        or (of_points < (first_colour + 3 if found[1] else 3)).any()
        or not ((values[starts] >= 0) & (values[starts] < of_faces)).all()
    ):
        raise cut_short()
    counts = values[starts].astype(int)
    corners = np.arange(counts.sum()) + np.repeat(starts + 1 - (counts.cumsum() - counts), counts)
    colours = _columns(values, of_points, first_colour, first_colour + 3) if found[1] else None
    return RawMesh(
        _columns(values, of_points, 0, 3),
        triangles(values[corners], counts),
        start[: found.end()].decode(errors="replace"),
        colours=None if colours is None else as_colours(colours),
    )


def _images(path: Path, libraries: list[bytes]) -> dict[str, str]:
    """The name of each material's image."""
    images: dict[str, str] = {}
    for name in dict.fromkeys(libraries):
        try:
            library = beside(path, name.decode(errors="replace"))
        except InputError:
            # Files are often renamed together, while the name inside stays.
            library = beside(path, f"{path.stem}.mtl")
        for material in re.split(r"(?m)^[ \t]*newmtl[ \t]+", read_text(library))[1:]:
            if found := _IMAGE.search(material):
                images[material.splitlines()[0].strip()] = found[1].strip('"')
    return images


def _texture(path: Path, images: dict[str, str]) -> Texture | None:
    names = list(dict.fromkeys(images.values()))
    places, corners, owners = [], [], []
    owner, count = 0 if len(names) == 1 else -1, 0
    with path.open("rb") as file:
        for block in blocks(file):
            for index, text in enumerate(re.split(rb"\nusemtl +([^\n]*)", _tidied(block))):
                if index % 2:
                    image = images.get(text.decode(errors="replace").strip())
                    owner = names.index(image) if image else -1
                    continue
                values, widths = _rows(text, b"vt")
                if (widths < 2).any():
                    return None
                places.append(_columns(values, widths, 0, 2))
                # Each corner's second number, or 0 where it has none.
                lines = re.sub(rb"#[^\n]*", b"", _lines(text, b"f"))
                lines = re.sub(rb" [-\d]++(?!/[-\d])", b" 0/0", lines)
                lines = re.sub(rb" [-\d]++/", b" ", lines)
                used, counts = _rows(lines, b"f")
                corners.append(triangles(_from_zero(used, counts, text, b"vt", count), counts))
                owners.append(np.where((corners[-1] >= 0).all(axis=1), owner, -1))
                count += len(widths)
    used = np.concatenate(corners).clip(0)
    if not (used < count).all():
        return None
    openers = [partial(_opened, path, name) for name in names]
    on_images = np.concatenate(places, dtype=np.float32)[used.astype(int)]
    return texture_of(on_images, np.concatenate(owners), openers)


def _opened(scan: Path, name: str) -> "Image":
    from PIL import Image

    return Image.open(io.BytesIO(beside(scan, name).read_bytes()))


def _tidied(block: bytes) -> bytes:
    text = b"\n" + block.removeprefix(codecs.BOM_UTF8).replace(b"\r", b"")
    return re.sub(rb"\n +", b"\n", text.replace(b"\\\n", b" ").replace(b"\t", b" "))


def _from_zero(corners: Floats, counts: Ints, text: bytes, keyword: bytes, earlier: int) -> Floats:
    """Corners count from 1, or back from the last `keyword` line before their face."""
    if (corners < 0).any():
        is_point = np.array(re.findall(rb"\n(%b|f) " % keyword, text)) == keyword
        before = earlier + np.repeat(is_point.cumsum()[~is_point], counts)
        corners = np.where(corners < 0, corners + before + 1, corners)
    return corners - 1


def _columns(values: Floats, widths: Ints, start: int, stop: int) -> Floats:
    return np.asarray(values.take((widths.cumsum() - widths)[:, None] + np.arange(start, stop)))


def _lines(text: bytes, keyword: bytes) -> bytes:
    return b"".join(re.findall(rb"(?:\n%b [^\n]*+)++" % keyword, text))


def _rows(text: bytes, keyword: bytes) -> tuple[Floats, Ints]:
    """The numbers on the lines that start with `keyword`, and how many each line has."""
    block = _lines(text, keyword)
    if b"/" in block or b"#" in block:
        block = re.sub(rb"/\S*|#[^\n]*", b"", block)
    return _marked(block, b"\n" + keyword + b" ")


def _marked(block: bytes, start: bytes) -> tuple[Floats, Ints]:
    # A number that no file holds marks each line's start, so that all are parsed in one call.
    values = numbers(block.replace(start, b" %d " % _MARK))
    is_mark = values == _MARK
    return values[~is_mark], np.diff(np.flatnonzero(is_mark), append=len(values)) - 1
