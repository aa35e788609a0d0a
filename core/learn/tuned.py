"""Regressors that tune themselves, to which a repeated case would look like a lack of noise."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from ..model.arrays import Floats
from ..model.errors import InputError
from .estimator import Regressor


class TunedRegressor(Regressor):
    """Subclasses learn from one row for each patient."""

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Rows that share a value in `groups` are one patient's, and are averaged into one.

        An exact repeat of a row counts once in any case.
        """
        inputs, outcomes = self._checked(X, y)
        self._fit_patients(*_by_patient(inputs, outcomes, groups), inputs)
        return self

    def _fit_patients(self, X: Floats, Y: Floats, rows: Floats) -> None:
        """`rows` are the inputs as they were given."""
        raise NotImplementedError


def _by_patient(X: Floats, Y: Floats, groups: ArrayLike | None) -> tuple[Floats, Floats]:
    names = np.arange(len(X)) if groups is None else np.asarray(groups)
    if names.shape != (len(X),):
        raise InputError(f"groups has the shape {names.shape}.", f"Give {len(X)} values.")
    table = np.hstack([X, Y])
    distinct = list({cells.tobytes(): row for row, cells in enumerate(table)}.values())
    patients: dict[object, list[int]] = {}
    for row, name in zip(distinct, names[distinct].tolist(), strict=True):
        patients.setdefault(name, []).append(row)
    if len(patients) == len(X):
        return X, Y
    means = np.array([table[rows].mean(axis=0) for rows in patients.values()])
    return means[:, : X.shape[1]], means[:, X.shape[1] :]
