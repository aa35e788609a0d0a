"""The rules for editing patients and their visits, and the predictions saved in between."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date, datetime
from itertools import count

from ..evaluation.repeats import SAME_CURVE_MM, are_repeats, outlines_of
from ..model.cohort import ORIGIN, Attribute, Case, Cohort, Patient, Point, Visit
from ..model.errors import InputError
from ..model.prediction import Prediction
from ..model.stages import stage_key, stage_words
from .study import Study
from .surface_records import keeping_landmarks

# Surgery lengthens a trunk by a few in a hundred. Much more is another person, or other ends.
_ODD_GROWTH = 0.2


@dataclass(frozen=True)
class Offer:
    """What a file that has just come in is taken for, until the user says otherwise."""

    is_new: bool
    # Whose visit it would be, and at which stage.
    patient_id: str | None
    stage: str
    # Its stage as a new patient's visit.
    first_stage: str


def offer_for(cohort: Cohort, name: str, stage: str | None, selected: str | None = None) -> Offer:
    """For a file whose name gives the patient `name`, and perhaps a `stage`.

    A later stage of someone in the study is their visit, and so is a first one that they lack.
    """
    people = {n.casefold(): p for p in reversed(cohort.patients) for n in (p.person, p.id) if n}
    own = {stage_key(each): each for each in cohort.all_stages}
    if stage is None and name.casefold() not in people:
        # A stage that only this study knows, as in p01_left.
        for gap in re.finditer(r"[-_ .]", name):
            start, end = name[: gap.start()], stage_key(name[gap.end() :])
            if start.casefold() in people and end in own:
                name, stage = start, own[end]
                break
    first, second = cohort.stages
    stage = stage and ({"pre": first, "post": second} | own).get(stage_key(stage), stage)
    if (patient := people.get(name.casefold())) is None:
        waiting = selected if selected in cohort and not cohort[selected or ""].after else None
        return Offer(True, waiting, stage or second, stage or first)
    is_repeat = stage in patient.visits and stage == cohort.all_stages[0]
    return Offer(stage is None or is_repeat, patient.id, stage or second, stage or first)


def next_stage(cohort: Cohort, patient_id: str) -> str:
    """The first that the patient lacks, those of the task before any other. Empty if none."""
    visits = cohort.patient(patient_id).visits
    return next((each for each in (*cohort.stages, *cohort.all_stages) if each not in visits), "")


def read_date(text: str) -> date | None:
    """None for no text. The year comes first, since 03/04 is two different days."""
    try:
        return datetime.strptime(text.strip(), "%Y-%m-%d").date() if text.strip() else None
    except ValueError:
        raise InputError("That is not a date.", "Write the year first: 2024-03-27.") from None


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
    labelled = {**attributes, **origin_label(cohort, synthetic)}
    return Case(unique_id(cohort, case_id), visit, attributes=labelled, patient=patient)


def with_new_patient(study: Study, case: Case, stage: str) -> Study:
    """With the one visit of a `new_case` at `stage`. An outcome waits to be accepted."""
    stage = study.cohort.stage_for(stage)
    if not study.cohort.patients:
        # The first visit of all sets the stage at which patients are listed.
        task = stage, "later" if stage == study.cohort.stages[1] else study.cohort.stages[1]
        study = study.with_cohort(replace(study.cohort, stages=task, name="My patients"))
    if stage == study.cohort.stages[0]:
        return study.with_case(case)
    visits = {stage: replace(case.before, accepted=False)}
    return study.with_patient(Patient(case.id, visits, case.attributes, case.patient))


def with_visit(
    study: Study, patient_id: str, stage: str, visit: Visit, *, synthetic: bool | None = None
) -> Study:
    """With `visit` at `stage`, which may be a new one, in place of any visit that is there.

    A new visit is not learned from until the user accepts it. `synthetic` says whether its file
    was marked so, and None that it comes from the study itself.
    """
    patient, stage = study.cohort.patient(patient_id), study.cohort.stage_for(stage)
    earlier = patient.visits.get(stage)
    day = visit.date or (earlier.date if earlier else None)
    visit = replace(visit, date=day, accepted=bool(earlier and earlier.accepted))
    visit = keeping_landmarks(earlier, visit) if earlier else visit
    origin = {} if synthetic is None else origin_label(study.cohort, synthetic)
    attributes = {**patient.attributes, **origin}
    study = study.with_patient(replace(_placed(patient, {stage: visit}), attributes=attributes))
    first, order = study.cohort.stages[0], study.cohort.all_stages
    if order.index(stage) > order.index(first) and not any(c.after for c in study.cohort.cases):
        # The first follow-up of all takes the place of a stage that nobody has.
        return study.with_stages(first, stage) if len(order) == 3 else study
    return study


def with_landmarks(
    study: Study, patient_id: str, stage: str, landmarks: Mapping[str, Point | None]
) -> Study:
    """With just these corrections to a visit's landmarks: a point in LPS mm, or None for none."""
    patient = _having(study, patient_id, stage)
    if (visit := patient.visits[stage]).landmarks == landmarks:
        return study
    return study.with_patient(_placed(patient, {stage: replace(visit, landmarks=dict(landmarks))}))


