"""A method's error at each value of one setting, and the honest score of picking the best."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Literal

import numpy as np

from ...learn.method import Method
from ...learn.registry import parse_method
from ...model.arrays import Floats, Ints
from ...model.cohort import Cohort
from ...model.errors import InputError
from ...model.table import Cell, Table
from ...runtime.progress import Progress, silent
from ..dataset import Dataset
from ..evaluation import folds_for, pointwise_errors, rms
from ..fitting import fit_predict
from ..folds import make_folds, others
from ..settings import Settings
from ..workers import run_tasks
from .base import ERROR_COLUMNS, Analysis, Error, digest, in_case_order

INNER_FOLDS = 5
# Under leave-one-out, this many groups of patients each share a pick, to save fits.
PICKS = 10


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
        return self.values[int(np.argmin([error.rmse_mm for error in self.errors]))]

    @property
    def sentence(self) -> str:
        return (
            f"{self.setting} = {self.best} scores best. Picking the value inside each training "
            f"fold gives {self.nested.rmse_mm:.1f} mm (95% interval {self.nested.low_mm:.1f} to "
            f"{self.nested.high_mm:.1f}): that is the figure to report."
        )

    @property
    def procedure(self) -> str:
        return (
            f"The setting {self.setting} of {self.method} was swept over {', '.join(self.values)}; "
            f"for the nested error, each of {len(self.picks)} groups of held-out patients took the "
            f"value that did best in up to {INNER_FOLDS}-fold cross-validation of the others."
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
    """Cross-validate `method`, such as "lmnn", at each of `values` of `setting`, such as "k".

    Errors are in spans and mm. Report `nested`, where each fold picks from its own training cases.
    """
    settings = settings or Settings()
    listed = values if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    names = tuple(dict.fromkeys(str(value).strip() for value in listed))
    if len(names) < 2:
        raise InputError("A sweep needs at least two values.", "List them as in k=1,3,5.")
    base = parse_method(method)
    specs = [base.with_settings(**{setting: name}) for name in names]
    dataset = Dataset.of(cohort, settings)
    folds = groups = folds_for(dataset, settings)
    if settings.fold_count(len(dataset)) is None:
        groups = make_folds(dataset.groups, min(PICKS, len(folds)), settings.seed)
    label = f"Sweeping {setting}"
    fits = [partial(_fold, dataset, spec, held) for spec in specs for held in folds]
    parts = iter(run_tasks(fits, progress, label))
    by_value = [in_case_order([next(parts) for _ in folds], folds) for _ in specs]
    tasks = [
        partial(_inner_error, dataset, s, held, settings.seed) for held in groups for s in specs
    ]
    inner_errors = np.reshape(run_tasks(tasks, progress, f"{label}, nested"), (len(groups), -1))
    picks = inner_errors.argmin(axis=1).tolist()
    nested = [by_value[pick][held] for pick, held in zip(picks, groups, strict=True)]
    return Sweep(
        title=f"Sweep of {setting} for {base.text}",
        fingerprint=digest(cohort, settings),
        method=base.text,
        setting=setting,
        values=names,
        errors=tuple(Error.of(dataset, each) for each in by_value),
        folds=len(folds),
        nested=Error.of(dataset, in_case_order(nested, groups)),
        picks=tuple(names[pick] for pick in picks),
    )


def _fold(dataset: Dataset, spec: Method, held: Ints) -> Floats:
    return fit_predict(spec, dataset.subset(others(held, len(dataset))), dataset.subset(held))


def _inner_error(dataset: Dataset, spec: Method, held: Ints, seed: int) -> float:
    """The cross-validated error among the cases that are not `held`."""
    training = dataset.subset(others(held, len(dataset)))
    count = min(INNER_FOLDS, len(np.unique(training.groups)))
    inner = make_folds(training.groups, count, seed)
    parts = [_fold(training, spec, rows) for rows in inner]
    return float(rms(pointwise_errors(training, in_case_order(parts, inner))).mean())
