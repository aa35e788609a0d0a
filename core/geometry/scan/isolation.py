"""The patient alone, from a scan with walls, a floor, furniture, specks and empty pixels."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage, spatial

from ...model.arrays import Bools, Floats, Ints
from ...model.errors import InputError
from ...model.frame import ROTATIONS
from ...model.surface import Surface
from .depth import scattered
from .orientation import judge

# From a small child's back to a tall adult with raised arms, mm.
SMALLEST, LARGEST = 250.0, 2500.0
# Things are apart if an empty cube of this size parts them. None counts beyond this reach, mm.
_CUBE, _REACH = 40.0, 4000.0
# The smallest back fills more cubes than this.
_FEWEST_CUBES = 30
# A wall or a floor fills this many cubes, about 0.2 m², to within this distance, mm.
_WALL_CUBES, _FLAT = 130, 12.0
# What lies this near the box around the patient is theirs: hair, or an arm, mm.
_NEAR = 100.0
# A floor is tilted by at most this, degrees.
_STEEPEST_FLOOR = 25.0
_TOUCHING = np.ones((3, 3, 3), dtype=bool)


@dataclass(frozen=True, eq=False)
class Isolated:
    """The patient's part of a scan, and the unit normal of each wall or floor, facing them."""

    surface: Surface
    planes: Floats
    # The share of the scan's points that were not the patient's.
    removed: float

    def floor(self, axes: Floats) -> Floats | None:
        """The floor's normal after this 3 x 3 turn into the patient frame, if there is a floor."""
        normals = self.planes @ axes.T
        floors = normals[normals[:, 2] > np.cos(np.radians(_STEEPEST_FLOOR))]
        return floors[0] if len(floors) else None


def without_empty_pixels(surface: Surface) -> Surface:
    """Depth cameras put the pixels that saw nothing at the origin, far from all that they saw."""
    x, y, z = surface.vertices.T
    is_empty = (x == 0) & (y == 0) & (z == 0)
    if not 0 < is_empty.sum() < len(is_empty) - 1:
        return surface
    distances = np.linalg.norm(surface.vertices[~is_empty], axis=1)
    is_skin = is_empty.mean() < 0.002 and distances.min() < 0.2 * np.median(distances)
    return surface if is_skin else _part(surface, ~is_empty)


def cropped(surface: Surface, box: ArrayLike) -> Surface:
    """What lies in a box, given as two opposite corners, (2, 3), in the surface's coordinates."""
    corners = np.asarray(box, dtype=float)
    if corners.shape != (2, 3) or np.isnan(corners).any():
        raise InputError("The crop is not a box.", "Give two opposite corners, each as x, y and z.")
    low, high = np.sort(corners, axis=0)
    inside = ((surface.vertices >= low) & (surface.vertices <= high)).all(axis=1)
    if not inside.any():
        raise InputError(
            "The crop holds none of the scan.", "Give it in the scan's own coordinates."
        )
    return _part(surface, inside)


def _part(surface: Surface, kept: Bools) -> Surface:
    """The kept vertices, and the triangles that have no others."""
    if kept.all():
        return surface
    a, b, c = kept[surface.faces.T]
    faces = (kept.cumsum(dtype=np.int32) - 1)[surface.faces[a & b & c]]
    colours = None if surface.colours is None else surface.colours[kept]
    return Surface(surface.vertices[kept], faces, colours)


