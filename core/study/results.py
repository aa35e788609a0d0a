"""What running a study leaves behind. Each result knows the data that it came from."""

from collections.abc import Mapping
from dataclasses import dataclass

from ..evaluation.analyses.classification import Classification
from ..evaluation.analyses.learning_curve import LearningCurve
from ..evaluation.analyses.outside import OutsideTest
from ..evaluation.analyses.sweep import Sweep
from ..evaluation.cross_validation import HeldOut
from ..evaluation.fitting import State
from ..evaluation.rotation import RotationModel
from ..model.arrays import Floats

AnyAnalysis = Sweep | LearningCurve | OutsideTest | Classification


@dataclass(frozen=True, eq=False)
class MethodResult:
    fingerprint: str
    # The method and its settings, as in "lmnn:k=5".
    text: str
    held_out: HeldOut
    # The fit on all training cases: for new patients only.
    state: State
    versions: Mapping[str, str]


@dataclass(frozen=True, eq=False)
class RotationResult:
    fingerprint: str
    # Degrees at each level, by `visit_key`. A surface that could not be read is absent.
    measured: Mapping[str, Floats]
    # A row for each training case.
    held_out_change: Floats
    model: RotationModel | None
