"""Patients, their visits, and a cohort of them."""

import datetime
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from .curve import Curve
from .errors import Cure, InputError, Option
from .frame import Frame, Tilt
from .stages import Task, in_order, stage_key, stage_named
from .surface import SurfaceSource

# None is a missing value. A column holds numbers or text, never both.
Attribute = str | float | None
# In the patient frame, LPS mm.
Point = tuple[float, float, float]
# The attribute that marks a case whose data are of another kind than its study's.
ORIGIN = "origin"
CHECK_OR_ACCEPT = Cure(
    "Check in the window, or go on unchecked with ", Option("accept_unsure"), "."
)


@dataclass(frozen=True)
class Uncertainty:
    """How far a proposed curve may be off, as it was judged when it was proposed."""

    # The worst doubt as a share of its limit, to sort by. From 1 up, the proposal is unsure.
    overall: float
    # Why it is unsure, as sentences.
    reasons: tuple[str, ...] = ()
    # Standard deviations in mm: of each end's height, and sideways at each of the curve's points.
    l5: float = 0.0
    c7: float = 0.0
    line: tuple[float, ...] = ()
    # At each point, whether the skin is hidden or was not scanned.
    covered: tuple[bool, ...] = ()
    # The user has said to use it unseen.
    waived: bool = False

    @property
    def is_unsure(self) -> bool:
        return self.overall >= 1


@dataclass(frozen=True, eq=False)
class Visit:
    """One patient's back on one day."""

    curve: Curve
    surface: SurfaceSource | None = None
    # False while C7 and L5 are the product's proposal that nobody has checked.
    confirmed: bool = True
    date: datetime.date | None = None
    # False from when it is attached until the user lets the methods learn from it.
    accepted: bool = True
    # None for a curve that a person drew.
    doubt: Uncertainty | None = None
    # By a landmark's key: where a person put it on the scan, or None if they removed it.
    landmarks: Mapping[str, Point | None] = field(default_factory=dict)

    @property
    def waits(self) -> bool:
        """Unsure and unseen: it is neither learned from nor predicted from."""
        doubt = self.doubt
        return bool(doubt and doubt.is_unsure and not (self.confirmed or doubt.waived))

    @property
    def is_proposal(self) -> bool:
        """Whether the curve is just as the product found it."""
        return not self.confirmed and (self.doubt is None or bool(self.doubt.line))

    def waived(self) -> "Visit":
        """Free to be used however unsure it is. It stays unconfirmed."""
        return (
            replace(self, doubt=replace(self.doubt, waived=True))
            if self.doubt and self.waits
            else self
        )

    def refusal(self) -> InputError | None:
        """Why it cannot be used yet, if it waits."""
        if not (self.doubt and self.waits):
            return None
        cause = " ".join(["This curve waits for a person to check it.", *self.doubt.reasons])
        return InputError(cause, CHECK_OR_ACCEPT)

    @property
    def recordings(self) -> tuple[str, ...]:
        """Digests of its curve and scan file. Two visits that share one show the same person."""
        return self.curve.digest, *filter(None, [getattr(self.surface, "checksum", "")])


@dataclass(frozen=True, eq=False)
class Patient:
    """One person, with a visit at each of any number of stages."""

    id: str
    visits: Mapping[str, Visit]
    attributes: Mapping[str, Attribute] = field(default_factory=dict)
    # Those who bear one name here are one person, and share a fold. Empty means the own id.
    person: str = ""
    # Why the patient is kept out of training, if so.
    exclusion: str | None = None
    surgery: datetime.date | None = None

    def case(self, task: Task) -> "Case | None":
        """The pair of visits that `task` picks. None without a visit at its first stage."""
        if task[0] not in self.visits:
            return None
        others = {stage: visit for stage, visit in self.visits.items() if stage not in task}
        pair = self.visits[task[0]], self.visits.get(task[1])
        return Case(
            self.id, *pair, self.attributes, self.person, self.exclusion, others, self.surgery
        )


