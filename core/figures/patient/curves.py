"""One patient's curves, from behind and from the side."""

from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import Field

from ...model.arrays import Floats
from ...model.curve import Curve, position_of
from ...model.table import Cell, Table
from ..kind import Context, Drawn, Options, refers_to
from ..look import PREDICTED, Look
from ..plots.fitting_in import add_legend, levels_that_fit
from ..scenes.building import neighbour_lines, stage_lines
from ..scenes.scene import DASHES, Line
from ..scenes.subject import Subject

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.figure import FigureBase

# Each plane's title, and the words at its left and right.
_PLANES = (("From behind", "L", "R"), ("From the right", "Back", "Front"))
_LEAST_REACH_MM = 40.0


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


def draw(figure: "FigureBase", context: Context, options: CurvesOptions) -> Drawn:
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
