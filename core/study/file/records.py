"""The JSON inside a study file.

A new field needs a default, and any other change a new version and a migration. That goes for the
models imported here too: tests/study/format-1.txt lists every stored name.
"""

from collections.abc import Iterable, Iterator
from datetime import date
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from ...evaluation.methods import MethodEntry
from ...evaluation.settings import Settings
from ...model.cohort import Attribute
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


class LeftOutRecord(Record):
    id: str
    reason: str


def _streamed(items: Iterable[object]) -> Iterator[object]:
    """Unlike a list, it lets go of its items once they have been read."""
    yield from items


class CohortRecord(Record):
    name: str
    stages: tuple[str, str]
    synthetic: bool
    assumptions: tuple[str, ...]
    left_out: list[LeftOutRecord]
    curves: ArrayName
    # Read and written one by one, and only once. All in one call would stop every other thread.
    cases: Annotated[Iterable[CaseRecord], BeforeValidator(_streamed)]


class HeldOutRecord(Record):
    predictions: ArrayName
    neighbours: ArrayName
    distances: ArrayName
    violations: ArrayName
    gaps: ArrayName


class ResultRecord(Record):
    fingerprint: str
    text: str
    versions: dict[str, str]
    notes: tuple[str, ...]
    held_out: HeldOutRecord
    # By the names in core/learn/state.py.
    state: dict[str, ArrayName]


class RotationModelRecord(Record):
    centre: ArrayName
    weights: ArrayName
    mean_change: ArrayName


class RotationRecord(Record):
    fingerprint: str
    visits: list[str]
    measured: ArrayName
    held_out_change: ArrayName
    model: RotationModelRecord | None


class AccuracyRecord(Record):
    cases: int
    rmse_mm: float
    interval_mm: tuple[float, float]
    folds: str


class PredictionRecord(Record):
    curve: ArrayName
    radius: ArrayName | None
    rotation_change: ArrayName | None
    coverage: float
    ranges: dict[str, tuple[float, float]]
    method: str
    accuracy: AccuracyRecord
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
