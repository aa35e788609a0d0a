"""Reading a study. Nothing in the file is ever run."""

import json
import zlib
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO
from zipfile import BadZipFile, ZipFile

import numpy as np
from numpy.typing import NDArray

from ...model.cohort import Cohort, Patient, Visit
from ...model.curve import Curve
from ...model.errors import MAX_STUDY_BYTES, InputError
from ..study import Study
from . import records

_DAMAGE = (BadZipFile, EOFError, KeyError, MemoryError, RuntimeError, TypeError, ValueError)


def load_study(path: Path | str) -> Study:
    """Surfaces are not read, so a study opens even where they have moved."""
    path = Path(path)
    try:
        with path.open("rb") as file:
            return _read(file, path.resolve().parent)
    except InputError as error:
        raise InputError(error.cause, error.cure, path) from error
    except OSError as error:
        raise InputError(
            f"Could not be read: {error.strerror or error}.", "Check its name and place.", path
        ) from error


def _read(file: BinaryIO, folder: Path) -> Study:
    try:
        with ZipFile(file) as archive:
            record = _record(archive)
        own, *others = record.tasks
        return Study(
            _cohort(record.cohort, folder),
            record.settings,
            record.methods,
            own.results,
            own.analyses,
            record.figures,
            own.saved_predictions,
            tuple(others),
            record.hand_edits,
            record.knows_hand_edits,
        )
    except InputError:
        raise
    # A damaged directory can send the reader outside the file, which is an OSError.
    except (*_DAMAGE, OSError, zlib.error) as error:
        raise InputError(
            "This is damaged, or is not a whole backvalley study.",
            "Open a backup, or copy it again.",
        ) from error


def _record(archive: ZipFile) -> records.StudyRecord:
    if sum(member.file_size for member in archive.infolist()) > MAX_STUDY_BYTES:
        raise InputError(
            f"It is damaged: unpacked, it is larger than the limit of {MAX_STUDY_BYTES >> 30} GB.",
            "backvalley writes no such study: open a backup.",
        )
    document = json.loads(archive.read(records.RECORD_NAME))
    header = records.Header.model_validate(document)
    if header.format_version > records.FORMAT_VERSION:
        raise InputError(
            f"It was saved by a newer version, {header.written_by}, in format "
            f"{header.format_version}; this one reads up to format {records.FORMAT_VERSION}.",
            "Update backvalley to open it.",
        )
    if header.format_version == 1:
        records.migrate_format_1(document, partial(_array, archive))
    else:
        document["cohort"]["curves"] = _with_arrays(archive, document["cohort"]["curves"])
        document["tasks"] = [_with_arrays(archive, task) for task in document["tasks"]]
    return records.StudyRecord.model_validate(document)


def _with_arrays(archive: ZipFile, value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    # Users name cases and methods, but what stands under such a name is never text.
    if isinstance(value.get(records.ARRAY), str):
        return _array(archive, value[records.ARRAY])
    return {name: _with_arrays(archive, inner) for name, inner in value.items()}


def _array(archive: ZipFile, name: str) -> NDArray[Any]:
    # Read to its end before it is parsed: only there is the checksum compared.
    return np.lib.format.read_array(BytesIO(archive.read(name)), allow_pickle=False)


def _cohort(record: records.CohortRecord, folder: Path) -> Cohort:
    def visit(stored: records.VisitRecord) -> Visit:
        start, count = stored.rows
        surface = stored.surface.source(folder) if stored.surface else None
        curve = Curve(record.curves[start : start + count])
        rest = {name: value for name, value in stored if name not in ("rows", "surface")}
        return Visit(curve, surface, **rest)

    def patient(stored: records.PatientRecord) -> Patient:
        visits = {stage: visit(each) for stage, each in stored.visits.items()}
        parts: dict[str, Any] = dict(stored, visits=visits)
        return Patient(**parts)

    described = {name: value for name, value in record if name not in ("curves", "patients")}
    return Cohort((), **described).with_patients(map(patient, record.patients))
