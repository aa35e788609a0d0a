"""A point cloud as triangles that can be shaded and measured."""

from dataclasses import replace

import numpy as np
from scipy import ndimage, sparse

from ...model.arrays import Bools, Floats, Ints
from ...model.surface import Surface
from .depth import DepthMap, depth_map, no_back

_CELL = 2.5
# A step this deep between neighbouring cells is a gap, as between an arm and the trunk, mm.
_GAP = 20.0
_STEEPEST = 2.0
# Pieces with less than this share of the largest one's points are stray fragments.
_FRAGMENT = 0.05
# Skin this far before the back is the front of the body, mm.
_THINNEST = 30.0


def mesh_cloud(points: Floats) -> Surface:
    """The skin as seen from behind and, for a cloud all round the body, from the front too."""
    flip = np.diag([1.0, -1.0, 1.0])
    rear, front = (depth_map(Surface(view), _CELL) for view in (points, points @ flip))
    if np.count_nonzero(rear.y + front.y > _THINNEST) < rear.known.sum() / 2:
        return _sheet(replace(rear, y=np.where(_broad_skin(rear), rear.y, np.nan)), _GAP)
    # The two sheets meet along the outline.
    inside, seam = ndimage.binary_erosion(rear.known), (rear.y - front.y) / 2
    back = _sheet(replace(rear, y=np.where(inside, rear.y, seam)), np.inf)
    chest = _sheet(replace(front, y=np.where(inside, front.y, -seam)), np.inf).transformed(flip)
    return Surface(
        np.r_[back.vertices, chest.vertices], np.r_[back.faces, chest.faces + len(back.vertices)]
    )


def _broad_skin(depth: DepthMap) -> Bools:
    """Without the slivers of arm and clothing that a scanner catches edge-on."""
    facing = np.hypot(*np.gradient(depth.y, depth.cell)) < _STEEPEST
    broad = ndimage.binary_opening(ndimage.binary_fill_holes(facing), iterations=4)
    return np.asarray(ndimage.binary_dilation(broad, iterations=3))


def _sheet(depth: DepthMap, gap: float) -> Surface:
    index = np.arange(depth.y.size, dtype=np.int32).reshape(depth.y.shape)
    a, b, c, d = index[:-1, :-1], index[1:, :-1], index[1:, 1:], index[:-1, 1:]
    # A square is cut along its shorter diagonal, or along the one that it has.
    y = depth.y.ravel()
    along_ac = (np.abs(y[a] - y[c]) <= np.abs(y[b] - y[d])) | np.isnan(y[b] + y[d])
    faces = np.where(
        along_ac[..., None], np.stack([a, b, c, a, c, d], -1), np.stack([a, b, d, b, c, d], -1)
    ).reshape(-1, 3)
    faces = faces[np.ptp(y[faces.T], axis=0) < gap]
    if not len(faces):
        raise no_back()
    _, piece = sparse.csgraph.connected_components(_edges(faces, y.size), directed=False)
    sizes = np.bincount(piece)
    faces = faces[sizes[piece[faces[:, 0]]] >= _FRAGMENT * sizes.max()]

    is_used: Bools = np.bincount(faces.ravel(), minlength=y.size) > 0
    x, z = np.meshgrid(depth.x, depth.z)
    vertices = np.stack([x.ravel(), y, z.ravel()], axis=1)[is_used]
    faces = (is_used.cumsum(dtype=np.int32) - 1)[faces]
    return Surface(_smoothed(vertices, faces), faces)


def _edges(faces: Ints, points: int) -> sparse.csr_array:
    """How many faces share each edge."""
    ends = (faces.ravel(), faces[:, [1, 2, 0]].ravel())
    edges = sparse.csr_array((np.ones(faces.size), ends), shape=(points, points))
    return edges + edges.T


def _smoothed(vertices: Floats, faces: Ints) -> Floats:
    """Without the grid's steps along the rim, and the ripple of its sampling within."""
    edges = _edges(faces, len(vertices))
    rim = (edges == 1).astype(float)
    on_rim = rim.sum(axis=1) > 0
    links = rim + sparse.diags_array(1.0 * ~on_rim) @ edges
    mean = sparse.diags_array(1 / links.sum(axis=1)) @ links
    # Taubin's step back keeps furrows deep. Near the rim the sheet shrinks, or it would fold.
    rates = np.where(edges @ on_rim > 0, 0.6, -0.6)[:, None]
    for _ in range(3):
        vertices = vertices + 0.6 * (mean @ vertices - vertices)
        vertices = vertices + rates * (mean @ vertices - vertices)
    return vertices
