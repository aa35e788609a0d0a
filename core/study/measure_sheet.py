"""Clinical measures side by side: before, predicted with its range, and actual."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..geometry.measures import MISSING, Measure
from ..model.arrays import Floats
from ..model.cohort import Case
from ..model.prediction import Estimate, Prediction
from ..model.table import Cell, Table
from ..outcomes import OUTCOMES
from ..outcomes.curve import CurveOutcome
from ..outcomes.outcome import Outcome
from ..runtime.progress import Progress, silent
from .forecaster import Forecaster, error_mm
from .repeat_scans import limits_source

AVERAGING_NOTE = (
    "A predicted curve is smoother than a real back. Deviations, angles and depth are each "
    "predicted to allow for that, so they can differ a little from the drawing."
)
# Marks a later value that is no detectable change.
SAME = "≈ "
NOT_PREDICTED = "not predicted"
NOT_PREDICTED_NOTE = (
    "Where a measure is not predicted, the method did no better on it than the cohort's average. "
    "The range beside it is that of the cohort's own outcomes."
)


@dataclass(frozen=True)
class MeasureRow:
    """One measure of one case, in the measure's unit. NaN is a value that is not known."""

    measure: Measure
    before: float
    predicted: float
    range: tuple[float, float] | None
    actual: float
    # Where the measure is not predicted: the middle of what the cohort's own outcomes were.
    usual: tuple[float, float] | None = None

    @property
    def words(self) -> tuple[str, str, str, str]:
        """Before, predicted, the range and actual, as people read them."""
        say, ends = self.measure.describe, self.range or self.usual
        reach = self.measure.describe_range(*ends) if ends else MISSING
        if self.usual:
            return say(self.before), NOT_PREDICTED, f"cohort: {reach}", say(self.actual)
        return say(self.before), say(self.predicted), reach, say(self.actual)

    @property
    def unchanged(self) -> tuple[bool, bool, bool, bool]:
        """For each of `words`: whether it is a later value that is no detectable change."""
        same = partial(self.measure.is_same, self.before)
        return False, same(self.predicted), False, same(self.actual)

    @property
    def marked(self) -> tuple[str, ...]:
        """`words`, with SAME before each that is no detectable change."""
        return tuple(SAME * on + text for on, text in zip(self.unchanged, self.words, strict=True))

    @property
    def note(self) -> str:
        """What a reader must know of the predicted value, if anything."""
        if self.usual:
            return NOT_PREDICTED_NOTE
        return AVERAGING_NOTE if self.measure.nonlinear and not math.isnan(self.predicted) else ""


def limit_note(measure: Measure) -> str:
    """The measure's smallest detectable change and its source, as a sentence, if it has one."""
    if (limit := measure.describe_change()) == MISSING:
        return ""
    source = limits_source([measure])
    return f"Up to {limit} is no change: a second scan may differ as much, by {source}."


def same_note(measures: Iterable[Measure]) -> str:
    """What SAME means in a table of these measures."""
    return (
        f"{SAME}marks a value that differs from the first by no more than a second scan might, by "
        f"{limits_source(measures)}."
    )


def measure_sheet(
    forecaster: Forecaster, case: Case, prediction: Prediction | None
) -> list[MeasureRow]:
    """A row for each measure of the curve, and of every further outcome that the case shows."""
    curve, visits = CurveOutcome(forecaster.study.settings.points), (case.before, case.after)
    shown: list[tuple[Outcome, list[Floats | None]]]
    shown = [(curve, [curve.observe(visit) if visit else None for visit in visits])]
    further = (outcome for outcome in OUTCOMES.values() if outcome.measures)
    shown += [(each, [forecaster.observed(each, visit) for visit in visits]) for each in further]
    rows = []
    for outcome, observed in shown:
        before, actual = ({} if each is None else outcome.measure(each[None]) for each in observed)
        for measure in outcome.measures if before or actual else ():
            first, last = (float(each.get(measure.key, [math.nan])[0]) for each in (before, actual))
            found = (prediction and prediction.estimates.get(measure.key)) or Estimate(None)
            value = math.nan if found.value is None else found.value
            own = forecaster.measures[measure.key]
            rows.append(MeasureRow(own, first, value, found.range, last, found.usual))
    return rows


def measure_table(
    forecaster: Forecaster, key: str | None, progress: Progress = silent, *, ids: bool = True
) -> Table:
    """A row for each case and measure, in numbers and in words. With no `key`, no predictions."""
    cohort = forecaster.study.cohort
    rows: list[list[Cell]] = []
    strays: set[Cell] = set()
    for number, case in enumerate(cohort.cases, 1):
        progress(number - 1, len(cohort), "Measuring every case")
        name = case.id if ids else number
        if case.is_stray:
            strays.add(name)
        predicts = key and not forecaster.refusal(case)
        prediction = forecaster.predict(case, key, tube=False) if predicts else None
        error = error_mm(case, prediction) if prediction else None
        for row in measure_sheet(forecaster, case, prediction):
            measure, values = row.measure, (row.before, row.predicted, row.actual)
            numbers = (*values, *(row.range or (math.nan, math.nan)))
            rows.append(
                [
                    *(name, measure.label, measure.unit),
                    *(None if np.isnan(value) else value for value in numbers),
                    *(None if row.words[n] == MISSING else row.words[n] for n in (0, 1, 3, 2)),
                    *(prediction.method if prediction else None, error),
                ]
            )
    stages = (cohort.stages[0], "predicted", cohort.stages[1])
    header = [
        *("id" if ids else "case", "measure", "unit", *stages, "range_low", "range_high"),
        *(f"{column} in words" for column in (*stages, "range")),
        *("method", "curve_error_mm"),
    ]
    if cohort.synthetic or not strays:
        return Table(header, rows).labelled(cohort.synthetic)
    marks = ("synthetic" if row[0] in strays else None for row in rows)
    return Table([*header, "data"], [[*row, mark] for row, mark in zip(rows, marks, strict=True)])
