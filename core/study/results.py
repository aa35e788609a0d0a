"""What running a study leaves behind. Each result knows the data that it came from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated

from pydantic import Field

from ..evaluation.analyses.classification import Classification
from ..evaluation.analyses.learning_curve import LearningCurve
from ..evaluation.analyses.outside import OutsideTest
from ..evaluation.analyses.sweep import Sweep
from ..evaluation.calibration import Bias
from ..evaluation.cross_validation import HeldOut
from ..evaluation.methods import MethodEntry
from ..learn.method import State
from ..model.arrays import Floats
from ..model.prediction import Prediction
from ..model.stages import Task
from ..outcomes.outcome import Outcome
from ..outcomes.surface import SURFACE

AnyAnalysis = Sweep | LearningCurve | OutsideTest | Classification
# Starts the key of a further outcome's result, and no method's.
OUTCOME_PREFIX = "outcome:"


@dataclass(frozen=True, eq=False)
class Result:
    """One method, trained on one outcome."""

    fingerprint: str
    # The method and its settings, as in "lmnn:k=5".
    text: str
    # For each training case: NaN where it lacks the outcome. No rows if too few have it.
    held_out: HeldOut
    # The fit on all training cases: for new patients only.
    state: State
    versions: Mapping[str, str]
    bias: Bias | None = None
    # A further outcome's observations, by `visit_key`. A visit that could not be read is absent.
    observed: Mapping[str, Floats] = field(default_factory=dict)

    @property
    def is_learned(self) -> bool:
        return len(self.held_out.predictions) > 0


@dataclass(frozen=True, eq=False)
class TaskResults:
    """All that a study holds for one task."""

    stages: Task
    results: Mapping[str, Result] = field(default_factory=dict)
    analyses: tuple[Annotated[AnyAnalysis, Field(discriminator="kind")], ...] = ()
    saved_predictions: Mapping[str, Prediction] = field(default_factory=dict)

    @property
    def is_empty(self) -> bool:
        return not (self.results or self.analyses or self.saved_predictions)


def result_key(outcome: Outcome) -> str:
    return OUTCOME_PREFIX + outcome.key


def surface_key(method: MethodEntry) -> str:
    """Of a method's result on surfaces. The outcome's own is the mean's, and holds the scans."""
    return result_key(SURFACE) + ("" if method.text == SURFACE.method else f":{method.text}")
