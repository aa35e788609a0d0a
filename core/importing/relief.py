"""Flat pictures of a scan, on which a person can judge its curve, or crop it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from ..geometry.scan.back import Back
from ..geometry.scan.depth import DepthMap, blurred, scattered
from ..geometry.scan.isolation import without_empty_pixels
from ..io.meshes.reading import Box, SurfaceFile, recent_mesh
from ..model.arrays import Bools, Floats
from ..model.frame import Frame
from ..model.surface import Surface, SurfaceSource

RAKING, CURVATURE, COLOURS = STYLES = "Raking light", "Curvature", "Colours"
# (rows, columns, RGBA), on a depth map's grid or a finer one over the same area.
Picture = NDArray[np.uint8]

_SHADOW, _LIT = (38, 32, 32), (255, 243, 232)
_FURROW, _FLAT, _RIDGE = (118, 84, 168), (240, 238, 235), (184, 164, 128)


@dataclass(frozen=True, eq=False)
class Relief:
    back: Back
    # By style. Only a scan that has colours has that picture.
    pictures: dict[str, Picture]

    @classmethod
    def of(cls, source: SurfaceSource, *, colours: bool = True) -> "Relief":
        """This reads the surface."""
        file = source if isinstance(source, SurfaceFile) else None
        surface = file.unmeshed() if file else source.load()
        back = Back(surface)
        pictures = {RAKING: _raking(back.depth), CURVATURE: _curvature(back.depth)}
        if colours and surface.colours is not None:
            painted = file.painted() if file and not surface.is_cloud else surface
            pictures[COLOURS] = _colours(back.depth, painted)
        return cls(back, pictures)


@dataclass(frozen=True, eq=False)
class Overview:
    """All that a scan's file holds, in LPS mm as it stood. Boxes are low and high corners."""

    frame: Frame
    bounds: Floats
    crop: Floats
    # As an X-ray would show it within `bounds`. Rows run up, and columns along x, or along y.
    pictures: tuple[Picture, ...]

    @classmethod
    def of(cls, source: SurfaceFile) -> "Overview":
        frame = source.frame
        assert frame
        whole = without_empty_pixels(recent_mesh(source.path, source.checksum).surface)
        points = frame.to_patient(scattered(whole, 200_000))
        bounds = np.percentile(points, [0.1, 99.9], axis=0) + np.array([[-50], [50]])
        crop = np.sort(frame.to_patient(np.array(source.crop)), axis=0) if source.crop else bounds
        cells = np.ceil(150 * np.ptp(bounds, axis=0) / np.ptp(bounds, axis=0).max()).astype(int)
        pictures = []
        for axes in ([2, 0], [2, 1]):
            counts = np.histogramdd(points[:, axes], cells[axes], bounds.T[axes].tolist())[0]
            shares = np.log1p(counts) / np.log1p(counts.max())
            pictures.append(_ramp(shares, ((200, 190, 182), (90, 74, 66)), counts > 0))
        return cls(frame, bounds, crop, tuple(pictures))

    def in_file(self, box: Floats) -> Box:
        return tuple(map(tuple, self.frame.from_patient(box).tolist()))


def _raking(depth: DepthMap) -> Picture:
    """Lit from the left, with most of the body's roundness taken out, or half would be dark."""
    up, across = np.gradient(blurred(depth.y, 2 / depth.cell), depth.cell)
    slope = (-across - 0.3 * up).clip(-1.5, 1.5)
    light = 0.58 + 0.42 * np.tanh(3.2 * (slope - 0.85 * blurred(slope, 25 / depth.cell)))
    return _ramp(light, (_SHADOW, _LIT), depth.known)


def _curvature(depth: DepthMap) -> Picture:
    """Across the back. A radius of 70 mm, hollow or round, is three quarters of full colour."""
    slope = np.gradient(blurred(depth.y, 5 / depth.cell), depth.cell, axis=1)
    bend = np.gradient(slope, depth.cell, axis=1) / (1 + slope**2) ** 1.5
    # Smoothing bends the skin at its edge.
    bend *= (2 * blurred(depth.known * 1.0, 8 / depth.cell) - 1).clip(0) ** 3
    return _ramp(0.5 + 0.5 * np.tanh(70 * bend), (_RIDGE, _FLAT, _FURROW), depth.known)


def _ramp(shares: Floats, colours: tuple[tuple[int, int, int], ...], known: Bools) -> Picture:
    stops, shares = np.linspace(0, 1, len(colours)), np.nan_to_num(shares, nan=0.5)
    channels = [np.interp(shares, stops, channel) for channel in zip(*colours, strict=True)]
    return np.dstack([*channels, 255 * known]).astype(np.uint8)


def _colours(depth: DepthMap, surface: Surface) -> Picture:
    """At half the cells' size, so that a pen's line shows."""
    assert surface.colours is not None
    y = depth.y.repeat(2, axis=0).repeat(2, axis=1)
    known = np.isfinite(y)
    z, x = depth.corner[::-1, None] + depth.cell * (np.array(known.nonzero()) - 0.5) / 2
    tree = KDTree(surface.vertices, balanced_tree=False, compact_nodes=False)
    picture = np.zeros((*y.shape, 4), np.uint8)
    picture[known, :3] = surface.colours[tree.query(np.c_[x, y[known], z])[1]]
    picture[known, 3] = 255
    return picture
