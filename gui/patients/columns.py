"""Every case's status, attributes, measures and error as arrays, to search, sort and filter."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from backvalley.core.evaluation.dataset import CaseArrays, stack_curves
from backvalley.core.evaluation.folds import MIN_PATIENTS
from backvalley.core.geometry.measures import MISSING, Measure
from backvalley.core.model.arrays import Bools, Floats, Ints
from backvalley.core.model.cohort import Attribute, Case, Cohort, Visit
from backvalley.core.model.curve import LEVEL_POSITIONS
from backvalley.core.model.privacy import Gate, public_attributes
from backvalley.core.outcomes import OUTCOMES
from backvalley.core.outcomes.curve import CurveOutcome
from backvalley.core.outcomes.outcome import Outcome
from backvalley.core.study.forecaster import Forecaster, error_mm
from backvalley.core.study.study import Study
from backvalley.core.study.surface_records import visit_key

from ..widgets.attributes import attribute_text, plain_title

CASE, STATUS, ERROR = "Case", "Status", "Error"
ATTRIBUTES = "Attributes"
EXCLUDED, UNCONFIRMED, NO_OUTCOME, UNUSUAL = "Excluded", "Unconfirmed", "No outcome", "Unusual"
NOT_ADDED, UNSURE, PLAIN = "Not yet added", "Unsure", "Unmarked"
# A column's group, which is empty for the three above, and its name.
ColumnKey = tuple[str, str]


@dataclass(frozen=True, eq=False)
class Column:
    key: ColumnKey
    title: str
    # As rounded for display, with NaN for none. Text is stored as its place in `words`.
    values: Floats
    describe: Callable[[float], str]
    words: tuple[str, ...] | None = None

    @property
    def heading(self) -> str:
        """A measure's stage goes on a second line."""
        return "\n".join(self.title.rsplit(", ", 1))

    def text(self, row: int) -> str:
        value = float(self.values[row])
        return MISSING if np.isnan(value) else self.describe(value)

    def holds(self, fragment: str) -> Bools:
        """The rows whose text has `fragment` in it."""
        return np.isin(self.values, self.distinct[[fragment in text for text in self._texts]])

    @cached_property
    def distinct(self) -> Floats:
        return np.unique(self.values[~np.isnan(self.values)])

    @cached_property
    def _texts(self) -> list[str]:
        return [self.describe(value).casefold() for value in self.distinct.tolist()]


@dataclass(frozen=True, eq=False)
class CaseColumns:
    cohort: Cohort = field(default_factory=lambda: Cohort(()))
    columns: dict[ColumnKey, Column] = field(default_factory=dict)
    marks: Sequence[tuple[str, ...]] = ()

    def plus(self, columns: Iterable[Column]) -> "CaseColumns":
        return replace(self, columns=self.columns | {column.key: column for column in columns})

    def marking(self, unusual: frozenset[str]) -> "CaseColumns":
        """With each case's marks, and the column that spells them out."""
        marks = [_marks(case, case.id in unusual) for case in self.cohort.cases]
        if len(self.cohort.training) < MIN_PATIENTS:
            # A study that only measures waits for no outcome.
            marks = [tuple(m for m in own if m not in (NO_OUTCOME, NOT_ADDED)) for own in marks]
        status = _of_attributes(("", STATUS), [", ".join(each) or PLAIN for each in marks])
        return replace(self, marks=marks).plus([status])

    def search(self, text: str) -> Bools:
        """The cases that have every word in their name, status or attributes."""
        found = np.ones(len(self.cohort), dtype=bool)
        phrase = " ".join(text.casefold().split())
        if not phrase or not self.columns:
            return found
        attributes = [column for key, column in self.columns.items() if key[0] == ATTRIBUTES]
        searched = [self.columns["", CASE], self.columns["", STATUS], *attributes]
        # "male" should not find every "female", nor "Lenke 1" every other Lenke aged 11.
        exact = [
            np.isin(column.values, places)
            for column in attributes
            if (places := [n for n, w in enumerate(column.words or ()) if w.casefold() == phrase])
        ]
        if exact:
            return np.asarray(np.any([searched[0].holds(phrase), *exact], axis=0))
        for word in phrase.split():
            found &= np.any([column.holds(word) for column in searched], axis=0)
        return found

    def order(self, key: ColumnKey | None, descending: bool) -> Ints:
        """Cases without a value come last either way."""
        if key is None or key not in self.columns:
            return np.arange(len(self.cohort))
        values = self.columns[key].values
        return np.argsort(-values if descending else values, kind="stable")


def listed_columns(gate: Gate) -> CaseColumns:
    """What is known without computing anything. It still needs `marking`."""
    cohort, cases, names = gate.cohort, gate.cohort.cases, gate.case_names
    attributes = (
        _of_attributes((ATTRIBUTES, name), [case.attributes.get(name) for case in cases])
        # The first is shown unasked, so names and dates come last.
        for name in dict.fromkeys([*public_attributes(cohort), *gate.attributes])
    )
    columns = [_of_attributes(("", CASE), names), _of_errors(np.full(len(cases), np.nan))]
    return CaseColumns(cohort).plus([*columns, *attributes])


