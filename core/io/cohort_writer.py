"""A cohort as ordinary files: a manifest, a CSV for each curve and a PLY for each surface."""

import os
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ..model.cohort import Cohort, Visit
from ..model.errors import InputError
from ..runtime.files import refuse_collisions
from ..runtime.progress import Progress, silent
from .curves.writing import is_written_here, write_curve
from .declarations import SYNTHETIC_COLUMN, UNCONFIRMED_NOTE
from .meshes.writing import write_mesh
from .tables.table import read_table
from .tables.writing import Cell, write_table
from .text import MAX_TABLE_BYTES

MANIFEST = "cohort.csv"

_SYNTHETIC_NOTE = "synthetic data made by backvalley, not from a patient"
_STAGES = ("pre", "post")


def write_cohort(folder: Path, cohort: Cohort, progress: Progress = silent) -> Path:
    """Returns the manifest. Only an earlier synthetic cohort's files are ever replaced."""
    curves: dict[Path, Visit] = {}
    surfaces: dict[Path, Visit] = {}
    has_surfaces = any(v and v.surface for case in cohort.cases for v in (case.before, case.after))
    roles = [("curve", "csv", curves), ("surface", "ply", surfaces)][: 1 + has_surfaces]
    grouped = any(case.patient for case in cohort.cases)
    header = ["id", *(f"{stage}_{role}" for role, _, _ in roles for stage in _STAGES)]
    header += [*["patient"] * grouped, *cohort.attribute_names]
    header += [SYNTHETIC_COLUMN] * cohort.synthetic
    rows = []
    for number, case in enumerate(cohort.cases, 1):
        stem = case.id if re.fullmatch(r"\w[\w-]{0,60}", case.id) else f"case.{number}"
        row: list[Cell] = [case.id]
        for role, ending, files in roles:
            for stage, visit in zip(_STAGES, (case.before, case.after), strict=True):
                name = None
                if visit and (role == "curve" or visit.surface):
                    name = f"{role}s/{stem}_{stage}.{ending}"
                    files[folder / name] = visit
                row.append(name)
        row += [*[case.patient] * grouped, *map(case.attributes.get, cohort.attribute_names)]
        rows.append([*row, *["yes"] * cohort.synthetic])

    manifest = folder / MANIFEST
    refuse_collisions([manifest, *curves, *surfaces], [])
    for path in (manifest, *curves, *surfaces):
        if os.path.lexists(path) and not _is_ours(path, header):
            raise InputError(
                "This file is already there, and would be lost.", "Choose an empty folder.", path
            )
    notes = [_SYNTHETIC_NOTE] * cohort.synthetic

    def write(path: Path, visit: Visit) -> None:
        if path in curves:
            doubts = [] if visit.confirmed else [UNCONFIRMED_NOTE]
            write_curve(path, visit.curve.points, notes=[*notes, *doubts])
        elif visit.surface:
            write_mesh(path, visit.surface.load(), notes)

    visits = curves | surfaces
    pool = ThreadPoolExecutor(4)
    try:
        for done, _ in enumerate(pool.map(write, visits, visits.values())):
            progress(done, len(visits), "Writing the files")
    finally:
        pool.shutdown(cancel_futures=True)
    # Last, so that a manifest never names a file that is not there.
    write_table(manifest, header, rows)
    return manifest


def _is_ours(path: Path, header: list[str]) -> bool:
    """A manifest stops being ours once it has a row or a column of someone's own."""

    def others(names: list[str] | tuple[str, ...]) -> list[str]:
        return [name for name in names if not name.endswith("_surface")]

    try:
        if path.name != MANIFEST:
            with path.open("rb") as file:
                synthetic = _SYNTHETIC_NOTE.encode() in file.read(300)
            return synthetic and (path.suffix != ".csv" or is_written_here(path))
        table = read_table(path, MAX_TABLE_BYTES)
    except (OSError, InputError):
        return False
    return others(table.header) == others(header) and all(
        row[-2] == "yes" and _is_ours(path.parent / row[1], header)
        for row in map(table.row, range(len(table)))
    )
