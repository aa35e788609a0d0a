"""Whether a back is unlike every back in the cohort."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..model.arrays import Bools, Floats
from ..outcomes.curve import CurveOutcome
from .dataset import CaseArrays
from .fitting import ATTRIBUTE_SPREAD, LEAST_SIZE_SPREAD

NEARLY_ALL = 0.975
_ROWS_AT_ONCE = 512


@dataclass(frozen=True, eq=False)
class Novelty:
    """Plain distance on the whole curve, its lean and its size.

    A learned metric would not do: it has dropped the directions in which a patient may be odd.
    """

    cohort: CaseArrays

    def is_member_unusual(self, row: int) -> bool:
        return bool(self._isolation[row] > self._limit)

    def is_unusual(
        self, backs: CaseArrays, row: int, train_mask: Bools | slice = slice(None)
    ) -> bool:
        """Whether that row of `backs` is far from all of the members that `train_mask` marks."""
        place = self._place(backs.subset(np.array([row])))
        return bool(np.linalg.norm(self._members[train_mask] - place, axis=1).min() > self._limit)

    @cached_property
    def _limit(self) -> float:
        isolation = self._isolation[np.isfinite(self._isolation)]
        return float(np.quantile(isolation, NEARLY_ALL)) if len(isolation) else np.inf

    @cached_property
    def _members(self) -> Floats:
        return self._place(self.cohort)

    @cached_property
    def _size_weight(self) -> float:
        shape_spread = np.sqrt(_shapes(self.cohort).var(axis=0).sum())
        # The floor keeps a cohort of nearly one size from flagging every other size.
        size_spread = max(float(np.log(self.cohort.spans).std()), LEAST_SIZE_SPREAD)
        return float(ATTRIBUTE_SPREAD * shape_spread / size_spread)

    def _place(self, backs: CaseArrays) -> Floats:
        return np.column_stack([_shapes(backs), np.log(backs.spans) * self._size_weight])

    @cached_property
    def _isolation(self) -> Floats:
        """From each member to the nearest other patient."""
        members = self._members - self._members.mean(axis=0)
        groups = self.cohort.groups
        norms = (members**2).sum(axis=1)
        nearest = np.empty(len(members))
        for start in range(0, len(members), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            squared = norms[rows, None] + norms - 2 * members[rows] @ members.T
            squared[groups[rows, None] == groups] = np.inf
            nearest[rows] = squared.min(axis=1)
        return np.sqrt(np.maximum(nearest, 0))


def _shapes(backs: CaseArrays) -> Floats:
    return CurveOutcome().encode(backs.before, backs.before)
