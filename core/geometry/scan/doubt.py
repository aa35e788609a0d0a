"""How far a proposed curve may be from the true one, and when it must wait for a person."""

from dataclasses import dataclass

import numpy as np

from ...model.arrays import Bools, Floats
from ...model.curve import Curve
from .valley import Valley

# The doubts at which a proposal becomes unsure: of an end's height, and of the line, mm.
END_LIMIT, LINE_LIMIT = 15.0, 4.0
# And the share of the line whose skin may be hidden.
_COVER_LIMIT = 0.05
# And how far the small of the back may be rounded, degrees. Standing, it is hollow by about 20.
_ROUNDING_LIMIT = 5.0


@dataclass(frozen=True, eq=False)
class Doubt:
    """Likely errors, as standard deviations in mm. An end that a person gave has none."""

    # Of each end's height.
    l5: float
    c7: float
    # At each of the curve's points: sideways, and whether the skin is hidden or missing.
    line: Floats
    covered: Bools
    # How far the curve turns forward between L5 and the lowest ribs, degrees.
    rounding: float

    @classmethod
    def of(cls, valley: Valley, curve: Curve) -> "Doubt":
        """For a curve on the skin along the valley."""
        heights = curve.points[:, 2]
        line, cover = (
            np.interp(heights, valley.path[:, 1], each) for each in (valley.spread, valley.cover)
        )
        l5, c7 = valley.end_spread.tolist()
        x, y, z = np.diff(curve.resampled(21)[[0, 2, 6, 9]], axis=0).T
        low, _, high = np.degrees(np.arctan2(y, np.hypot(x, z)))
        return cls(l5, c7, line, cover > 0.5, float(low - high))

    @property
    def overall(self) -> float:
        """The worst doubt as a share of its limit, to sort by. From 1 up, it is unsure."""
        return max(self._shares.values())

    @property
    def is_unsure(self) -> bool:
        """Such a curve is not to be used until a person has seen it."""
        return self.overall >= 1

    @property
    def reasons(self) -> tuple[str, ...]:
        """Why it is unsure, as sentences."""
        return tuple(f"Unsure: {reason}." for reason, share in self._shares.items() if share >= 1)

    @property
    def _shares(self) -> dict[str, float]:
        line = float(np.sqrt(np.mean(self.line**2)))
        hidden = "C7" if self.covered[-1] else "L5" if self.covered[0] else "part of the line"
        return {
            f"the height of L5 may be {self.l5:.0f} mm off": self.l5 / END_LIMIT,
            f"the height of C7 may be {self.c7:.0f} mm off": self.c7 / END_LIMIT,
            f"the line may be {line:.0f} mm off sideways": line / LINE_LIMIT,
            f"{hidden} is covered by hair or clothing, or was not scanned": float(
                self.covered.mean() / _COVER_LIMIT
            ),
            "the small of the back is rounded, as if the patient were bent forward": (
                self.rounding / _ROUNDING_LIMIT
            ),
        }
