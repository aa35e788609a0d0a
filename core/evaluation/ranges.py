"""Ranges around a prediction, from the errors that the method made on held-out patients."""

import math
from functools import cached_property

import numpy as np

from ..model.arrays import Bools, Floats, Ints


def cases_needed(coverage: float) -> int:
    """The fewest residuals from which a range with this coverage can be drawn."""
    return math.ceil(coverage / (1 - coverage) - 1e-9)


class ConformalScores:
    """A held-out score for each row, or NaN, ranked once for the bounds that follow from them.

    The rows of one group share one patient's weight (Lee, Barber and Willett, 2023).
    """

    def __init__(self, scores: Floats, groups: Ints | None = None) -> None:
        self._scores, self._groups = scores, groups
        known = np.flatnonzero(~np.isnan(scores))
        rows = known[np.argsort(scores[known])]
        patients = rows if groups is None else groups[rows]
        self._ranked, self._weights = scores[rows], 1 / np.bincount(patients)[patients]
        self._within = np.cumsum(self._weights)
        self._ranks = np.full(len(scores), -1)
        self._ranks[rows] = np.arange(len(rows))

    def bound(self, coverage: float, calibration_set: Bools | None = None) -> float | None:
        """What a new score stays below with probability `coverage`, if enough are known.

        `calibration_set` marks the rows that count, and keeps or drops each group whole.
        """
        dropped = np.sort(self._ranks[slice(0) if calibration_set is None else ~calibration_set])
        dropped = dropped[dropped >= 0]
        patients = round(self._within[-1:].sum() - self._weights[dropped].sum())
        needed = (patients + 1) * coverage - 1e-6
        for rank in dropped:
            if rank <= self._within.searchsorted(needed):
                needed += self._weights[rank]
        rank = self._within.searchsorted(needed)
        return float(self._ranked[rank]) if rank < len(self._ranked) else None

    def interval(self, coverage: float, calibration_set: Bools | None = None) -> Floats | None:
        """Low and high for a new signed score, which falls past each of them equally often.

        That takes twice the patients, so a smaller cohort gets one distance for both sides.
        """
        tail = (1 + coverage) / 2
        low, high = self._negated.bound(tail, calibration_set), self.bound(tail, calibration_set)
        if low is None or high is None:
            low = high = self._sizes.bound(coverage, calibration_set)
        return None if low is None else np.array([-low, high])

    @cached_property
    def _negated(self) -> "ConformalScores":
        return ConformalScores(-self._scores, self._groups)

    @cached_property
    def _sizes(self) -> "ConformalScores":
        return ConformalScores(np.abs(self._scores), self._groups)


def tube_radius(errors: Floats, coverage: float, groups: Ints | None = None) -> Floats | None:
    """(points,) radii of a tube that holds whole curves, from (cases, points) held-out errors.

    It is in the errors' units, and None if there are too few patients for `coverage`.
    """
    if len(errors) < max(cases_needed(coverage), 2):
        return None
    above_l5 = errors[:, 1:]
    total = above_l5.sum(axis=0)
    # A new patient has no say in the typical error, so neither has a case in its own.
    typical_of_others = np.maximum((total - above_l5) / (len(errors) - 1), 1e-12)
    bound = ConformalScores((above_l5 / typical_of_others).max(axis=1), groups).bound(coverage)
    return None if bound is None else np.r_[0.0, bound * total / len(errors)]


def share_inside(errors: Floats, radius: Floats) -> float:
    """The share of (cases, points) `errors` whose whole row is within the (points,) `radius`."""
    return float((errors[:, 1:] <= radius[1:] + 1e-12).all(axis=1).mean())