def find_patient(surface: Surface) -> Isolated | None:
    """Isolate the patient in a scan in mm, whatever its axes. None if nothing has a body's size."""
    surface = without_empty_pixels(surface)
    points = scattered(surface, 30_000)
    if np.ptp(points, axis=0).max() > LARGEST:
        points = scattered(surface, 200_000)
    cubes = _Cubes(points)
    planes: list[tuple[Floats, Floats]] = []
    is_wall = np.zeros(len(cubes.centres), dtype=bool)
    while len(planes) < 6 and (found := _plane(cubes, ~is_wall)):
        planes.append(found[:2])
        is_wall |= found[2]

    # Specks lie far more thinly than skin, and would join things that are apart.
    least = min(np.median(cubes.counts.repeat(cubes.counts)) / 20, 4) if surface.is_cloud else 0
    is_solid = ~is_wall & (cubes.counts >= least)
    pieces = cubes.pieces(is_solid)
    sizes = np.bincount(pieces, is_solid)
    things = [pieces == piece for piece in np.argsort(-sizes)[:6] if sizes[piece] >= _FEWEST_CUBES]
    things = [
        thing
        for thing in things
        if SMALLEST - _CUBE <= np.ptp(cubes.centres[thing], axis=0).max() <= LARGEST
    ]

    def with_fragments(thing: Bools) -> Surface:
        own = cubes.centres[thing]
        beyond = (cubes.centres < own.min(axis=0) - _NEAR) | (
            cubes.centres > own.max(axis=0) + _NEAR
        )
        is_kept = is_solid & ~np.isin(pieces, pieces[beyond.any(axis=1)])
        if is_kept.all():
            return surface
        kept = cubes.near(is_kept, surface.vertices)
        for point, normal in planes:
            on_plane = np.abs(surface.vertices @ normal - point @ normal) < 2.5 * _FLAT
            kept[on_plane] &= ~cubes.near(is_wall, surface.vertices[on_plane])
        return _part(surface, kept)

    rivals = [with_fragments(thing) for thing in things]
    rivals = [rival for rival in rivals if len(rival.vertices)]
    if not rivals:
        return None
    body = max(rivals, key=lambda it: judge(it, ROTATIONS).likeness) if rivals[1:] else rivals[0]
    middle = body.vertices[:: len(body.vertices) // 1000 + 1].mean(axis=0)
    normals = [normal * np.sign((middle - point) @ normal) for point, normal in planes]
    return Isolated(
        body, np.reshape(normals, (-1, 3)), 1 - len(body.vertices) / len(surface.vertices)
    )


class _Cubes:
    """The cubes of a grid that hold points, each with their count and their mean."""

    def __init__(self, points: Floats) -> None:
        points = points[(np.abs(points - np.median(points[::16], axis=0)) < _REACH).all(axis=1)]
        self._low = points.min(axis=0, initial=np.inf) - 2 * _CUBE
        self._shape = tuple(((points.max(axis=0) - self._low) // _CUBE).astype(int) + 3)
        self._held, owner, self.counts = np.unique(
            self._index(points), return_inverse=True, return_counts=True
        )
        self.centres = np.stack(
            [np.bincount(owner, axis) / self.counts for axis in points.T], axis=1
        )

    def pieces(self, chosen: Bools) -> Ints:
        """A number for each cube, shared by chosen cubes that touch; 0 for the others."""
        return np.asarray(ndimage.label(self._grid(chosen), _TOUCHING)[0].ravel()[self._held])

    def near(self, chosen: Bools, points: Floats) -> Bools:
        """Whether each point is in a chosen cube, or beside one."""
        return np.asarray(
            ndimage.maximum_filter(self._grid(chosen), 3).ravel()[self._index(points)]
        )

    def _grid(self, chosen: Bools) -> Bools:
        grid = np.zeros(self._shape, dtype=bool)
        grid.ravel()[self._held[chosen]] = True
        return grid

    def _index(self, points: Floats) -> Ints:
        places = ((points - self._low) / _CUBE).clip(0, np.subtract(self._shape, 1)).astype(np.intp)
        return np.asarray(np.ravel_multi_index(tuple(places.T), self._shape))


def _plane(cubes: _Cubes, free: Bools) -> tuple[Floats, Floats, Bools] | None:
    """A point on the largest wall or floor among the free cubes, its normal, and its cubes."""
    centres = cubes.centres[free]
    if len(centres) < _WALL_CUBES:
        return None
    seeds = centres[:: len(centres) // 100 + 1]
    points, normals = _fitted(centres[spatial.KDTree(centres).query(seeds, 25)[1]])
    gaps = np.abs(centres @ normals.T - (points * normals).sum(axis=1))
    # A body that touches or crosses a plane has as much beside it as on it.
    best = (2 * (gaps < _FLAT).sum(axis=0) - (gaps < 4 * _FLAT).sum(axis=0)).argmax()
    point, normal = points[best], normals[best]
    for _ in range(3):
        gap = np.abs((cubes.centres - point) @ normal)
        pieces = cubes.pieces(free & (gap < _FLAT))
        on_plane = (pieces > 0) & (np.bincount(pieces)[pieces] > _WALL_CUBES / 2)
        if not on_plane.any():
            return None
        point, normal = _fitted(cubes.centres[on_plane])
    if on_plane.sum() < max(_WALL_CUBES, 0.7 * np.count_nonzero(free & (gap < 4 * _FLAT))):
        return None
    return point, normal, on_plane


def _fitted(points: Floats) -> tuple[Floats, Floats]:
    """The mean and the unit normal of each set of points, (..., n, 3)."""
    mean = points.mean(axis=-2)
    centred = points - mean[..., None, :]
    return mean, np.linalg.eigh(centred.swapaxes(-1, -2) @ centred)[1][..., 0]
