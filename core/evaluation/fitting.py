"""Fitting one method on some cases, and what the fit says about others."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..learn.method import Method, State
from ..model.arrays import Floats
from ..model.errors import FitError, InputError
from .dataset import Backs, Dataset
from .features import features


@dataclass(frozen=True, eq=False)
class Model:
    """A method, fitted to the cases of `training`."""

    spec: Method
    estimator: Any
    training: Dataset

    @staticmethod
    def fit(spec: Method, training: Dataset) -> "Model":
        estimator = spec.build(training.points)
        groups = {"groups": training.groups} if spec.takes_groups else {}
        estimator.fit(features(training, training, spec.reads_length), training.outcomes, **groups)
        return Model(spec, estimator, training)

    @staticmethod
    def restore(spec: Method, training: Dataset, state: State) -> "Model":
        """From the arrays that `state` gave, or by a new fit if the method saves none."""
        if not (spec.state and state):
            return Model.fit(spec, training)
        return Model(spec, spec.restore(training.points, state), training)

    def state(self) -> State:
        """The arrays to store, once they are known to give this model's predictions back."""
        if not self.spec.state:
            return {}
        state, sample = self.spec.state_of(self.estimator), self.training.subset(np.arange(2))
        refusal = FitError(
            f"The saved state of {self.spec.name} does not restore its fit.",
            "In its state, name every attribute that predict reads, each an array of numbers. "
            "Or name none, and it is refitted when needed.",
        )
        try:
            restored = Model(
                self.spec, self.spec.restore(self.training.points, state), self.training
            )
        except InputError as error:
            raise refusal from error
        plain = not any(array.dtype.hasobject for array in state.values())
        if not (plain and np.allclose(restored.predict(sample), self.predict(sample))):
            raise refusal
        return state

    def predict(self, backs: Backs) -> Floats:
        """(backs, outputs), in the units of the training outcomes."""
        predicted = np.asarray(self.estimator.predict(self._features(backs)), dtype=float)
        shape = len(backs), self.training.outcomes.shape[1]
        if predicted.shape != shape or not np.isfinite(predicted).all():
            raise FitError(
                f"{self.spec.label} gave no usable prediction.",
                f"Its estimator must return finite numbers in the shape {shape}.",
            )
        return predicted

    def distances(self, backs: Backs) -> Floats | None:
        """(backs, training cases), in the method's own units. None if it has no distance."""
        if not self.spec.has_distance:
            return None
        return np.asarray(self.estimator.distances(self._features(backs)))

    def _features(self, backs: Backs) -> Floats:
        return features(backs, self.training, self.spec.reads_length)

    @property
    def gap(self) -> float | None:
        """How far the learned metric can at most be from its optimum, as a share."""
        gap = getattr(getattr(self.estimator, "metric_", None), "gap_", None)
        return None if gap is None else float(gap)


def fit_in_worker(spec: Method, training: Dataset) -> tuple[Model, tuple[str, ...]]:
    """The fit and what it warned of. Catching warnings is safe only in a process of one thread."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        model = Model.fit(spec, training)
    notes = (str(each.message) for each in caught if issubclass(each.category, UserWarning))
    return model, tuple(dict.fromkeys(notes))


def fit_state(spec: Method, training: Dataset) -> State:
    """A worker's task: the arrays to store for a fit on `training`."""
    return fit_in_worker(spec, training)[0].state() if spec.state else {}


def fit_predict(spec: Method, training: Dataset, backs: Backs) -> Floats:
    """A worker's task: (backs, outputs) from a fit on `training`."""
    return fit_in_worker(spec, training)[0].predict(backs)
