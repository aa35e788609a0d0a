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


@dataclass(frozen=True)
class Estimate:
    """What is said of one measure after surgery, in that measure's unit."""

    # None where the method predicts it no better than the cohort's mean does.
    value: float | None
    # Low and high. None where the cohort is too small for a range.
    range: tuple[float, float] | None = None
    # In place of a value: the middle of what the cohort's own outcomes were.
    usual: tuple[float, float] | None = None


@dataclass(frozen=True, eq=False)
class Prediction:
    # Evenly spaced, starting at the L5 of the curve before surgery.
    curve: Curve
    # The tube's radius at each point in mm, or None where the cohort is too small for one.
    radius: Floats | None
    coverage: float
    # By each clinical measure's key.
    estimates: Mapping[str, Estimate]
    # By each further outcome's key, as that outcome encodes it.
    vectors: Mapping[str, Floats]
    method: str
    accuracy: Accuracy
    # The patient is in the cohort, and was left out of the fit that made this.
    held_out: bool
    # The back is farther from the cohort than nearly all of its members are.
    unusual: bool
    notes: tuple[str, ...]
    made_on: date
    # What learned the change in the skin. Empty where the back follows the curve by geometry alone.
    surface_method: str = ""

    @property
    def ranges(self) -> dict[str, tuple[float, float]]:
        """Low and high, by the key of each measure that has a range."""
        return {key: each.range for key, each in self.estimates.items() if each.range}

    @property
    def rotation_change(self) -> Floats | None:
        """Degrees at each vertebral level, where this patient and the cohort have surfaces."""
        return self.vectors.get("rib_hump")
