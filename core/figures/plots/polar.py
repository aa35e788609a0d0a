"""The quarter polar plot: error on the radius, and the place along the back on the angle."""

from typing import TYPE_CHECKING, Any

import numpy as np

from ...evaluation.evaluation import Evaluation
from ...model.curve import position_of
from ..kind import Context, Drawn
from ..look import Look
from .fitting_in import add_legend, levels_that_fit
from .profiles import Profiles, TestedOptions, highest
from .scales import number_ticks

if TYPE_CHECKING:
    from matplotlib.figure import FigureBase

QUARTER = np.pi / 2


class PolarOptions(TestedOptions):
    pass


def draw_polar(
    figure: "FigureBase", evaluation: Evaluation, options: PolarOptions, look: Look
) -> Drawn:
    profiles = Profiles(evaluation, options, look)
    errors = profiles.along()
    axes: Any = figure.add_subplot(projection="polar")
    axes.set_thetalim(0, QUARTER)
    rim = highest(errors) * (1.1 if profiles.comparison else 1.04)
    entries = profiles.plot(axes, errors, QUARTER)
    entries += profiles.mark_differences(axes, 0.975 * rim, QUARTER)
    size = look.small_text
    radius = min(add_legend(figure, entries, look, profiles.title)) - 5 * size

    levels = levels_that_fit(radius * QUARTER, 1.75 * size)
    axes.set_xticks([position_of(level) * QUARTER for level in levels], levels)
    axes.set_rlim(0, rim)
    number_ticks(axes.yaxis, radius, look, across=True)
    axes.tick_params(axis="x", pad=0.9 * size - 7)
    axes.tick_params(axis="y", pad=0.2 * size)
    axes.annotate(
        profiles.axis_label,
        (0.5, 0),
        (0, -2.1 * size),
        xycoords="axes fraction",
        textcoords="offset points",
        ha="center",
        va="top",
    )
    reading = "The radius is the error; the angle runs from L5 (0°) to C7 (90°)."
    return Drawn(profiles.table({"3D": errors}), profiles.caption("along the back", reading))


def draw(figure: "FigureBase", context: Context, options: PolarOptions) -> Drawn:
    return draw_polar(figure, context.study.evaluation, options, context.look)
