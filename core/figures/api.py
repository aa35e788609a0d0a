"""The quarter polar plot in one call, for scripts and the command line."""

from pathlib import Path
from typing import Any

from ..evaluation.evaluation import Evaluation
from ..study.saved_figures import Width
from .export import save_drawing
from .journals import journal_named
from .kind import Drawn
from .plots.polar import PolarOptions, draw_polar


def polar_plot(
    evaluation: Evaluation,
    path: Path | str,
    journal: str = "elsevier",
    width: Width = 140.0,
    **options: Any,
) -> Drawn:
    """Write the plot, and return its numbers and caption. Keywords are `polar`'s options."""
    chosen, look = PolarOptions(**options), journal_named(journal).look
    return save_drawing(
        lambda figure: draw_polar(figure, evaluation, chosen, look),
        path,
        synthetic=evaluation.cohort.synthetic,
        journal=journal,
        width=width,
        aspect=0.95,
    )
