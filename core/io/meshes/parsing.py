"""What the readers of every surface format share."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from ...model.arrays import Floats, Ints
from ...model.errors import MAX_TRIANGLES, InputError
from ...model.surface import Colours
from .textures import Texture

# More than any format takes for the most triangles allowed.
MAX_BYTES = 6 * 1024**3
EXPORT_AGAIN = "Copy or export it again."
_BLOCK_BYTES = 128 * 1024


@dataclass(frozen=True, eq=False)
class RawMesh:
    """A file's content, not yet checked."""

    vertices: Floats
    faces: Ints = field(default_factory=lambda: np.empty((0, 3), dtype=np.int32))
    comments: str = ""
    lines: tuple[Ints, ...] = ()
    colours: Colours | None = None
    texture: Texture | None = None
    # Whether it names a texture that could not be read.
    lost_texture: bool = False
    # Which way is up by the format's rule, which not every scanner keeps.
    upwards: tuple[int, int, int] | None = None


def cut_short() -> InputError:
    return InputError("The file is cut short: it holds less than it should.", EXPORT_AGAIN)


def damaged(detail: str) -> InputError:
    return InputError(f"The file is damaged: {detail}.", EXPORT_AGAIN)


def refuse_too_many(count: int, things: str = "triangles") -> None:
    if count > MAX_TRIANGLES:
        raise InputError(
            f"The surface has {count:,} {things}; the limit is {MAX_TRIANGLES:,}.",
            "Crop or decimate it in the scanner's software or MeshLab.",
        )


def refuse_too_large(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"It comes to {size / 1024**3:,.1f} GB in all; the limit is {MAX_BYTES // 1024**3} GB.",
            "Crop or decimate it in the scanner's software or MeshLab.",
        )


def beside(scan: Path, name: str) -> Path:
    """The file that `scan` names, if it is in the scan's folder or below. Nothing else is read."""
    folder, named = scan.resolve().parent, PurePosixPath(name.replace("\\", "/"))
    # Decided from the text alone, as Windows goes to the network to look up a share's path.
    is_below = not named.is_absolute() and ".." not in named.parts and ":" not in name
    # A path from the scanner's own computer means the file that came with the scan.
    last = named.name.rpartition(":")[2].casefold()
    with suppress(OSError, ValueError, RuntimeError):
        alike = (path for path in folder.iterdir() if path.name.casefold() == last)
        for path in chain([folder / named] * is_below, alike):
            if (
                path.resolve().is_relative_to(folder)
                and path.is_file()
                and path.stat().st_size <= MAX_BYTES
            ):
                return path
    raise InputError(
        f"It needs '{named.name[:80]}', which is not in its folder.", "Put that file beside it."
    )


def blocks(file: BinaryIO) -> Iterator[bytes]:
    """Whole lines, few enough at a time that parsing them does not hold up the window."""
    while block := file.read(_BLOCK_BYTES) + file.readline():
        while block.endswith((b"\\\n", b"\\\r\n")) and (continued := file.readline()):
            block += continued
        yield block


def numbers(text: bytes) -> Floats:
    """The numbers between white space, with decimal points or commas."""
    line = text.translate(bytes.maketrans(b",\r\n", b".  ")).decode("ascii", "replace").strip()
    try:
        return np.loadtxt([line], comments=None, ndmin=1) if line else np.empty(0)
    except ValueError:
        raise damaged("it has text where a number should be") from None


def as_colours(values: NDArray[Any]) -> Colours:
    """(n, 3) channels that run up to 1, 255 or 65,535, as bytes."""
    if values.dtype == np.uint8:
        return values
    values = np.nan_to_num(values).clip(0, 65_535)
    most = values.max(initial=0)
    scale = 255 if most <= 1.001 else 1 if most <= 255 else 1 / 257
    return np.asarray((values * scale).round(), np.uint8)


def triangles(corners: NDArray[Any], counts: Ints) -> Ints:
    """Fans of triangles for polygons whose corners follow one another, `counts` to each."""
    if (counts == 3).all():
        return corners.reshape(-1, 3)
    each = np.maximum(counts - 2, 0)
    refuse_too_many(int(each.sum()))
    first = np.repeat(counts.cumsum() - counts, each)
    second = first + 1 + np.arange(len(first)) - np.repeat(each.cumsum() - each, each)
    return np.asarray(corners[np.stack([first, second, second + 1], axis=1)])


def strip_triangles(corners: Ints) -> Ints:
    """The triangles of strips that follow one another, with -1 between them."""
    places = np.arange(len(corners))
    is_odd = (places - np.maximum.accumulate(np.where(corners == -1, places + 1, 0))) % 2 == 1
    faces = np.stack([corners[:-2], corners[1:-1], corners[2:]], axis=1)
    faces = np.where(is_odd[:-2, None], faces[:, ::-1], faces)
    # A corner is repeated to join two strips, which makes triangles of no area.
    return np.asarray(faces[((faces != -1) & (faces != np.roll(faces, 1, axis=1))).all(axis=1)])
