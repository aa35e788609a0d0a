"""A cohort as ordinary files: a manifest, a CSV for each curve, and the surfaces."""

import os
import re
import shutil
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Literal, TypeGuard

import numpy as np

from ..geometry.scan.posture import tilt_of
from ..model.cohort import ORIGIN, Cohort, Patient, Visit
from ..model.errors import InputError
from ..model.frame import LEVEL, Frame
from ..model.surface import SurfaceSource
from ..runtime.files import path_from, refuse_collisions, replacing
from ..runtime.progress import Progress, silent
from .curves.writing import is_written_here, write_curve
from .declarations import (
    EXCLUSION_COLUMN,
    SYNTHETIC_COLUMN,
    UNACCEPTED_NOTE,
    landmark_notes,
    task_note,
    tilt_note,
)
from .meshes.reading import SurfaceFile, file_checksum
from .meshes.writing import write_mesh
from .tables.table import read_table
from .tables.writing import Cell, write_table
from .text import MAX_TABLE_BYTES
from .words import key

MANIFEST = "cohort.csv"

# Scan files are copied, named where they are, or left out.
Scans = Literal["copy", "refer", "none"]

# Only the demo's own note lets a file be replaced.
_DEMO_NOTE = "synthetic data made by backvalley, not from a patient"
_SYNTHETIC_NOTE = "synthetic data, not from a patient"
_STAGES = {"before": "pre", "after": "post"}


def write_cohort(
    folder: Path,
    cohort: Cohort,
    progress: Progress = silent,
    *,
    scans: Scans = "copy",
    demo: bool = False,
) -> Path:
    """Write files that import as `cohort` again, and return their manifest.

    No file is replaced, except that the `demo` replaces an earlier demo that nobody has edited.
    """
    patients = cohort.patients
    stages = {stage: _STAGES.get(stage, stage) for stage in cohort.all_stages}
    jobs: dict[Path, Callable[[Path], None]] = {}
    columns: dict[str, list[Cell]] = {"id": [each.id for each in patients]}

    def file_for(role: str, number: int, patient: Patient, place: int, stage: str) -> Cell:
        visit = patient.visits.get(stage)
        surface = visit.surface if visit and scans != "none" else None
        if visit is None or (role == "surface" and surface is None):
            return None
        is_synthetic = cohort.is_generated and not patient.attributes.get(ORIGIN)
        notes = [_DEMO_NOTE if demo else _SYNTHETIC_NOTE] * is_synthetic
        stem = f"{_safe(patient.id, f'case.{number}')}_{_safe(stages[stage], f'stage.{place}')}"
        if role == "curve":
            name = f"curves/{stem}.csv"
            # Or the study's tilt would be taken out again. A scan's own tilt is noted ahead of it.
            notes += [tilt_note(LEVEL)] * bool(cohort.tilt)
            jobs[folder / name] = partial(_write_curve, replace(visit, surface=surface), notes)
        elif not _is_whole_file(surface):
            name = f"surfaces/{stem}.ply"
            jobs[folder / name] = partial(_write_surface, visit, notes)
        else:
            progress(number, len(patients), "Checking the scans")
            if not surface.path.is_file() or file_checksum(surface.path) != surface.checksum:
                cause = "This scan has moved or changed since it was imported."
                raise InputError(cause, "Find it first, or export the curves only.", surface.path)
            if scans == "refer":
                return path_from(folder.resolve(), surface.path)
            name = f"surfaces/{stem}{surface.path.suffix}"
            jobs[folder / name] = partial(_copy, surface.path)
        return name

    for role in ("curve", "surface"):
        for place, (stage, title) in enumerate(stages.items(), 1):
            names = [file_for(role, n, each, place, stage) for n, each in enumerate(patients, 1)]
            if role == "curve" or any(names):
                columns[f"{title}_{role}"] = names
    columns |= _details(cohort, stages)
    last: dict[str, list[Cell]] = {SYNTHETIC_COLUMN: ["yes"] * len(patients)}
    # An attribute must not pass for one of the manifest's own columns.
    taken = {*map(key, columns), "patient", SYNTHETIC_COLUMN, key(EXCLUSION_COLUMN)}
    for name in cohort.attribute_names:
        title = f"{name} (attribute)" if key(name) in taken else name
        columns[title] = [each.attributes.get(name) for each in patients]
    columns |= last if cohort.synthetic else {}

    manifest, header = folder / MANIFEST, list(columns)
    task = [task_note(*map(stages.__getitem__, cohort.stages))] * (cohort.stages != (*_STAGES,))
    refuse_collisions([manifest, *jobs], [])
    present = [path for path in (manifest, *jobs) if os.path.lexists(path)]
    for path in present:
        if not (demo and _is_demo(path, header)):
            raise InputError(
                "This file is already there, and would be lost.", "Choose an empty folder.", path
            )
    pool = ThreadPoolExecutor(4)
    try:
        for done, _ in enumerate(pool.map(lambda path: jobs[path](path), jobs)):
            progress(done, len(jobs), "Writing the files")
        # Last, so that a manifest never names a file that is not there.
        write_table(manifest, header, zip(*columns.values(), strict=True), task)
    except BaseException:
        # Half a cohort would stand in the way of the next try.
        pool.shutdown(cancel_futures=True)
        for path in jobs.keys() - set(present):
            with suppress(OSError):
                path.unlink()
        raise
    pool.shutdown()
    return manifest


