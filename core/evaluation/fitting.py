"""Fitting one method on some cases, and what the fit says about others."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..learn.registry import MethodSpec
from ..model.arrays import Floats
from .dataset import Backs, Dataset
from .features import features

# A trained model as named arrays: what a study stores in place of a pickle.
State = Mapping[str, NDArray[Any]]


@dataclass(frozen=True, eq=False)
class Model:
    spec: MethodSpec
    estimator: Any
    training: Dataset
    notes: tuple[str, ...] = ()

    @staticmethod
    def fit(spec: MethodSpec, training: Dataset) -> "Model":
        from ..learn.tuned import TunedRegressor

        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", UserWarning)
            estimator = spec.build(training.points)
            known = {"groups": training.groups} if isinstance(estimator, TunedRegressor) else {}
            inputs = features(training, training, spec.method.reads_length)
            estimator.fit(inputs, training.outcomes, **known)
        notes = (str(each.message) for each in caught if issubclass(each.category, UserWarning))
        return Model(spec, estimator, training, tuple(dict.fromkeys(notes)))

    @staticmethod
    def restore(spec: MethodSpec, training: Dataset, state: State) -> "Model":
        from ..learn.state import restore

        return Model(spec, restore(spec, training.points, dict(state)), training)

    def state(self) -> State:
        from ..learn.state import export_state

        return export_state(self.estimator)

    def predict(self, backs: Backs) -> Floats:
        return np.asarray(self.estimator.predict(self._features(backs)))

    def distances(self, backs: Backs) -> Floats | None:
        """From each back to each training case, if the method has a distance."""
        if not hasattr(self.estimator, "distances"):
            return None
        return np.asarray(self.estimator.distances(self._features(backs)))

    def _features(self, backs: Backs) -> Floats:
        return features(backs, self.training, self.spec.method.reads_length)

    @property
    def gap(self) -> float | None:
        """How far the learned metric can at most be from its optimum, as a share."""
        gap = getattr(getattr(self.estimator, "metric_", None), "gap_", None)
        return None if gap is None else float(gap)


def fit_state(spec: MethodSpec, training: Dataset) -> State:
    return Model.fit(spec, training).state()


def fit_predict(spec: MethodSpec, training: Dataset, backs: Backs) -> Floats:
    return Model.fit(spec, training).predict(backs)
