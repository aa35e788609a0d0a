"""What all analyses share."""

from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel, ConfigDict

from ...model.arrays import Floats, Ints
from ...model.cohort import Cohort
from ...model.table import Table
from ..dataset import Dataset, fingerprint
from ..evaluation import pointwise_errors, rms
from ..settings import Settings
from ..statistics import known, mean_interval


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Error(Frozen):
    """A mean error over cases, with its 95% interval unless they are one patient's."""

    rmse: float
    rmse_mm: float
    low_mm: float | None
    high_mm: float | None

    @staticmethod
    def of(dataset: Dataset, predictions: Floats) -> "Error":
        by_case = rms(pointwise_errors(dataset, predictions))
        in_mm = by_case * dataset.spans
        low, high = map(known, mean_interval(in_mm, dataset.groups))
        return Error(rmse=by_case.mean(), rmse_mm=in_mm.mean(), low_mm=low, high_mm=high)

    @property
    def cells(self) -> list[float | None]:
        return [self.rmse, self.rmse_mm, self.low_mm, self.high_mm]


ERROR_COLUMNS = ("rmse", "rmse_mm", "rmse_mm_low", "rmse_mm_high")


class Analysis(Frozen):
    # Names it in a study: a new analysis replaces the one with its title.
    title: str
    fingerprint: str

    def is_current(self, cohort: Cohort, settings: Settings) -> bool:
        return self.fingerprint == digest(cohort, settings)

    @property
    def procedure(self) -> str:
        """What was done, for a paper's methods section. It names no ID and no file."""
        raise NotImplementedError

    def table(self) -> Table:
        raise NotImplementedError


def digest(cohort: Cohort, settings: Settings) -> str:
    # The mark outdates analyses stored when rigid registration measured from the centroid.
    return fingerprint(cohort.training, settings) + " from L5" * (settings.registration == "rigid")


def in_case_order(parts: Sequence[Floats], folds: Sequence[Ints]) -> Floats:
    return np.asarray(np.concatenate(parts)[np.argsort(np.concatenate(folds))])
