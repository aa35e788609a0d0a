"""A scan's photographs, turned into colours at its vertices."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ...model.arrays import Floats, Ints
from ...model.errors import InputError
from ...model.surface import UNPAINTED, Colours, Surface, welded

if TYPE_CHECKING:
    from PIL.Image import Image

# With no edge longer than this, in mm, every dot 2 mm across holds a vertex.
_EDGE = 1.7
_MOST_TRIANGLES = 2_000_000
# A whole body on this many pixels a side has about three to the millimetre.
_SIDE = 4096
_MOST_PIXELS = 16 * _SIDE**2
_FORMATS = ("JPEG", "MPO", "PNG", "WEBP", "BMP", "TIFF", "TGA")


@dataclass(frozen=True, eq=False)
class Texture:
    # (faces, 3, 2): where each corner lies on its image, from (0, 0) at bottom left to (1, 1).
    places: Floats
    # Each face's image, by its number.
    owners: Ints
    images: Sequence[Colours]

    def at_vertices(self, faces: Ints, count: int) -> Colours:
        """(count, 3) colours for the vertices that `faces` number."""
        corner = np.full(count, -1)
        corner[faces.ravel()] = np.arange(faces.size)
        places, owners = self.places.reshape(-1, 2)[corner], self.owners[corner // 3]
        # Images repeat, but 1 is still the far edge.
        places = np.nan_to_num(places, posinf=0, neginf=0)
        places = np.where(places == 1, 1, places % 1)
        colours = np.full((count, 3), UNPAINTED, np.uint8)
        for number, image in enumerate(self.images):
            mine = np.flatnonzero(owners == number)
            height, width = image.shape[:2]
            x, y = (places[mine] * (width, height)).astype(int).T
            colours[mine] = image[height - 1 - y.clip(0, height - 1), x.clip(0, width - 1)]
        return colours

    def painted(self, surface: Surface) -> Surface | None:
        """The same shape, in mm, divided finely enough to show a pen mark; None if it is fine."""
        rest = np.concatenate([surface.vertices[surface.faces], self.places], 2, dtype=np.float32)
        sides = rest[:, 1:, :3] - rest[:, :1, :3]
        area = np.linalg.norm(np.cross(sides[:, 0], sides[:, 1]), axis=1).sum() / 2
        longest = max(_EDGE**2, 7 * area / _MOST_TRIANGLES)
        owners, count = self.owners, len(rest)
        done: list[tuple[Floats, Ints]] = []
        # Both triangles at a long edge come to halve it, so no cracks open.
        while len(rest):
            edges = rest[:, (1, 2, 0), :3] - rest[:, :, :3]
            lengths = np.einsum("ijk,ijk->ij", edges, edges)
            is_long = (lengths > longest).any(axis=1) & (count < _MOST_TRIANGLES)
            done.append((rest[~is_long], owners[~is_long]))
            rows, first = np.flatnonzero(is_long), lengths[is_long].argmax(axis=1)
            a, b, c = (rest[rows, (first + step) % 3] for step in range(3))
            middle = (a + b) / 2
            rest = np.stack([a, middle, c, middle, b, c], axis=1).reshape(-1, 3, 5)
            owners, count = owners[rows].repeat(2), count + len(rows)
        if len(done) <= 1:
            return None
        corners, owners = map(np.concatenate, zip(*done, strict=True))
        points = corners[..., :3].reshape(-1, 3)
        kept, faces = welded(points)
        fine, faces = Texture(corners[..., 3:], owners, self.images), faces.reshape(-1, 3)
        return Surface(points[kept].astype(float), faces, fine.at_vertices(faces, len(kept)))


def texture_of(
    places: Floats, owners: Ints, openers: Sequence[Callable[[], "Image"]]
) -> Texture | None:
    """With the images that can be read; None if none can, since the shape needs none of them."""
    from PIL.Image import DecompressionBombError

    images, room = [np.full((1, 1, 3), UNPAINTED, np.uint8)] * len(openers), _MOST_PIXELS
    for number, opener in enumerate(openers):
        try:
            image = opener()
            if image.format in _FORMATS and room > 0:
                image.thumbnail((_SIDE, _SIDE), reducing_gap=1)
                images[number] = np.asarray(image.convert("RGB"))
                room -= image.width * image.height
        except (InputError, OSError, ValueError, SyntaxError, DecompressionBombError):
            continue
    return Texture(places, owners, images) if room < _MOST_PIXELS else None
