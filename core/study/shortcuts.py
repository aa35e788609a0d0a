"""Loading patients from a script."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..importing.options import ImportOptions
from ..importing.visits import read_visit
from ..model.cohort import Attribute, Case, Cohort
from .opening import open_source


def load_cohort(source: Path | str, **options: Any) -> Cohort:
    """A long table, manifest, folder, saved study or "demo".

    Keywords are `units`, `axes`, `stages`, `keep_columns` and `leave_out`.
    """
    return open_source(source, ImportOptions(**options)).cohort


def load_case(
    file: Path | str,
    *,
    units: str | None = None,
    axes: str | None = None,
    attributes: Mapping[str, Attribute] | None = None,
    patient: str = "",
) -> Case:
    """A new patient, from a curve or a scan. `patient` names a cohort member seen again."""
    visit = read_visit(Path(file), ImportOptions(units, axes)).visit
    return Case(str(Path(file).resolve()), visit, attributes=attributes or {}, patient=patient)
