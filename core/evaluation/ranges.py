"""Ranges around a prediction, from the errors that the method made on held-out patients."""

import math

import numpy as np

from ..model.arrays import Bools, Floats, Ints


def cases_needed(coverage: float) -> int:
    """The fewest residuals from which a range with this coverage can be drawn."""
    return math.ceil(coverage / (1 - coverage) - 1e-9)


class Misses:
    """A held-out miss for each row, or NaN, ranked once for the bounds that follow from them.

    The rows of one group share one patient's weight (Lee, Barber and Willett, 2023).
    """

    def __init__(self, misses: Floats, groups: Ints | None = None) -> None:
        known = np.flatnonzero(~np.isnan(misses))
        rows = known[np.argsort(misses[known])]
        patients = rows if groups is None else groups[rows]
        self._ranked, self._weights = misses[rows], 1 / np.bincount(patients)[patients]
        self._within = np.cumsum(self._weights)
        self._ranks = np.full(len(misses), -1)
        self._ranks[rows] = np.arange(len(rows))

    def bound(self, coverage: float, witnesses: Bools | None = None) -> float | None:
        """What a new miss stays within with probability `coverage`, if enough are known.

        `witnesses` marks the rows that count, and keeps or drops each group whole.
        """
        dropped = np.sort(self._ranks[slice(0) if witnesses is None else ~witnesses])
        dropped = dropped[dropped >= 0]
        patients = round(self._within[-1:].sum() - self._weights[dropped].sum())
        needed = (patients + 1) * coverage - 1e-6
        for rank in dropped:
            if rank <= self._within.searchsorted(needed):
                needed += self._weights[rank]
        rank = self._within.searchsorted(needed)
        return float(self._ranked[rank]) if rank < len(self._ranked) else None


def tube_radius(errors: Floats, coverage: float, groups: Ints | None = None) -> Floats | None:
    """The radius at each point, in the errors' units, of a tube that holds whole curves."""
    if len(errors) < max(cases_needed(coverage), 2):
        return None
    above_l5 = errors[:, 1:]
    total = above_l5.sum(axis=0)
    # A new patient has no say in the typical error, so neither has a case in its own.
    typical_of_others = np.maximum((total - above_l5) / (len(errors) - 1), 1e-12)
    bound = Misses((above_l5 / typical_of_others).max(axis=1), groups).bound(coverage)
    return None if bound is None else np.r_[0.0, bound * total / len(errors)]


def share_inside(errors: Floats, radius: Floats) -> float:
    """The share of cases whose whole curve lies in the tube."""
    return float((errors[:, 1:] <= radius[1:] + 1e-12).all(axis=1).mean())
