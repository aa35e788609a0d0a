"""One patient's curves, alone and beside those of the past patients who looked most alike."""

from math import ceil
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import Field

from ...model.arrays import Floats
from ...model.curve import Curve, position_of
from ...model.errors import InputError
from ...model.table import Cell, Table
from ..base import Context, Drawn, Options, refers_to
from ..look import PREDICTED, Look
from ..scenes.building import neighbour_lines, stage_lines
from ..scenes.scene import DASHES, Line
from ..scenes.subject import Subject
from ..text_layout import add_legend, levels_that_fit, room, shortened

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.figure import FigureBase


# Each plane's title, and the words at its left and right.
_PLANES = (("From behind", "L", "R"), ("From the right", "Back", "Front"))
_LEAST_REACH_MM = 40.0

# The narrowest panel, in text sizes.
_PANEL_WIDTH = 6.0


class CurvesOptions(Options):
    case: str | None = refers_to("case", "Case", "The patient shown.")
    method: str | None = refers_to("method", "Method", "What makes the prediction.")
    tube: bool = Field(True, title="Range", description="The tube around the predicted curve.")
    neighbour: str | None = refers_to(
        "case", "Overlay", "Another patient, whose curves are drawn at this one's size."
    )


def in_plane(points: Floats, plane: int) -> Floats:
    """Across and up. Across is the patient's right in plane 0, and forward in plane 1."""
    return np.stack([-points[..., plane], points[..., 2]], axis=-1)


def line_style(line: Line, look: Look) -> dict[str, Any]:
    dashes = DASHES[line.style]
    return {
        "color": line.colour,
        "linewidth": 1.2 * look.line * line.width,
        "linestyle": (0, dashes) if dashes else "-",
        "dash_capstyle": "round",
        "solid_capstyle": "round",
        "zorder": 3 if dashes else 2,
    }


def draw_curves(
    figure: "FigureBase", subject: Subject, options: CurvesOptions, look: Look
) -> Drawn:
    lines = stage_lines(subject) + neighbour_lines(subject, options.neighbour)
    prediction = subject.prediction
    radius = prediction.radius if prediction and options.tube else None
    both = figure.subplots(1, 2, sharey=True, squeeze=False)[0]
    entries: dict[str, Artist] = {}
    for plane, axes in enumerate(both):
        for line in lines:
            (entries[line.label],) = axes.plot(
                *in_plane(line.points, plane).T, **line_style(line, look)
            )
        if prediction and radius is not None:
            across, up = in_plane(subject.curves["predicted"].points, plane).T
            entries[f"{prediction.coverage:.0%} range"] = axes.fill_betweenx(
                up, across - radius, across + radius, color=PREDICTED, alpha=0.16, linewidth=0
            )
        _frame(axes, plane, look)
    if subject.synthetic and not subject.cohort.synthetic:
        # Pages are marked only where the whole study is synthetic.
        figure.suptitle("synthetic", fontsize=look.small_text)
    legend = [(artist, label) for label, artist in entries.items()]
    _, height = add_legend(figure, legend, look)
    _label_levels(both[0], subject.curves["before"], height - 7 * look.text, look)
    both[1].tick_params(axis="y", length=0)
    return Drawn(_table(subject, lines, radius), _caption(subject, radius is not None))


def draw_patient_curves(figure: "FigureBase", context: Context, options: CurvesOptions) -> Drawn:
    subject = Subject.of(context.forecaster, options.case, options.method)
    drawn = draw_curves(figure, subject, options, context.look)
    return Drawn(drawn.table, f"{context.case_name(subject.case.id)}. {drawn.caption}")


def _frame(axes: "Axes", plane: int, look: Look) -> None:
    from matplotlib.ticker import MaxNLocator

    title, left, right = _PLANES[plane]
    reach = max(*np.abs(axes.dataLim.intervalx), _LEAST_REACH_MM) * 1.12
    axes.set_xlim(-reach, reach)
    axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10], symmetric=True))
    axes.xaxis.set_major_formatter(lambda value, _: f"{abs(value):g}")
    axes.axvline(0, color=look.muted, linewidth=0.45 * look.line, zorder=1)
    axes.set_title(title)
    axes.set_xlabel("mm from L5")
    axes.grid(axis="y")
    axes.spines["left"].set_visible(False)
    for word, x, side in ((left, 0.02, "left"), (right, 0.98, "right")):
        axes.text(
            x,
            0.07,
            word,
            transform=axes.transAxes,
            horizontalalignment=side,
            fontsize=look.small_text,
            fontweight="bold",
        )


def _label_levels(axes: "Axes", curve: Curve, height: float, look: Look) -> None:
    levels = levels_that_fit(height, 1.5 * look.small_text)
    axes.set_yticks(curve.at(np.array([position_of(level) for level in levels]))[:, 2], levels)
    axes.tick_params(axis="y", length=0)


def _table(subject: Subject, lines: list[Line], radius: Floats | None) -> Table:
    rows: list[list[Cell]] = [
        [line.label, -left, -back, up, None]
        for line in lines
        for left, back, up in line.points.tolist()
    ]
    if radius is not None:
        centres = subject.curves["predicted"].points.tolist()
        rows += [
            ["Range", -left, -back, up, reach]
            for (left, back, up), reach in zip(centres, radius.tolist(), strict=True)
        ]
    return Table(["curve", "right_mm", "forward_mm", "up_mm", "radius_mm"], rows)


def _caption(subject: Subject, banded: bool) -> str:
    sentences = [
        "The back-valley curves from behind and from the patient's right, moved to a shared L5.",
        "The horizontal and vertical scales differ, and levels are approximate.",
    ]
    if prediction := subject.prediction:
        held_out = ", with this patient held out" if prediction.held_out else ""
        sentences.append(f"Predicted by {prediction.method}{held_out}.")
        if banded:
            sentences.append(
                f"The band is the width of a tube sized to hold {prediction.coverage:.0%} of "
                "patients' whole curves."
            )
    return " ".join(sentences)


class SimilarOptions(Options):
    case: str | None = refers_to("case", "Case", "The patient whose neighbours are shown.")
    count: int = Field(5, ge=1, le=11, title="Similar patients")


def draw_similar(figure: "FigureBase", context: Context, options: SimilarOptions) -> Drawn:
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
