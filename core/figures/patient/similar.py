"""A patient beside the past patients who looked most alike."""

from math import ceil
from typing import TYPE_CHECKING

from pydantic import Field

from ...model.errors import InputError
from ...model.table import Cell, Table
from ..kind import Context, Drawn, Options, refers_to
from ..plots.fitting_in import add_legend, room, shortened
from ..scenes.building import stage_lines
from ..scenes.subject import Subject
from .curves import in_plane, line_style

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.figure import FigureBase

# The narrowest panel, in text sizes.
_PANEL_WIDTH = 6.0


class SimilarOptions(Options):
    case: str | None = refers_to("case", "Case", "The patient whose neighbours are shown.")
    count: int = Field(5, ge=1, le=11, title="Similar patients")


def draw(figure: "FigureBase", context: Context, options: SimilarOptions) -> Drawn:
    forecaster, look = context.forecaster, context.look
    patient = Subject.of(forecaster, options.case)
    neighbours = forecaster.similar(patient.case)[: options.count]
    if not neighbours:
        raise InputError("Finding similar patients needs a trained metric.", "Train the study.")
    cohort = patient.cohort
    subjects = [patient, *(Subject(cohort, cohort[each.case_id], None) for each in neighbours)]
    standings = ["This patient", *("close" if each.close else "not close" for each in neighbours)]
    width = room(figure)[0] - 4 * look.text
    rows = ceil(len(subjects) / max(int(width / (_PANEL_WIDTH * look.small_text)), 1))
    columns = ceil(len(subjects) / rows)
    grid = figure.subplots(rows, columns, sharex=True, sharey=True, squeeze=False).ravel()
    entries: dict[str, Artist] = {}
    values: list[list[Cell]] = []
    for axes, subject, standing in zip(grid, subjects, standings, strict=False):
        name = context.case_name(subject.case.id)
        for line in stage_lines(subject):
            points = in_plane(line.points, 0)
            (entries[line.label],) = axes.plot(*points.T, **line_style(line, look))
            values += [[name, line.label, *point] for point in points.tolist()]
        axes.axvline(0, color=look.grid, linewidth=0.45 * look.line, zorder=1)
        title = shortened(name, 0.9 * width / columns, look.small_text)
        axes.set_title(f"{title}\n{standing}", fontsize=look.small_text)
        axes.tick_params(labelbottom=True)
    for spare in grid[len(subjects) :]:
        spare.remove()
    reach = 10 * ceil(max(map(abs, grid[0].get_xlim())) / 10)
    grid[0].set_xlim(-1.7 * reach, 1.7 * reach)
    grid[0].set_xticks([-reach, reach], [f"{reach}\nL", f"{reach}\nR"])
    figure.supylabel("mm from L5")
    add_legend(figure, [(artist, label) for label, artist in entries.items()], look)
    assert forecaster.metric_key
    caption = (
        f"{context.case_name(patient.case.id)} and the {len(neighbours)} nearest past patients "
        f"under the metric of {context.study.method(forecaster.metric_key).label}, nearest first, "
        "seen from behind in mm. The horizontal and vertical scales differ. “Close” is as near as "
        "nearly all members of the cohort are to their own nearest."
    )
    return Drawn(Table(["case", "curve", "right_mm", "up_mm"], values), caption)
