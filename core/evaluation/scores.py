"""Each method's score, in the cohort or a subgroup, and what the differences show."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations
from typing import Self, TypeVar

import numpy as np

from ..model.arrays import Floats, Ints
from ..model.curve import LEVELS, MID_LUMBAR
from ..model.privacy import refuse_identifying
from .dataset import require_attributes, require_kind
from .evaluation import Evaluation
from .methods import MethodEntry
from .ranges import tube_radius
from .statistics import (
    SIGNIFICANCE,
    format_p,
    holm,
    known,
    paired_p,
    two_sample_p,
)

_MID_LUMBAR = LEVELS.index(MID_LUMBAR)

# A numeric attribute with more distinct values than this is cut into thirds.
_MOST_VALUES = 6
MISSING = "missing"

Tested = TypeVar("Tested", bound="Difference")


@dataclass(frozen=True, eq=False)
class Score:
    """A method's mean error with its 95% interval: in spans, or in mm where the name says so."""

    method: MethodEntry
    rmse: float
    # Both intervals are None for one patient.
    interval: tuple[float, float] | None
    rmse_mm: float
    interval_mm: tuple[float, float] | None
    # The mean error at each point, in spans.
    pointwise: Floats
    mid_lumbar_mean: float
    mid_lumbar_sd: float | None
    violation_rate: float | None
    # The mean over cases and points above L5. None where the cohort is too small for a tube.
    tube_radius_mm: float | None
    # The largest certified gap of any fold's fit.
    worst_gap: float | None


@dataclass(frozen=True, eq=False)
class Difference:
    """`first`'s error less `second`'s, case by case: negative where `first` is better."""

    first: MethodEntry
    second: MethodEntry
    difference_mm: float
    interval_mm: tuple[float, float] | None
    # A paired t-test, with Holm's correction over all pairs. NaN where no test can be made.
    p: float

    def reversed(self) -> Self:
        ends = self.interval_mm and (-self.interval_mm[1], -self.interval_mm[0])
        swapped = replace(self, first=self.second, second=self.first)
        return replace(swapped, difference_mm=-self.difference_mm, interval_mm=ends)

    @property
    def sentence(self) -> str:
        """A difference is claimed only where the interval and the corrected test agree."""
        worse = self if self.difference_mm > 0 else self.reversed()
        first, second = worse.second.label, worse.first.label
        if worse.interval_mm is None:
            return f"One patient cannot show whether {first} and {second} differ."
        low, high = worse.interval_mm
        # Enough decimals to show on which side of zero each figure lies.
        digits = 1 if min(abs(low), worse.difference_mm) >= 0.1 else 2
        gain, start, end = (_mm(value, digits) for value in (worse.difference_mm, low, high))
        claim = f"{first} misses by {gain} mm less than {second}"
        figures = f"95% interval {start} to {end} mm, corrected {format_p(self.p)}"
        signs = (round(low, digits) > 0, self.p < SIGNIFICANCE)
        if all(signs):
            return f"{claim} ({figures})."
        if any(signs):
            return f"{claim}, but the evidence is weak ({figures})."
        return f"No evidence of a difference between {first} and {second} ({gain} mm; {figures})."


@dataclass(frozen=True, eq=False)
class Comparison(Difference):
    """Of two methods' curves: also in spans, and at each level."""

    difference: float
    # Their tests are corrected over pairs and levels.
    level_difference: Floats
    level_p: Floats
    # The paper's test: two-sample, at the mid-lumbar level, uncorrected.
    mid_lumbar_p: float

    @property
    def significant_levels(self) -> tuple[str, ...]:
        return tuple(n for n, p in zip(LEVELS, self.level_p, strict=True) if p < SIGNIFICANCE)

    def reversed(self) -> Self:
        negated = replace(
            self, difference=-self.difference, level_difference=-self.level_difference
        )
        return Difference.reversed(negated)


def scores(evaluation: Evaluation) -> list[Score]:
    """A `Score` for each of the evaluation's methods, in their order."""
    require_kind(evaluation, Evaluation, "evaluate gives one, and so does study.evaluation")
    if not evaluation.methods:
        return []
    dataset = evaluation.dataset
    found = []
    for method in evaluation.methods:
        result, errors = evaluation.results[method.key], evaluation.errors(method.key)
        by_case = partial(_in_both_units, method.key)
        means, intervals = by_case(evaluation).mean(axis=0), evaluation.interval(by_case)
        mid_lumbar = evaluation.level_errors(method.key)[:, _MID_LUMBAR]
        radius = tube_radius(errors, evaluation.settings.coverage, dataset.groups)
        found.append(
            Score(
                method=method,
                rmse=float(means[0]),
                interval=_pair(intervals[:, 0]),
                rmse_mm=float(means[1]),
                interval_mm=_pair(intervals[:, 1]),
                pointwise=errors.mean(axis=0),
                mid_lumbar_mean=float(mid_lumbar.mean()),
                mid_lumbar_sd=float(mid_lumbar.std(ddof=1)) if len(dataset) > 1 else None,
                violation_rate=known(result.violations.mean()),
                tube_radius_mm=(
                    None if radius is None else float(radius[1:].mean() * dataset.spans.mean())
                ),
                worst_gap=known(np.fmax.reduce(result.gaps)),
            )
        )
    return found


