"""Squared distances a block of rows at a time, with ties that rounding cannot break."""

from collections.abc import Iterator

import numpy as np

from ...model.arrays import Floats, Ints

BLOCK_ENTRIES = 2**19
# Distances that agree to this share of their terms' size are tied.
ROUNDING = 1e-13


def row_blocks(count: int, most: int | None = None) -> Iterator[slice]:
    """Runs of rows of a `count` x `count` table, each small enough to stay in the cache."""
    step = min(max(BLOCK_ENTRIES // count, 64), most or count)
    return (slice(start, min(start + step, count)) for start in range(0, count, step))


class Distances:
    """Squared Euclidean distances between the rows of an array, by one matrix product."""

    def __init__(self, points: Floats) -> None:
        # The origin is a central case, not the mean, which one outlier could drag away.
        centred = points - points.mean(axis=0)
        centred = points - points[np.einsum("ij,ij->i", centred, centred).argmin()]
        self._centred = centred
        self._norms = np.einsum("ij,ij->i", centred, centred)[:, None]
        ones = np.ones_like(self._norms)
        self._left = np.concatenate([-2 * centred, self._norms, ones], axis=1)
        self._right = np.concatenate([centred, ones, self._norms], axis=1)

    def __len__(self) -> int:
        return len(self._centred)

    def to(self, others: Ints) -> Floats:
        """From each case to the cases named in its row of `others`."""
        steps = self._centred[others] - self._centred[:, None]
        return np.asarray(np.einsum("ijk,ijk->ij", steps, steps))

    def between(self, rows: slice, columns: Ints | slice = slice(None)) -> Floats:
        return np.asarray(self._left[rows] @ self._right[columns].T)

    def tied_up_to(self, rows: slice, distances: Floats) -> Floats:
        """The largest values that still tie with these distances from the cases in `rows`."""
        return np.asarray(distances + ROUNDING * (self._norms[rows] + np.abs(distances)))

    def nearest(self, rows: slice, table: Floats, count: int) -> Ints:
        """The columns of the `count` least entries in each row of `table`.

        Ties go to the earlier case. A row that runs out of finite entries names its own case.
        """
        own = np.arange(rows.start, rows.stop)
        last = min(count, table.shape[1]) - 1
        cutoff = self.tied_up_to(rows, np.partition(table, last)[:, last, None])
        contending = np.asarray((table <= np.minimum(cutoff, np.finfo(float).max)).any(axis=0))
        contending[0] = True  # never an empty table
        columns = np.flatnonzero(contending)
        table = table.take(columns, axis=1)
        found = np.empty((len(own), count), dtype=np.intp)
        for rank in range(count):
            least = table.min(axis=1, keepdims=True)
            first = (table <= self.tied_up_to(rows, least)).argmax(axis=1)
            found[:, rank] = np.where(np.isfinite(least[:, 0]), columns[first], own)
            table[own - rows.start, first] = np.inf
        return found