def without_visit(study: Study, patient_id: str, stage: str) -> Study:
    """The visit is detached, and its files stay where they are."""
    patient = _having(study, patient_id, stage)
    if len(patient.visits) == 1:
        raise InputError("This is the patient's only visit.", "Remove the patient instead.")
    return study.with_patient(_placed(patient, {stage: None}))


def restaged(study: Study, patient_id: str, stage: str, to_stage: str) -> Study:
    """With a visit at another stage. If the patient has one there, the two change places."""
    patient, to_stage = _having(study, patient_id, stage), study.cohort.stage_for(to_stage)
    if to_stage == stage:
        return study
    swapped = {stage: patient.visits.get(to_stage), to_stage: patient.visits[stage]}
    return study.with_patient(_placed(patient, swapped))


def moved(study: Study, patient_id: str, stage: str, to_id: str, to_stage: str) -> Study:
    """With a visit given to another patient. A patient who is left with no visit is removed."""
    if to_id == patient_id:
        return restaged(study, patient_id, stage, to_stage)
    giver, taker = _having(study, patient_id, stage), study.cohort.patient(to_id)
    to_stage = study.cohort.stage_for(to_stage)
    if to_stage in taker.visits:
        raise InputError(
            f"That patient already has a visit at '{stage_words(to_stage)}'.",
            "Choose another stage, or detach that visit first.",
        )
    origin = {ORIGIN: giver.attributes[ORIGIN]} if giver.attributes.get(ORIGIN) else {}
    taker = replace(taker, attributes={**taker.attributes, **origin})
    cohort = study.cohort.with_patient(_placed(taker, {to_stage: giver.visits[stage]}))
    return study.with_cohort(cohort.with_patient(_placed(giver, {stage: None})))


def dated(study: Study, patient_id: str, stage: str | None, day: date | None) -> Study:
    """With `day` as the date of a visit or, where `stage` is None, of the surgery."""
    if stage is None:
        patient = study.cohort.patient(patient_id)
        return (
            study if patient.surgery == day else study.with_patient(replace(patient, surgery=day))
        )
    patient = _having(study, patient_id, stage)
    if patient.visits[stage].date == day:
        return study
    return study.with_patient(_placed(patient, {stage: replace(patient.visits[stage], date=day)}))


def confirmed(study: Study, patient_id: str, stage: str) -> Study:
    """With a visit's C7 and L5 checked by a person."""
    patient = _having(study, patient_id, stage)
    visit = replace(patient.visits[stage], confirmed=True)
    return study.with_patient(_placed(patient, {stage: visit}))


def excluded(study: Study, patient_id: str, reason: str) -> Study:
    """With a patient kept out of training, under every task."""
    reason = reason.strip() or "No reason was given"
    return study.with_patient(replace(study.cohort.patient(patient_id), exclusion=reason))


def included(study: Study, patient_id: str) -> Study:
    """With the methods free to learn from all of a patient's visits."""
    patient = study.cohort.patient(patient_id)
    visits = {stage: replace(visit, accepted=True) for stage, visit in patient.visits.items()}
    return study.with_patient(replace(patient, visits=visits, exclusion=None))


