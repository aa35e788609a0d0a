"""A fitted predictor as plain arrays, and back.

Stored studies hold these names, so they never change. Reading the arrays needs no scikit-learn.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..model.errors import InputError
from .method import MethodSpec

State = dict[str, NDArray[Any]]

# Stored name: fitted attribute.
_ESTIMATOR = {
    "features": "n_features_in_",
    "points": "points_",
    "outcomes": "outcomes_",
    "coefficients": "coef_",
    "intercept": "intercept_",
    "penalty": "alpha_",
    "kernel.learned_scale": "learned_scale_",
    "kernel.euclidean_map": "euclidean_map_",
    "kernel.landmarks": "landmarks_",
    "kernel.weights": "landmark_weights_",
}
_METRIC = {
    "metric.mean": "mean_",
    "metric.components": "components_",
    "metric.objective": "objective_",
    "metric.gap": "gap_",
    "metric.history": "history_",
    "metric.targets": "targets_",
}


def export_state(estimator: Any) -> State:
    """All that a fitted predictor of curves needs for `predict` and `distances`."""
    state = {"outcome_shape": np.array(estimator.outcome_shape_, dtype=np.int64)}
    for owner, names in ((estimator, _ESTIMATOR), (getattr(estimator, "metric_", None), _METRIC)):
        for name, attribute in names.items():
            if (value := getattr(owner, attribute, None)) is not None:
                state[name] = np.array(value)
    return state


def restore(spec: MethodSpec, n_points: int, state: Mapping[str, NDArray[Any]]) -> Any:
    """The estimator that `export_state` was given, with no refitting."""
    estimator = spec.build(n_points)
    _assign(estimator, _ESTIMATOR, state)
    has_metric = bool(_METRIC.keys() & state.keys())
    try:
        estimator.outcome_shape_ = tuple(state["outcome_shape"].tolist())
        if hasattr(estimator, "distances"):
            estimator.metric_ = estimator.new_metric() if has_metric else None
            if estimator.metric_ is not None:
                _assign(estimator.metric_, _METRIC, state)
                estimator.metric_.n_features_in_ = estimator.n_features_in_
        estimator.predict(np.zeros((1, estimator.n_features_in_)))
    except (AttributeError, IndexError, KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"The stored model of {spec.text} is incomplete or damaged.", "Train it again."
        ) from error
    return estimator


def _assign(owner: Any, names: dict[str, str], state: Mapping[str, NDArray[Any]]) -> None:
    for name in names.keys() & state.keys():
        value = state[name]
        setattr(owner, names[name], value if value.ndim else value.item())
