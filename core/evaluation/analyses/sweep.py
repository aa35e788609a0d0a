"""A method's error at each value of one setting, and the honest score of picking the best."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Literal

import numpy as np

from ...learn.registry import MethodSpec, parse_method
from ...model.arrays import Floats, Ints
from ...model.cohort import Cohort
from ...model.errors import InputError
from ...model.progress import Progress, silent
from ...model.table import Cell, Table
from ..dataset import Dataset
from ..evaluation import pointwise_errors, rms
from ..fingerprint import fingerprint
from ..fitting import fit_predict
from ..folds import make_folds, others
from ..settings import Settings
from ..workers import run_tasks
from .base import ERROR_COLUMNS, Analysis, Error, in_case_order, outer_folds

INNER_FOLDS = 5


class Sweep(Analysis):
    kind: Literal["sweep"] = "sweep"
    method: str
    setting: str
    values: tuple[str, ...]
    errors: tuple[Error, ...]
    folds: int
    # The error when each fold picks a value from its own training cases, and what each picked.
    nested: Error
    picks: tuple[str, ...]

    @property
    def best(self) -> str:
        return self.values[int(np.argmin([error.rmse for error in self.errors]))]

    @property
    def sentence(self) -> str:
        return (
            f"{self.setting} = {self.best} scores best. Picking the value inside each training "
            f"fold gives {self.nested.rmse_mm:.1f} mm (95% interval {self.nested.low_mm:.1f} to "
            f"{self.nested.high_mm:.1f}): that is the figure to report."
        )

    def table(self) -> Table:
        rows: list[list[Cell]] = [
            [value, *error.cells] for value, error in zip(self.values, self.errors, strict=True)
        ]
        rows.append(["picked in nested folds", *self.nested.cells])
        return Table([self.setting, *ERROR_COLUMNS], rows)


def sweep(
    cohort: Cohort,
    method: str,
    setting: str,
    values: Sequence[object],
    settings: Settings | None = None,
    progress: Progress = silent,
) -> Sweep:
    settings = settings or Settings()
    listed = values if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    names = tuple(dict.fromkeys(str(value).strip() for value in listed))
    if len(names) < 2:
        raise InputError("A sweep needs at least two values.", "List them as in k=1,3,5.")
    base = parse_method(method)
    specs = [base.with_settings(**{setting: name}) for name in names]
    dataset = Dataset.of(cohort, settings)
    folds = outer_folds(dataset, settings)
    tasks = [partial(_try, dataset, s, held, settings.seed) for held in folds for s in specs]
    tried = run_tasks(tasks, progress, f"Sweeping {setting}")
    by_fold = [tried[start : start + len(specs)] for start in range(0, len(tried), len(specs))]
    picks = [int(np.argmin([inner_error for inner_error, _ in fold])) for fold in by_fold]

    def error_of(choices: Sequence[int]) -> Error:
        parts = [fold[choice][1] for fold, choice in zip(by_fold, choices, strict=True)]
        return Error.of(dataset, in_case_order(parts, folds))

    return Sweep(
        title=f"Sweep of {setting} for {base.text}",
        fingerprint=fingerprint(cohort.training, settings),
        method=base.text,
        setting=setting,
        values=names,
        errors=tuple(error_of([index] * len(folds)) for index in range(len(specs))),
        folds=len(folds),
        nested=error_of(picks),
        picks=tuple(names[pick] for pick in picks),
    )


def _try(dataset: Dataset, spec: MethodSpec, held: Ints, seed: int) -> tuple[float, Floats]:
    """The error among the fold's training cases alone, and the predictions for the held-out."""
    training = dataset.subset(others(held, len(dataset)))
    count = min(INNER_FOLDS, len(np.unique(training.groups)))
    inner = make_folds(training.groups, count, seed)
    parts = [
        fit_predict(spec, training.subset(others(rows, len(training))), training.subset(rows))
        for rows in inner
    ]
    inner_error = rms(pointwise_errors(training, in_case_order(parts, inner))).mean()
    return float(inner_error), fit_predict(spec, training, dataset.subset(held))
