"""Splitting cases into folds, keeping each patient's rows together."""

import numpy as np

from ..model.arrays import Ints
from ..model.errors import InputError

MIN_PATIENTS = 3


def make_folds(groups: Ints, count: int | None, seed: int) -> list[Ints]:
    """The rows that each fold holds out. A `count` of None leaves out one patient at a time."""
    names, patient = np.unique(groups, return_inverse=True)
    if len(names) < MIN_PATIENTS:
        raise InputError(
            f"Only {len(names)} distinct patients can be learned from.",
            f"At least {MIN_PATIENTS} are needed, each with a curve at both stages.",
        )
    if count is None:
        return [np.flatnonzero(patient == index) for index in range(len(names))]
    if count > len(names):
        raise InputError(
            f"{len(names)} patients cannot fill {count} folds.", "Use fewer folds, or loo."
        )
    fold_of = np.random.default_rng(seed).permutation(len(names)) % count
    return [np.flatnonzero(fold_of[patient] == index) for index in range(count)]


def others(rows: Ints, total: int) -> Ints:
    return np.delete(np.arange(total), rows)
