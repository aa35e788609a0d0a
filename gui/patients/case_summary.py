"""All that the workspace shows of one case, with a surgeon's five questions answered in words."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np

from backvalley.core.figures.scenes.subject import Subject
from backvalley.core.geometry.measures import MISSING, Measure, measure_curves
from backvalley.core.model.cohort import Case
from backvalley.core.model.errors import InputError
from backvalley.core.model.stages import stage_words
from backvalley.core.study.forecaster import Forecaster, Neighbour, error_mm
from backvalley.core.study.measure_sheet import (
    AVERAGING_NOTE,
    NOT_PREDICTED,
    MeasureRow,
    limit_note,
    measure_sheet,
)

# The case on show, the two beside it in the table, and one just left.
_KEPT = 4


_GAIN = Measure(
    "gain",
    "Gain in length",
    "mm",
    "The change in the straight distance from L5 to C7. It is not standing height.",
    (-math.inf, math.inf),
    ("shorter", "longer"),
)
_SIDES = {"deviation_right": "right", "deviation_left": "left"}
QUESTIONS = ("How straight", "How balanced", "How much taller", "How sure", "Who else")


@dataclass(frozen=True, eq=False)
class CaseSummary:
    forecaster: Forecaster
    subject: Subject
    # The method asked for, or None in a study without methods.
    key: str | None
    rows: list[MeasureRow]
    neighbours: list[Neighbour]
    error: float | None
    # Why the case's inputs get no prediction.
    refusal: InputError | None
    _pair: dict[tuple[str, ...], Subject] = field(default_factory=dict, init=False)

    def between(self, visits: tuple[str, ...]) -> Subject:
        """Two other visits. The last pair is kept, so that its trunks are read once."""
        if (found := self._pair.get(visits)) is None:
            self._pair.clear()
            found = self._pair[visits] = self.subject.between(visits)
        return found

    @property
    def is_saved(self) -> bool:
        """The prediction is the one that was stored before the outcome was known."""
        saved = self.forecaster.study.saved_predictions.get(self.subject.case.id)
        return saved is not None and saved is self.subject.prediction

    @property
    def matches_saved(self) -> bool:
        """The saved prediction is on show, or one made afresh with the same curve and range."""
        saved = self.forecaster.study.saved_predictions.get(self.subject.case.id)
        shown = self.subject.prediction
        if saved is None or shown is None:
            return False
        return (saved.curve.digest, saved.ranges) == (shown.curve.digest, shown.ranges)


class CaseSummaries:
    """Keeps the last few, for one state of the study."""

    def __init__(self, forecaster: Forecaster) -> None:
        self.forecaster = forecaster
        self.of = lru_cache(_KEPT)(lambda case_id, key: _read(forecaster, case_id, key))


def _read(forecaster: Forecaster, case_id: str, key: str | None) -> CaseSummary:
    subject = Subject.of(forecaster, case_id, key)
    case, prediction = subject.case, subject.prediction
    return CaseSummary(
        forecaster,
        subject,
        key,
        [row for row in measure_sheet(forecaster, case, prediction) if row.measure.is_clinical],
        forecaster.similar(case),
        error_mm(case, prediction) if prediction else None,
        forecaster.refusal(case),
    )


@dataclass(frozen=True)
class Answer:
    main: str = MISSING
    detail: str = ""
    definition: str = ""


def answers(summary: CaseSummary, name_of: Callable[[str], str]) -> tuple[Answer, ...]:
    """In the order of QUESTIONS."""
    rows = {row.measure.key: row for row in summary.rows}
    first, second = map(stage_words, summary.subject.cohort.stages)
    stages = first, second
    return (
        _straightness(rows, stages),
        _change(rows["coronal_imbalance"], stages),
        _gain(rows["trunk_length"]),
        _uncertainty(summary),
        _similar_patients(summary, name_of),
    )


def straightening(case: Case, points: int, measures: Mapping[str, Measure]) -> str:
    """What became of a past patient's larger curve, on its own side."""
    visits = [visit for visit in (case.before, case.after) if visit]
    measured = measure_curves(np.array([visit.curve.resampled(points) for visit in visits]))
    key = max(_SIDES, key=lambda key: measured[key][0])
    if case.after and measures[key].is_same(*measured[key]):
        return f"stayed about {measured[key][0]:.0f} mm {_SIDES[key]}"
    return f"{' → '.join(f'{value:.0f}' for value in measured[key])} mm {_SIDES[key]}"


