"""How each method's error falls as the training set grows."""

from collections.abc import Sequence
from functools import partial
from typing import Literal

import numpy as np

from ...learn.method import Method
from ...model.arrays import Floats, Ints
from ...model.cohort import Cohort
from ...model.errors import InputError
from ...model.table import Cell, Table
from ...runtime.progress import Progress, silent
from ..dataset import Dataset
from ..evaluation import folds_for
from ..fitting import fit_predict
from ..folds import others
from ..methods import MethodEntry, method_texts, new_entry
from ..settings import Settings
from ..workers import run_tasks
from .base import ERROR_COLUMNS, Analysis, Error, digest, in_case_order

_SMALLEST = 10
_STEPS = 6


class LearningCurve(Analysis):
    kind: Literal["learning-curve"] = "learning-curve"
    methods: tuple[MethodEntry, ...]
    # The last is the mean size of the folds' whole training sets.
    sizes: tuple[int, ...]
    # For each method, at each size.
    errors: tuple[tuple[Error, ...], ...]
    folds: int

    @property
    def procedure(self) -> str:
        return (
            f"For learning curves ({', '.join(method.label for method in self.methods)}), each of "
            f"{self.folds} folds was trained on {len(self.sizes)} nested random subsets of "
            f"{self.sizes[0]} to {self.sizes[-1]} cases."
        )

    def table(self) -> Table:
        rows: list[list[Cell]] = [
            [method.label, size, *error.cells]
            for method, errors in zip(self.methods, self.errors, strict=True)
            for size, error in zip(self.sizes, errors, strict=True)
        ]
        return Table(["method", "training_cases", *ERROR_COLUMNS], rows)


def learning_curve(
    cohort: Cohort,
    methods: Sequence[MethodEntry | str],
    settings: Settings | None = None,
    progress: Progress = silent,
) -> LearningCurve:
    """The held-out error of `methods`, in spans and mm, at up to six sizes of training set.

    The folds are those of `settings`, so each curve ends at the method's score.
    """
    settings = settings or Settings()
    entries: list[MethodEntry] = []
    for each in method_texts(methods) if isinstance(methods, str) else methods:
        entries.append(new_entry(each, entries) if isinstance(each, str) else each)
    dataset = Dataset.of(cohort, settings)
    folds = folds_for(dataset, settings)
    largest = len(dataset) - max(len(held) for held in folds)
    if largest <= _SMALLEST:
        raise InputError(
            f"A learning curve needs more than {_SMALLEST} cases in each training fold."
        )
    sizes = np.unique(np.geomspace(_SMALLEST, largest, _STEPS).round().astype(int)).tolist()
    random = np.random.default_rng(settings.seed)
    # One order for each fold: every method, and every larger size, sees the same cases.
    orders = [random.permutation(others(held, len(dataset))) for held in folds]
    tasks = [
        partial(_predict_at_sizes, dataset, method.spec, order, held, [*sizes[:-1], len(order)])
        for method in entries
        for order, held in zip(orders, folds, strict=True)
    ]
    done = run_tasks(tasks, progress, "Learning curves")
    by_method = [done[start : start + len(folds)] for start in range(0, len(done), len(folds))]
    return LearningCurve(
        title="Learning curves",
        fingerprint=digest(cohort, settings),
        methods=tuple(entries),
        sizes=(*sizes[:-1], round(sum(map(len, orders)) / len(orders))),
        errors=tuple(
            tuple(
                Error.of(dataset, in_case_order(parts, folds))
                for parts in zip(*by_fold, strict=True)
            )
            for by_fold in by_method
        ),
        folds=len(folds),
    )


def _predict_at_sizes(
    dataset: Dataset, spec: Method, order: Ints, held: Ints, sizes: Sequence[int]
) -> list[Floats]:
    backs = dataset.subset(held)
    return [fit_predict(spec, dataset.subset(np.sort(order[:size])), backs) for size in sizes]
