"""New patients, their outcomes, and the predictions that are saved in between."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import count

from ..model.cohort import Attribute, Case, Cohort, Visit
from ..model.prediction import Prediction
from .study import Study

NOT_YET_ADDED = "Not yet added to the cohort"
# The attribute that marks a case whose data are of another kind than its study's.
ORIGIN = "origin"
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
    if synthetic and not _is_generated(cohort) and "synthetic" not in case_id.casefold():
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
    if synthetic == _is_generated(cohort):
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


def without_outdated(study: Study, earlier: Study) -> Study:
    """Without the predictions whose inputs were edited since `earlier`, while no outcome exists."""

    def inputs(case: Case) -> tuple[object, ...]:
        values = map(case.attributes.get, study.settings.attributes)
        return case.before.curve.digest, case.patient, *values

    def is_outdated(case_id: str) -> bool:
        if case_id not in study.cohort or case_id not in earlier.cohort:
            return False
        case, was = study.cohort[case_id], earlier.cohort[case_id]
        is_same = earlier.saved_predictions.get(case_id) is study.saved_predictions[case_id]
        return is_same and case.after is None and inputs(case) != inputs(was)

    kept = {each: p for each, p in study.saved_predictions.items() if not is_outdated(each)}
    if len(kept) == len(study.saved_predictions):
        return study
    return replace(study, saved_predictions=kept)


def relabelled(study: Study, earlier: Study) -> Study:
    """A real study is labelled synthetic for as long as it learns from a synthetic case."""
    if study.cohort is earlier.cohort:
        return study
    mixed = _learns_from_stray(study.cohort)
    if mixed in (study.cohort.synthetic, _learns_from_stray(earlier.cohort)):
        return study
    return replace(study, cohort=replace(study.cohort, synthetic=mixed))


def is_stray(case: Case) -> bool:
    """A synthetic case in a real study."""
    return case.attributes.get(ORIGIN) == "synthetic"


def _learns_from_stray(cohort: Cohort) -> bool:
    return any(map(is_stray, cohort.training))


def _is_generated(cohort: Cohort) -> bool:
    return cohort.synthetic and not _learns_from_stray(cohort)


def _origin(cohort: Cohort, synthetic: bool) -> dict[str, Attribute]:
    if synthetic == _is_generated(cohort):
        return {}
    return {ORIGIN: "synthetic" if synthetic else "outside the synthetic cohort"}
