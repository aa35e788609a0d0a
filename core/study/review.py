"""The queue of scans whose proposed curves nobody has checked."""

from dataclasses import replace
from typing import NamedTuple

from ..model.cohort import Cohort, Visit


class Place(NamedTuple):
    """Where a visit is in a cohort."""

    patient: str
    stage: str

    def visit(self, cohort: Cohort) -> Visit:
        return cohort.patient(self.patient).visits[self.stage]


def unchecked(cohort: Cohort) -> list[Place]:
    """The unconfirmed visits that have a scan, least sure first. No doubt on record is unsure."""
    doubts = {
        Place(patient.id, stage): visit.doubt.overall if visit.doubt else 1.0
        for patient in cohort.patients
        for stage, visit in patient.visits.items()
        if visit.surface and not visit.confirmed
    }
    return sorted(doubts, key=lambda place: -doubts[place])


def other_scan(cohort: Cohort, place: Place) -> Place | None:
    """The patient's visit to compare with: a confirmed one first, and then the nearest stage."""
    visits, order = cohort.patient(place.patient).visits, cohort.all_stages.index
    others = [stage for stage, visit in visits.items() if visit.surface and stage != place.stage]
    others.sort(key=lambda it: (not visits[it].confirmed, abs(order(it) - order(place.stage))))
    return Place(place.patient, others[0]) if others else None


def all_waived(cohort: Cohort) -> Cohort:
    """With every unsure visit free to be used, although nobody has checked it."""
    return cohort.with_patients(
        replace(patient, visits={stage: visit.waived() for stage, visit in patient.visits.items()})
        for patient in cohort.patients
    )
