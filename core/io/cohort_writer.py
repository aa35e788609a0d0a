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
_STAGES = {"before": "pre", "after": "post"}


def write_cohort(folder: Path, cohort: Cohort, progress: Progress = silent) -> Path:
    """Returns the manifest. Only an earlier synthetic cohort's files are ever replaced."""
    curves: dict[Path, Visit] = {}
    surfaces: dict[Path, Visit] = {}
    patients = cohort.patients
    has_surfaces = any(visit.surface for each in patients for visit in each.visits.values())
    roles = [("curve", "csv", curves), ("surface", "ply", surfaces)][: 1 + has_surfaces]
    grouped = any(each.person for each in patients)
    stages = {stage: _STAGES.get(stage, stage) for stage in cohort.all_stages}
    header = ["id", *(f"{stage}_{role}" for role, _, _ in roles for stage in stages.values())]
    header += [*(f"{stage}_date" for stage in stages.values()), "surgery_date"]
    header += [*["patient"] * grouped, *cohort.attribute_names]
    header += [SYNTHETIC_COLUMN] * cohort.synthetic
    rows = []
    for number, each in enumerate(patients, 1):
        stem = each.id if re.fullmatch(r"\w[\w-]{0,60}", each.id) else f"case.{number}"
        row: list[Cell] = [each.id]
        visits = [each.visits.get(stage) for stage in stages]
        for role, ending, files in roles:
            for stage, visit in zip(stages.values(), visits, strict=True):
                name = None
                if visit and (role == "curve" or visit.surface):
                    name = f"{role}s/{stem}_{stage}.{ending}"
                    files[folder / name] = visit
                row.append(name)
        row += [day and day.isoformat() for day in (*(v and v.date for v in visits), each.surgery)]
        row += [*[each.person] * grouped, *map(each.attributes.get, cohort.attribute_names)]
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

    wanted = curves | surfaces
    pool = ThreadPoolExecutor(4)
    try:
        for done, _ in enumerate(pool.map(write, wanted, wanted.values())):
            progress(done, len(wanted), "Writing the files")
    finally:
        pool.shutdown(cancel_futures=True)
    # Last, so that a manifest never names a file that is not there.
    write_table(manifest, header, rows)
    return manifest


def _is_ours(path: Path, header: list[str]) -> bool:
    """A manifest stops being ours once it has a row or a column of someone's own."""

    def others(names: list[str] | tuple[str, ...]) -> list[str]:
        return [name for name in names if not name.endswith(("_curve", "_surface", "_date"))]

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
