"""Prediction from the k nearest training cases, under any metric or kernel."""

from dataclasses import dataclass
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array
from sklearn.base import clone
from sklearn.utils.validation import check_array

from ..model.arrays import Floats, Ints
from ..model.errors import InputError
from .estimator import (
    Classifier,
    Regressor,
    checked_queries,
    input_errors,
    require_choice,
    require_count,
)
from .method import Average, Kernel, Vote
from .search import NeighborIndex, row_blocks


class DistanceMixin:
    """Keeps the training cases as `points_`, in the space where `metric_` puts them."""

    metric: Any
    metric_: Any = None
    points_: Floats

    def distances(self, X: ArrayLike) -> Floats:
        """(rows, training cases): distances from `X`, (rows, features), in the metric's units."""
        queries = self._embed(checked_queries(self, X))
        return self._index().distances(queries)

    def new_metric(self) -> Any:
        """The transformer that a fit starts from, or None for Euclidean distance."""
        if self.metric is None:
            return None
        if isinstance(self.metric, type) or not hasattr(self.metric, "transform"):
            raise InputError(
                f"metric cannot be {self.metric!r}.",
                "Give a transformer, such as RegressionLMNN(), or None for Euclidean distance.",
            )
        return clone(self.metric)

    def _fit_metric(self, metric: Any, X: Floats, y: Floats | Ints) -> None:
        self.metric_ = None if metric is None else metric.fit(X, y)
        self.points_ = np.array(self._embed(X))

    def _embed(self, X: Floats) -> Floats:
        return X if self.metric_ is None else np.asarray(self.metric_.transform(X), np.float64)

    def _index(self) -> NeighborIndex:
        return NeighborIndex(self.points_)


def require_neighbors(k: int, kernel: Kernel | None, degree: int, cases: int) -> None:
    require_count("k", k)
    require_count("degree", degree)
    require_choice("kernel", kernel, (None, *get_args(Kernel)))
    if k > cases:
        # scikit-learn's checks look for the words "1 sample".
        there = "is only 1 sample" if cases == 1 else f"are only {cases} cases"
        raise InputError(
            f"k is {k}, but there {there} to take neighbours from.", "Lower k, or add cases."
        )


@dataclass(eq=False, repr=False)
class _Neighbors(DistanceMixin):
    k: int = 1
    average: Average = "mean"
    metric: Any = None
    kernel: Kernel | None = None
    degree: int = 3

    def _index(self) -> NeighborIndex:
        return NeighborIndex(self.points_, self.kernel, self.degree)

    def _weighted_neighbors(self, X: Floats) -> tuple[Ints, Floats]:
        """Each row's neighbours, nearest first, and their weights, which sum to 1."""
        indices, distances = self._index().nearest(self._embed(X), self.k)
        weights = np.ones_like(distances)
        if self.average == "weighted":
            # Relative to the nearest, so that exact matches share all the weight.
            np.divide(distances[:, :1], distances, out=weights, where=distances > 0)
        return indices, weights / weights.sum(axis=1, keepdims=True)


class NeighborsRegressor(_Neighbors, Regressor):
    """Predicts the average outcome of the `k` nearest training cases.

    Args:
        k: how many neighbours predict. Equal distances break by case order.
        average: "mean", "weighted" (by 1 / distance) or "median" (of each output).
        metric: any transformer, of which a copy is fitted as `metric_`. None is Euclidean.
        kernel: "polynomial" (of `degree`), "rbf" or "linear": distance is in its feature space.
    """

    def _fit(self, X: Floats, Y: Floats) -> None:
        require_neighbors(self.k, self.kernel, self.degree, len(X))
        require_choice("average", self.average, get_args(Average))
        self._fit_metric(self.new_metric(), X, Y)
        self.outcomes_ = Y.copy()

    def _predict(self, X: Floats) -> Floats:
        indices, weights = self._weighted_neighbors(X)
        predicted = np.empty((len(X), self.outcomes_.shape[1]))
        for rows in row_blocks(len(X), self.k * predicted.shape[1]):
            outcomes = self.outcomes_[indices[rows]]
            if self.average == "median":
                predicted[rows] = np.median(outcomes, axis=1)
            else:
                predicted[rows] = np.einsum("ik,ikj->ij", weights[rows], outcomes)
        return predicted


class NeighborsClassifier(_Neighbors, Classifier):
    """The `k` nearest training cases vote, and a tied vote goes to the nearest of the tied.

    `average` is "mean" (equal votes) or "weighted". The rest is as in `NeighborsRegressor`.
    """

    def _fit(self, X: Floats, codes: Ints) -> None:
        require_neighbors(self.k, self.kernel, self.degree, len(X))
        require_choice("average", self.average, get_args(Vote))
        self._fit_metric(self.new_metric(), X, codes)
        self.codes_ = codes

    def predict_proba(self, X: ArrayLike) -> Floats:
        """(rows, classes): each class's share of the vote, in the order of `classes_`."""
        return self._votes(checked_queries(self, X))[1]

    def _predict(self, X: Floats) -> Ints:
        voters, shares = self._votes(X)
        winners = np.take_along_axis(shares, voters, axis=1).argmax(axis=1)
        return np.asarray(voters[np.arange(len(X)), winners])

    def _votes(self, X: Floats) -> tuple[Ints, Floats]:
        indices, weights = self._weighted_neighbors(X)
        voters = self.codes_[indices]
        shares = np.zeros((len(X), len(self.classes_)))
        np.add.at(shares, (np.arange(len(X))[:, None], voters), weights)
        return voters, shares


def neighbor_graph(
    X: ArrayLike,
    k: int = 1,
    among: ArrayLike | None = None,
    *,
    metric: Any = None,
    kernel: Kernel | None = None,
    degree: int = 3,
    output: Literal["adjacency", "distances", "indices"] = "adjacency",
) -> Any:
    """Link each row of X to its k nearest rows of `among`, or else to its k nearest others in X.

    Args:
        X, among: (rows, features) and (others, features).
        metric: a fitted transformer, or None. `kernel` and `degree` are as in `NeighborsRegressor`.
        output: "adjacency" and "distances" give a sparse (rows, others) matrix of 1 or of the
            distance. "indices" gives (rows, k), nearest first.
    """
    require_choice("output", output, ("adjacency", "distances", "indices"))
    if metric is not None and not hasattr(metric, "transform"):
        raise InputError(f"metric cannot be {metric!r}.", "Give a fitted transformer, or None.")

    def embedded(cases: ArrayLike) -> Any:
        with input_errors():
            return check_array(cases if metric is None else metric.transform(cases), dtype=float)

    queries = embedded(X)
    points = queries if among is None else embedded(among)
    if queries.shape[1] != points.shape[1]:
        raise InputError(f"One set has {queries.shape[1]} columns and the other {points.shape[1]}.")
    within = among is None
    require_neighbors(k, kernel, degree, len(points) - within)
    indices, distances = NeighborIndex(points, kernel, degree).nearest(queries, k + within)
    if within:
        # Among duplicates a case need not come first in its own list, or be in it at all.
        own = indices == np.arange(len(points))[:, None]
        own[~own.any(axis=1), -1] = True
        indices, distances = indices[~own].reshape(-1, k), distances[~own].reshape(-1, k)
    if output == "indices":
        return indices
    values = distances.ravel() if output == "distances" else np.ones(indices.size)
    starts = np.arange(len(queries) + 1) * k
    return csr_array((values, indices.ravel(), starts), shape=(len(queries), len(points)))
