"""A cohort laid flat, so that distances on the page are close to a metric's."""

from dataclasses import dataclass

import numpy as np

from ..learn.method import Kernel
from ..model.arrays import Floats, Ints
from ..model.errors import InputError

# Up to this many cases the scaling is exact. Above it, the rest are placed among this many.
LANDMARKS = 400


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
