"""Wavefront OBJ, with its colours or texture, and OFF: a point or a face on each line."""

import codecs
import io
import re
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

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

# An image's name follows any options, such as "-s 1 1 1" or "-clamp on".
_IMAGE = re.compile(r"(?im)^\s*map_Kd\s+(?:-\w+(?:\s+(?:[-+.\d]+|on|off)(?=\s))+\s+)*(.*\S)")


def read_obj(path: Path) -> RawMesh:
    vertices, faces, notes, colours, libraries = [], [], [], [], []
    places, on_images, materials = [], [], [(b"", 0)]
    points = polygons = placed = 0
    with path.open("rb") as file:
        for block in blocks(file):
            text = _tidied(block)
            lines = _by_keyword(text)
            libraries += re.findall(rb"\nmtllib +([^\n]*\S)", lines[b""])
            notes += re.findall(rb"\n#([^\n]*)", lines[b""])
            values, widths = _rows(lines[b"v"].replace(b"\nv ", b"\n"))
            corners, seconds, counts = _corners(lines[b"f"])
            if (widths < 3).any() or (counts < 3).any():
                raise cut_short()
            vertices.append(_columns(values, widths, 0, 3))
            if (widths >= 6).all():
                colours.append(_columns(values, widths, 3, 6))
            faces.append(triangles(_from_zero(corners, counts, text, b"v", points), counts))
            seconds = _from_zero(seconds, counts, text, b"vt", placed)
            on_images.append(triangles(seconds, counts))
            materials += _materials(text, lines[b""], counts, materials[-1][0])
            places.append(lines[b"vt"])
            placed += places[-1].count(b"\n")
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
        texture = _texture(path, images, places, on_images, materials) if images else None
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
        parts = [_rows(b"\n" + block) for block in blocks(file)]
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


def _texture(
    path: Path,
    images: dict[str, str],
    lines: list[bytes],
    corners: list[Ints],
    materials: list[tuple[bytes, int]],
) -> Texture | None:
    """From each block's `vt` lines, its triangles' places among them, and runs of materials."""
    names = list(dict.fromkeys(images.values()))
    owner_of = {material: names.index(image) for material, image in images.items()}
    owner_of[""] = 0 if len(names) == 1 else -1
    owners = np.repeat(
        [owner_of.get(name.decode(errors="replace").strip(), -1) for name, _ in materials],
        [count for _, count in materials],
    )
    rows = [_rows(text.replace(b"\nvt ", b"\n")) for text in lines]
    if any((widths < 2).any() for _, widths in rows):
        return None
    places = np.concatenate([_columns(*each, 0, 2) for each in rows], dtype=np.float32)
    used = np.concatenate(corners)
    if not used.max(initial=0) < len(places):
        return None
    owners[(used < 0).any(axis=1)] = -1
    on_images = places.take(used.astype(int), axis=0, mode="clip")
    return texture_of(on_images, owners, [partial(_opened, path, name) for name in names])


def _materials(text: bytes, others: bytes, counts: Ints, last: bytes) -> list[tuple[bytes, int]]:
    """Each material's name, and how many triangles in a row have it."""
    if b"usemtl" not in others:
        return [(last, (counts - 2).sum())]
    parts = [last, *re.split(rb"\nusemtl +([^\n]*)", text)]
    runs = np.split(counts - 2, np.cumsum([part.count(b"\nf ") for part in parts[1:-1:2]]))
    return [(name, run.sum()) for name, run in zip(parts[::2], runs, strict=True)]


def _opened(scan: Path, name: str) -> "Image":
    from PIL import Image

    return Image.open(io.BytesIO(beside(scan, name).read_bytes()))


def _tidied(block: bytes) -> bytes:
    text = b"\n" + block.removeprefix(codecs.BOM_UTF8).replace(b"\r", b"")
    text = (text.replace(b"\\\n", b" ") if b"\\" in text else text).replace(b"\t", b" ")
    return re.sub(rb"\n +", b"\n", text)


def _from_zero(corners: Floats, counts: Ints, text: bytes, keyword: bytes, earlier: int) -> Floats:
    """Corners count from 1, or back from the last `keyword` line before their face."""
    if (corners < 0).any():
        is_point = np.array(re.findall(rb"\n(%b|f) " % keyword, text)) == keyword
        before = earlier + np.repeat(is_point.cumsum()[~is_point], counts)
        corners = np.where(corners < 0, corners + before + 1, corners)
    return corners - 1


def _columns(values: Floats, widths: Ints, start: int, stop: int) -> Floats:
    return np.asarray(values.take((widths.cumsum() - widths)[:, None] + np.arange(start, stop)))


def _by_keyword(text: bytes) -> dict[bytes, bytes]:
    """The lines of points, of places on an image and of faces; and under b"", all others."""
    runs: dict[bytes, list[bytes]] = {b"v": [], b"vt": [], b"f": [], b"": []}
    for run in re.finditer(rb"\n(vt?|f) .*+(?:\n\1 .*+)*+|\n.*+", text):
        runs[run[1] or b""].append(run[0])
    return {keyword: b"".join(each) for keyword, each in runs.items()}


def _rows(lines: bytes) -> tuple[Floats, Ints]:
    """The numbers on lines that each follow a line feed, and how many each line has."""
    values, starts, letters = _words(lines)
    return values, _per_line(starts, letters)


def _corners(lines: bytes) -> tuple[Floats, Floats, Ints]:
    """Each corner's first number, its second or else 0, and how many corners each face has."""
    values, starts, letters = _words(lines.replace(b"\nf ", b"\n "))
    is_later = letters[starts - 1] == ord("/")
    is_second = np.append(is_later & (letters[starts - 2] != ord("/")), False)
    firsts = np.flatnonzero(~is_later)
    seconds = np.where(is_second[firsts + 1], values.take(firsts + 1, mode="clip"), 0)
    return values[firsts], seconds, _per_line(starts[firsts], letters)


def _words(lines: bytes) -> tuple[Floats, Ints, NDArray[np.uint8]]:
    """All numbers, parsed in one call; where each starts; and the text without its comments."""
    if b"#" in lines:
        lines = re.sub(rb"#.*", b"", lines)
    values, letters = numbers(lines.replace(b"/", b" ")), np.frombuffer(lines, np.uint8)
    is_gap = (letters <= ord(" ")) | (letters == ord("/"))
    starts = np.flatnonzero(is_gap[:-1] & ~is_gap[1:]) + 1
    if len(starts) != len(values):
        raise damaged("it has text where a number should be")
    return values, starts, letters


def _per_line(starts: Ints, letters: NDArray[np.uint8]) -> Ints:
    return np.diff(starts.searchsorted(np.flatnonzero(letters == ord("\n"))), append=len(starts))
