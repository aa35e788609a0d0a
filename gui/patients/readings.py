"""All that the workspace shows of one case, worked out off the window's thread."""

from dataclasses import dataclass
from functools import lru_cache

from backvalley.core.figures.scenes.subject import Subject
from backvalley.core.model.errors import InputError
from backvalley.core.study.forecaster import Forecaster, Neighbour, error_mm
from backvalley.core.study.measure_sheet import MeasureRow, measure_sheet

# The case on show, the two beside it in the table, and one just left.
_KEPT = 4


@dataclass(frozen=True, eq=False)
class Reading:
    forecaster: Forecaster
    subject: Subject
    # The method asked for, or None in a study without methods.
    key: str | None
    rows: list[MeasureRow]
    neighbours: list[Neighbour]
    error: float | None
    # Why the case's inputs get no prediction.
    refusal: InputError | None

    @property
    def is_saved(self) -> bool:
        """The prediction is the one that was stored before the outcome was known."""
        saved = self.forecaster.study.saved_predictions.get(self.subject.case.id)
        return saved is not None and saved is self.subject.prediction

    @property
    def matches_saved(self) -> bool:
        """The saved prediction is on show, or one made afresh with the same curve and range."""
        saved = self.forecaster.study.saved_predictions.get(self.subject.case.id)
        shown = self.subject.prediction
        if saved is None or shown is None:
            return False
        return (saved.curve.digest, saved.ranges) == (shown.curve.digest, shown.ranges)


class Readings:
    """Keeps the last few, for one state of the study."""

    def __init__(self, forecaster: Forecaster) -> None:
        self.forecaster = forecaster
        self.of = lru_cache(_KEPT)(lambda case_id, key: _read(forecaster, case_id, key))


def _read(forecaster: Forecaster, case_id: str, key: str | None) -> Reading:
    # The notices and the trainer need this, and hashing a large cohort would hold up the window.
    _ = forecaster.study.training_set.surface_fingerprint
    subject = Subject.of(forecaster, case_id, key)
    case, prediction = subject.case, subject.prediction
    return Reading(
        forecaster,
        subject,
        key,
        measure_sheet(forecaster, case, prediction),
        forecaster.similar(case),
        error_mm(case, prediction) if prediction else None,
        forecaster.refusal(case),
    )
