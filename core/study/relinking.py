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
from .results import result_key
from .study import Study


def surface_files(cohort: Cohort) -> Iterator[SurfaceFile]:
    for case in cohort.cases:
        for visit in (case.before, case.after):
            if visit and isinstance(visit.surface, SurfaceFile):
                yield visit.surface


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

    cases = tuple(
        replace(case, before=moved(case.before), after=moved(case.after) if case.after else None)
        for case in study.cohort.cases
    )
    results = dict(study.results)
    for outcome in OUTCOMES.values():
        key, wanted = result_key(outcome), study.training_set.visits_showing(outcome)
        if key in results and not wanted.keys() <= results[key].observed.keys():
            # It was learned while some surfaces were away.
            results[key] = replace(results[key], fingerprint="")
    return replace(study, cohort=replace(study.cohort, cases=cases), results=results)
