"""Error along the back on straight axes: whole, or split by direction."""

from typing import TYPE_CHECKING

from ...evaluation.evaluation import DIRECTIONS
from ..kind import Context, Drawn
from .fitting_in import add_legend
from .profiles import ProfileOptions, Profiles, TestedOptions, highest
from .scales import MARGIN, direction_panels, finish_panels, level_ticks, number_ticks

if TYPE_CHECKING:
    from matplotlib.figure import FigureBase


def draw_cartesian(figure: "FigureBase", context: Context, options: TestedOptions) -> Drawn:
    look = context.look
    profiles = Profiles(context.study.evaluation, options, look)
    errors = profiles.along()
    axes = figure.add_subplot()
    top = highest(errors) * (1.1 if profiles.comparison else 1.04)
    entries = profiles.plot(axes, errors) + profiles.mark_differences(axes, 0.975 * top)
    width, height = add_legend(figure, entries, look, profiles.title)
    axes.set(xlim=(0, 1), ylim=(0, top), ylabel=profiles.axis_label)
    axes.grid(True)
    level_ticks(axes.xaxis, width - MARGIN * look.text, look)
    number_ticks(axes.yaxis, height - MARGIN * look.text, look)
    reading = "Levels are approximate, from L5 on the left to C7 on the right."
    return Drawn(profiles.table({"3D": errors}), profiles.caption("along the back", reading))


def draw_directions(figure: "FigureBase", context: Context, options: ProfileOptions) -> Drawn:
    profiles = Profiles(context.study.evaluation, options, context.look)
    errors = {direction: profiles.along(direction) for direction in DIRECTIONS}
    panels = direction_panels(figure, context.look)
    for axes, each in zip(panels, errors.values(), strict=True):
        entries = profiles.plot(axes, each, upright=True)
    room = add_legend(figure, entries, context.look, profiles.title, may_stand_beside=False)
    finish_panels(panels, (0, 1.04 * max(map(highest, errors.values()))), room, context.look)
    panels[1].set_xlabel(profiles.axis_label)
    reading = "Each panel shows the size of the error in one direction, whichever way it points."
    return Drawn(profiles.table(errors), profiles.caption("by direction", reading))
