"""Ranges around a prediction, from the errors that the method made on held-out patients."""

import math

import numpy as np

from ..model.arrays import Floats, Ints
from .dataset import Dataset


def cases_needed(coverage: float) -> int:
    """The fewest residuals from which a range with this coverage can be drawn."""
    return math.ceil(coverage / (1 - coverage) - 1e-9)


def conformal_bound(scores: Floats, coverage: float, groups: Ints | None = None) -> float | None:
    """The value that a new score stays within with probability `coverage`, if enough are known.

    The rows of one group share one patient's weight (Lee, Barber and Willett, 2023).
    """
    known = ~np.isnan(scores)
    scores, groups = scores[known], (np.arange(len(scores)) if groups is None else groups)[known]
    sizes = np.bincount(groups)
    order = np.argsort(scores)
    patients_within = np.cumsum(1 / sizes[groups[order]])
    place = np.searchsorted(patients_within, (np.count_nonzero(sizes) + 1) * coverage - 1e-9)
    return float(scores[order[place]]) if place < len(scores) else None


def displayed_errors(dataset: Dataset, predictions: Floats) -> Floats:
    """Pointwise errors in spans with both curves at one L5, as the tube is drawn."""
    predicted = dataset.curves(predictions)
    offsets = (predicted - predicted[:, :1]) - (dataset.after - dataset.after[:, :1])
    return np.asarray(np.linalg.norm(offsets, axis=2) / dataset.spans[:, None])


def tube_radius(errors: Floats, coverage: float, groups: Ints | None = None) -> Floats | None:
    """The radius at each point, in the errors' units, of a tube that holds whole curves."""
    if len(errors) < max(cases_needed(coverage), 2):
        return None
    above_l5 = errors[:, 1:]
    total = above_l5.sum(axis=0)
    # A new patient has no say in the typical error, so neither has a case in its own.
    typical_of_others = np.maximum((total - above_l5) / (len(errors) - 1), 1e-12)
    bound = conformal_bound((above_l5 / typical_of_others).max(axis=1), coverage, groups)
    return None if bound is None else np.r_[0.0, bound * total / len(errors)]


def share_inside(errors: Floats, radius: Floats) -> float:
    """The share of cases whose whole curve lies in the tube."""
    return float((errors[:, 1:] <= radius[1:] + 1e-12).all(axis=1).mean())
