"""What the estimators share: checked arrays, and scikit-learn's conventions."""

from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from ..model.arrays import Floats, Ints
from ..model.errors import InputError


@contextmanager
def input_errors() -> Iterator[None]:
    """Report scikit-learn's refusal of an array as this package's own error."""
    try:
        yield
    except ValueError as error:
        # What follows the first line on NaN recommends other estimators.
        text = str(error)
        raise InputError(text.splitlines()[0] if "contains NaN" in text else text) from None


def require_count(name: str, value: object) -> None:
    if not isinstance(value, Integral) or int(value) < 1:
        raise InputError(f"{name} cannot be {value!r}.", "Give a whole number, 1 or more.")


def require_choice(name: str, value: object, choices: tuple[object, ...]) -> None:
    if value not in choices:
        listed = ", ".join(map(str, choices))
        raise InputError(f"{name} cannot be {value!r}.", f"Give one of {listed}.")


def _is_clean(array: object) -> bool:
    """Whether scikit-learn's checks, which cost more than a small fit, would change nothing."""
    return (
        type(array) is np.ndarray
        and array.dtype == np.float64
        and array.ndim == 2
        and array.size > 0
        and bool(np.isfinite(array).all())
    )


def validated(estimator: BaseEstimator, *arrays: Any, **checks: Any) -> Any:
    """scikit-learn's `validate_data` for 64-bit inputs, with its refusals as InputError."""
    with input_errors():
        return validate_data(estimator, *arrays, dtype=np.float64, **checks)


def checked_cases(estimator: Any, X: Any, y: Any) -> tuple[Floats, Floats]:
    """Training inputs and outcomes as floats. The estimator notes the inputs' width."""
    named = hasattr(estimator, "feature_names_in_")
    if not named and _is_clean(X) and _is_clean(y) and len(X) == len(y):
        estimator.n_features_in_ = X.shape[1]
        return X, y
    X, y = validated(estimator, X, y, multi_output=True, y_numeric=True)
    y = y.toarray() if hasattr(y, "toarray") else y
    if y.dtype.kind not in "biuf":
        raise InputError(
            "The outcomes are not numbers.", "For labels, use LMNN or NeighborsClassifier."
        )
    if not np.isfinite(y).all():
        raise InputError("Input y contains NaN or infinity.")
    return X, np.asarray(y, dtype=np.float64)


def checked_queries(estimator: Any, X: Any) -> Floats:
    """Inputs as floats, as wide as those that the estimator was fitted to."""
    named = hasattr(estimator, "feature_names_in_")
    if not named and _is_clean(X) and X.shape[1] == getattr(estimator, "n_features_in_", None):
        return np.asarray(X)
    check_is_fitted(estimator)
    return np.asarray(validated(estimator, X, reset=False))


class Regressor(RegressorMixin, BaseEstimator):
    """Subclasses see checked arrays, and outcomes with one column or more."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from `X`, (cases, features), and outcomes `y`, (cases,) or (cases, outputs)."""
        self._fit(*self._checked(X, y))
        return self

    def _checked(self, X: ArrayLike, y: ArrayLike) -> tuple[Floats, Floats]:
        inputs, outcomes = checked_cases(self, X, y)
        self.outcome_shape_ = outcomes.shape[1:]
        return inputs, outcomes.reshape(len(inputs), -1)

    def predict(self, X: ArrayLike) -> Floats:
        """An outcome for each row of `X`, (rows, features), in the shape and units of `y`'s."""
        inputs = checked_queries(self, X)
        return self._predict(inputs).reshape(len(inputs), *self.outcome_shape_)

    def _fit(self, X: Floats, Y: Floats) -> None:
        raise NotImplementedError

    def _predict(self, X: Floats) -> Floats:
        raise NotImplementedError

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


class Classifier(ClassifierMixin, BaseEstimator):
    """Subclasses see checked inputs, and each label as its place in `classes_`."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from `X`, (cases, features), and labels `y`, (cases,)."""
        inputs, labels = validated(self, X, y)
        with input_errors():
            check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        self._fit(inputs, codes)
        return self

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """A label for each row of `X`, (rows, features)."""
        codes = self._predict(checked_queries(self, X))
        return np.asarray(self.classes_[codes])

    def _fit(self, X: Floats, codes: Ints) -> None:
        raise NotImplementedError

    def _predict(self, X: Floats) -> Ints:
        raise NotImplementedError


class TunedRegressor(Regressor):
    """Tunes itself on one row a patient, since a repeated case would look like a lack of noise."""

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Learn from `X`, (cases, features), and outcomes `y`, (cases,) or (cases, outputs).

        Rows that share a value in `groups`, (cases,), are one patient's, and are averaged.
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
