"""The JSON inside a study file. A change here needs a new version and a migration."""

from datetime import date
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from ...evaluation.methods import MethodEntry
from ...evaluation.settings import Settings
from ...model.cohort import Attribute, LeftOut
from ...model.prediction import Accuracy
from ..results import AnyAnalysis
from ..saved_figures import SavedFigure
from ..surface_records import DemoRecord, FileRecord

SUFFIX = ".backvalley"
FORMAT_VERSION = 1
RECORD_NAME = "study.json"

# The name of an array in the same zip.
ArrayName = str


class Header(BaseModel):
    """What every version of the format starts with."""

    format_version: int
    written_by: str


class Record(BaseModel):
    model_config = ConfigDict(extra="forbid")


class VisitRecord(Record):
    # First row and number of rows in the study's `curves` array.
    rows: tuple[int, int]
    surface: Annotated[FileRecord | DemoRecord, Field(discriminator="kind")] | None
    confirmed: bool


class CaseRecord(Record):
    id: str
    before: VisitRecord
    after: VisitRecord | None
    attributes: dict[str, Attribute]
    patient: str
    exclusion: str | None


class CohortRecord(Record):
    name: str
    stages: tuple[str, str]
    synthetic: bool
    assumptions: tuple[str, ...]
    left_out: tuple[LeftOut, ...]
    curves: ArrayName
    cases: list[CaseRecord]


class ResultRecord(Record):
    fingerprint: str
    text: str
    versions: dict[str, str]
    notes: tuple[str, ...]
    held_out: dict[str, ArrayName]
    state: dict[str, ArrayName]


class RotationRecord(Record):
    fingerprint: str
    visits: list[str]
    measured: ArrayName
    held_out_change: ArrayName
    model: dict[str, ArrayName] | None


class PredictionRecord(Record):
    curve: ArrayName
    radius: ArrayName | None
    rotation_change: ArrayName | None
    coverage: float
    ranges: dict[str, tuple[float, float]]
    method: str
    accuracy: Accuracy
    held_out: bool
    unusual: bool
    notes: tuple[str, ...]
    made_on: date


class StudyRecord(Header, Record):
    cohort: CohortRecord
    settings: Settings
    methods: tuple[MethodEntry, ...]
    results: dict[str, ResultRecord]
    rotations: RotationRecord | None
    analyses: tuple[Annotated[AnyAnalysis, Field(discriminator="kind")], ...]
    figures: tuple[SavedFigure, ...]
    saved_predictions: dict[str, PredictionRecord]
