"""One patient over time: the visits and the surgery in order, and each measure at each stage."""

import math
from dataclasses import dataclass
from datetime import date
from weakref import WeakKeyDictionary

import numpy as np

from ..model.arrays import Floats
from ..model.cohort import Cohort, Patient, Visit
from ..model.errors import InputError
from ..model.prediction import Estimate, Prediction
from ..model.stages import stage_days, stage_key
from ..outcomes import OUTCOMES, all_measures
from ..outcomes.curve import CurveOutcome
from ..outcomes.outcome import Outcome
from .forecaster import Forecaster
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
        visit = patient.visits.get(stage)
        seen = curve.observe(visit) if visit and outcome is curve else None
        seen = forecaster.observed(outcome, visit) if seen is None else seen
        value = math.nan if seen is None else float(outcome.measure(seen[None])[key][0])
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
                elif (name := visit_key(visit)) in recorded:
                    seen[patient.id] = recorded[name]
        values = outcome.measure(np.array(list(seen.values()))) if seen else {}
        kept[outcome.key, stage] = list(seen), values
    return kept[outcome.key, stage]
