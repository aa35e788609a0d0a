"""Fitting one method: the features that it sees, and what the fit says about other cases."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..learn.method import Method, State
from ..model.arrays import Bools, Floats
from ..model.cohort import Attribute
from ..model.errors import FitError, InputError
from .dataset import CaseArrays, Dataset, imputed

# Each attribute gets this share of the curves' total spread: about that of a leading mode of shape.
ATTRIBUTE_SPREAD = 1 / 3
# In the log of the span: keeps rounding from counting as size in a cohort of one length.
LEAST_SIZE_SPREAD = 0.05
# The surface counts as much as this many attributes do in spread.
_SKIN_WEIGHT = 2.0
_FEW = 20


def features(backs: CaseArrays, training: CaseArrays, with_length: bool = False) -> Floats:
    """Rows for `backs`, with every mean, scale and category taken from `training` alone."""
    reduction = training.input_components
    own = reduction.scores(backs.inputs) if reduction else imputed(backs.inputs, training.inputs)
    if not (training.attributes or with_length or training.skin_components):
        return own
    spread = ATTRIBUTE_SPREAD * np.sqrt(imputed(training.inputs, training.inputs).var(axis=0).sum())
    blocks = [own]
    for name, known in training.attributes.items():
        if all(value is None for value in known):
            continue
        categories = sorted({value for value in known if isinstance(value, str)})
        reference = _columns(name, known, categories)
        # A slip of the keyboard in one held-out case must not decide a method's score.
        values = np.clip(_columns(name, backs.attributes[name], categories), *_limits(reference))
        centred = values - np.nanmean(reference, axis=0)
        scale = np.sqrt(np.nanvar(reference, axis=0).sum())
        # A missing value becomes the training mean, which is zero once centred.
        blocks.append(np.nan_to_num(centred) * (spread / scale if scale > 1e-12 else 0.0))
    if skin := training.skin_components:
        assert backs.skins is not None and training.skins is not None
        scale = np.sqrt(skin.scores(training.skins).var(axis=0).sum())
        blocks.append(skin.scores(backs.skins) * (_SKIN_WEIGHT * spread / max(scale, 1e-6)))
    if with_length:
        # The vectors are in spans, so they have lost the trunk's size. A cohort says nothing of
        # sizes beyond its own, and nothing of size at all if it has only one.
        usual = np.log(training.spans)
        length = np.clip(np.log(backs.spans), usual.min(), usual.max()) - usual.mean()
        blocks.append(length[:, None] * (spread / max(usual.std(), LEAST_SIZE_SPREAD)))
    return np.hstack(blocks)


def require_plausible(backs: CaseArrays, training: CaseArrays, train_mask: Bools) -> None:
    """Refuse one patient's number that lies far beyond those of the rows in `train_mask`."""
    for name, value, known in _numbers(backs, training, train_mask):
        low, high = _limits(known)
        if not low <= value <= high:
            raise InputError(
                f"'{name}' is {value:g}, far outside {_range(known)}, so no prediction is made.",
                "Correct it, or leave it empty.",
            )


def attribute_notes(backs: CaseArrays, training: CaseArrays, train_mask: Bools) -> list[str]:
    """On one patient's inputs that are missing, or just beyond those of the rows marked."""
    return [
        *missing_value_notes(backs, training),
        *(
            f"'{name}' is {value:g}, outside {_range(known)}: the prediction is an extrapolation."
            for name, value, known in _numbers(backs, training, train_mask)
            if not known.min() <= value <= known.max()
        ),
    ]


def missing_value_notes(backs: CaseArrays, training: CaseArrays) -> tuple[str, ...]:
    notes = []
    for name, values in backs.attributes.items():
        known = set(training.attributes[name])
        is_text = any(isinstance(value, str) for value in known)
        missing = sum(v is None or (is_text and v not in known) for v in values)
        if missing:
            whom = "this patient" if len(backs) == 1 else f"{missing} of {len(backs)} cases"
            notes.append(f"'{name}' is missing or new for {whom}: the cohort's average stands in.")
    if backs.skins is not None and (bare := np.isnan(backs.skins).all(axis=1).sum()):
        whom = "this patient" if len(backs) == 1 else f"{bare} of {len(backs)} cases"
        notes.append(f"There is no scan for {whom}: the cohort's average surface stands in.")
    return tuple(notes)


