"""Held-out predictions of the whole back, and how far they lie from the true backs."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations

import numpy as np

from ..geometry.skin import skin_errors, skin_points, skin_rms
from ..model.arrays import Bools, Floats
from ..model.curve import Curve
from ..model.table import Cell, Table
from .dataset import Dataset
from .evaluation import Evaluation
from .methods import MethodEntry
from .ranges import ConformalScores
from .scores import Difference, between
from .statistics import holm, known, mean_interval, paired_p


@dataclass(frozen=True)
class SurfaceScore:
    method: MethodEntry
    # The mean of the cases' RMS errors, and its 95% interval.
    rmse_mm: float
    interval_mm: tuple[float, float]


@dataclass(frozen=True, eq=False)
class SurfaceEvaluation:
    """Each method predicts both the curve and the skin, on the same folds.

    Errors are worked out when first asked for, at a few milliseconds a case and method.
    """

    # The same methods' curves, for all training cases.
    curves: Evaluation
    # The cases that have a scan at both stages. Every array here has a row for each.
    dataset: Dataset
    # By each method's key: the held-out change in the radii, (cases, rows x columns) in mm.
    changes: Mapping[str, Floats]
    _errors: dict[str, Floats] = field(default_factory=dict, init=False)

    def __repr__(self) -> str:
        return f"<SurfaceEvaluation of {', '.join(self.changes)} on {len(self.dataset)} cases>"

    @property
    def methods(self) -> tuple[MethodEntry, ...]:
        return self.curves.methods

    @cached_property
    def true(self) -> Floats:
        """(cases, rows, columns, 3): the true backs in mm from L5, NaN where a scan has no skin."""
        return self._backs(self.dataset.after, self.curves.dataset.after)

    def predicted(self, key: str) -> Floats:
        """The held-out backs of the method `key`, as `true` has the true ones."""
        curves = self.curves.dataset.decode(
            self.curves.results[self.curves.method(key).key].predictions
        )
        return self._backs(self.dataset.decode(self.changes[key]), curves)

    def errors(self, key: str) -> Floats:
        """(cases, rows, columns) in mm, NaN where either of a case's scans has no skin."""
        if key not in self._errors:
            self._errors[key] = np.array(list(map(skin_errors, self.predicted(key), self.true)))
        return self._errors[key]

    def case_errors(self, key: str) -> Floats:
        """Each case's RMS error over the back, mm."""
        return skin_rms(self.errors(key))

    def error_map(self, key: str) -> Floats:
        """(rows, columns): the mean error in mm. NaN where most scans have no skin."""
        return _usual(self.errors(key))

    @cached_property
    def mean_back(self) -> Floats:
        """(rows, columns, 3): the true backs' mean, on which to draw an error map."""
        curves = self.curves.dataset.after[self.rows]
        return skin_points(_usual(self.dataset.after), Curve((curves - curves[:, :1]).mean(axis=0)))

    def uncertainty(self, key: str, others: Bools) -> Floats:
        """(rows, columns): mm that the error stays within, with the study's coverage at each point.

        It is drawn from the cases that `others` marks, and is NaN where too few have skin.
        """
        errors, groups = self.errors(key)[others], self.dataset.groups[others]
        coverage = self.curves.settings.coverage
        bounds = [
            ConformalScores(at, groups).bound(coverage) for at in errors.reshape(len(errors), -1).T
        ]
        return np.array(bounds, dtype=float).reshape(errors.shape[1:])

    @cached_property
    def scores(self) -> list[SurfaceScore]:
        errors = np.column_stack([self.case_errors(method.key) for method in self.methods])
        ends = mean_interval(errors, self.dataset.groups).T.tolist()
        return list(map(SurfaceScore, self.methods, errors.mean(axis=0).tolist(), map(tuple, ends)))

    @cached_property
    def comparisons(self) -> list[Difference]:
        """Every pair of methods, by paired t-tests with Holm's correction over all pairs."""
        pairs, groups = list(combinations(self.methods, 2)), self.dataset.groups
        gaps = np.array([self.case_errors(a.key) - self.case_errors(b.key) for a, b in pairs])
        gaps = gaps.reshape(-1, len(groups)).T
        ends = mean_interval(gaps, groups, signed=True).T.tolist()
        found = zip(pairs, gaps.mean(axis=0), ends, holm(paired_p(gaps, groups)), strict=True)
        return [Difference(*pair, float(gap), tuple(end), float(p)) for pair, gap, end, p in found]

    @property
    def verdicts(self) -> list[str]:
        """In plain words: the method with the lowest error, against each of the others."""
        best = min(self.scores, key=lambda score: score.rmse_mm).method
        return [each.sentence for each in self.comparisons if best in (each.first, each.second)]

    @property
    def verdict(self) -> str:
        """In plain words: does the best method beat the next best?"""
        best, *others = sorted(self.scores, key=lambda score: score.rmse_mm)
        if not others:
            return f"{best.method.label} misses by {best.rmse_mm:.1f} mm on average."
        sentence = between(self.comparisons, best.method.key, others[0].method.key).sentence
        return sentence + " These two have the lowest errors." * (len(others) > 1)

    @property
    def notes(self) -> tuple[str, ...]:
        """How many training cases are not scored, if any."""
        count = len(self.curves.dataset) - len(self.dataset)
        return (f"Not scored, for want of a pair of scans: {count:,} of the cases.",) * bool(count)

    def tables(self) -> dict[str, Table]:
        """By the name of the file that each belongs in. They carry case numbers, never IDs."""
        numbers = list(map(self.curves.cohort.number, self.dataset.ids))
        scores: list[list[Cell]] = [
            [s.method.label, s.method.text, len(numbers), s.rmse_mm, *s.interval_mm]
            for s in self.scores
        ]
        cases: list[list[Cell]] = [
            [number, method.label, error]
            for method in self.methods
            for number, error in zip(numbers, self.case_errors(method.key).tolist(), strict=True)
        ]
        pairs: list[list[Cell]] = [
            [c.first.label, c.second.label, c.difference_mm, *(c.interval_mm or ()), known(c.p)]
            for c in self.comparisons
        ]
        return {
            "surface_scores": Table(
                ["method", "settings", "cases", "rmse_mm", "rmse_mm_low", "rmse_mm_high"], scores
            ),
            "surface_case_errors": Table(["case", "method", "rmse_mm"], cases),
            "surface_comparisons": Table(
                ["first", "second", "difference_mm", "low_mm", "high_mm", "p_corrected"], pairs
            ),
        }

    @cached_property
    def rows(self) -> list[int]:
        """Where each of these cases is in `curves`."""
        return [self.curves.dataset.rows[each] for each in self.dataset.ids]

    def _backs(self, radii: Floats, curves: Floats) -> Floats:
        from_l5 = (Curve(points - points[0]) for points in curves[self.rows])
        return np.array(list(map(skin_points, radii, from_l5)), dtype=np.float32)


def _usual(values: Floats) -> Floats:
    """The mean over cases, where at least half of them have a value."""
    counts = np.isfinite(values).sum(axis=0)
    return np.asarray(
        np.nansum(values, axis=0) / np.where(2 * counts < len(values), np.nan, counts)
    )
