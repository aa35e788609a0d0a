"""Finding a study's surface files again after they have moved."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ..io.meshes.reading import SurfaceFile, file_checksum
from ..model.cohort import Cohort, Visit
from ..model.errors import BackvalleyError
from ..outcomes import OUTCOMES
from ..runtime.progress import Progress, silent
from .results import TaskResults, result_key
from .study import Study
from .surface_records import visit_key


def surface_files(cohort: Cohort) -> Iterator[SurfaceFile]:
    surfaces = (visit.surface for each in cohort.patients for visit in each.visits.values())
    return (surface for surface in surfaces if isinstance(surface, SurfaceFile))


def missing_surfaces(cohort: Cohort) -> list[SurfaceFile]:
    return [surface for surface in surface_files(cohort) if not surface.path.is_file()]


def find_surfaces(cohort: Cohort, folder: Path, progress: Progress = silent) -> dict[str, Path]:
    """Missing surfaces found under `folder`, by checksum: a renamed file is found too."""
    missing = missing_surfaces(cohort)
    wanted = {surface.checksum for surface in missing}
    names = {surface.path.name for surface in missing}
    suffixes = {surface.path.suffix.lower() for surface in missing}
    candidates = []
    for path in folder.rglob("*"):
        progress(0, 0, "Looking for the surfaces")
        if path.suffix.lower() in suffixes and path.is_file():
            candidates.append(path)
    found: dict[str, Path] = {}
    for path in sorted(candidates, key=lambda path: path.name not in names):
        if len(found) == len(wanted):
            break
        progress(len(found), len(wanted), "Checking the surfaces")
        with suppress(OSError, BackvalleyError):
            if (checksum := file_checksum(path)) in wanted:
                found[checksum] = path
    return found


def relinked(study: Study, found: Mapping[str, Path]) -> Study:
    def moved(visit: Visit) -> Visit:
        surface = visit.surface
        if isinstance(surface, SurfaceFile) and surface.checksum in found:
            return replace(visit, surface=replace(surface, path=found[surface.checksum]))
        return visit

    def task_of(task: TaskResults) -> TaskResults:
        scanned = {result_key(outcome) for outcome in OUTCOMES.values() if outcome.needs_surface}
        wanted = study.cohort.with_patients(study.cohort.patients, task.stages).training
        visits = (v for case in wanted for v in (case.before, case.after) if v and v.surface)
        keys = set(map(visit_key, visits))
        # A result that lacks one of them was learned while some surfaces were away.
        stale = {
            key: replace(result, fingerprint="")
            for key, result in task.results.items()
            if key in scanned and not keys <= result.observed.keys()
        }
        return replace(task, results={**task.results, **stale})

    patients = (
        replace(patient, visits={stage: moved(visit) for stage, visit in patient.visits.items()})
        for patient in study.cohort.patients
    )
    own, *others = map(task_of, study.tasks)
    cohort = study.cohort.with_patients(patients)
    return replace(study, cohort=cohort, results=own.results, other_tasks=tuple(others))
