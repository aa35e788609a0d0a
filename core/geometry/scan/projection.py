"""The rearmost depth y at each cell of a grid, from places (u, v) counted in cells."""

import numpy as np
from scipy import ndimage

from ...model.arrays import Floats, Ints

# Skin is one layer: points this far from their neighbours belong to another, mm.
_LAYER = 25.0
# Holes up to this radius are closed: the least, and the most for a sparse cloud, mm.
_HOLE_RADIUS = (9.0, 30.0)
_TRIANGLES_AT_ONCE = 200_000


def from_triangles(u: Floats, v: Floats, y: Floats, faces: Ints, shape: tuple[int, int]) -> Floats:
    image = np.full(shape[0] * shape[1], -np.inf)
    # A triangle's box holds the cell centres from the least of these up to the greatest.
    next_column = np.ceil(u).clip(0, shape[1]).astype(np.int16)
    next_row = np.ceil(v).clip(0, shape[0]).astype(np.int16)
    # A triangle whose corners all lie beyond one edge of the grid is dropped unopened.
    edges = (u < 0, v < 0, u > shape[1], v > shape[0])
    beyond = sum(past.view(np.uint8) << bit for bit, past in enumerate(edges))
    if np.any(beyond):
        first, second, third = np.take(beyond, faces).T
        faces = faces[first & second & third == 0]
    for start in range(0, len(faces), _TRIANGLES_AT_ONCE):
        corners = np.ascontiguousarray(faces[start : start + _TRIANGLES_AT_ONCE].T, dtype=np.intp)
        columns, rows = next_column[corners], next_row[corners]
        left, low = columns.min(axis=0), rows.min(axis=0)
        width = (columns.max(axis=0) - left).astype(np.intp)
        cells = width * (rows.max(axis=0) - low)
        seen = np.flatnonzero(cells)
        # Huge triangles are taken a few at a time, so that memory stays bounded.
        for batch in np.array_split(seen, int(cells.sum()) // 1_000_000 + 1):
            counts = cells[batch]
            owner = np.repeat(batch, counts)
            place = np.arange(len(owner)) - np.repeat(counts.cumsum() - counts, counts)
            row, column = np.divmod(place, width[owner])
            row, column = row + low[owner], column + left[owner]
            held = corners[:, owner]
            du, dv = u[held] - column, v[held] - row
            weights = du[[1, 2, 0]] * dv[[2, 0, 1]] - du[[2, 0, 1]] * dv[[1, 2, 0]]
            with np.errstate(divide="ignore", invalid="ignore"):
                weights /= weights.sum(axis=0)
                inside = weights.min(axis=0) >= -1e-9
                depth = (weights * y[held]).sum(axis=0)
            np.maximum.at(image, (row * shape[1] + column)[inside], depth[inside])
    return np.where(np.isfinite(image), image, np.nan).reshape(shape)


def from_points(u: Floats, v: Floats, y: Floats, shape: tuple[int, int], cell: float) -> Floats:
    inside = (u >= 0) & (v >= 0) & (u < shape[1] - 1) & (v < shape[0] - 1)
    u, v, y = u[inside], v[inside], y[inside]
    if not len(y):
        return np.full(shape, np.nan)
    nearest = np.rint(v).astype(int) * shape[1] + np.rint(u).astype(int)
    rear = np.full(shape, -np.inf)
    np.maximum.at(rear.reshape(-1), nearest, y)
    box = np.ptp(np.percentile([u[::7], v[::7]], [2, 98], axis=1), axis=0)
    radius = round(np.clip(3 * np.sqrt(box.prod() / len(y)) * cell, *_HOLE_RADIUS) / cell)
    # Closing hides the chest where it shows between the points of the back; opening drops specks.
    skin = ndimage.grey_closing(np.pad(rear, radius, constant_values=-np.inf), 2 * radius + 1)
    skin = ndimage.grey_opening(skin, radius // 2 * 2 + 1)[radius:-radius, radius:-radius]
    on_skin = np.abs(y - skin.reshape(-1)[nearest]) < _LAYER
    u, v, y, nearest = u[on_skin], v[on_skin], y[on_skin], nearest[on_skin]

    terms = (np.ones_like(y), u, v, y, u * u, u * v, v * v, u * y, v * y)
    sums = np.stack([np.bincount(nearest, term, rear.size).reshape(shape) for term in terms])
    spacing = np.sqrt(np.isfinite(skin).sum() / max(len(y), 1))
    near, far = (
        ndimage.gaussian_filter(sums, sigma, mode="constant", truncate=3, axes=(1, 2))
        for sigma in (0.6 * max(spacing, 1), 0.7 * radius)
    )
    # The faint, wide kernel carries the fit across holes.
    return np.where(np.isfinite(skin), _planes(near + 1e-3 * far), np.nan)


def _planes(sums: Floats) -> Floats:
    """Each cell's depth on the plane fitted to the points near it. Their mean would ripple."""
    u, v, y, uu, uv, vv, uy, vy = sums[1:] / np.where(sums[0] > 0, sums[0], np.nan)
    # The small constant levels a plane that too few points hold.
    uu, vv, uv = uu - u * u + 0.01, vv - v * v + 0.01, uv - u * v
    uy, vy = uy - u * y, vy - v * y
    row, column = np.indices(y.shape)
    rise = (vv * uy - uv * vy) * (column - u) + (uu * vy - uv * uy) * (row - v)
    return np.asarray(y + rise / (uu * vv - uv * uv))
