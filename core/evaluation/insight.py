"""What a Mahalanobis metric does to one cohort's backs.

The entries of the metric mislead: they are largest where backs hardly vary. Everything here is
therefore a share of the squared distance between two of the cohort's cases, on average.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..model.arrays import Floats
from ..model.errors import InputError
from .dataset import Dataset
from .features import features

# Modes with less of the distance than this are rounding.
_NEGLIGIBLE = 1e-9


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
            alone = replace(self.dataset, attributes={name: values})
            end = start + features(alone, alone).shape[1] - curve
            shares[name], start = float(self._shares[start:end].sum()), end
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
