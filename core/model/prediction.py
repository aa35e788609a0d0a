"""One patient's predicted back-valley curve, and how far to trust it."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date

from .arrays import Floats
from .curve import Curve


@dataclass(frozen=True)
class Accuracy:
    """What a method scored on held-out patients."""

    cases: int
    rmse_mm: float
    interval_mm: tuple[float, float]
    folds: str


@dataclass(frozen=True, eq=False)
class Prediction:
    # Evenly spaced, starting at the L5 of the curve before surgery.
    curve: Curve
    # The tube's radius at each point in mm, or None where the cohort is too small for one.
    radius: Floats | None
    coverage: float
    # Low and high for each clinical measure, by key. Empty where there is no tube.
    ranges: Mapping[str, tuple[float, float]]
    method: str
    accuracy: Accuracy
    # The patient is in the cohort, and was left out of the fit that made this.
    held_out: bool
    # The back is farther from the cohort than nearly all of its members are.
    unusual: bool
    # Degrees at each vertebral level, where this patient and the cohort have surfaces.
    rotation_change: Floats | None
    notes: tuple[str, ...]
    made_on: date
