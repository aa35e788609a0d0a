"""Every plot of the comparison. Importing this loads neither matplotlib nor scikit-learn."""

from ..kind import FigureKind
from . import polar

KINDS: tuple[FigureKind, ...] = (
    FigureKind(
        "polar",
        "Quarter polar plot",
        "Each method's held-out error along the back, from L5 at 0° to C7 at 90°.",
        polar.PolarOptions,
        polar.draw,
        aspect=1.05,
    ),
)
