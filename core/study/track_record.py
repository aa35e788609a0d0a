"""How one method did on the cohort's held-out patients, and the ranges that follow from it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..evaluation.evaluation import Evaluation
from ..evaluation.ranges import Misses, tube_radius
from ..evaluation.statistics import mean_interval
from ..geometry.measures import MEASURES, measure_curves
from ..model.arrays import Bools, Floats
from ..model.prediction import Accuracy


@dataclass(frozen=True, eq=False)
class TrackRecord:
    evaluation: Evaluation
    key: str

    @cached_property
    def curves(self) -> Floats:
        """Each training case's held-out prediction, in mm."""
        return self.evaluation.dataset.curves(self._predictions)

    @cached_property
    def accuracy(self) -> Accuracy:
        errors = self.evaluation.case_errors(self.key, "mm")
        low, high = mean_interval(errors, self.evaluation.dataset.groups).tolist()
        return Accuracy(len(errors), float(errors.mean()), (low, high), self.evaluation.folds)

    def radius(self, witnesses: Bools) -> Floats | None:
        """The tube in spans, from the errors on the cases marked in `witnesses`."""
        groups = self.evaluation.dataset.groups[witnesses]
        return tube_radius(self._errors[witnesses], self.evaluation.settings.coverage, groups)

    def ranges(self, points: Floats, witnesses: Bools) -> dict[str, tuple[float, float]]:
        """Around each measure of a predicted curve."""
        predicted = measure_curves(points[None])
        coverage, ranges = self.evaluation.settings.coverage, {}
        for measure in MEASURES:
            reach = self._measure_misses[measure.key].bound(coverage, witnesses)
            value = float(predicted[measure.key][0])
            if reach is not None and not np.isnan(value):
                low, high = measure.bounds
                ranges[measure.key] = (max(value - reach, low), min(value + reach, high))
        return ranges

    @property
    def _predictions(self) -> Floats:
        return self.evaluation.results[self.evaluation.method(self.key).key].predictions

    @cached_property
    def _errors(self) -> Floats:
        return self.evaluation.errors(self.key)

    @cached_property
    def _measure_misses(self) -> dict[str, Misses]:
        predicted, true = measure_curves(self.curves), measure_curves(self.evaluation.dataset.after)
        groups = self.evaluation.dataset.groups
        return {key: Misses(np.abs(predicted[key] - true[key]), groups) for key in true}
