"""A curve as its file has it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from ...model.arrays import Floats
from ..declarations import Declared
from ..words import words

_COUNTS = {"C": 7, "T": 13, "L": 6, "S": 5}
_LEVELS = {f"{part}{n + 1}" for part, count in _COUNTS.items() for n in range(count)}
_LEVEL = re.compile(r"\b(?:(l|r|left|right) ?)??(c|th?|d|l|s) ?0?(\d+) ?(l|r|left|right)?\b")


@dataclass(frozen=True, eq=False, slots=True)
class RawCurve:
    """Points in the file's own order, units and axes."""

    points: Floats
    declared: Declared = field(default_factory=Declared)
    # The vertebra that each point's label names, or ""; empty where the labels name none.
    levels: tuple[str, ...] = ()
    # Whether the labels name both a left and a right side.
    is_paired: bool = False
    # How many points beyond C7 and L5 were left out.
    trimmed: int = 0

    @classmethod
    def labelled(cls, points: Floats, declared: Declared, labels: Sequence[str]) -> "RawCurve":
        """The curve with what its `labels`, one a point, say; cut to C7 and L5 if both show."""
        levels = tuple(_level_and_side(label)[0] for label in labels)
        named = set(levels) - {""}
        # L1, L2 ... L18 or S1, S2, S3 only count the points.
        if len(named) < 2 or named - _LEVELS or {name[0] for name in named} in ({"C"}, {"S"}):
            return cls(points, declared)
        is_paired = {"l", "r"} <= {_level_and_side(label)[1] for label in labels}
        ends = [place for place, level in enumerate(levels) if level in ("C7", "L5")]
        kept = slice(ends[0], ends[-1] + 1) if {"C7", "L5"} <= named else slice(None)
        return cls(points[kept], declared, levels[kept], is_paired, len(levels) - len(levels[kept]))


@dataclass(frozen=True, eq=False)
class CurveFile:
    """All that a file holds, whether or not it is a back."""

    format: str
    curves: list[RawCurve]


@lru_cache(maxsize=1024)
def _level_and_side(label: str) -> tuple[str, str]:
    """("T2", "l") for `Th2 left`, with "" for what the label does not say."""
    # 3D Slicer names points after their list, as in L-1.
    found = _LEVEL.search(" ".join(words(re.sub(r"-\d+$", "", label))))
    if not found:
        return "", ""
    return found[2][0].upper().replace("D", "T") + found[3], (found[1] or found[4] or "")[:1]
