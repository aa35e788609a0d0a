"""New patients, their outcomes, and the predictions that are saved in between."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import count

from ..model.cohort import ORIGIN, Attribute, Case, Cohort, Visit
from ..model.prediction import Prediction
from .study import Study

NOT_YET_ADDED = "Not yet added to the cohort"
# Surgery lengthens a trunk by a few in a hundred. Much more is another person, or other ends.
_ODD_GROWTH = 0.2


def is_taken(cohort: Cohort, case_id: str) -> bool:
    """A case that bore a member's ID or patient name would be treated as that person."""
    return case_id.casefold() in cohort.folded_names


def unique_id(cohort: Cohort, name: str) -> str:
    candidates = (name if number == 1 else f"{name} ({number})" for number in count(1))
    return next(each for each in candidates if each.casefold() not in cohort.folded_names)


def namesake(cohort: Cohort, name: str) -> Case | None:
    wanted = name.casefold()
    found = (c for c in cohort.cases if wanted in (c.id.casefold(), c.patient.casefold()))
    return next(found, None)


def new_case(
    cohort: Cohort,
    case_id: str,
    visit: Visit,
    attributes: Mapping[str, Attribute],
    *,
    synthetic: bool,
    same_as: str | None = None,
) -> Case:
    if synthetic and not cohort.is_generated and "synthetic" not in case_id.casefold():
        case_id += " (synthetic)"
    patient = "" if same_as is None else cohort[same_as].patient or same_as
    labelled = {**attributes, **_origin(cohort, synthetic)}
    return Case(unique_id(cohort, case_id), visit, attributes=labelled, patient=patient)


def with_outcome(study: Study, case_id: str, visit: Visit, *, synthetic: bool) -> Study:
    """The case stays out of training until the user adds it, unless it was in already."""
    case = study.cohort[case_id]
    exclusion = case.exclusion or (None if case.after else NOT_YET_ADDED)
    attributes = {**case.attributes, **_origin(study.cohort, synthetic)}
    return study.with_case(replace(case, after=visit, exclusion=exclusion, attributes=attributes))


def mixing_warning(cohort: Cohort, synthetic: bool) -> str:
    if synthetic == cohort.is_generated:
        return ""
    if synthetic:
        return (
            "This file is synthetic, and the study is not. The case is labelled synthetic, and "
            "so is the whole study if it ever learns from it."
        )
    return (
        "The study is synthetic, and this file is not marked so. A prediction learned from "
        "synthetic patients says nothing about a real one."
    )


def outcome_warning(case: Case, curve_span: float) -> str:
    growth = curve_span / case.before.curve.span - 1
    if abs(growth) < 1e-9:
        return "This is the very curve that the patient already has. Check the file."
    if abs(growth) > _ODD_GROWTH:
        change = f"{abs(growth):.0%} {'longer' if growth > 0 else 'shorter'}"
        return f"The trunk is {change} than at the first visit. Check the patient, C7 and L5."
    return ""


def awaiting_prediction(study: Study) -> list[Case]:
    saved = study.saved_predictions
    return [case for case in study.cohort.cases if case.after is None and case.id not in saved]


def with_predictions(study: Study, made: Mapping[Case, Prediction]) -> Study:
    """Safe after any edit: a prediction for a case that has changed since is dropped."""
    fresh = {case.id: made[case] for case in awaiting_prediction(study) if case in made}
    if not fresh:
        return study
    return replace(study, saved_predictions={**study.saved_predictions, **fresh})


def _origin(cohort: Cohort, synthetic: bool) -> dict[str, Attribute]:
    if synthetic == cohort.is_generated:
        return {}
    return {ORIGIN: "synthetic" if synthetic else "outside the synthetic cohort"}
