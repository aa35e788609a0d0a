"""The plots of one patient. Importing this does not load matplotlib."""

from ..kind import FigureKind, Needs
from . import curves, similar

KINDS: tuple[FigureKind, ...] = (
    FigureKind(
        "curves",
        "One patient's curves",
        "The curves before, predicted and after, from behind and from the side.",
        curves.CurvesOptions,
        curves.draw,
        aspect=0.95,
        needs=Needs("recommended"),
        of_one_patient=True,
    ),
    FigureKind(
        "similar",
        "Similar patients",
        "One patient's curves beside those of the nearest past patients.",
        similar.SimilarOptions,
        similar.draw,
        aspect=1.1,
        needs=Needs("metric"),
        of_one_patient=True,
    ),
)
