"""Writing a study, whole or not at all, and knowing what that would replace."""

from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

import numpy as np
from numpy.typing import NDArray

from ...evaluation.dataset import require_kind
from ...evaluation.rotation import RotationModel
from ...model.cohort import Cohort, Visit
from ...model.errors import BackvalleyError
from ...model.files import replacing
from ...model.limits import MAX_STUDY_BYTES
from ...model.prediction import Prediction
from ..results import MethodResult, RotationResult
from ..study import Study
from ..surface_records import record_of, visit_key
from . import records

# The zip's comment. Any later save leaves it out.
_REPRODUCIBLE = b"As trained from a cohort's files, with no edits"


def save_study(study: Study, path: Path | str, *, reproducible: bool = False) -> None:
    """Write `study` to `path`. `reproducible` says that it holds no work done by hand."""
    require_kind(study, Study, "Study(cohort) makes one")
    path = Path(path)
    with replacing(path, private=True) as scratch, ZipFile(scratch, "w") as archive:
        archive.comment = _REPRODUCIBLE if reproducible else b""
        record = _Writer(archive, path.resolve().parent).study(study)
        archive.writestr(records.RECORD_NAME, record.model_dump_json(), ZIP_DEFLATED)
        if sum(member.file_size for member in archive.infolist()) > MAX_STUDY_BYTES:
            raise BackvalleyError(
                f"The study is larger than the limit of {MAX_STUDY_BYTES >> 30} GB.",
                "Remove some methods, or use fewer points on each curve.",
                path,
            )


def is_reproducible(path: Path) -> bool:
    """Whether the study at `path` was last saved as holding no work done by hand."""
    with suppress(OSError, BadZipFile, NotImplementedError, ValueError), ZipFile(path) as archive:
        return archive.comment == _REPRODUCIBLE
    return False


def work_lost(earlier: Study, study: Study) -> list[str]:
    """The kinds of work in `earlier` that `study` lacks, in words. Results are not work."""

    def work(study: Study) -> dict[str, set[object]]:
        cases = [case for case in study.cohort.cases if case.id in shared]
        visits = [(c.id, n, v) for c in cases for n, v in enumerate((c.before, c.after))]
        return {
            "patients": {case.id for case in study.cohort.cases},
            "removals": {case.id for case in new_cases if case.id not in study.cohort},
            "curves": {(*place, v and visit_key(v)) for *place, v in visits},
            "confirmed landmarks": {tuple(place) for *place, v in visits if v and v.confirmed},
            "exclusions": {(case.id, case.exclusion) for case in cases},
            "attributes": {(c.id, c.patient, frozenset(c.attributes.items())) for c in cases},
            "settings": {study.settings} - {blank.settings},
            "methods": set(study.methods) - set(blank.methods),
            "saved predictions": {(i, p.curve.digest) for i, p in study.saved_predictions.items()},
            "figures": {figure.model_dump_json() for figure in study.figures},
            "analyses": {analysis.model_dump_json() for analysis in study.analyses},
        }

    blank, new_cases = Study(study.cohort), study.cohort.cases
    shared = {case.id for case in new_cases if case.id in earlier.cohort}
    kept = work(study)
    return [kind for kind, done in work(earlier).items() if done - kept[kind]]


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
        visits = (visit for case in cohort.cases for visit in (case.before, case.after))
        # Unlike `np.concatenate`, a Python loop lets other threads run.
        curves = bytearray()
        for visit in filter(None, visits):
            curves += visit.curve.points.tobytes()
        rows = 0

        def visit_record(visit: Visit) -> records.VisitRecord:
            nonlocal rows
            start, rows = rows, rows + len(visit.curve.points)
            surface = record_of(visit.surface, self._folder) if visit.surface else None
            return records.VisitRecord(
                rows=(start, rows - start), surface=surface, confirmed=visit.confirmed
            )

        cases = (
            records.CaseRecord(
                id=case.id,
                before=visit_record(case.before),
                after=visit_record(case.after) if case.after else None,
                attributes=dict(case.attributes),
                patient=case.patient,
                exclusion=case.exclusion,
            )
            for case in cohort.cases
        )
        return records.CohortRecord(
            name=cohort.name,
            stages=cohort.stages,
            synthetic=cohort.synthetic,
            assumptions=cohort.assumptions,
            left_out=[records.LeftOutRecord(id=x.id, reason=x.reason) for x in cohort.left_out],
            curves=self._array(np.frombuffer(curves).reshape(-1, 3)),
            cases=cases,
        )

    def _result(self, result: MethodResult) -> records.ResultRecord:
        held_out = result.held_out
        return records.ResultRecord(
            fingerprint=result.fingerprint,
            text=result.text,
            versions=dict(result.versions),
            notes=held_out.notes,
            held_out=records.HeldOutRecord(
                predictions=self._array(held_out.predictions),
                neighbours=self._array(held_out.neighbours),
                distances=self._array(held_out.distances),
                violations=self._array(held_out.violations),
                gaps=self._array(held_out.gaps),
            ),
            state={name: self._array(array) for name, array in result.state.items()},
        )

    def _rotations(self, result: RotationResult) -> records.RotationRecord:
        return records.RotationRecord(
            fingerprint=result.fingerprint,
            visits=list(result.measured),
            measured=self._array(np.array(list(result.measured.values()))),
            held_out_change=self._array(result.held_out_change),
            model=self._rotation_model(result.model) if result.model else None,
        )

    def _rotation_model(self, model: RotationModel) -> records.RotationModelRecord:
        return records.RotationModelRecord(
            centre=self._array(model.centre),
            weights=self._array(model.weights),
            mean_change=self._array(model.mean_change),
        )

    def _prediction(self, prediction: Prediction) -> records.PredictionRecord:
        radius, change = prediction.radius, prediction.rotation_change
        return records.PredictionRecord(
            curve=self._array(prediction.curve.points),
            radius=None if radius is None else self._array(radius),
            rotation_change=None if change is None else self._array(change),
            coverage=prediction.coverage,
            ranges=dict(prediction.ranges),
            method=prediction.method,
            accuracy=records.AccuracyRecord(
                cases=prediction.accuracy.cases,
                rmse_mm=prediction.accuracy.rmse_mm,
                interval_mm=prediction.accuracy.interval_mm,
                folds=prediction.accuracy.folds,
            ),
            held_out=prediction.held_out,
            unusual=prediction.unusual,
            notes=prediction.notes,
            made_on=prediction.made_on,
        )

    def _array(self, array: NDArray[Any]) -> str:
        name = f"arrays/{len(self._archive.filelist)}.npy"
        with self._archive.open(name, "w", force_zip64=True) as member:
            np.save(member, array, allow_pickle=False)
        return name