def _numbers(
    backs: CaseArrays, training: CaseArrays, mask: Bools
) -> Iterator[tuple[str, float, Floats]]:
    """The name and value of each of one patient's numeric inputs, and the others' values."""
    for name, (value,) in backs.attributes.items():
        if isinstance(value, float) and not np.isnan(known := training.numbers[name][mask]).all():
            yield name, value, known[~np.isnan(known)]


def _limits(known: Floats) -> tuple[float, float]:
    """The range with its own width again on each side, and more where it rests on few values."""
    low, high = float(np.nanmin(known)), float(np.nanmax(known))
    # A value that everyone shares has no weight, so any other does no harm.
    reach = (high - low) * max(_FEW / np.isfinite(known).sum(), 1) or np.inf
    return low - reach, high + reach


def _range(known: Floats) -> str:
    return f"the cohort's range of {known.min():g} to {known.max():g}"


def _columns(name: str, values: Sequence[Attribute], categories: list[str]) -> Floats:
    """One column for numbers, or one for each category. NaN marks what is missing or unseen."""
    if categories:
        hot = np.array([[value == each for each in categories] for value in values], dtype=float)
        hot[~hot.any(axis=1)] = np.nan
        return hot
    try:
        return np.array(values, dtype=float)[:, None]
    except ValueError as error:
        raise InputError(f"'{name}' must be a number, as it is in the cohort.") from error


@dataclass(frozen=True, eq=False)
class Model:
    """A method, fitted to the cases of `training`."""

    spec: Method
    estimator: Any
    training: Dataset

    @staticmethod
    def fit(spec: Method, training: Dataset) -> "Model":
        estimator = spec.build(training.curve_points)
        groups = {"groups": training.groups} if spec.takes_groups else {}
        estimator.fit(features(training, training, spec.reads_length), training.targets, **groups)
        return Model(spec, estimator, training)

    @staticmethod
    def restore(spec: Method, training: Dataset, state: State) -> "Model":
        """From the arrays that `state` gave, or by a new fit if the method saves none."""
        if not (spec.state and state):
            return Model.fit(spec, training)
        return Model(spec, spec.restore(training.curve_points, state), training)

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
                self.spec, self.spec.restore(self.training.curve_points, state), self.training
            )
        except InputError as error:
            raise refusal from error
        plain = not any(array.dtype.hasobject for array in state.values())
        if not (plain and np.allclose(restored.predict(sample), self.predict(sample))):
            raise refusal
        return state

    def predict(self, backs: CaseArrays) -> Floats:
        """(backs, outputs), in the units of the training outcomes."""
        predicted = np.asarray(self.estimator.predict(self._features(backs)), dtype=float)
        shape = len(backs), self.training.targets.shape[1]
        if predicted.shape != shape or not np.isfinite(predicted).all():
            raise FitError(
                f"{self.spec.label} gave no usable prediction.",
                f"Its estimator must return finite numbers in the shape {shape}.",
            )
        reduction = self.training.outcome_components
        return reduction.rows(predicted) if reduction else predicted

    def distances(self, backs: CaseArrays) -> Floats | None:
        """(backs, training cases), in the method's own units. None if it has no distance."""
        if not self.spec.has_distance:
            return None
        return np.asarray(self.estimator.distances(self._features(backs)))

    def _features(self, backs: CaseArrays) -> Floats:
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


def fit_predict(spec: Method, training: Dataset, backs: CaseArrays) -> Floats:
    """A worker's task: (backs, outputs) from a fit on `training`."""
    return fit_in_worker(spec, training)[0].predict(backs)
