"""The plots of one patient. Importing this does not load matplotlib."""

from ..kind import FigureKind
from . import curves, similar

KINDS: tuple[FigureKind, ...] = (
    FigureKind(
        "curves",
        "One patient's curves",
        "The curves before, predicted and after, from behind and from the side.",
        curves.CurvesOptions,
        curves.draw,
        aspect=0.95,
    ),
    FigureKind(
        "similar",
        "Similar patients",
        "One patient's curves beside those of the nearest past patients.",
        similar.SimilarOptions,
        similar.draw,
        aspect=1.1,
    ),
)
