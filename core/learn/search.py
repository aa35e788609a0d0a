"""Distances and nearest neighbours, in blocks. Equal distances break by case order."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from ..model.arrays import Floats, Ints
from .method import Kernel

_BLOCK_CELLS = 1_000_000


def row_blocks(rows: int, width: int) -> Iterator[slice]:
    """Slices of `rows`, each small enough that a table `width` wide takes a few megabytes."""
    step = max(1, _BLOCK_CELLS // max(width, 1))
    return (slice(start, min(start + step, rows)) for start in range(0, rows, step))


def squared_norms(points: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->i", points, points))


def quick_squared_distances(queries: Floats, points: Floats) -> Floats:
    """By one matrix product: for centred points, and not exact enough to settle a tie."""
    squared = (-2 * queries) @ points.T
    squared += squared_norms(points)
    squared += squared_norms(queries)[:, None]
    return np.asarray(np.maximum(squared, 0, out=squared))


@dataclass(frozen=True)
class NeighborIndex:
    """Points to search among, by Euclidean distance or that of a kernel's feature space.

    Kernels see the points centred and scaled to a mean squared norm of 1, so units do not matter.
    """

    points: Floats
    kernel: Kernel | None = None
    degree: int = 3

    def distances(self, queries: Floats) -> Floats:
        """(queries, points), for queries as wide as the points."""
        table = np.empty((len(queries), len(self.points)))
        for rows in row_blocks(*table.shape):
            table[rows] = self._exact(queries[rows])
        return table

    def nearest(self, queries: Floats, k: int) -> tuple[Ints, Floats]:
        """The indices of each query's nearest points, and their distances: both (queries, k)."""
        indices = np.empty((len(queries), k), dtype=np.intp)
        distances = np.empty((len(queries), k))
        for rows in row_blocks(len(queries), len(self.points)):
            block = queries[rows]
            if self.kernel is None and len(block) > 8:
                shortlist = self._shortlist(block, k)
                table = cdist(block, self.points[shortlist])
            else:
                shortlist, table = np.arange(len(self.points)), self._exact(block)
            order = _smallest(table, k)
            indices[rows] = shortlist[order]
            distances[rows] = np.take_along_axis(table, order, axis=1)
        return indices, distances

    def _shortlist(self, queries: Floats, k: int) -> Ints:
        """Every point that, allowing for rounding, may be among some query's k nearest."""
        centre = self.points.mean(axis=0)
        queries, points = queries - centre, self.points - centre
        squared = quick_squared_distances(queries, points)
        rounding = 1e-10 * (squared_norms(queries) + squared_norms(points).max())
        reach = np.partition(squared, k - 1, axis=1)[:, k - 1] + rounding
        return np.flatnonzero((squared <= reach[:, None]).any(axis=0))

    def _exact(self, queries: Floats) -> Floats:
        if self.kernel is None:
            return np.asarray(cdist(queries, self.points))
        centre = self.points.mean(axis=0)
        norms = squared_norms(self.points - centre)
        scale = norms.mean() or 1.0
        squared = cdist(queries, self.points, "sqeuclidean") / scale
        if self.kernel == "rbf":
            squared = -2 * np.expm1(-squared)
        elif self.kernel == "polynomial":
            # Products come from the exact distances, so that equal points tie exactly.
            own = 1 + squared_norms(queries - centre)[:, None] / scale
            other = 1 + norms / scale
            shared = (own + other - squared) / 2
            squared = own**self.degree + other**self.degree - 2 * shared**self.degree
        return np.asarray(np.sqrt(np.maximum(squared, 0)))


def _smallest(table: Floats, k: int) -> Ints:
    """The columns of each row's k smallest values, in order, with ties to the earlier column."""
    if k == 1:
        return np.asarray(table.argmin(axis=1)[:, None])
    rows, columns = np.nonzero(table <= np.partition(table, k - 1, axis=1)[:, k - 1, None])
    order = np.lexsort((table[rows, columns], rows))
    starts = np.searchsorted(rows, np.arange(len(table)))
    return np.asarray(columns[order][starts[:, None] + np.arange(k)])
