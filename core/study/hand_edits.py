"""A patient as separate fields, and the record of which ones were edited by hand."""

import hashlib
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ..model.cohort import Cohort, Patient, Visit
from .surface_records import keeping_landmarks

# ("visit", stage), ("date", stage), ("attribute", name), or one of `_SINGLE` with no name.
Field = tuple[str, str]
PATIENT: Field = ("patient", "")
_SINGLE = ("surgery", "person", "exclusion")


def fields_of(patient: Patient) -> dict[Field, Any]:
    """Every attribute, and whatever else the patient has."""
    return {
        **{("visit", stage): visit for stage, visit in patient.visits.items()},
        **{("date", stage): visit.date for stage, visit in patient.visits.items() if visit.date},
        **{(part, ""): value for part in _SINGLE if (value := getattr(patient, part))},
        **{("attribute", name): value for name, value in patient.attributes.items()},
    }


def with_field(patient: Patient, field: Field, value: Any) -> Patient:
    part, name = field
    if part == "attribute":
        return replace(patient, attributes={**patient.attributes, name: value})
    if part in _SINGLE:
        return replace(patient, **{part: value})
    earlier = patient.visits.get(name)
    if part == "date":
        value = replace(patient.visits[name], date=value)
    elif earlier:
        value = keeping_landmarks(
            earlier, replace(value, date=earlier.date, accepted=earlier.accepted)
        )
    return replace(patient, visits={**patient.visits, name: value})


def mark(patient_id: str, field: Field) -> str:
    """Stands for one patient's field. A digest, so that a removed patient's ID is not kept."""
    return hashlib.sha256(repr((patient_id.casefold(), *field)).encode()).hexdigest()[:16]


def marks_between(before: Cohort, after: Cohort) -> Iterator[str]:
    """Those of every field that differs, and of each patient who is gone."""

    def content(value: object) -> object:
        if isinstance(value, Visit):
            return value.recordings, value.confirmed, value.landmarks
        return value

    def touched(cohort: Cohort, other: Cohort) -> dict[str, Patient]:
        same = set(other.cases)
        found = (case.as_patient(cohort.stages) for case in cohort.cases if case not in same)
        return {each.id: each for each in (*found, *cohort.absent.values())}

    earlier, later = touched(before, after), touched(after, before)
    yield from (mark(name, PATIENT) for name in earlier.keys() - later.keys())
    for name, patient in later.items():
        was, now = fields_of(earlier[name]) if name in earlier else {}, fields_of(patient)
        for field in was.keys() | now.keys() if was != now else ():
            if content(was.get(field)) != content(now.get(field)):
                yield mark(name, field)
