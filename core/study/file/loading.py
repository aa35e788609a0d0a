"""Reading a study. Nothing in the file is ever run."""

import json
import zlib
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO
from zipfile import BadZipFile, ZipFile

import numpy as np
from numpy.typing import NDArray

from ...evaluation.cross_validation import HeldOut
from ...evaluation.rotation import RotationModel
from ...model.cohort import Case, Cohort, LeftOut, Visit
from ...model.curve import Curve
from ...model.errors import InputError
from ...model.limits import MAX_STUDY_BYTES
from ...model.prediction import Accuracy, Prediction
from ..results import MethodResult, RotationResult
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
            return _Reader(archive, folder).study(_record(archive))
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
    # The hook is Python, which lets other threads run, so a large study does not stop the window.
    document = json.loads(archive.read(records.RECORD_NAME), object_hook=lambda members: members)
    header = records.Header.model_validate(document)
    if header.format_version > records.FORMAT_VERSION:
        raise InputError(
            f"It was saved by a newer version, {header.written_by}, in format "
            f"{header.format_version}; this one reads up to format {records.FORMAT_VERSION}.",
            "Update backvalley to open it.",
        )
    return records.StudyRecord.model_validate(document)


class _Reader:
    def __init__(self, archive: ZipFile, folder: Path) -> None:
        self._archive = archive
        self._folder = folder

    def study(self, record: records.StudyRecord) -> Study:
        return Study(
            cohort=self._cohort(record.cohort),
            settings=record.settings,
            methods=record.methods,
            results={key: self._result(result) for key, result in record.results.items()},
            rotations=self._rotations(record.rotations) if record.rotations else None,
            analyses=record.analyses,
            figures=record.figures,
            saved_predictions={
                case_id: self._prediction(prediction)
                for case_id, prediction in record.saved_predictions.items()
            },
        )

    def _cohort(self, record: records.CohortRecord) -> Cohort:
        curves = self._array(record.curves)

        def visit(stored: records.VisitRecord) -> Visit:
            start, count = stored.rows
            surface = stored.surface.source(self._folder) if stored.surface else None
            return Visit(Curve(curves[start : start + count]), surface, stored.confirmed)

        cases = tuple(
            Case(
                id=case.id,
                before=visit(case.before),
                after=visit(case.after) if case.after else None,
                attributes=case.attributes,
                patient=case.patient,
                exclusion=case.exclusion,
            )
            for case in record.cases
        )
        return Cohort(
            cases,
            name=record.name,
            stages=record.stages,
            synthetic=record.synthetic,
            assumptions=record.assumptions,
            left_out=tuple(LeftOut(each.id, each.reason) for each in record.left_out),
        )

    def _result(self, record: records.ResultRecord) -> MethodResult:
        held_out = HeldOut(
            predictions=self._array(record.held_out.predictions),
            neighbours=self._array(record.held_out.neighbours),
            distances=self._array(record.held_out.distances),
            violations=self._array(record.held_out.violations),
            gaps=self._array(record.held_out.gaps),
            notes=record.notes,
        )
        state = {name: self._array(stored) for name, stored in record.state.items()}
        return MethodResult(record.fingerprint, record.text, held_out, state, record.versions)

    def _rotations(self, record: records.RotationRecord) -> RotationResult:
        return RotationResult(
            record.fingerprint,
            dict(zip(record.visits, self._array(record.measured), strict=True)),
            self._array(record.held_out_change),
            self._rotation_model(record.model) if record.model else None,
        )

    def _rotation_model(self, record: records.RotationModelRecord) -> RotationModel:
        return RotationModel(
            centre=self._array(record.centre),
            weights=self._array(record.weights),
            mean_change=self._array(record.mean_change),
        )

    def _prediction(self, record: records.PredictionRecord) -> Prediction:
        accuracy, change = record.accuracy, record.rotation_change
        return Prediction(
            curve=Curve(self._array(record.curve)),
            radius=self._array(record.radius) if record.radius else None,
            coverage=record.coverage,
            ranges=record.ranges,
            method=record.method,
            accuracy=Accuracy(
                accuracy.cases, accuracy.rmse_mm, accuracy.interval_mm, accuracy.folds
            ),
            held_out=record.held_out,
            unusual=record.unusual,
            rotation_change=self._array(change) if change else None,
            notes=record.notes,
            made_on=record.made_on,
        )

    def _array(self, name: str) -> NDArray[Any]:
        # Read to its end before it is parsed: only there is the checksum compared.
        return np.lib.format.read_array(BytesIO(self._archive.read(name)), allow_pickle=False)
