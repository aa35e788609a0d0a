"""What the readers of every surface format share."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...model.arrays import Floats, Ints
from ...model.errors import InputError
from ...model.limits import MAX_TRIANGLES

EXPORT_AGAIN = "Copy or export it again."
_PIECES = 64


@dataclass(frozen=True, eq=False)
class RawMesh:
    """A file's content, not yet checked."""

    vertices: Floats
    faces: Ints = field(default_factory=lambda: np.empty((0, 3), dtype=np.int32))
    comments: str = ""
    lines: tuple[Ints, ...] = ()

    def __reduce__(self) -> tuple[Any, ...]:
        # It comes from a child process in pieces: unpickling one large array holds up the window.
        pieces = (np.array_split(array, _PIECES) for array in (self.vertices, self.faces))
        return _from_pieces, (*pieces, self.comments, self.lines)


def _from_pieces(vertices: list[Floats], faces: list[Ints], *rest: Any) -> RawMesh:
    return RawMesh(np.concatenate(vertices), np.concatenate(faces), *rest)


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


def numbers(text: bytes, kind: type = float) -> NDArray[Any]:
    """The numbers between white space, with decimal points or commas."""
    if not text or text.isspace():
        return np.empty(0, kind)
    try:
        return np.fromstring(text.replace(b",", b"."), kind, sep=" ")
    except ValueError:
        raise damaged("it has text where a number should be") from None


def triangles(corners: Ints, counts: Ints) -> Ints:
    """Fans of triangles for polygons whose corners follow one another, `counts` to each."""
    if (counts == 3).all():
        return corners.reshape(-1, 3)
    each = np.maximum(counts - 2, 0)
    refuse_too_many(int(each.sum()))
    first = np.repeat(counts.cumsum() - counts, each)
    second = first + 1 + np.arange(len(first)) - np.repeat(each.cumsum() - each, each)
    return np.asarray(corners[np.stack([first, second, second + 1], axis=1)])
