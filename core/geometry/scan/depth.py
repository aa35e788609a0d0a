"""The body as seen from behind: how far back the skin lies at each (x, z)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage

from ...model.arrays import Bools, Floats
from ...model.errors import Cure, InputError, Option
from ...model.surface import Surface
from .projection import from_points, from_triangles

# No part of a patient is farther than these from the scan's middle, or from its bulk, mm.
_REACH, _STRAY = 2000.0, 200.0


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
        sample = surface.vertices[:: len(x) // 2000 + 1, [0, 2]]
        low, middle, high = np.percentile(sample, [1, 50, 99], axis=0)
        bounds = np.array([[x.min(), z.min()], [x.max(), z.max()]])
        # Stray points must not make the map huge.
        bounds = bounds.clip(low - _STRAY, high + _STRAY).clip(middle - _REACH, middle + _REACH)
        window = bounds + np.array([[-cell], [cell]])
    columns, rows = (np.ceil((window[1] - window[0]) / cell).astype(int) + 1).tolist()
    u, v = (x - window[0, 0]) / cell, (z - window[0, 1]) / cell
    if surface.is_cloud:
        image = from_points(u, v, y, (rows, columns), cell)
    else:
        image = from_triangles(u, v, y, surface.faces, (rows, columns))
    return DepthMap(image, window[0], cell)


def thinned(surface: Surface) -> Surface:
    """The surface itself if it is small, and otherwise enough of its points for a coarse look."""
    if len(surface.faces) > 100_000 or (surface.is_cloud and len(surface.vertices) > 30_000):
        return Surface(scattered(surface, 30_000 if surface.is_cloud else 60_000))
    return surface


def scattered(surface: Surface, count: int) -> Floats:
    """That many points spread evenly over a mesh, or at most that many of a cloud's own."""
    random = np.random.default_rng(0)
    if surface.is_cloud:
        total = len(surface.vertices)
        return surface.vertices[random.choice(total, min(count, total), replace=False)]
    # A few huge triangles, as a wall may have, are lost only on a very dense mesh.
    faces = surface.faces[:: len(surface.faces) // 200_000 * 2 + 1]
    a, b, c = surface.vertices[faces.T]
    areas = np.linalg.norm(np.cross(b - a, c - a), axis=1).cumsum()
    chosen = areas.searchsorted(np.linspace(0, areas[-1], count, endpoint=False))
    s, t = np.sort(random.random((2, count, 1)), axis=0)
    return np.asarray(s * a[chosen] + (t - s) * b[chosen] + (1 - t) * c[chosen])


def depth_gaps(surface: Surface, points: Floats) -> Floats:
    """How far each point is before or behind the back, mm; infinite where there is none."""
    flat, cell = points[:, [0, 2]], 5.0
    window = np.array([flat.min(axis=0) - 3 * cell, flat.max(axis=0) + 3 * cell])
    depth = depth_map(surface, cell, window.clip(flat[0] - _REACH, flat[0] + _REACH))
    skin = np.where(depth.known, depth.y, blurred(depth.y, 1.0))
    gaps = np.abs(depth.sample(skin, flat[:, 0], flat[:, 1]) - points[:, 1])
    return np.where(np.isnan(gaps), np.inf, gaps)


def is_mirror_image(surface: Surface, points: Floats) -> bool:
    """Whether a curve's points lie on the skin far better with right and left swapped."""
    own, mirrored = (np.mean(depth_gaps(surface, points * (side, 1, 1))) for side in (1, -1))
    return bool(mirrored < 1.0 and own > 2 * mirrored + 0.5)


def no_back() -> InputError:
    wanted = "It should show a standing trunk from the neck to the pelvis; check "
    cure = Cure(wanted, Option("units"), " and ", Option("axes"), ".")
    return InputError("No back was found on this surface.", cure)


def blurred(image: Floats, sigma: float | tuple[float, float]) -> Floats:
    """A Gaussian mean of the known cells. It reaches a little way into the unknown ones."""
    known = np.isfinite(image)
    weight = ndimage.gaussian_filter(known.astype(float), sigma, mode="constant", truncate=3)
    total = ndimage.gaussian_filter(np.where(known, image, 0), sigma, mode="constant", truncate=3)
    return np.asarray(total / np.where(weight > 0, weight, np.nan))
