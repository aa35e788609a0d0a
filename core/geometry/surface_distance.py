"""How far one surface lies from another."""

import numpy as np

from ..model.arrays import Bools, Floats, Ints
from ..model.errors import InputError
from ..model.surface import Surface

# Faces are found by their centres, so longer ones than this are entered in pieces.
_PIECE_MM = 12.0
_MAX_EXTRA_PIECES = 500_000
_FEW_CANDIDATES, _MANY_CANDIDATES = 3, 16
_TOLERANCE_MM = 0.02
_BLOCK = 16_384
_TINY = 1e-12


def signed_distance(surface: Surface, reference: Surface) -> Floats:
    """(vertices,) mm from `surface` to `reference`: positive outside, NaN past its open edges."""
    if reference.is_cloud:
        raise InputError("A point cloud has no inside or outside.", "Compare with a mesh.")
    points, search = surface.vertices, _FaceSearch(reference)
    distances = np.empty(len(points))
    for first in range(0, len(points), _BLOCK):
        block = points[first : first + _BLOCK]
        found, doubtful = search.distances(block, _FEW_CANDIDATES)
        if doubtful.any():
            found[doubtful] = search.distances(block[doubtful], _MANY_CANDIDATES)[0]
        distances[first : first + _BLOCK] = found
    return distances


class _FaceSearch:
    """From here on, vectors have their coordinates on the first axis, where numpy is fastest."""

    def __init__(self, reference: Surface) -> None:
        from scipy.spatial import cKDTree

        self._vertices = np.ascontiguousarray(reference.vertices.T)
        self._faces = reference.faces
        centres, self._owners = _face_pieces(self._vertices.take(self._faces.T, axis=1))
        self._tree = cKDTree(centres.T, leafsize=32, balanced_tree=False, compact_nodes=False)
        normals = _area_normals(reference)
        self._normals = normals / (np.sqrt(_dot(normals, normals)) + _TINY)
        self._on_rim = _rim(reference)

    def distances(self, points: Floats, candidates: int) -> tuple[Floats, Bools]:
        """To the best of the faces with the nearest centres, and whether more might be better."""
        ranks = range(1, min(candidates, len(self._owners)) + 1)
        to_centres, pieces = self._tree.query(points, ranks)
        faces = self._faces[self._owners[pieces]].T
        corners = self._vertices.take(faces, axis=1)
        corners = corners - points.T[:, None, None].astype(np.result_type(corners, np.float32))
        weights = _nearest_weights(corners)
        offsets = -(corners * weights).sum(axis=1)
        best = ..., _dot(offsets, offsets).argmin(axis=0), np.arange(len(points))
        offset, weights, face = offsets[best], weights[best], faces[best]

        length = np.sqrt(_dot(offset, offset))
        outwards = _dot(offset, (self._normals[:, face] * weights).sum(axis=1))
        slant = length - np.abs(outwards)
        at_rim = _dot(weights, self._on_rim[face]) > 0.999
        beyond = at_rim & (slant > 0.02 * length + _TOLERANCE_MM)
        doubtful = (weights.min(axis=0) == 0) & (slant > _TOLERANCE_MM)
        # Far past an open edge, more candidates would only say the same.
        doubtful &= ~(beyond & (to_centres[:, 0] > _PIECE_MM))
        return np.where(beyond, np.nan, np.copysign(length, outwards)), doubtful


def _dot(first: Floats, second: Floats | Bools) -> Floats:
    return np.asarray(first[0] * second[0] + first[1] * second[1] + first[2] * second[2])


def _nearest_weights(corners: Floats) -> Floats:
    """Barycentric weights of the point nearest the origin, for (xyz, corner, ...) triangles."""
    following = np.roll(corners, -1, axis=1)
    edges = following - corners
    along = np.clip(-_dot(corners, edges) / (_dot(edges, edges) + _TINY), 0, 1)
    feet = corners + along * edges
    nearest = np.equal.outer(np.arange(3), _dot(feet, feet).argmin(axis=0))
    on_edge = nearest * (1 - along) + np.roll(nearest * along, 1, axis=0)

    normal = np.cross(edges[:, 0], edges[:, 1], axis=0)
    areas = np.roll(_dot(np.cross(corners, edges, axis=0), normal), -1, axis=0)
    inside = (areas > 0).all(axis=0)
    return np.where(inside, areas / np.where(inside, areas.sum(axis=0), 1), on_edge)


def _face_pieces(corners: Floats) -> tuple[Floats, Ints]:
    """The centres of the faces, long ones halved until they are short, and the face of each."""
    faces = np.arange(corners.shape[-1])
    centres, owners = [], []
    allowance = _MAX_EXTRA_PIECES
    while len(faces):
        edges = np.roll(corners, -1, axis=1) - corners
        squares = _dot(edges, edges)
        long = squares.max(axis=0) > _PIECE_MM**2
        allowance -= int(long.sum())
        long &= allowance >= 0
        centres.append(corners.mean(axis=1)[:, ~long])
        owners.append(faces[~long])
        turned = (squares[:, long].argmax(axis=0) + np.arange(3)[:, None]) % 3
        a, b, c = np.take_along_axis(corners[..., long], turned[None], axis=1).swapaxes(0, 1)
        corners = np.concatenate([np.stack([end, (a + b) / 2, c], 1) for end in (a, b)], axis=-1)
        faces = np.tile(faces[long], 2)
    return np.concatenate(centres, axis=1), np.concatenate(owners)


def _area_normals(surface: Surface) -> Floats:
    """At each vertex, the sum of its faces' normals, each as long as twice the face's area."""
    a, b, c = (surface.vertices.T.take(corner, axis=1) for corner in surface.faces.T)
    corners, count = surface.faces.T.ravel(), len(surface.vertices)
    normals = np.cross(b - a, c - a, axis=0)
    return np.array([np.bincount(corners, np.tile(axis, 3), count) for axis in normals], float)


def _rim(surface: Surface) -> Bools:
    """The vertices on open edges. Around any other, each neighbour leads once and trails once."""
    faces = surface.faces
    leads = np.roll(faces, -1, axis=1).astype(float) - np.roll(faces, 1, axis=1)
    return np.asarray(np.bincount(faces.ravel(), leads.ravel(), len(surface.vertices)) != 0)
