"""What a method's held-out errors say about its next prediction: accuracy, ranges and bias."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import combinations

import numpy as np

from ..learn.method import Method
from ..model.arrays import Bools, Floats, Ints
from ..model.errors import FitError, InputError
from ..model.prediction import Accuracy, Estimate
from ..runtime.progress import Progress, silent
from .dataset import Dataset
from .evaluation import folds_for, rms
from .fitting import fit_predict
from .ranges import ConformalScores, tube_radius
from .settings import Settings
from .statistics import SIGNIFICANCE, mean_interval, paired_p
from .workers import run_tasks

# The bias is cross-fitted over this many parts of the cohort, on at most this many cases.
_PARTS, _MOST_CASES = 5, 500

# By a measure's key: a value for the patients of each part, then one for new patients.
Bias = Mapping[str, Floats]


def measure_bias(dataset: Dataset, spec: Method, progress: Progress = silent) -> Bias:
    """How far each nonlinear measure of a predicted outcome falls short of the true one's size.

    An average of curves is straighter than any of them, so its measures are too small. Each part's
    value comes from the other parts alone: their predictions, and the fits behind those.
    """
    keys = [measure.key for measure in dataset.outcome.measures if measure.nonlinear]
    if not keys or spec.name == "no-change" or len(np.unique(dataset.groups)) < _PARTS:
        return {}
    sample = np.sort(np.random.default_rng(0).permutation(len(dataset))[:_MOST_CASES])
    parts, pairs = _parts_of(dataset)[sample], list(combinations(range(_PARTS), 2))
    masks = [np.isin(parts, pair) for pair in pairs]
    tasks = [
        partial(_shortfalls, spec, dataset.subset(sample[~held]), dataset.subset(sample[held]))
        for held in masks
    ]
    # (part left out, case, measure)
    found = np.full((_PARTS, len(sample), len(keys)), np.nan)
    answers = run_tasks(tasks, progress, "Calibrating the measures")
    for (first, second), held, shortfalls in zip(pairs, masks, answers, strict=True):
        found[np.where(parts[held] == first, second, first), held] = shortfalls
    means = np.nansum(found, axis=1) / np.maximum((~np.isnan(found)).sum(axis=1), 1)
    return dict(zip(keys, np.vstack([means, means.mean(axis=0)]).T, strict=True))


def _shortfalls(spec: Method, training: Dataset, held: Dataset) -> Floats:
    outcome = held.outcome
    try:
        predicted = outcome.measure(held.decode(fit_predict(spec, training, held)))
    except (FitError, InputError):
        # Three fifths of a very small cohort can be too few for the method.
        return np.array(np.nan)
    true = outcome.measure(held.after)
    keys = (measure.key for measure in outcome.measures if measure.nonlinear)
    return np.column_stack([np.abs(true[key]) - np.abs(predicted[key]) for key in keys])


def _parts_of(dataset: Dataset) -> Ints:
    names, patients = np.unique(dataset.groups, return_inverse=True)
    return np.asarray(np.random.default_rng(0).permutation(len(names))[patients] % _PARTS)


def _corrected(values: Floats, bias: Floats) -> Floats:
    """Moved away from zero, so that a signed measure keeps its side."""
    return np.copysign(np.maximum(np.abs(values) + bias, 0), values)


@dataclass(frozen=True, eq=False)
class Calibration:
    """Accuracy and ranges from `predictions`: held-out vectors, (cases of `dataset`, outputs).

    `train_mask`, (cases,), marks the rows to use: all but the predicted patient's own.
    """

    dataset: Dataset
    settings: Settings
    predictions: Floats
    bias: Bias = field(default_factory=dict)

    @cached_property
    def predicted(self) -> Floats:
        """Each case's held-out prediction, as an observation."""
        return self.dataset.decode(self.predictions)

    @cached_property
    def measures(self) -> dict[str, Floats]:
        """Each case's held-out prediction of each measure."""
        return {
            key: _corrected(values, self.bias[key][self._parts]) if key in self.bias else values
            for key, values in self.dataset.outcome.measure(self.predicted).items()
        }

    @cached_property
    def accuracy(self) -> Accuracy:
        errors = rms(self._errors)
        low, high = mean_interval(errors, self.dataset.groups).tolist()
        folds = self.settings.describe_folds(len(errors))
        return Accuracy(len(errors), float(errors.mean()), (low, high), folds)

    @cached_property
    def unbeaten(self) -> tuple[str, float] | None:
        """The best baseline that the method does not clearly beat, in words, with its error."""
        dataset, own = self.dataset, rms(self._errors)
        means, total = np.empty_like(dataset.outcomes), dataset.outcomes.sum(axis=0)
        for held in folds_for(dataset, self.settings):
            means[held] = (total - dataset.outcomes[held].sum(axis=0)) / (len(dataset) - len(held))
        guesses = {
            "the cohort's average outcome": dataset.decode(means),
            "expecting no change": dataset.observed,
        }
        found = []
        for words, guess in guesses.items():
            errors = rms(dataset.outcome.errors(guess, dataset.after))
            gain = (errors - own)[:, None]
            if not (gain.mean() > 1e-9 and paired_p(gain, dataset.groups)[0] < SIGNIFICANCE):
                found.append((words, float(errors.mean())))
        return min(found, key=lambda each: each[1], default=None)

    def radius(self, train_mask: Bools) -> Floats | None:
        """The tube's radius at each point, in spans. None where there are too few patients."""
        errors = self._errors[train_mask] / self.dataset.spans[train_mask, None]
        return tube_radius(errors, self.settings.coverage, self.dataset.groups[train_mask])

    def estimates(self, predicted: Floats, train_mask: Bools) -> dict[str, Estimate]:
        """Each measure, by its key, for one patient's `predicted` observation."""
        outcome, coverage, found = self.dataset.outcome, self.settings.coverage, {}
        drawn, own = outcome.measure(predicted[None]), np.unique(self._parts[~train_mask])
        for measure in outcome.measures:
            key, value = measure.key, drawn[measure.key]
            # A patient who is related to several parts has been seen by every part's value.
            if key in self.bias and len(own) < 2:
                value = _corrected(value, self.bias[key][own[0] if len(own) else -1])
            if not self.beats_mean(key, train_mask):
                found[key] = Estimate(None, None, self._usual[key])
            elif not np.isnan(value[0]):
                reach = self._scores[key].interval(coverage, train_mask)
                ends = None if reach is None else np.r_[value + reach, value, drawn[key]]
                limits = None if ends is None else measure.clipped(ends.min(), ends.max())
                found[key] = Estimate(measure.clipped(value[0])[0], limits)
        return found

    def beats_mean(self, key: str, train_mask: Bools) -> bool:
        """Whether a measure's held-out predictions have an R² above zero."""
        rows, totals = self._moments[key]
        count, total, squares, errors = totals - rows[~train_mask].sum(axis=0)
        # The margin keeps rounding from deciding for a measure that is the same in everyone.
        return bool(count > 1 and errors <= squares - total**2 / count + 1e-9)

    @cached_property
    def _parts(self) -> Ints:
        return _parts_of(self.dataset)

    @cached_property
    def _errors(self) -> Floats:
        return self.dataset.outcome.errors(self.predicted, self.dataset.after)

    @cached_property
    def _true(self) -> dict[str, Floats]:
        return self.dataset.outcome.measure(self.dataset.after)

    @cached_property
    def _scores(self) -> dict[str, ConformalScores]:
        groups = self.dataset.groups
        return {k: ConformalScores(v - self.measures[k], groups) for k, v in self._true.items()}

    @cached_property
    def _moments(self) -> dict[str, tuple[Floats, Floats]]:
        """Each row's terms of R², and their sums, so that leaving a patient out costs little."""
        found = {}
        for key, true in self._true.items():
            errors, centred = true - self.measures[key], true - np.nan_to_num(true[0])
            rows = np.column_stack([np.ones(len(true)), centred, centred**2, errors**2])
            rows[np.isnan(errors)] = 0
            found[key] = rows, rows.sum(axis=0)
        return found

    @cached_property
    def _usual(self) -> dict[str, tuple[float, float] | None]:
        tail = (1 - self.settings.coverage) / 2
        known = {key: true[~np.isnan(true)] for key, true in self._true.items()}
        return {
            key: tuple(np.quantile(true, (tail, 1 - tail)).tolist()) if len(true) else None
            for key, true in known.items()
        }
