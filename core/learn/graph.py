"""The k-nearest-neighbour graph, within one set of cases or between two."""

from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array
from sklearn.utils.validation import check_array

from ..model.errors import InputError
from .estimator import input_errors, require_choice
from .method import Kernel
from .neighbors import require_neighbors
from .search import Space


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

    `metric` is a fitted transformer. "adjacency" and "distances" give a sparse matrix with a row
    for each row of X, holding 1 or the distance; "indices" gives a table of k columns, nearest
    first.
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
    indices, distances = Space(points, kernel, degree).nearest(queries, k + within)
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
