"""What was found in a cohort's files: the pairing, the problems, and the cohort if there is one."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Set
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from pathlib import Path

from ..io.words import counted, listed
from ..model.cohort import Cohort, LeftOut
from ..model.errors import Cure, InputError, Option
from ..model.stages import Task
from ..runtime.progress import Progress
from .problems import ImportProblem


@dataclass(frozen=True)
class VisitFiles:
    """In a long table, `curve` is the table itself."""

    curve: Path | None = None
    surface: Path | None = None


@dataclass(frozen=True)
class Pairing:
    id: str
    # By stage.
    visits: Mapping[str, VisitFiles]
    dates: Mapping[str, date]
    surgery: date | None


@dataclass(frozen=True, eq=False)
class Inspection:
    source: Path
    # "long table", "manifest", "folder" or "files"; empty if it could not be told.
    kind: str = ""
    # The usable patients, even while problems block the others.
    cohort: Cohort | None = None
    pairing: tuple[Pairing, ...] = ()
    # Those that block come first.
    problems: tuple[ImportProblem, ...] = ()
    assumptions: tuple[str, ...] = ()
    # All that were found, whether kept or not.
    identifying_columns: tuple[str, ...] = ()
    # As the source spells them.
    stages_found: tuple[str, ...] = ()
    # Every file that was read or referred to.
    files: tuple[Path, ...] = ()
    # The stages as the cohort calls them, earliest first, and the two that were picked.
    stages: tuple[str, ...] = ()
    task: Task | None = None
    # Checks the same files for another task, without reading them again.
    with_task: "Callable[[Task, Progress], Inspection] | None" = None

    @cached_property
    def usable_ids(self) -> frozenset[str]:
        """The cohort's patients, whether or not they are cases of the task."""
        cases, absent = (self.cohort.cases, self.cohort.absent) if self.cohort else ((), {})
        return frozenset([case.id for case in cases] + [each.id for each in absent.values()])

    @cached_property
    def visits_left_out(self) -> frozenset[tuple[str, str]]:
        """The ID and stage of each visit that a usable patient goes on without."""
        left_out = self.cohort.left_out if self.cohort else ()
        return frozenset((each.id, each.stage) for each in left_out if each.stage)

    @property
    def blocking(self) -> tuple[ImportProblem, ...]:
        return tuple(problem for problem in self.problems if problem.blocks)

    @property
    def blocked_ids(self) -> tuple[str, ...]:
        """The patients to leave out in order to go on."""
        return tuple(dict.fromkeys(p.case_id for p in self.blocking if p.case_id is not None))

    @property
    def questions(self) -> list[ImportProblem]:
        """The problems of the whole source that a choice of stages, units or axes may cure."""
        asked = ("stages", "units", "axes")
        return [p for p in self.blocking if p.case_id is None and p.kind in asked]

    def require_cohort(self) -> Cohort:
        """The cohort, or an InputError for the first problem that blocks it."""
        if not self.blocking:
            if self.cohort is None:
                raise InputError("No patient is left.", "Leave fewer out.", self.source)
            if not self.problems:
                return self.cohort
            doubts = counted(len(self.problems), "thing")
            note = f"The import found {doubts} to check: `backvalley inspect` lists all."
            return replace(self.cohort, assumptions=(*self.cohort.assumptions, note))
        first, *others = self.blocking
        error = first.as_error(self.source)
        cure = error.cure
        if first.case_id is not None:
            without = Option("leave_out", (first.case_id,))
            cure = Cure(cure, " Or go on without this patient: ", without)
        if others:
            ids = [case_id for case_id in self.blocked_ids if case_id != first.case_id]
            whose = f", with {listed(ids)}" if ids else ""
            more = counted(len(others), "more problem")
            cure = Cure(cure, f" ({more}{whose}: `backvalley inspect` lists all.)")
        raise InputError(error.cause, cure, error.file)


def problems_by_patient(inspection: Inspection) -> dict[str | None, list[ImportProblem]]:
    grouped = defaultdict(list)
    for problem in inspection.problems:
        grouped[problem.case_id].append(problem)
    return dict(grouped)


def shortlisted(inspection: Inspection, unwanted: Set[str]) -> Cohort | None:
    """Blocked and unwanted patients are left out, each with its reason. None if none can go on."""
    cohort, problems = inspection.cohort, problems_by_patient(inspection)
    if cohort is None or any(problem.blocks for problem in problems.get(None, ())):
        return None
    left_out = [
        LeftOut(row.id, " ".join(p.cause for p in problems.get(row.id, ())) or "Left out by hand.")
        for row in inspection.pairing
        if row.id in unwanted or row.id not in inspection.usable_ids
    ]
    left_out += [each for each in cohort.left_out if each.stage and each.id not in unwanted]
    if unwanted:
        cohort = cohort.with_patients(p for p in cohort.patients if p.id not in unwanted)
    return replace(cohort, left_out=tuple(left_out)) if cohort.cases else None
