"""Principal axes, by an eigendecomposition on a table's shorter side: faster than an SVD."""

from dataclasses import dataclass

import numpy as np

from ..model.arrays import Floats


def centred(values: Floats) -> tuple[Floats, Floats]:
    """The rows less their mean, and that mean. A constant column becomes exactly zero."""
    mean = values[0] + (values - values[0]).mean(axis=0)
    return values - mean, mean


def principal_axes(table: Floats) -> tuple[Floats, Floats]:
    """The directions of spread as columns, largest first, and the sum of squares along each."""
    wide = table.shape[1] > len(table)
    squares, vectors = np.linalg.eigh(table @ table.T if wide else table.T @ table)
    kept = np.flatnonzero(squares > 1e-12 * squares.max(initial=0))[::-1]
    squares, vectors = squares[kept], vectors[:, kept]
    return (table.T @ vectors / np.sqrt(squares) if wide else vectors), squares


@dataclass(frozen=True)
class ThinSVD:
    """A table as `basis @ diag(sqrt(squares)) @ axes.T`, without its empty directions."""

    basis: Floats
    squares: Floats
    axes: Floats

    @classmethod
    def of(cls, table: Floats) -> "ThinSVD":
        if table.shape[1] > len(table):
            basis, squares = principal_axes(table.T)
            return cls(basis, squares, table.T @ basis / np.sqrt(squares))
        axes, squares = principal_axes(table)
        return cls(table @ axes / np.sqrt(squares), squares, axes)


@dataclass(frozen=True)
class Components:
    """A table's mean row and its leading principal axes. A missing value counts as the mean."""

    mean: Floats
    axes: Floats

    @classmethod
    def of(cls, table: Floats, count: int) -> "Components":
        mean = np.nansum(table, axis=0) / np.isfinite(table).sum(axis=0).clip(1)
        axes = principal_axes(np.nan_to_num(table - mean))[0][:, :count]
        # Stored fits rely on the signs, which linear algebra libraries do not agree on.
        axes = axes * np.sign(np.sqrt(np.arange(len(axes)) + 1) @ axes)
        return cls(mean, axes if axes.size else np.zeros((len(mean), 1)))

    def scores(self, rows: Floats) -> Floats:
        return np.asarray(np.nan_to_num(rows - self.mean) @ self.axes)

    def rows(self, scores: Floats) -> Floats:
        return np.asarray(self.mean + scores @ self.axes.T)
