"""The body as seen from behind: how far back the skin lies at each (x, z)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage

from ...model.arrays import Bools, Floats, Ints
from ...model.errors import InputError
from ...model.surface import Surface

# Nothing farther than this from the middle of a scan is part of the patient, mm.
_REACH = 1500.0
# Skin is one layer: points this far in front of their neighbours belong to another, mm.
_LAYER = 25.0
# Holes up to twice this wide are closed, mm.
_HOLE_RADIUS = 9.0
_TRIANGLES_AT_ONCE = 200_000


@dataclass(frozen=True, eq=False)
class DepthMap:
    """Rows run up (+z) and columns to the patient's left (+x). NaN is no skin."""

    y: Floats
    # The (x, z) of the first cell's centre, and the cells' size, mm.
    corner: Floats
    cell: float

    @cached_property
    def x(self) -> Floats:
        return np.asarray(self.corner[0] + self.cell * np.arange(self.y.shape[1]))

    @cached_property
    def z(self) -> Floats:
        return np.asarray(self.corner[1] + self.cell * np.arange(self.y.shape[0]))

    @cached_property
    def known(self) -> Bools:
        return np.isfinite(self.y)

    @cached_property
    def points(self) -> Floats:
        rows, columns = np.nonzero(self.known)
        return np.stack([self.x[columns], self.y[rows, columns], self.z[rows]], axis=1)

    def sample(self, image: Floats, x: Floats, z: Floats) -> Floats:
        """An image on this map's grid, interpolated at (x, z); beyond it, its edge."""
        at = np.array(np.broadcast_arrays(z - self.corner[1], x - self.corner[0])) / self.cell
        return np.asarray(ndimage.map_coordinates(image, at, order=1, mode="nearest"))


def depth_map(surface: Surface, cell: float, window: Floats | None = None) -> DepthMap:
    """`window` is [[x, z], [x, z]], the low and the high corner; by default, the whole body."""
    x, y, z = surface.vertices.T
    if window is None:
        middle = np.median(surface.vertices[:: len(x) // 1000 + 1], axis=0)[[0, 2]]
        bounds = np.array([[x.min(), z.min()], [x.max(), z.max()]])
        window = bounds.clip(middle - _REACH, middle + _REACH) + np.array([[-cell], [cell]])
    columns, rows = (np.ceil((window[1] - window[0]) / cell).astype(int) + 1).tolist()
    u, v = (x - window[0, 0]) / cell, (z - window[0, 1]) / cell
    if surface.is_cloud:
        image = _splatted(u, v, y, (rows, columns), cell)
    else:
        image = _rasterised(u, v, y, surface.faces, (rows, columns))
    return DepthMap(image, window[0], cell)


def depth_gaps(surface: Surface, points: Floats) -> Floats:
    """How far each point is before or behind the back, mm; infinite where there is none."""
    flat, cell = points[:, [0, 2]], 5.0
    window = np.array([flat.min(axis=0) - 3 * cell, flat.max(axis=0) + 3 * cell])
    depth = depth_map(surface, cell, window.clip(flat[0] - _REACH, flat[0] + _REACH))
    skin = np.where(depth.known, depth.y, blurred(depth.y, 1.0))
    gaps = np.abs(depth.sample(skin, flat[:, 0], flat[:, 1]) - points[:, 1])
    return np.where(np.isnan(gaps), np.inf, gaps)


def no_back() -> InputError:
    return InputError(
        "No back was found on this surface.",
        "It should show a standing trunk from the neck to the pelvis; check --units and --axes.",
    )


def blurred(image: Floats, sigma: float | tuple[float, float]) -> Floats:
    """A Gaussian mean of the known cells. It reaches a little way into the unknown ones."""
    known = np.isfinite(image)
    weight = ndimage.gaussian_filter(known.astype(float), sigma, mode="constant", truncate=3)
    total = ndimage.gaussian_filter(np.where(known, image, 0), sigma, mode="constant", truncate=3)
    return np.asarray(total / np.where(weight > 0, weight, np.nan))


def _rasterised(u: Floats, v: Floats, y: Floats, faces: Ints, shape: tuple[int, int]) -> Floats:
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


def _splatted(u: Floats, v: Floats, y: Floats, shape: tuple[int, int], cell: float) -> Floats:
    inside = (u >= 0) & (v >= 0) & (u < shape[1] - 1) & (v < shape[0] - 1)
    u, v, y = u[inside], v[inside], y[inside]
    nearest = np.rint(v).astype(int) * shape[1] + np.rint(u).astype(int)
    rear = np.full(shape, -np.inf)
    np.maximum.at(rear.reshape(-1), nearest, y)
    # Closing hides the chest where it shows between the points of the back.
    span = 2 * max(round(_HOLE_RADIUS / cell), 1) + 1
    skin = ndimage.grey_closing(rear, span, mode="constant", cval=-np.inf)
    on_skin = y > np.maximum(skin, rear).reshape(-1)[nearest] - _LAYER
    u, v, y = u[on_skin], v[on_skin], y[on_skin]

    column, row = u.astype(int), v.astype(int)
    weight, total = np.zeros((2, rear.size))
    for right, up in np.ndindex(2, 2):
        share = (1 - np.abs(u - column - right)) * (1 - np.abs(v - row - up))
        index = (row + up) * shape[1] + column + right
        weight += np.bincount(index, share, rear.size)
        total += np.bincount(index, share * y, rear.size)
    image = (total / np.where(weight > 0, weight, np.nan)).reshape(shape)
    image = np.where(np.isnan(image), blurred(image, span / 4), image)
    return np.where(np.isfinite(skin) | np.isfinite(rear), image, np.nan)
