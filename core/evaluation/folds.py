"""Splitting cases into folds, keeping each patient's rows together."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from ..model.arrays import Ints
from ..model.errors import FitError, InputError

MIN_PATIENTS = 3


def make_folds(groups: Ints, count: int | None, seed: int) -> list[Ints]:
    """The rows that each fold holds out. A `count` of None leaves out one patient at a time."""
    names, patient = np.unique(groups, return_inverse=True)
    if len(names) < MIN_PATIENTS:
        patients = "1 distinct patient" if len(names) == 1 else f"{len(names)} distinct patients"
        why = ", as cases that share a patient, a curve or a scan count as one"
        raise InputError(
            f"Only {patients} can be learned from{why if len(names) < len(groups) else ''}.",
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


@contextmanager
def named_failures(label: str, folds: Sequence[Ints]) -> Iterator[None]:
    """Say which method failed, and why it speaks of fewer cases than the cohort has."""
    try:
        yield
    except (FitError, InputError) as error:
        sizes = [len(fold) for fold in folds]
        cause = f"{label}: {error.cause}"
        if isinstance(error, InputError):
            cause += f" A fold learns from {sum(sizes) - max(sizes)} of the {sum(sizes)} cases."
        raise type(error)(cause, f"{error.cure} Or go on without this method.".strip()) from error
