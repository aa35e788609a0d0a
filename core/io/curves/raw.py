"""A curve as its file has it."""

from dataclasses import dataclass, field

from ...model.arrays import Floats
from ..declarations import Declared


@dataclass(frozen=True, eq=False, slots=True)
class RawCurve:
    """Points in the file's own order, units and axes."""

    points: Floats
    declared: Declared = field(default_factory=Declared)


@dataclass(frozen=True, eq=False)
class CurveFile:
    """All that a file holds, whether or not it is a back."""

    format: str
    curves: list[RawCurve]
