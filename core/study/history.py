"""One patient over time: the visits and the surgery in order, and each measure at each stage."""

import math
from dataclasses import dataclass
from datetime import date
from weakref import WeakKeyDictionary

import numpy as np

from ..geometry.measures import Measure
from ..model.arrays import Floats
from ..model.cohort import Cohort, Patient, Visit
from ..model.errors import InputError
from ..model.prediction import Estimate, Prediction
from ..model.stages import stage_days, stage_key
from ..outcomes import OUTCOMES, all_measures
from ..outcomes.curve import CurveOutcome
from ..outcomes.outcome import Outcome
from .forecaster import Forecaster
from .measure_sheet import SAME
from .surface_records import visit_key

# The share of the cohort that a spread holds, and the fewest patients that it is drawn from.
SPREAD, LEAST_FOR_SPREAD = 0.8, 5
_QUANTILES = (1 - SPREAD) / 2, 0.5, (1 + SPREAD) / 2
# By outcome and stage: who was measured, and each measure's values.
_Measured = dict[tuple[str, str], tuple[list[str], dict[str, Floats]]]
_MEASURED: WeakKeyDictionary[Forecaster, _Measured] = WeakKeyDictionary()


@dataclass(frozen=True)
class Event:
    """A stage on a patient's timeline, or the surgery, which has no stage."""

    stage: str | None
    visit: Visit | None
    day: date | None


@dataclass(frozen=True)
class Forecast:
    # The stage that it was made from.
    source: str
    estimate: Estimate
    coverage: float
    # It was saved before the outcome was known.
    saved: bool


@dataclass(frozen=True)
class Reading:
    """One measure at one stage, in the measure's unit. NaN is a value that is not known."""

    stage: str
    # Since surgery: by the patient's own dates, or else by the stage's name.
    days: float
    value: float
    forecasts: tuple[Forecast, ...]
    # How many other patients were measured, and the low end, median and high end of their spread.
    others: int
    spread: tuple[float, ...] | None


@dataclass(frozen=True)
class VisitSheet:
    """One patient's clinical measures at some visits, with no prediction."""

    stages: tuple[str, ...]
    # The stage that was asked for, if any.
    chosen: str | None
    # A value for each stage, in the measure's unit, or NaN. The surface's measures come first.
    values: dict[Measure, list[float]]

    def words(self, measure: Measure) -> tuple[str, ...]:
        """Its label, its values, and its smallest detectable change.

        A value that is no change from the first known one is marked with SAME.
        """
        values = self.values[measure]
        first = int(np.isfinite(values).argmax())
        cells = (
            SAME * (place > first and measure.is_same(values[first], value))
            + measure.describe(value)
            for place, value in enumerate(values)
        )
        return measure.label, *cells, measure.describe_change()


def visit_sheet(
    forecaster: Forecaster, patient_id: str, stage: str | None = None, most: int = 4
) -> VisitSheet:
    """At `most` visits: the first, the one at `stage`, and the latest. This may read scans."""
    cohort = forecaster.study.cohort
    visits = cohort.patient(patient_id).visits
    own = [each for each in cohort.all_stages if each in visits]
    wanted = [*dict.fromkeys([own[0], stage or own[-1], *reversed(own)])][:most]
    stages, values = tuple(each for each in own if each in wanted), {}
    for outcome in (*OUTCOMES.values(), CurveOutcome(forecaster.study.settings.points)):
        if keys := [each.key for each in outcome.measures if each.is_clinical]:
            seen = [_values(forecaster, outcome, visits[each]) for each in stages]
            for key in keys if any(seen) else ():
                values[forecaster.measures[key]] = [each.get(key, math.nan) for each in seen]
    return VisitSheet(stages, stage, values)


def has_history(cohort: Cohort, patient: Patient) -> bool:
    """Whether there is more to tell than an undated before and after."""
    days = [patient.surgery, *(visit.date for visit in patient.visits.values())]
    return len(cohort.all_stages) > 2 or any(days)


