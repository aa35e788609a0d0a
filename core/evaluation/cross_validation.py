"""Held-out predictions, with everything refitted in every fold."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..learn.method import Method
from ..model.arrays import Floats, Ints
from ..runtime.progress import Progress, silent
from .dataset import Dataset
from .fitting import Model, fit_in_worker
from .folds import others
from .workers import run_tasks

NEIGHBOURS_KEPT = 200
# The violation rate compares all pairs of training cases, or of a seeded sample of this many.
VIOLATION_SAMPLE = 500
_TASKS_PER_METHOD = 24
_ROWS_AT_ONCE = 256
_BY_CASE = ("predictions", "neighbours", "distances", "violations", "gaps")


@dataclass(frozen=True, eq=False)
class HeldOut:
    """For each case, what a fit that never saw it says."""

    predictions: Floats
    # Rows of the nearest training cases, nearest first, padded with -1, and their distances.
    # Both have no columns for a method without a distance.
    neighbours: Ints
    distances: Floats
    # The share of training pairs that the metric and the outcomes order differently, or NaN.
    violations: Floats
    # The certified gap of the fit behind each case, or NaN.
    gaps: Floats
    notes: tuple[str, ...] = ()

    def subset(self, rows: Ints) -> "HeldOut":
        return replace(self, **{name: getattr(self, name)[rows] for name in _BY_CASE})


def cross_validate(
    dataset: Dataset,
    spec: Method,
    folds: Sequence[Ints],
    progress: Progress = silent,
    label: str = "",
) -> HeldOut:
    """Every case's prediction, in the dataset's order. `folds` lists each fold's held-out rows."""
    size = -(-len(folds) // _TASKS_PER_METHOD)
    batches = [folds[start : start + size] for start in range(0, len(folds), size)]
    tasks = [partial(_run_folds, dataset, spec, batch) for batch in batches]
    whole = _joined(run_tasks(tasks, progress, label or spec.label, _convergence))
    notes = [f"{note} ({n} of {len(folds)} folds)" for note, n in Counter(whole.notes).items()]
    order = np.argsort(np.concatenate(folds))
    return replace(whole.subset(order), notes=tuple(notes))


def violation_rates(distances: Floats, outcome_distances: Floats) -> Floats:
    """For each row, the share of pairs of columns that the two order in opposite ways."""
    pairs = max(distances.shape[1] * (distances.shape[1] - 1) // 2, 1)
    discordant = [
        np.count_nonzero((near[:, None] < near) & (true[:, None] > true))
        for near, true in zip(distances, outcome_distances, strict=True)
    ]
    return np.array(discordant) / pairs


def _run_folds(dataset: Dataset, spec: Method, folds: Sequence[Ints]) -> HeldOut:
    parts = []
    for held in folds:
        kept = others(held, len(dataset))
        model, notes = fit_in_worker(spec, dataset.subset(kept))
        for start in range(0, len(held), _ROWS_AT_ONCE):
            rows = held[start : start + _ROWS_AT_ONCE]
            part = _held_out(model, dataset.subset(rows), kept, len(dataset))
            parts.append(part if start else replace(part, notes=notes))
    return _joined(parts)


def _held_out(model: Model, held: Dataset, kept: Ints, total: int) -> HeldOut:
    all_distances = model.distances(held)
    width = 0 if all_distances is None else min(NEIGHBOURS_KEPT, total - 1)
    neighbours = np.full((len(held), width), -1, dtype=np.int32)
    distances = np.full((len(held), width), np.inf, dtype=np.float32)
    violations = np.full(len(held), np.nan)
    if all_distances is not None:
        nearest = np.argsort(all_distances, axis=1, kind="stable")[:, :width]
        neighbours[:, : nearest.shape[1]] = kept[nearest]
        distances[:, : nearest.shape[1]] = np.take_along_axis(all_distances, nearest, axis=1)
        sample = np.random.default_rng(len(kept)).permutation(len(kept))[:VIOLATION_SAMPLE]
        past = model.training.outcomes[sample]
        true = np.array([np.linalg.norm(past - outcome, axis=1) for outcome in held.outcomes])
        violations = violation_rates(all_distances[:, sample], true)
    gaps = np.full(len(held), np.nan if model.gap is None else model.gap)
    return HeldOut(model.predict(held), neighbours, distances, violations, gaps)


def _joined(parts: Sequence[HeldOut]) -> HeldOut:
    arrays = {name: np.concatenate([getattr(part, name) for part in parts]) for name in _BY_CASE}
    return HeldOut(**arrays, notes=tuple(note for part in parts for note in part.notes))


def _convergence(part: HeldOut) -> str:
    gap = part.gaps[-1]
    return "" if np.isnan(gap) else f": last fit within {gap:.2%} of its optimum"
