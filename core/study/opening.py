"""From what a user names (a cohort, a saved study or the demo) to a study, cohort or case."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..demo.cohort import demo_cohort
from ..importing.options import ImportOptions
from ..importing.visits import read_visit
from ..model.cohort import Attribute, Case, Cohort
from ..model.errors import InputError
from ..model.frame import Tilt
from ..runtime.progress import Progress, silent
from .file.loading import load_study
from .file.records import SUFFIX
from .relinking import surface_files
from .review import all_waived
from .study import Study

DEMO = "demo"


@dataclass(frozen=True, eq=False)
class Opened:
    study: Study
    # Every file that was read or is referred to: nothing may be written over these.
    files: tuple[Path, ...]


def is_study_file(source: Path | str) -> bool:
    return Path(source).suffix.lower() == SUFFIX


def open_with_files(
    source: Path | str, options: ImportOptions | None = None, progress: Progress = silent
) -> Opened:
    options = options or ImportOptions()
    if source != DEMO and not is_study_file(source):
        from ..importing.sources import inspect_source

        inspection = inspect_source(Path(source), options, progress)
        return Opened(Study(inspection.require_cohort()), tuple(inspection.files))
    opened = Opened(Study(demo_cohort()), ()) if source == DEMO else _open_study(Path(source))
    if replace(options, stages=None, accept_unsure=False) != ImportOptions():
        raise InputError(
            "Its units, axes, columns and cases are already settled.",
            "Leave out the options that describe a cohort's files.",
            source,
        )
    if options.accept_unsure:
        waived = opened.study.with_cohort(all_waived(opened.study.cohort), by_hand=False)
        opened = replace(opened, study=waived)
    return (
        replace(opened, study=opened.study.with_stages(*options.stages))
        if options.stages
        else opened
    )


def _open_study(path: Path) -> Opened:
    study = load_study(path)
    return Opened(study, (path, *(file.path for file in surface_files(study.cohort))))


def open_source(
    source: Path | str, options: ImportOptions | None = None, progress: Progress = silent
) -> Study:
    return open_with_files(source, options, progress).study


def load_cohort(source: Path | str, **options: Any) -> Cohort:
    """A long table, manifest, folder, saved study or "demo".

    Keywords are `units`, `axes`, `stages`, `dates`, `keep_columns`, `leave_out`, `tilt`
    (the scanner's pitch and roll in degrees) and `accept_unsure`.
    """
    return open_source(source, ImportOptions(**options)).cohort


def load_case(
    file: Path | str,
    *,
    units: str | None = None,
    axes: str | None = None,
    attributes: Mapping[str, Attribute] | None = None,
    patient: str = "",
    tilt: Tilt | None = None,
    accept_unsure: bool = False,
) -> Case:
    """A new patient, from a curve or a scan. `patient` names a cohort member seen again.

    `tilt` is the scanner's pitch and roll in degrees, such as `study.cohort.tilt`. An unsure
    proposal gets no prediction unless `accept_unsure`.
    """
    options = ImportOptions(units, axes, tilt=tilt, accept_unsure=accept_unsure)
    visit = read_visit(Path(file), options).visit
    return Case(str(Path(file).resolve()), visit, attributes=attributes or {}, patient=patient)