def timeline(cohort: Cohort, patient: Patient) -> list[Event]:
    """Every stage of the cohort, earliest first, with the surgery where there is a sign of one."""
    visits = {stage: patient.visits.get(stage) for stage in cohort.all_stages}
    events = [Event(stage, visit, visit.date if visit else None) for stage, visit in visits.items()]

    def precedes(event: Event) -> bool:
        if event.day and patient.surgery:
            return event.day <= patient.surgery
        return stage_key(event.stage or "") == "pre"

    earlier = [place for place, event in enumerate(events, 1) if precedes(event)]
    if earlier or patient.surgery:
        events.insert(max(earlier, default=0), Event(None, None, patient.surgery))
    return events


def days_since_surgery(patient: Patient, stage: str) -> float:
    """NaN where neither dates nor the stage's name tell. An undated "before" is day 0."""
    visit = patient.visits.get(stage)
    if visit and visit.date and patient.surgery:
        return (visit.date - patient.surgery).days
    named = 0.0 if stage_key(stage) == "pre" else stage_days(stage)
    return math.nan if named is None else named


def measure_history(
    forecaster: Forecaster, patient_id: str, key: str, current: Prediction | None = None
) -> list[Reading]:
    """The measure `key` of one patient, at each of the cohort's stages.

    `current` is a prediction under the study's task, which stands in where none was saved.
    """
    if key not in all_measures():
        raise InputError(
            f"There is no measure '{key}'.", f"There are: {', '.join(all_measures())}."
        )
    study, cohort = forecaster.study, forecaster.study.cohort
    curve, patient = CurveOutcome(study.settings.points), cohort.patient(patient_id)
    outcome = next(o for o in (curve, *OUTCOMES.values()) if all_measures()[key] in o.measures)
    saved = study.predictions_for(patient_id)
    predictions = ({cohort.stages: current} if current else {}) | saved
    readings = []
    for stage in cohort.all_stages:
        value = _values(forecaster, outcome, patient.visits.get(stage)).get(key, math.nan)
        forecasts = tuple(
            Forecast(task[0], estimate, prediction.coverage, task in saved)
            for task, prediction in predictions.items()
            if task[1] == stage and (estimate := prediction.estimates.get(key))
            if estimate.value is not None
        )
        ids, measured = _cohort_at(forecaster, outcome, stage)
        others = measured[key][np.array(ids) != patient_id] if ids else np.empty(0)
        others = others[np.isfinite(others)]
        enough = len(others) >= LEAST_FOR_SPREAD
        spread = tuple(np.quantile(others, _QUANTILES).tolist()) if enough else None
        days = days_since_surgery(patient, stage)
        readings.append(Reading(stage, days, value, forecasts, len(others), spread))
    return readings


def _values(forecaster: Forecaster, outcome: Outcome, visit: Visit | None) -> dict[str, float]:
    """The outcome's measures by their keys. Empty where the visit does not show it."""
    is_curve = isinstance(outcome, CurveOutcome)
    seen = outcome.observe(visit) if visit and is_curve else forecaster.observed(outcome, visit)
    measured = {} if seen is None else outcome.measure(seen[None])
    return {key: float(values[0]) for key, values in measured.items()}


def _cohort_at(
    forecaster: Forecaster, outcome: Outcome, stage: str
) -> tuple[list[str], dict[str, Floats]]:
    """All who may be learned from. Of their scans, only those that training has read count."""
    study, kept = forecaster.study, _MEASURED.setdefault(forecaster, {})
    if (outcome.key, stage) not in kept:
        recorded, seen = study.observed(outcome), {}
        for patient in study.cohort.patients:
            visit = patient.visits.get(stage)
            if visit and visit.accepted and patient.exclusion is None:
                if not outcome.needs_surface:
                    seen[patient.id] = outcome.observe(visit)
                elif (name := visit_key(visit, outcome)) in recorded:
                    seen[patient.id] = recorded[name]
        values = outcome.measure(np.array(list(seen.values()))) if seen else {}
        kept[outcome.key, stage] = list(seen), values
    return kept[outcome.key, stage]