def _details(cohort: Cohort, stages: dict[str, str]) -> dict[str, list[Cell]]:
    """The columns of dates, people and exclusions that anybody has a value in."""
    patients = cohort.patients
    people = {each.person for each in patients}
    columns: dict[str, list[object]] = {
        f"{title}_date": [getattr(each.visits.get(stage), "date", None) for each in patients]
        for stage, title in stages.items()
    }
    columns["surgery_date"] = [each.surgery for each in patients]
    columns["patient"] = [each.person or each.id * (each.id in people) for each in patients]
    columns[EXCLUSION_COLUMN] = [each.exclusion for each in patients]
    return {
        name: [str(cell or "") for cell in cells] for name, cells in columns.items() if any(cells)
    }


def _safe(name: str, instead: str) -> str:
    """A part of a file's name that every system allows."""
    return name if re.fullmatch(r"\w[\w -]*", name) and len(name.encode()) <= 64 else instead


def _is_whole_file(surface: SurfaceSource | None) -> TypeGuard[SurfaceFile]:
    """Any other is written anew, as it is shown. A glTF file keeps its points in a second one."""
    return (
        isinstance(surface, SurfaceFile)
        and surface.crop is None
        and surface.path.suffix.lower() != ".gltf"
    )


def _write_curve(visit: Visit, notes: list[str], path: Path) -> None:
    """In its scan file's own coordinates, so that it lies on that scan in any program."""
    points, frame = visit.curve.points, Frame()
    if _is_whole_file(visit.surface):
        matrix = np.array(visit.surface.matrix)
        own = visit.surface.frame or Frame.nearest(matrix)
        frame = Frame(own.axes, own.units)
        frame = replace(frame, tilt=tilt_of((matrix @ np.linalg.inv(frame.matrix))[2]))
        turn = matrix @ np.linalg.inv(frame.matrix)
        frame = replace(frame, yaw=float(np.degrees(np.arctan2(turn[1, 0], turn[0, 0]))))
        points = points @ np.linalg.inv(matrix).T
    marks = landmark_notes(visit) + [UNACCEPTED_NOTE] * (not visit.accepted)
    write_curve(path, points, frame=frame, notes=[*notes, *marks])


def _write_surface(visit: Visit, notes: list[str], path: Path) -> None:
    assert visit.surface
    write_mesh(path, visit.surface.load(), notes)


def _copy(source: Path, path: Path) -> None:
    with replacing(path) as scratch:
        shutil.copyfile(source, scratch)


def _is_demo(path: Path, header: list[str]) -> bool:
    """A manifest stops being the demo's once it has a row or a column of someone's own."""

    def others(names: list[str] | tuple[str, ...]) -> list[str]:
        return [name for name in names if not name.endswith(("_curve", "_surface", "_date"))]

    try:
        if path.name != MANIFEST:
            with path.open("rb") as file:
                is_marked = _DEMO_NOTE.encode() in file.read(300)
            return is_marked and (path.suffix != ".csv" or is_written_here(path))
        table = read_table(path, MAX_TABLE_BYTES)
    except (OSError, InputError):
        return False
    return others(table.header) == others(header) and all(
        row[-2] == "yes" and _is_demo(path.parent / row[1], header)
        for row in map(table.row, range(len(table)))
    )
