"""The rearmost depth y at each cell of a grid, from places (u, v) counted in cells."""

import numpy as np
from scipy import ndimage

from ...model.arrays import Floats, Ints

# Skin is one layer: points this far in front of their neighbours belong to another, mm.
_LAYER = 25.0
# Holes up to twice this wide are closed, mm.
_HOLE_RADIUS = 9.0
_TRIANGLES_AT_ONCE = 200_000


def from_triangles(u: Floats, v: Floats, y: Floats, faces: Ints, shape: tuple[int, int]) -> Floats:
    image = np.full(shape[0] * shape[1], -np.inf)
    # A triangle's box holds the cell centres from the least of these up to the greatest.
    next_column = np.ceil(u).clip(0, shape[1]).astype(np.int16)
    next_row = np.ceil(v).clip(0, shape[0]).astype(np.int16)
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
    nearest = np.rint(v).astype(int) * shape[1] + np.rint(u).astype(int)
    rear = np.full(shape, -np.inf)
    np.maximum.at(rear.reshape(-1), nearest, y)
    # Closing hides the chest where it shows between the points of the back.
    span = 2 * max(round(_HOLE_RADIUS / cell), 1) + 1
    skin = ndimage.grey_closing(rear, span, mode="constant", cval=-np.inf)
    on_skin = y > np.maximum(skin, rear).reshape(-1)[nearest] - _LAYER
    covered = np.isfinite(skin) | np.isfinite(rear)
    if not on_skin.any():
        return np.full(shape, np.nan)
    spacing = np.sqrt(covered.sum() / on_skin.sum())
    u, v, y = u[on_skin], v[on_skin], y[on_skin]
    terms = (None, u, v, y, u * u, u * v, v * v, u * y, v * y)
    sums = np.reshape([np.bincount(nearest[on_skin], t, rear.size) for t in terms], (-1, *shape))
    # A faint, wide kernel carries the fit across holes.
    sums = sum(
        share * ndimage.gaussian_filter(sums, sigma, mode="constant", truncate=3, axes=(1, 2))
        for share, sigma in ((1.0, 0.6 * max(spacing, 1)), (1e-3, span / 3))
    )
    return np.where(covered, _planes(sums), np.nan)


def _planes(sums: Floats) -> Floats:
    """Each cell's depth on the plane fitted to the points near it. Their mean would ripple."""
    u, v, y, uu, uv, vv, uy, vy = sums[1:] / np.where(sums[0] > 0, sums[0], np.nan)
    # The small constant levels a plane that too few points hold.
    uu, vv, uv = uu - u * u + 0.01, vv - v * v + 0.01, uv - u * v
    uy, vy = uy - u * y, vy - v * y
    row, column = np.indices(y.shape)
    rise = (vv * uy - uv * vy) * (column - u) + (uu * vy - uv * uy) * (row - v)
    return np.asarray(y + rise / (uu * vv - uv * uv))
