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
from ...model.stages import stage_key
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
        ids = {each.id for each in study.cohort.patients}
        patients = [each for each in study.cohort.patients if each.id in shared]
        visits = [(p.id, stage_key(s), v) for p in patients for s, v in p.visits.items()]
        saved = (each for task in study.tasks for each in task.saved_predictions.items())
        present = {(name, stage) for name, stage, _ in visits}
        return {
            "patients": ids,
            "removals": {each.id for each in new if each.id not in ids},
            "detached visits": {
                v for v in new_visits - present if v[1] in stages and v[0] in shared
            },
            "curves": {(*place, visit_key(v)) for *place, v in visits},
            "confirmed landmarks": {tuple(place) for *place, v in visits if v.confirmed},
            "corrected landmarks": {
                (*place, each) for *place, v in visits for each in v.landmarks.items()
            },
            "repeat scans": {study.cohort.repeats.stages} if study.cohort.repeats else set(),
            "dates": {(*place, v.date) for *place, v in visits if v.date}
            | {(p.id, p.surgery) for p in patients if p.surgery},
            "exclusions": {(p.id, p.exclusion) for p in patients}
            | {tuple(place) for *place, v in visits if not v.accepted},
            "attributes": {(p.id, p.person, frozenset(p.attributes.items())) for p in patients},
            "settings": {study.settings} - {blank.settings},
            "methods": set(study.methods) - set(blank.methods),
            "saved predictions": {(name, each.curve.digest) for name, each in saved},
            "figures": {figure.model_dump_json() for figure in study.figures},
            "analyses": {each.model_dump_json() for task in study.tasks for each in task.analyses},
        }

    blank, new = Study(study.cohort), study.cohort.patients
    shared = {each.id for each in new} & {each.id for each in earlier.cohort.patients}
    new_visits = {(each.id, stage_key(stage)) for each in new for stage in each.visits}
    stages = set(map(stage_key, earlier.cohort.all_stages))
    kept = work(study)
    return [kind for kind, done in work(earlier).items() if done - kept[kind]]


def _record(study: Study, folder: Path) -> dict[str, object]:
    return {
        "format_version": records.FORMAT_VERSION,
        "written_by": f"backvalley {version('backvalley')}",
        "cohort": _cohort(study.cohort, folder),
        **{name: getattr(study, name) for name in ("settings", "methods", "figures", "tasks")},
        "hand_edits": sorted(study.hand_edits),
        "knows_hand_edits": study.knows_hand_edits,
    }


def _cohort(cohort: Cohort, folder: Path) -> dict[str, object]:
    curves = [visit.curve.points for each in cohort.patients for visit in each.visits.values()]
    starts = accumulate(map(len, curves), initial=0)

    def stored(visit: Visit) -> dict[str, object]:
        kept = _fields(visit) | {"rows": (next(starts), len(visit.curve.points))}
        kept["surface"] = record_of(visit.surface, folder) if visit.surface else None
        del kept["curve"]
        return kept

    described = _fields(cohort) | {"curves": np.concatenate([np.empty((0, 3)), *curves])}
    del described["cases"], described["absent"]
    patients = [
        _fields(each) | {"visits": {stage: stored(visit) for stage, visit in each.visits.items()}}
        for each in cohort.patients
    ]
    return described | {"patients": patients}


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
