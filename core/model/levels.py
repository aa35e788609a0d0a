"""Approximate vertebral levels along a back-valley curve."""

import numpy as np

from .arrays import frozen_floats

LEVELS = (*(f"L{n}" for n in range(5, 0, -1)), *(f"T{n}" for n in range(12, 0, -1)), "C7")

# Where each of LEVELS lies, as a share of the arc from L5.
LEVEL_POSITIONS = frozen_floats(
    np.array(
        [0, 56, 111, 167, 222, 284, 345, 407, 462, 517, 572, 638, 704, 770, 827, 885, 942, 1000]
    )
    / 1000
)

MID_LUMBAR = "L3"


def position_of(level: str) -> float:
    return float(LEVEL_POSITIONS[LEVELS.index(level)])


def level_at(position: float) -> str:
    """The level nearest to a share of the arc from L5."""
    return LEVELS[int(np.abs(LEVEL_POSITIONS - position).argmin())]