def unaccepted(cohort: Cohort, patient: Patient) -> list[str]:
    """The stages of the outcomes that no method may learn from until they are `included`."""
    stages = dict.fromkeys([*cohort.all_stages[1:], cohort.stages[1]])
    later = (stage for stage in stages if stage in patient.visits)
    return [stage for stage in later if not patient.visits[stage].accepted]


def owner_of(cohort: Cohort, visit: Visit) -> tuple[str, str] | None:
    """The patient and the stage that already have this visit's curve or scan file, if any."""
    wanted, outline = set(visit.recordings), outlines_of(visit.curve.resampled(9)[None])
    rise = visit.curve.points[-1, 2] - visit.curve.points[0, 2]

    def is_same(own: Visit) -> bool:
        if wanted.intersection(own.recordings):
            return True
        # A file rounds its curve. The height rules out most others at little cost.
        points = own.curve.points
        return abs(points[-1, 2] - points[0, 2] - rise) <= 2 * SAME_CURVE_MM and bool(
            are_repeats(outline, outlines_of(own.curve.resampled(9)[None]))[0]
        )

    everyone = ((p.id, stage, own) for p in cohort.patients for stage, own in p.visits.items())
    return next(((n, s) for n, s, own in everyone if is_same(own)), None)


def mixing_warning(cohort: Cohort, synthetic: bool) -> str:
    if synthetic == cohort.is_generated or not cohort.patients:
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


def placing_warning(cohort: Cohort, patient_id: str | None, stage: str, curve_span: float) -> str:
    """What to know before a visit goes to `stage` of this patient, or else of a new one."""
    if patient_id is None:
        return (
            f"With no visit at “{stage_words(cohort.stages[0])}”, this patient is kept, but is not "
            "predicted. If the patient is in the study, make this a visit of theirs."
        ) * (stage != cohort.stages[0] and bool(cohort.patients))
    visits = cohort.patient(patient_id).visits
    replaces = f"This replaces the patient's visit at “{stage_words(stage)}”." * (stage in visits)
    first = next((visits[s] for s in cohort.all_stages if s in visits and s != stage), None)
    return f"{replaces} {outcome_warning(first, curve_span) if first else ''}".strip()


def outcome_warning(first: Visit, curve_span: float) -> str:
    growth = curve_span / first.curve.span - 1
    if abs(growth) < 1e-9:
        return "This is the very curve that the patient already has. Check the file."
    if abs(growth) > _ODD_GROWTH:
        change = f"{abs(growth):.0%} {'longer' if growth > 0 else 'shorter'}"
        return f"The trunk is {change} than at the first visit. Check the patient, C7 and L5."
    return ""


def awaiting_prediction(study: Study) -> list[Case]:
    saved = study.saved_predictions
    return [
        case for case in study.cohort.cases if not (case.after or case.waits or case.id in saved)
    ]


def with_predictions(study: Study, made: Mapping[Case, Prediction]) -> Study:
    """Safe after any edit: a prediction for a case that has changed since is dropped."""
    fresh = {case.id: made[case] for case in awaiting_prediction(study) if case in made}
    if not fresh:
        return study
    return replace(study, saved_predictions={**study.saved_predictions, **fresh})


def _having(study: Study, patient_id: str, stage: str) -> Patient:
    patient = study.cohort.patient(patient_id)
    if stage not in patient.visits:
        raise InputError(f"This patient has no visit at '{stage_words(stage)}'.")
    return patient


def _placed(patient: Patient, changes: Mapping[str, Visit | None]) -> Patient:
    visits = {**patient.visits, **changes}
    return replace(patient, visits={stage: visit for stage, visit in visits.items() if visit})


def origin_label(cohort: Cohort, synthetic: bool) -> dict[str, Attribute]:
    """The attribute for a patient whose files are of another kind than the cohort, if they are."""
    if synthetic == cohort.is_generated:
        return {}
    return {ORIGIN: "synthetic" if synthetic else "outside the synthetic cohort"}
