"""Every measure of one visit, and how well each repeats on a second scan of the same back."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..model.cohort import Visit
from ..outcomes import OUTCOMES, all_measures
from ..outcomes.curve import CurveOutcome

# With fewer pairs, a study's own estimate is less sure than the default.
LEAST_PAIRS = 10
# 95% of normal differences lie within this many times their RMS.
_Z = 1.96


def measure_visit(visit: Visit) -> dict[str, float]:
    """Every measure by its key, in its unit. NaN where the visit does not show it."""
    found = dict.fromkeys(all_measures(), math.nan)
    for outcome in (CurveOutcome(), *OUTCOMES.values()):
        if outcome.measures and (visit.surface or not outcome.needs_surface):
            measured = outcome.measure(outcome.observe(visit)[None])
            found |= {key: float(values[0]) for key, values in measured.items()}
    return found


@dataclass(frozen=True)
class Repeatability:
    """Of one measure, over the pairs of visits that both show it."""

    pairs: int
    # Pearson's, between the first visits and the second. NaN with under three pairs, or no spread.
    correlation: float
    # The smallest detectable change at 95%: the measure's default with under LEAST_PAIRS.
    smallest_change: float


def repeatability(
    pairs: Sequence[tuple[Mapping[str, float], Mapping[str, float]]],
) -> dict[str, Repeatability]:
    """By each measure's key. A pair is `measure_visit` of two scans of one unchanged back.

    The smallest detectable change is 1.96 times the RMS difference, so a steady difference between
    first and second scans counts towards it.
    """
    found = {}
    for measure in all_measures().values():
        values = np.array([[visit[measure.key] for visit in pair] for pair in pairs]).reshape(-1, 2)
        first, second = values[np.isfinite(values).all(axis=1)].T
        varies = len(first) > 2 and np.ptp(first) > 0 and np.ptp(second) > 0
        found[measure.key] = Repeatability(
            len(first),
            float(np.corrcoef(first, second)[0, 1]) if varies else math.nan,
            _Z * math.sqrt(np.mean((first - second) ** 2))
            if len(first) >= LEAST_PAIRS
            else measure.smallest_change,
        )
    return found