@dataclass(frozen=True, eq=False)
class Case:
    """A patient as a task sees them: the visit to predict from, and any that is predicted."""

    id: str
    before: Visit
    after: Visit | None = None
    attributes: Mapping[str, Attribute] = field(default_factory=dict)
    # Cases that name the same patient share a fold. Empty means the case's own id.
    patient: str = ""
    # Why the case is kept out of training, if it is.
    exclusion: str | None = None
    # The patient's visits at other stages, which no method learns from.
    others: Mapping[str, Visit] = field(default_factory=dict)
    surgery: datetime.date | None = None

    @property
    def trains(self) -> bool:
        return (
            bool(self.after and self.after.accepted) and self.exclusion is None and not self.waits
        )

    @property
    def waits(self) -> bool:
        """Whether one of its two visits is unsure and unseen."""
        return self.before.waits or bool(self.after and self.after.waits)

    def as_patient(self, task: Task) -> Patient:
        pair = {
            stage: visit
            for stage, visit in zip(task, (self.before, self.after), strict=True)
            if visit
        }
        visits = {stage: v for stage, v in self.others.items() if stage not in task} | pair
        return Patient(self.id, visits, self.attributes, self.patient, self.exclusion, self.surgery)

    @property
    def is_stray(self) -> bool:
        """A synthetic case in a real cohort."""
        return self.attributes.get(ORIGIN) == "synthetic"


@dataclass(frozen=True)
class LeftOut:
    """A patient whose files could not be used at all, or with `stage` just one of their visits."""

    id: str
    reason: str
    stage: str = ""