def comparisons(evaluation: Evaluation) -> list[Comparison]:
    """A `Comparison` for each pair of methods, with p-values corrected over all the pairs."""
    require_kind(evaluation, Evaluation, "evaluate gives one, and so does study.evaluation")
    pairs = list(combinations(evaluation.methods, 2))
    if not pairs:
        return []
    groups = evaluation.dataset.groups

    def differences_mm(cases: Evaluation) -> Floats:
        by_case = {m.key: cases.case_errors(m.key, "mm") for m in evaluation.methods}
        return np.column_stack([by_case[a.key] - by_case[b.key] for a, b in pairs])

    by_level = {m.key: evaluation.level_errors(m.key) for m in evaluation.methods}
    overall_mm = differences_mm(evaluation)
    overall = overall_mm / evaluation.dataset.spans[:, None]
    levels = np.stack([by_level[a.key] - by_level[b.key] for a, b in pairs], axis=1)
    intervals = evaluation.interval(differences_mm, signed=True)
    p = holm(paired_p(overall, groups))
    # Anchored at L5, every method's error is zero there: no test is made.
    tested = slice(0 if evaluation.centred else 1, None)
    level_p = np.full(levels.shape[1:], np.nan)
    level_p[:, tested] = holm(paired_p(levels[:, :, tested], groups))
    return [
        Comparison(
            first=first,
            second=second,
            difference=float(overall[:, index].mean()),
            difference_mm=float(overall_mm[:, index].mean()),
            interval_mm=_pair(intervals[:, index]),
            p=float(p[index]),
            level_difference=levels[:, index].mean(axis=0),
            level_p=level_p[index],
            mid_lumbar_p=float(
                two_sample_p(by_level[first.key], by_level[second.key])[_MID_LUMBAR]
            ),
        )
        for index, (first, second) in enumerate(pairs)
    ]


def between(found: Sequence[Tested], first: str, second: str) -> Tested:
    """The comparison of two methods, by their keys, in the order asked."""
    both_ways = (each for one in found for each in (one, one.reversed()))
    return next(c for c in both_ways if (c.first.key, c.second.key) == (first, second))


def verdict(scored: list[Score], compared: list[Comparison]) -> str:
    """In plain words: does the best method beat the next best?"""
    ranked = sorted(scored, key=lambda score: score.rmse)
    if len(ranked) == 1:
        ends = ranked[0].interval_mm
        spread = "95% interval {:.1f} to {:.1f} mm".format(*ends) if ends else "one patient"
        return (
            f"{ranked[0].method.label} misses by {ranked[0].rmse_mm:.1f} mm on average ({spread})."
        )
    sentence = between(compared, ranked[0].method.key, ranked[1].method.key).sentence
    return sentence if len(ranked) == 2 else f"{sentence} These two have the lowest errors."


def _mm(value: float, digits: int) -> str:
    return f"{value:z.{digits}f}".replace("-", "\N{MINUS SIGN}")


def _in_both_units(key: str, evaluation: Evaluation) -> Floats:
    in_spans = evaluation.case_errors(key)
    return np.column_stack([in_spans, in_spans * evaluation.dataset.spans])


def _pair(values: Floats) -> tuple[float, float] | None:
    return None if np.isnan(values[0]) else (float(values[0]), float(values[1]))


def subgroups(evaluation: Evaluation, attribute: str) -> dict[str, Ints]:
    """By subgroup of `attribute`, its row numbers, for `Evaluation.subset`.

    A number with more than six values is cut into thirds. Cases without a value are "missing".
    """
    require_attributes(evaluation.cohort, [attribute])
    refuse_identifying(evaluation.cohort, attribute)
    values = [evaluation.cohort[each].attributes.get(attribute) for each in evaluation.dataset.ids]
    numbers = np.array([v if isinstance(v, int | float) else np.nan for v in values], dtype=float)
    distinct = np.unique(numbers[~np.isnan(numbers)])
    members = {
        text: np.array([value == text for value in values])
        for text in sorted({value for value in values if isinstance(value, str)})
    }
    if len(distinct) <= _MOST_VALUES:
        members |= {f"{number:g}": numbers == number for number in distinct}
    else:
        third = np.searchsorted(np.nanquantile(numbers, [1 / 3, 2 / 3]), numbers)
        for index in range(3):
            inside = (third == index) & ~np.isnan(numbers)
            if inside.any():
                members[f"{numbers[inside].min():g} to {numbers[inside].max():g}"] = inside
    missing = np.array([value is None for value in values])
    if missing.any():
        members[MISSING] = missing | members.get(MISSING, False)
    return {name: np.flatnonzero(inside) for name, inside in members.items()}
