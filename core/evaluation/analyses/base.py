"""What all analyses share."""

from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel, ConfigDict

from ...model.arrays import Floats, Ints
from ...model.cohort import Cohort
from ...model.table import Table
from ..dataset import Dataset
from ..evaluation import pointwise_errors, rms
from ..fingerprint import fingerprint
from ..folds import make_folds
from ..settings import Settings
from ..statistics import bootstrap_interval

OUTER_FOLDS = 10


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Error(Record):
    """A mean error over cases, with its 95% interval."""

    rmse: float
    rmse_mm: float
    low_mm: float
    high_mm: float

    @staticmethod
    def of(dataset: Dataset, predictions: Floats) -> "Error":
        by_case = rms(pointwise_errors(dataset, predictions))
        in_mm = by_case * dataset.spans
        low, high = bootstrap_interval(in_mm, dataset.groups)
        return Error(rmse=by_case.mean(), rmse_mm=in_mm.mean(), low_mm=low, high_mm=high)

    @property
    def cells(self) -> list[float]:
        return [self.rmse, self.rmse_mm, self.low_mm, self.high_mm]


ERROR_COLUMNS = ("rmse", "rmse_mm", "rmse_mm_low", "rmse_mm_high")


class Analysis(Record):
    # Names it in a study: a new analysis replaces the one with its title.
    title: str
    fingerprint: str

    def is_current(self, cohort: Cohort, settings: Settings) -> bool:
        return self.fingerprint == fingerprint(cohort.training, settings)

    def table(self) -> Table:
        raise NotImplementedError


def outer_folds(dataset: Dataset, settings: Settings) -> list[Ints]:
    """The study's folds, or ten in place of leave-one-out, which would multiply the fits."""
    groups = dataset.groups
    count = settings.fold_count(len(dataset)) or min(OUTER_FOLDS, len(np.unique(groups)))
    return make_folds(groups, count, settings.seed)


def in_case_order(parts: Sequence[Floats], folds: Sequence[Ints]) -> Floats:
    return np.asarray(np.concatenate(parts)[np.argsort(np.concatenate(folds))])
