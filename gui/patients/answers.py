"""A surgeon's five questions, answered in words."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from backvalley.core.geometry.measures import MISSING, Measure, measure_curves
from backvalley.core.model.cohort import Case
from backvalley.core.study.measure_sheet import MeasureRow

from .readings import Reading

_SIDEWAYS = Measure(
    "sideways",
    "Largest deviation",
    "mm",
    "The farthest the curve strays sideways from the straight line from L5 to C7.",
    (-math.inf, math.inf),
    ("left", "right"),
)
_GAIN = replace(
    _SIDEWAYS,
    definition="The change in the straight distance from L5 to C7. It is not standing height.",
    directions=("shorter", "longer"),
)
QUESTIONS = ("How straight", "How balanced", "How much taller", "How sure", "Who else")


@dataclass(frozen=True)
class Answer:
    main: str = MISSING
    detail: str = ""
    definition: str = ""


def answers(reading: Reading, name_of: Callable[[str], str]) -> tuple[Answer, ...]:
    """In the order of QUESTIONS."""
    rows = {row.measure.key: row for row in reading.rows}
    stages = reading.subject.cohort.stages
    return (
        _straightness(rows["deviation_right"], rows["deviation_left"], stages),
        _change(rows["coronal_imbalance"], stages),
        _gain(rows["trunk_length"]),
        _sureness(reading),
        _company(reading, name_of),
    )


def straightening(case: Case, points: int) -> str:
    """What became of a past patient's largest deviation."""
    visits = [visit for visit in (case.before, case.after) if visit]
    measured = measure_curves(np.array([visit.curve.resampled(points) for visit in visits]))
    sides = map(_larger, measured["deviation_right"], measured["deviation_left"])
    return " → ".join(map(_SIDEWAYS.describe, sides))


def _larger(to_right: float, to_left: float) -> float:
    return to_right if to_right >= to_left else -to_left


def _straightness(right: MeasureRow, left: MeasureRow, stages: tuple[str, str]) -> Answer:
    largest = MeasureRow(
        _SIDEWAYS,
        _larger(right.before, left.before),
        _larger(right.predicted, left.predicted),
        None,
        _larger(right.actual, left.actual),
    )
    answer = _change(largest, stages)
    if not (right.range and left.range):
        return answer
    # Each side has its own measured range. Joined into one, they would promise no known share.
    reach = right.measure.describe_range
    ranges = f"range {reach(*right.range)} right, {reach(*left.range)} left"
    return replace(answer, detail=" · ".join(filter(None, (ranges, answer.detail))))


def _change(row: MeasureRow, stages: tuple[str, str]) -> Answer:
    measure = row.measure
    before, predicted = measure.describe(row.before), measure.describe(row.predicted)
    main = f"{before} ({stages[0]})" if predicted == MISSING else f"{before}  →  {predicted}"
    return Answer(main, _detail(row), f"{measure.definition} From “{stages[0]}” to predicted.")


def _gain(length: MeasureRow) -> Answer:
    start = length.before
    bounds = length.range and (length.range[0] - start, length.range[1] - start)
    row = MeasureRow(_GAIN, 0.0, length.predicted - start, bounds, length.actual - start)
    gain = _GAIN.describe(row.predicted)
    return Answer(gain if gain == MISSING else f"Trunk {gain}", _detail(row), _GAIN.definition)


def _detail(row: MeasureRow) -> str:
    parts = [f"range {row.measure.describe_range(*row.range)}"] if row.range else []
    if not math.isnan(row.actual):
        parts.append(f"actual {row.measure.describe(row.actual)}")
    return " · ".join(parts)


def _sureness(reading: Reading) -> Answer:
    prediction = reading.subject.prediction
    if prediction is None:
        return Answer()
    accuracy = prediction.accuracy
    low, high = accuracy.interval_mm
    main = f"Off by {accuracy.rmse_mm:.1f} mm on average"
    detail = f"tested on {accuracy.cases:,} past patients"
    if prediction.unusual:
        main, detail = "Unsure: an unusual back", f"usually off by {accuracy.rmse_mm:.1f} mm"
    if reading.error is not None:
        detail += f" · this patient: {reading.error:.1f} mm"
    return Answer(
        main,
        detail,
        f"The RMS distance from the predicted curve to the true one, averaged over held-out "
        f"patients ({accuracy.folds}; 95% interval {low:.1f} to {high:.1f} mm). Each range is "
        f"sized to hold the outcome of {prediction.coverage:.0%} of patients like these.",
    )


def _company(reading: Reading, name_of: Callable[[str], str]) -> Answer:
    neighbours = reading.neighbours
    if not neighbours:
        return Answer()
    close = sum(each.close for each in neighbours)
    # Only so many neighbours are stored.
    more = (
        "At least " if close == len(neighbours) < len(reading.subject.cohort.training) - 1 else ""
    )
    main = f"{more}{close} close {'match' if close == 1 else 'matches'}"
    return Answer(
        main if close else "Nobody is close",
        "nearest: " + ", ".join(name_of(each.case_id) for each in neighbours[:3]),
        "Past patients who are as near to this one, under the learned metric, as nearly all "
        "members of the cohort are to their own nearest.",
    )
