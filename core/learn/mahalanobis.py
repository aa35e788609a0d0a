"""What every learned metric shares: checked inputs, principal components and `transform`."""

from dataclasses import dataclass
from functools import lru_cache
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import eigh, qr
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_random_state

from ..model.arrays import Floats, frozen_floats
from ..model.errors import InputError
from .estimator import checked_queries, validated


def _leading_span(centred: Floats, count: int | None) -> Floats:
    """Orthonormal rows that span the first `count` principal axes, found without a full SVD."""
    cases, features = centred.shape
    if cases < features:
        leading = _leading_span(centred.T, count)
        return np.asarray(qr((leading @ centred).T, mode="economic", check_finite=False)[0].T)
    if count is None or count >= features:
        return np.eye(features)
    largest = (features - count, features - 1)
    axes = eigh(centred.T @ centred, subset_by_index=largest, check_finite=False)[1]
    return np.asarray(axes.T[::-1])


@dataclass(frozen=True)
class Whitening:
    """The leading principal components of some inputs, each scaled to unit variance."""

    mean: Floats
    axes: Floats  # orthonormal rows, the widest first
    spreads: Floats  # the standard deviation along each axis

    @classmethod
    def of(cls, inputs: Floats, n_components: int | None) -> "Whitening":
        """At most `n_components` axes, and only those along which the inputs vary."""
        mean = inputs.mean(axis=0)
        centred = inputs - mean
        span = _leading_span(centred, n_components)
        _, singular, turn = np.linalg.svd(centred @ span.T, full_matrices=False)
        rounding = np.finfo(float).eps * max(inputs.shape) * np.linalg.norm(inputs)
        rank = int((singular > rounding).sum())
        if rank == 0:
            raise InputError("Every case has the same inputs.", "A metric needs cases that differ.")
        return cls(mean, turn[:rank] @ span, singular[:rank] / np.sqrt(len(inputs)))

    @property
    def matrix(self) -> Floats:
        """Takes centred inputs to whitened ones: (components, features)."""
        return self.axes / self.spreads[:, None]

    def apply(self, inputs: Floats) -> Floats:
        """From (rows, features) to (rows, components), in standard deviations."""
        return (inputs - self.mean) @ self.matrix.T


class MahalanobisLearner(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """A linear map after which Euclidean distance is the learned distance.

    A subclass's `fit` finds a map on whitened inputs and hands it to `_keep`.

    Attributes:
        mean_: the training inputs' mean.
        components_: L, (dimensions, features), applied to centred inputs. The metric is L'L.
    """

    mean_: Floats
    components_: Floats

    def _keep(self, whitening: Whitening, factor: Floats) -> None:
        """Store `factor`, whose rows act on whitened inputs, as a map of the raw ones."""
        self.mean_ = whitening.mean
        self.components_ = factor @ whitening.matrix

    def transform(self, X: ArrayLike) -> Floats:
        """`X`, (rows, features), as (rows, dimensions) in which plain distance is the metric's."""
        inputs = checked_queries(self, X)
        return np.asarray((inputs - self.mean_) @ self.components_.T)

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)


class RandomMetric(MahalanobisLearner):
    """The metric A'A, where A is square and standard normal. It depends on `random_state` alone."""

    def __init__(self, random_state: Any = 0) -> None:
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        """Draw A for the width of `X`, (cases, features). `y` is ignored."""
        inputs = validated(self, X)
        draw = _repeated_draw if isinstance(self.random_state, Integral) else _draw
        self.mean_ = inputs.mean(axis=0)
        self.components_ = draw(self.random_state, inputs.shape[1])
        return self


def _draw(random_state: Any, width: int) -> Floats:
    return frozen_floats(check_random_state(random_state).standard_normal((width, width)))


# Every fold asks for the same matrix, and drawing it costs more than the rest of a fit.
_repeated_draw = lru_cache(maxsize=1)(_draw)