@dataclass(frozen=True, eq=False)
class RepeatScans:
    """Two stages between which, the user says, no back has really changed."""

    stages: Task
    # Their visits' measures by `visit_key`, filled in as they are read so that each is read once.
    measured: dict[str, dict[str, float]] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Cohort:
    """Patients under one task, `stages`. Its length, `in` and `[ID]` speak of that task's cases."""

    cases: tuple[Case, ...]
    name: str = "Cohort"
    stages: Task = ("before", "after")
    synthetic: bool = False
    # Sentences on the units and axes that were declared, given or inferred.
    assumptions: tuple[str, ...] = ()
    left_out: tuple[LeftOut, ...] = ()
    # The units and axes that its files were in, the commonest first, without any yaw.
    frames: tuple[Frame, ...] = ()
    # Patients with no visit at the task's first stage, by their place among all patients.
    absent: Mapping[int, Patient] = field(default_factory=dict)
    # The order of stages that neither dates nor names settle.
    stage_order: tuple[str, ...] = ()
    # The scanner's, where the user gave it. Later scans are levelled by it too.
    tilt: Tilt | None = None
    repeats: RepeatScans | None = None

    def __post_init__(self) -> None:
        ids = {*self._positions, *(each.id for each in self.absent.values())}
        if len(ids) != len(self.cases) + len(self.absent):
            raise InputError("Two cases have the same ID.", "Give each case its own.")

    def __repr__(self) -> str:
        return f"Cohort({self.name!r}, {len(self)} {'synthetic ' * self.synthetic}cases)"

    def __len__(self) -> int:
        return len(self.cases)

    def __contains__(self, case_id: object) -> bool:
        return case_id in self._positions

    def __getitem__(self, case_id: str) -> Case:
        return self.cases[self.number(case_id) - 1]

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {case.id: position for position, case in enumerate(self.cases)}

    @cached_property
    def training(self) -> tuple[Case, ...]:
        return tuple(case for case in self.cases if case.trains)

    @property
    def waiting_note(self) -> str:
        """Which cases are unused until their unsure curves are checked, if any."""
        ids = ", ".join(case.id for case in self.cases if case.waits)
        return ids and f"Not used, as an unsure curve waits for a person: {ids}."

    @cached_property
    def learns_from_stray(self) -> bool:
        return any(case.is_stray for case in self.training)

    @property
    def is_generated(self) -> bool:
        return self.synthetic and not self.learns_from_stray

    @property
    def members(self) -> str:
        """What to call those whom a prediction is learned from."""
        return "synthetic patients" if self.synthetic else "past patients"

    @cached_property
    def attribute_names(self) -> tuple[str, ...]:
        everyone: list[Case | Patient] = [*self.cases, *self.absent.values()]
        return tuple(dict.fromkeys(name for each in everyone for name in each.attributes))

    @cached_property
    def folded_names(self) -> frozenset[str]:
        """Every ID and patient name, in one letter case."""
        names = [name for case in self.cases for name in (case.id, case.patient)]
        names += [name for each in self.absent.values() for name in (each.id, each.person)]
        return frozenset(name.casefold() for name in names if name)

    def number(self, case_id: str) -> int:
        """The case's place in the cohort, from 1: what publications show in place of its ID."""
        if case_id not in self._positions:
            examples = ", ".join(case.id for case in self.cases[:3])
            raise InputError(f"There is no case '{case_id}'.", f"IDs here look like {examples}.")
        return self._positions[case_id] + 1

    def with_case(self, case: Case) -> "Cohort":
        """With this case in place of its namesake, or added at the end."""
        if case.id not in self:
            return replace(self, cases=(*self.cases, case))
        return replace(self, cases=tuple(case if c.id == case.id else c for c in self.cases))

    @cached_property
    def patients(self) -> tuple[Patient, ...]:
        """Everyone, whatever the task."""
        found = [case.as_patient(self.stages) for case in self.cases]
        for place in sorted(self.absent):
            found.insert(place, self.absent[place])
        return tuple(found)

    @cached_property
    def all_stages(self) -> tuple[str, ...]:
        """Those of the task and of any visit, earliest first."""
        visits = [*(c.others for c in self.cases), *(p.visits for p in self.absent.values())]
        used = dict.fromkeys([*self.stages, *(stage for own in visits for stage in own)])
        dates = [
            dated
            for patient in (self.patients if len(used) > 2 else ())
            if (dated := {stage: v.date for stage, v in patient.visits.items() if v.date})
        ]
        return in_order([*(stage for stage in self.stage_order if stage in used), *used], dates)

    def patient(self, patient_id: str) -> Patient:
        """Also one who is no case of this task."""
        found = next((each for each in self.absent.values() if each.id == patient_id), None)
        return found or self[patient_id].as_patient(self.stages)

    def stage_for(self, name: str) -> str:
        """The cohort's own spelling of a stage, or `name` if it is a new one."""
        if not stage_key(name):
            raise InputError("A stage needs a name.", "Call it something like 6 weeks.")
        own = (stage for stage in self.all_stages if stage_key(stage) == stage_key(name))
        return next(own, name.strip())

    def with_patients(self, patients: Iterable[Patient], task: Task | None = None) -> "Cohort":
        """Just these patients, under `task` or else the present one."""
        task, cases, absent = task or self.stages, [], {}
        for place, patient in enumerate(patients):
            if case := patient.case(task):
                cases.append(case)
            else:
                absent[place] = patient
        return replace(self, cases=tuple(cases), absent=absent, stages=task)

    def with_patient(self, patient: Patient) -> "Cohort":
        """With this patient in place of the namesake, or added. One with no visit is removed."""
        patients = {each.id: each for each in self.patients} | {patient.id: patient}
        changed = self.with_patients(each for each in patients.values() if each.visits)
        # The other cases stay the same objects, by which a study knows that they are unchanged.
        cases = (case if case.id == patient.id else self[case.id] for case in changed.cases)
        return replace(changed, cases=tuple(cases))

    def with_stages(self, first: str, second: str) -> "Cohort":
        """The same patients, for predicting the stage `second` from the stage `first`."""
        task = stage_named(first, self.all_stages), stage_named(second, self.all_stages)
        if task[0] == task[1]:
            raise InputError(f"'{first}' and '{second}' are one stage.", "Name two different ones.")
        if task == self.stages:
            return self
        return replace(self.with_patients(self.patients, task), stage_order=self.all_stages)
