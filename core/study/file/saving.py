"""Writing a study, whole or not at all."""

from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
from numpy.typing import NDArray

from ...model.arrays import Floats
from ...model.cohort import Cohort, Visit
from ...model.errors import BackvalleyError
from ...model.files import replacing
from ...model.limits import MAX_STUDY_BYTES
from ...model.prediction import Prediction
from ..results import MethodResult, RotationResult
from ..study import Study
from ..surface_records import record_of
from . import records


def save_study(study: Study, path: Path | str) -> None:
    path = Path(path)
    with replacing(path, private=True) as scratch, ZipFile(scratch, "w") as archive:
        record = _Writer(archive, path.resolve().parent).study(study)
        archive.writestr(records.RECORD_NAME, record.model_dump_json(), ZIP_DEFLATED)
        if sum(member.file_size for member in archive.infolist()) > MAX_STUDY_BYTES:
            raise BackvalleyError(
                f"The study is larger than the limit of {MAX_STUDY_BYTES >> 30} GB.",
                "Remove some methods, or use fewer points on each curve.",
                path,
            )


class _Writer:
    """Puts arrays in the archive, and returns the records that name them."""

    def __init__(self, archive: ZipFile, folder: Path) -> None:
        self._archive = archive
        self._folder = folder

    def study(self, study: Study) -> records.StudyRecord:
        return records.StudyRecord(
            format_version=records.FORMAT_VERSION,
            written_by=f"backvalley {version('backvalley')}",
            cohort=self._cohort(study.cohort),
            settings=study.settings,
            methods=study.methods,
            results={key: self._result(result) for key, result in study.results.items()},
            rotations=self._rotations(study.rotations) if study.rotations else None,
            analyses=study.analyses,
            figures=study.figures,
            saved_predictions={
                case_id: self._prediction(prediction)
                for case_id, prediction in study.saved_predictions.items()
            },
        )

    def _cohort(self, cohort: Cohort) -> records.CohortRecord:
        curves: list[Floats] = [np.empty((0, 3))]
        rows = 0

        def visit_record(visit: Visit) -> records.VisitRecord:
            nonlocal rows
            start, rows = rows, rows + len(visit.curve.points)
            curves.append(visit.curve.points)
            surface = record_of(visit.surface, self._folder) if visit.surface else None
            return records.VisitRecord(
                rows=(start, rows - start), surface=surface, confirmed=visit.confirmed
            )

        cases = [
            records.CaseRecord(
                id=case.id,
                before=visit_record(case.before),
                after=visit_record(case.after) if case.after else None,
                attributes=dict(case.attributes),
                patient=case.patient,
                exclusion=case.exclusion,
            )
            for case in cohort.cases
        ]
        return records.CohortRecord(
            name=cohort.name,
            stages=cohort.stages,
            synthetic=cohort.synthetic,
            assumptions=cohort.assumptions,
            left_out=cohort.left_out,
            curves=self._array(np.concatenate(curves)),
            cases=cases,
        )

    def _result(self, result: MethodResult) -> records.ResultRecord:
        held_out = {name: array for name, array in vars(result.held_out).items() if name != "notes"}
        return records.ResultRecord(
            fingerprint=result.fingerprint,
            text=result.text,
            versions=dict(result.versions),
            notes=result.held_out.notes,
            held_out=self._arrays(held_out),
            state=self._arrays(result.state),
        )

    def _rotations(self, result: RotationResult) -> records.RotationRecord:
        return records.RotationRecord(
            fingerprint=result.fingerprint,
            visits=list(result.measured),
            measured=self._array(np.array(list(result.measured.values()))),
            held_out_change=self._array(result.held_out_change),
            model=self._arrays(vars(result.model)) if result.model else None,
        )

    def _prediction(self, prediction: Prediction) -> records.PredictionRecord:
        arrays = {
            "curve": prediction.curve.points,
            "radius": prediction.radius,
            "rotation_change": prediction.rotation_change,
        }
        names = {name: None if a is None else self._array(a) for name, a in arrays.items()}
        return records.PredictionRecord.model_validate(vars(prediction) | names)

    def _arrays(self, arrays: Mapping[str, NDArray[Any]]) -> dict[str, str]:
        return {name: self._array(array) for name, array in arrays.items()}

    def _array(self, array: NDArray[Any]) -> str:
        name = f"arrays/{len(self._archive.filelist)}.npy"
        with self._archive.open(name, "w", force_zip64=True) as member:
            np.save(member, array, allow_pickle=False)
        return name
