"""Writing a study, whole or not at all, and knowing what that would replace."""

import json
from contextlib import suppress
from dataclasses import fields, is_dataclass
from datetime import date
from functools import partial
from importlib.metadata import version
from itertools import accumulate
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

import numpy as np
from pydantic import BaseModel

from ...evaluation.dataset import require_kind
from ...model.cohort import Cohort, Visit
from ...model.errors import MAX_STUDY_BYTES, BackvalleyError
from ...runtime.files import replacing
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
        text = json.dumps(_record(study, path.resolve().parent), default=partial(_plain, archive))
        archive.writestr(records.RECORD_NAME, text, ZIP_DEFLATED)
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

    def work(study: Study) -> dict[str, set[Any]]:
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


def _record(study: Study, folder: Path) -> dict[str, object]:
    return {
        "format_version": records.FORMAT_VERSION,
        "written_by": f"backvalley {version('backvalley')}",
        "cohort": _cohort(study.cohort, folder),
        **{name: getattr(study, name) for name in records.AS_THEY_ARE},
    }


def _cohort(cohort: Cohort, folder: Path) -> dict[str, object]:
    curves = [v.curve.points for case in cohort.cases for v in (case.before, case.after) if v]
    starts = accumulate(map(len, curves), initial=0)

    def stored(visit: Visit | None) -> dict[str, object] | None:
        if visit is None:
            return None
        surface = record_of(visit.surface, folder) if visit.surface else None
        rows = next(starts), len(visit.curve.points)
        return {"rows": rows, "surface": surface, "confirmed": visit.confirmed}

    cases = [
        _fields(c) | {"before": stored(c.before), "after": stored(c.after)} for c in cohort.cases
    ]
    return _fields(cohort) | {"cases": cases, "curves": np.concatenate([np.empty((0, 3)), *curves])}


def _fields(value: Any) -> dict[str, object]:
    return {field.name: getattr(value, field.name) for field in fields(value) if field.init}


def _plain(archive: ZipFile, value: Any) -> object:
    """What JSON cannot hold as it is. An array goes into the archive."""
    if isinstance(value, np.ndarray):
        name = f"arrays/{len(archive.filelist)}.npy"
        with archive.open(name, "w", force_zip64=True) as member:
            np.save(member, value, allow_pickle=False)
        return {records.ARRAY: name}
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json")
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, np.generic):
        return value.item()
    return _fields(value) if is_dataclass(value) else dict(value)
