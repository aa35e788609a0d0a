"""Finds the curves that do not fit among a cohort's others."""

from collections.abc import Iterator

import numpy as np

from ...model.arrays import Floats
from ..curves.anatomy import WRONG_WAY
from ..curves.shapes import sway

# Fewer curves than this say too little about what is usual.
_FEWEST = 8


def turned(profiles: Floats) -> list[int]:
    """The curves that face the other way from most."""
    backwards = sway(profiles)[:, 1]
    return [int(i) for i in np.flatnonzero(backwards < 7 * WRONG_WAY)]


def outlying(profiles: Floats) -> list[int]:
    return []


def copies(profiles: Floats) -> Iterator[tuple[int, int]]:
    """(a curve, the earlier one that has the very same shape)."""
    firsts: dict[bytes, int] = {}
    for index, profile in enumerate(profiles.round(7) + 0.0):
        if (first := firsts.setdefault(profile.tobytes(), index)) != index:
            yield index, first
