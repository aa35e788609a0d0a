"""The JSON inside a study file, and the migration of earlier formats to it.

A new field needs a default, and any other change a new version and a migration. That goes for the
types imported here too. An array stands in the JSON as {"$array": its name in the zip}.
"""

import datetime
import re
from collections.abc import Callable
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from ...evaluation.methods import MethodEntry
from ...evaluation.settings import Settings
from ...geometry.measures import MEASURES, measure_curves
from ...model.arrays import Floats
from ...model.cohort import Attribute, LeftOut, Point, RepeatScans, Uncertainty
from ...model.frame import Frame, Tilt
from ..results import OUTCOME_PREFIX, TaskResults
from ..saved_figures import SavedFigure
from ..surface_records import DemoRecord, FileRecord

SUFFIX = ".backvalley"
FORMAT_VERSION = 2
RECORD_NAME = "study.json"
ARRAY = "$array"
# Format 1 gave this reason for a visit that the user had not accepted yet.
_NOT_YET_ADDED = "Not yet added to the cohort"


class Header(BaseModel):
    """What every version of the format starts with."""

    format_version: int
    written_by: str


class Record(BaseModel):
    model_config = ConfigDict(extra="forbid", arbitrary_types_allowed=True)


class VisitRecord(Record):
    # First row and number of rows in the cohort's `curves`.
    rows: tuple[int, int]
    surface: Annotated[FileRecord | DemoRecord, Field(discriminator="kind")] | None
    confirmed: bool
    date: datetime.date | None = None
    accepted: bool = True
    doubt: Uncertainty | None = None
    landmarks: dict[str, Point | None] = {}


class PatientRecord(Record):
    id: str
    visits: dict[str, VisitRecord]
    attributes: dict[str, Attribute]
    person: str
    exclusion: str | None
    surgery: datetime.date | None = None


class CohortRecord(Record):
    name: str
    stages: tuple[str, str]
    synthetic: bool
    assumptions: tuple[str, ...]
    left_out: tuple[LeftOut, ...]
    curves: Floats
    patients: list[PatientRecord]
    frames: tuple[Frame, ...] = ()
    stage_order: tuple[str, ...] = ()
    repeats: RepeatScans | None = None
    tilt: Tilt | None = None


class StudyRecord(Header, Record):
    cohort: CohortRecord
    settings: Settings
    methods: tuple[MethodEntry, ...]
    figures: tuple[SavedFigure, ...]
    # The first is that of the cohort's `stages`.
    tasks: tuple[TaskResults, ...] = Field(min_length=1)
    hand_edits: frozenset[str] = frozenset()
    knows_hand_edits: bool = False


def migrate_format_1(study: dict[str, Any], array: Callable[[str], Floats]) -> None:
    """Turn format 1's JSON into format 2's, in place. `array` reads one by its name."""
    cohort = study["cohort"]
    cohort["curves"], cohort["patients"] = array(cohort["curves"]), cohort.pop("cases")
    cohort["frames"] = _stated_frames(" ".join(cohort["assumptions"]))
    first, second = cohort["stages"]
    for patient in cohort["patients"]:
        before, after = patient.pop("before"), patient.pop("after")
        if after and patient["exclusion"] == _NOT_YET_ADDED:
            patient["exclusion"], after["accepted"] = None, False
        patient["visits"] = {first: before} | ({second: after} if after else {})
        patient["person"] = patient.pop("patient")
    for result in study["results"].values():
        for part in ("held_out", "state"):
            result[part] = {name: array(stored) for name, stored in result[part].items()}
        result["held_out"]["notes"] = result.pop("notes")
    if rotations := study.pop("rotations"):
        study["results"][f"{OUTCOME_PREFIX}rib_hump"] = _rib_hump_result(rotations, array)
    for saved in study["saved_predictions"].values():
        points, change = array(saved["curve"]), saved.pop("rotation_change")
        ranges = saved.pop("ranges")
        # As they were shown: in the middle of the range, unless that was cut at a measure's limit.
        values = {key: each[0] for key, each in measure_curves(points[None]).items()}
        limits = {measure.key: set(measure.bounds) for measure in MEASURES}
        values |= {
            k: np.mean(ends) for k, ends in ranges.items() if limits.get(k, set()).isdisjoint(ends)
        }
        saved["estimates"] = {
            key: {"value": value, "range": ranges.get(key)}
            for key, value in values.items()
            if not np.isnan(value)
        }
        saved["curve"] = {"points": points}
        saved["radius"] = saved["radius"] and array(saved["radius"])
        saved["vectors"] = {"rib_hump": array(change)} if change else {}
    parts = {part: study.pop(part) for part in ("results", "analyses", "saved_predictions")}
    study["tasks"] = [{"stages": cohort["stages"], **parts}]


def _stated_frames(assumptions: str) -> list[dict[str, str]]:
    """Format 1 kept the files' units and axes only in its sentences."""
    units = re.findall(r"Units are (?:taken as )?(mm|cm|m|in)\b", assumptions) or ["mm"]
    stated = r"(?:Axes are(?: taken as)?|Read as) ([LRPASI]{3})\b(?: in (mm|cm|m|in):)?"
    frames = ((axes, own or units[0]) for axes, own in re.findall(stated, assumptions))
    return [{"axes": axes, "units": unit} for axes, unit in dict.fromkeys(frames)]


def _rib_hump_result(rotations: dict[str, Any], array: Callable[[str], Floats]) -> dict[str, Any]:
    changes, state = array(rotations["held_out_change"]), {}
    if model := rotations["model"]:
        weights = array(model["weights"])
        intercept = array(model["mean_change"]) - array(model["centre"]) @ weights
        state = {"coefficients": weights.T, "intercept": intercept}
        state |= {"features": np.array(len(weights)), "outcome_shape": np.array(intercept.shape)}
    changes = changes if model else changes[:0]
    unknown = np.full(len(changes), np.nan)
    return {
        "fingerprint": rotations["fingerprint"],
        "text": "ridge",
        "held_out": {
            "predictions": changes,
            "neighbours": np.empty((len(changes), 0), dtype=np.int32),
            "distances": np.empty((len(changes), 0)),
            "violations": unknown,
            "gaps": unknown,
        },
        "state": state,
        "versions": {},
        "observed": dict(zip(rotations["visits"], array(rotations["measured"]), strict=True)),
    }