def unusual_cases(study: Study) -> frozenset[str]:
    if len(study.cohort.training) < MIN_PATIENTS:
        return frozenset()
    novelty, ids = study.novelty, study.dataset.ids
    others = CaseArrays.of_cases([c for c in study.cohort.cases if not c.trains], study.settings)
    members = {each for row, each in enumerate(ids) if novelty.is_member_unusual(row)}
    return frozenset(
        members | {each for row, each in enumerate(others.ids) if novelty.is_unusual(others, row)}
    )


def measured_columns(forecaster: Forecaster, key: str | None) -> Iterator[Column]:
    """Predicted measures and errors are the held-out ones, under the method `key`."""
    study = forecaster.study
    cohort, curve = study.cohort, CurveOutcome(study.settings.points)
    befores: list[Visit | None] = [case.before for case in cohort.cases]
    afters = [case.after for case in cohort.cases]
    for stage, visits in zip(cohort.stages, (befores, afters), strict=True):
        present = np.array([visit is not None for visit in visits])
        if present.any():
            curves = stack_curves([visit.curve for visit in visits if visit], curve.points)
            yield from _of_measures(stage, curve, curve.measure(curves), present)
        for outcome in (each for each in OUTCOMES.values() if study.observed(each)):
            known = study.observed(outcome)
            found = [known.get(visit_key(visit, outcome)) if visit else None for visit in visits]
            if seen := [each for each in found if each is not None]:
                present = np.array([each is not None for each in found])
                yield from _of_measures(stage, outcome, outcome.measure(np.array(seen)), present)
    errors = np.full(len(cohort), np.nan)
    if key and study.result(key):
        calibration, trains = (
            forecaster.calibration(key),
            np.array([c.trains for c in cohort.cases]),
        )
        errors[trains] = study.evaluation.case_errors(key, "mm")
        everyone = np.ones(trains.sum(), dtype=bool)
        shown = {
            k: v for k, v in calibration.measures.items() if calibration.beats_mean(k, everyone)
        }
        yield from _of_measures("predicted", curve, shown, trains)
    for case_id, saved in study.saved_predictions.items():
        if case_id in cohort and not cohort[case_id].trains:
            missed = error_mm(cohort[case_id], saved)
            errors[cohort.number(case_id) - 1] = np.nan if missed is None else missed
    yield _of_errors(errors)


def _of_errors(errors: Floats) -> Column:
    return Column(("", ERROR), ERROR, errors.round(1), "{:.1f} mm".format)


def _marks(case: Case, unusual: bool) -> tuple[str, ...]:
    states = {
        EXCLUDED: case.exclusion is not None,
        NOT_ADDED: bool(case.after and not case.after.accepted),
        UNSURE: case.waits or any(visit.waits for visit in case.others.values()),
        UNCONFIRMED: any(
            visit and not visit.confirmed
            for visit in (case.before, case.after, *case.others.values())
        ),
        NO_OUTCOME: case.after is None,
        UNUSUAL: unusual,
    }
    return tuple(name for name, holds in states.items() if holds)


def _of_attributes(key: ColumnKey, values: Sequence[Attribute]) -> Column:
    title = plain_title(key[1])
    if not any(isinstance(value, str) for value in values):
        numbers = np.array(values, dtype=float)
        known = numbers[~np.isnan(numbers)]
        form = next((f".{n}f" for n in range(4) if (known.round(n) == known).all()), ".6g")
        return Column(key, title, numbers, lambda value: f"{value:{form}}")
    texts = [None if value is None else attribute_text(value) for value in values]
    words = tuple(sorted({text for text in texts if text is not None}, key=_naturally))
    places: dict[str | None, int] = {word: place for place, word in enumerate(words)}
    coded = np.array([places.get(text) for text in texts], dtype=float)
    return Column(key, title, coded, lambda value: words[int(value)], words)


def _naturally(text: str) -> tuple[str, str]:
    """Puts P2 before P10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), text.casefold()), text


def _of_measures(
    stage: str, outcome: Outcome, measured: Mapping[str, Floats], present: Bools
) -> Iterator[Column]:
    for measure in (each for each in outcome.measures if each.repeatable and each.key in measured):
        values = np.full(len(present), np.nan)
        values[present] = measured[measure.key]
        yield _of_measure(stage, measure, values)


def _of_measure(stage: str, measure: Measure, values: Floats) -> Column:
    if measure.unit == "level":
        nearest = LEVEL_POSITIONS[np.abs(values[:, None] - LEVEL_POSITIONS).argmin(axis=1)]
        values = np.where(np.isnan(values), np.nan, nearest)
    else:
        values = values.round()
    key = (f"Measures, {stage}", measure.label)
    return Column(key, f"{measure.label}, {stage}", values, measure.describe)
