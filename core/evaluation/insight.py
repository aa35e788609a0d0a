"""What a metric does to one cohort: its weights and modes, a case's impostors, and a flat map."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..learn.method import Kernel
from ..model.arrays import Bools, Floats, Ints
from ..model.errors import InputError
from .dataset import Dataset
from .fitting import features

# Modes with less of the distance than this are rounding.
_NEGLIGIBLE = 1e-9

# In squared distance. Methods offer no other: a margin only rescales the metric.
MARGIN = 1.0

# Up to this many cases the scaling is exact. Above it, the rest are placed among this many.
LANDMARKS = 400


@dataclass(frozen=True, eq=False)
class MetricInsight:
    dataset: Dataset
    # L, with a column for each input. None is the Euclidean metric.
    components: Floats | None = None
    with_length: bool = False

    @cached_property
    def inputs(self) -> Floats:
        """Centred: the curve's coordinates, then any attributes and the trunk's length."""
        inputs = features(self.dataset, self.dataset, self.with_length)
        return np.asarray(inputs - inputs.mean(axis=0))

    @cached_property
    def mapped(self) -> Floats:
        """The cases, placed so that Euclidean distance between them is the metric's."""
        return self.inputs if self.components is None else self.inputs @ self.components.T

    @cached_property
    def _shares(self) -> Floats:
        # The diagonal of S M S, where S is the square root of the inputs' covariance. It is
        # never negative, adds up to the mean squared distance, and for M = I is the variance.
        cases, spreads, axes = np.linalg.svd(self.inputs, full_matrices=False)
        varying = spreads > _NEGLIGIBLE * spreads[0]
        weights = ((self.mapped.T @ cases[:, varying] @ axes[varying]) ** 2).sum(axis=0)
        if not weights.any():
            raise InputError("Every case has the same inputs.", "A metric needs cases that differ.")
        return np.asarray(weights / weights.sum())

    @property
    def curve_shares(self) -> Floats:
        """(points, 3): the share of the distance that each coordinate accounts for."""
        return self._shares[: 3 * self.dataset.points].reshape(-1, 3)

    @property
    def attribute_shares(self) -> dict[str, float]:
        shares, curve = {}, 3 * self.dataset.points
        start = curve
        for name, values in self.dataset.attributes.items():
            alone = replace(self.dataset, attributes={name: values}, skins=None)
            end = start + features(alone, alone).shape[1] - curve
            shares[name], start = float(self._shares[start:end].sum()), end
        if self.dataset.skins is not None:
            shares["surface"] = float(self._shares[start : -1 if self.with_length else None].sum())
        return shares | ({"trunk length": float(self._shares[-1])} if self.with_length else {})

    @cached_property
    def _modes(self) -> tuple[Floats, Floats]:
        scores, spreads, _ = np.linalg.svd(self.mapped, full_matrices=False)
        real = spreads**2 > _NEGLIGIBLE * (spreads**2).sum()
        return scores[:, real], spreads[real] ** 2

    @property
    def spectrum(self) -> Floats:
        """Each mode's share of the distance, largest first. Modes are uncorrelated."""
        return np.asarray(self._modes[1] / self._modes[1].sum())

    def mode(self, index: int) -> Floats:
        """(points, 3): how a curve differs on average, in spans, for each SD along a mode."""
        scores = self._modes[0]
        if index >= scores.shape[1]:
            raise InputError(
                f"This metric has only {scores.shape[1]} mode(s).", "Choose one of them."
            )
        curves = self.inputs[:, : 3 * self.dataset.points]
        change = scores[:, index] @ curves / np.sqrt(len(curves))
        return np.asarray(change * np.sign(change[np.abs(change).argmax()])).reshape(-1, 3)

    @property
    def typical_rows(self) -> list[int]:
        """All rows, from the nearest to the mean curve to the farthest."""
        offsets = self.inputs[:, : 3 * self.dataset.points]
        return list(np.argsort((offsets**2).sum(axis=1), kind="stable").tolist())


@dataclass(frozen=True, eq=False)
class Neighbourhood:
    """Every case as seen from one of them, under one metric."""

    distances: Floats
    impostors: Bools
    # The distance to the target, and the same with the margin added.
    perimeter: float
    margin: float


def surroundings(
    insight: MetricInsight, targets: Ints, row: int, indicator: str
) -> tuple[Neighbourhood, Neighbourhood]:
    """Case `row` and its nearest target, before and after learning.

    Each target has its own margin and its own impostors, so one circle can show only one.

    Euclidean distance has no scale to set against the margin. It is given the one that makes
    the cohort's targets as far away, in mean square, as the learned metric does.
    """
    from ..learn.margin.distances import Distances
    from ..learn.margin.triplets import outcome_rule

    def pull(points: Floats) -> float:
        return float(((points[:, None] - points[targets]) ** 2).sum())

    inputs, outcomes = Distances(insight.inputs), Distances(insight.dataset.outcomes)
    rule = outcome_rule(
        inputs, outcomes, targets, "printed" if indicator == "printed" else "impostor"
    )
    pushed = rule(slice(row, row + 1), slice(None))[0, 0]

    def around(points: Floats) -> Neighbourhood:
        distances = np.linalg.norm(points - points[row], axis=1)
        perimeter = float(distances[targets[row, 0]])
        margin = (perimeter**2 + MARGIN) ** 0.5
        return Neighbourhood(distances, pushed & (distances < margin), perimeter, margin)

    scale = np.sqrt(pull(insight.mapped) / (pull(insight.inputs) or 1.0))
    return around(insight.inputs * scale), around(insight.mapped)


@dataclass(frozen=True, eq=False)
class Embedding:
    # (cases, 2)
    places: Floats
    # The share of the mean squared distance that each of the two axes shows.
    shown: Floats
    # (cases, k): each case's nearest others under the metric itself, not on the page.
    neighbours: Ints


def embed(points: Floats, k: int, kernel: Kernel | None = None, degree: int = 3) -> Embedding:
    """Classical multidimensional scaling, with the k-nearest-neighbour graph."""
    from ..learn.search import NeighborIndex

    rows = np.sort(np.random.default_rng(0).permutation(len(points))[:LANDMARKS])
    space = NeighborIndex(points, kernel, degree)
    squared = space.distances(points[rows]) ** 2
    centred = squared - squared[:, rows].mean(axis=1, keepdims=True)
    products = -0.5 * (centred - centred.mean(axis=0))
    values, vectors = np.linalg.eigh(products[:, rows])
    if not values[-1] > 0:
        raise InputError("This metric puts every case in the same place.")
    leading = np.maximum(values[:-3:-1], 1e-12 * values[-1])
    places = products.T @ vectors[:, :-3:-1] / np.sqrt(leading)
    places *= np.sign(places[np.abs(places).argmax(axis=0), [0, 1]])
    k = min(k, len(points) - 1)
    nearest, _ = space.nearest(points, k + 1)
    own_last = np.argsort(nearest == np.arange(len(points))[:, None], axis=1, kind="stable")
    neighbours = np.take_along_axis(nearest, own_last[:, :k], axis=1)
    return Embedding(places, leading / values.sum(), neighbours)