def _straightness(rows: Mapping[str, MeasureRow], stages: tuple[str, str]) -> Answer:
    """Each side's curve by itself, the larger first: one is never compared with the other."""
    mains, details = [], []
    keys = sorted(_SIDES, key=lambda key: -rows[key].before)
    for key in keys:
        row, side = rows[key], _SIDES[key]
        after = (
            " → ?" if row.usual else "" if math.isnan(row.predicted) else f" → {row.predicted:.0f}"
        )
        amount = f"stays about {row.before:.0f}" if row.unchanged[1] else f"{row.before:.0f}{after}"
        mains.append(f"{side} {amount} mm")
        if detail := _detail(row, brief=True):
            details.append(f"{side}: {detail}")
    if all(rows[key].unchanged[1] for key in keys):
        # Said of each side in turn, it would not fit the pane.
        mains = ["stays about " + ", ".join(f"{rows[k].before:.0f} mm {_SIDES[k]}" for k in keys)]
    limits = "\n".join(f"{s.title()}: {limit_note(rows[key].measure)}" for key, s in _SIDES.items())
    return Answer(
        _main(",  ".join(mains).capitalize(), [rows[key] for key in _SIDES], stages),
        " · ".join(details),
        "The farthest the curve strays to each side of the straight line from L5 to C7, from "
        f"“{stages[0]}” to predicted. {AVERAGING_NOTE}\n{limits}",
    )


def _change(row: MeasureRow, stages: tuple[str, str]) -> Answer:
    before, predicted, _, _ = row.words
    main = before if predicted == MISSING else f"{before}  →  {'?' if row.usual else predicted}"
    main = f"Stays about {before}" if row.unchanged[1] else main
    definition = (
        f"{row.measure.definition} From “{stages[0]}” to predicted. {limit_note(row.measure)}"
    )
    return Answer(_main(main, [row], stages), _detail(row), definition)


def _main(text: str, rows: list[MeasureRow], stages: tuple[str, str]) -> str:
    return (
        f"{text} ({stages[0]})"
        if all(math.isnan(r.predicted) and not r.usual for r in rows)
        else text
    )


def _gain(length: MeasureRow) -> Answer:
    start = length.before
    bounds = length.range and (length.range[0] - start, length.range[1] - start)
    limit, pairs = length.measure.smallest_change, length.measure.repeat_pairs
    measure = replace(_GAIN, smallest_change=limit, repeat_pairs=pairs)
    row = MeasureRow(measure, 0.0, length.predicted - start, bounds, length.actual - start)
    gain = _GAIN.describe(row.predicted)
    main = NOT_PREDICTED.capitalize() if length.usual else f"Trunk {gain}"
    if row.unchanged[1]:
        main = f"No detectable change (under {measure.describe_change()})"
    definition = f"{_GAIN.definition} {limit_note(measure)}"
    return Answer(main if length.usual or gain != MISSING else gain, _detail(row), definition)


def _detail(row: MeasureRow, *, brief: bool = False) -> str:
    """`brief` gives bare numbers, for a measure that has no direction."""
    _, _, reach, actual = row.words
    if brief:
        ends = dict.fromkeys(map(round, row.measure.clipped(*row.range or ())))
        reach = "–".join(map(str, ends))
        actual = MISSING if math.isnan(row.actual) else f"{row.actual:.0f}"
    if row.unchanged[3]:
        actual = f"≈ {actual}" if brief else "change not detectable"
    parts = [NOT_PREDICTED] if row.usual else [f"range {reach}"] if row.range else []
    separator = ", " if brief else " · "
    return separator.join([*parts, *([] if actual == MISSING else [f"actual {actual}"])])


def _uncertainty(summary: CaseSummary) -> Answer:
    prediction = summary.subject.prediction
    if prediction is None:
        return Answer()
    accuracy = prediction.accuracy
    low, high = accuracy.interval_mm
    main = f"Off by {accuracy.rmse_mm:.1f} mm on average"
    detail = f"tested on {accuracy.cases:,} {summary.subject.cohort.members}"
    if prediction.unusual:
        main, detail = "Unsure: an unusual back", f"usually off by {accuracy.rmse_mm:.1f} mm"
    if summary.error is not None:
        detail += f" · this patient: {summary.error:.1f} mm"
    return Answer(
        main,
        detail,
        f"The RMS distance from the predicted curve to the true one, averaged over held-out "
        f"patients ({accuracy.folds}; 95% interval {low:.1f} to {high:.1f} mm). Each range is "
        f"sized to hold the outcome of {prediction.coverage:.0%} of patients like these.",
    )


def _similar_patients(summary: CaseSummary, name_of: Callable[[str], str]) -> Answer:
    neighbours = summary.neighbours
    if not neighbours:
        return Answer()
    close = sum(each.close for each in neighbours)
    # Only so many neighbours are stored.
    more = (
        "At least " if close == len(neighbours) < len(summary.subject.cohort.training) - 1 else ""
    )
    main = f"{more}{close} close {'match' if close == 1 else 'matches'}"
    return Answer(
        main if close else "Nobody is close",
        "nearest: " + ", ".join(name_of(each.case_id) for each in neighbours[:3]),
        "Past patients who are as near to this one, under the learned metric, as nearly all "
        "members of the cohort are to their own nearest.",
    )
