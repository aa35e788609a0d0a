"""The cohort under one metric, laid flat, with its nearest-neighbour graph."""

from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import Field

from ...evaluation.dataset import require_attributes
from ...evaluation.evaluation import Evaluation
from ...evaluation.insight import embed
from ...evaluation.scores import subgroups
from ...model.arrays import Floats, Ints
from ...model.privacy import refuse_identifying
from ...model.table import Cell, Table
from ..kind import Context, Drawn, refers_to
from ..look import Look
from .choices import case_numbers, optional, row_of
from .fitting_in import add_legend, room, wrapped
from .metrics import NOT_HELD_OUT, MetricOptions, chosen_metric, methods_with_distance
from .scales import MARGIN, number_ticks
from .strokes import dot_area, marker, ring

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import FigureBase

# Its lightness rises steadily, so it reads in greyscale.
_COLOURS = "viridis"
_MOST_CATEGORIES = 8


class MapOptions(MetricOptions):
    attribute: str | None = optional(
        refers_to("attribute", "Colour by", "An attribute, or else the method's held-out error."),
        "Error",
    )
    neighbours: int = Field(
        1, ge=0, le=10, title="Links", description="Link each case to this many nearest others."
    )
    case: str | None = optional(refers_to("case", "Ring", "A case to point out."), "None")


def draw_map(figure: "FigureBase", context: Context, options: MapOptions) -> Drawn:
    study, look, evaluation = context.study, context.look, context.study.evaluation
    metric = chosen_metric(study, options.method, methods_with_distance(study))
    kernel = metric.method.spec.settings.model_dump(include={"kernel", "degree"})
    flat = embed(metric.insight.mapped, options.neighbours, **kernel)
    width, height = room(figure)
    # The first axis is the longer one, so it runs along the longer side.
    order = [1, 0] if height > 1.2 * width else [0, 1]
    places, count = flat.places[:, order], flat.neighbours.shape[1]

    axes = figure.add_subplot(xticks=[], yticks=[])
    axes.set_aspect("equal", adjustable="datalim")
    # One line with gaps draws far faster than a line for each link.
    starts, ends = places.repeat(count, axis=0), places[flat.neighbours.ravel()]
    links = np.stack([starts, ends, np.full_like(starts, np.nan)], axis=1).reshape(-1, 2)
    axes.plot(*links.T, color=look.muted, alpha=0.5, linewidth=0.35 * look.line, zorder=1)
    name, values = _colouring(evaluation, metric.method.key, options.attribute)
    numbers = [value for value in values if isinstance(value, int | float)]
    if options.attribute is None or len(set(numbers)) > _MOST_CATEGORIES:
        _by_number(figure, axes, places, np.array(values, dtype=float), name, look)
    else:
        _by_category(figure, axes, places, subgroups(evaluation, name), name, look)
    if options.case is not None:
        x, y = places[row_of(evaluation, options.case)]
        ring(axes, x, y, context.case_name(options.case), look)
    for axis, index in zip((axes.xaxis, axes.yaxis), order, strict=True):
        axis.set_label_text(f"Axis {index + 1} ({flat.shown[index]:.0%})")
    axes.set_title(NOT_HELD_OUT, size=look.small_text, loc="left")

    cases = case_numbers(evaluation)
    rows: list[list[Cell]] = [
        [case, *place, value, *(cases[other] for other in nearest)]
        for case, place, value, nearest in zip(
            cases, places.tolist(), values, flat.neighbours.tolist(), strict=True
        )
    ]
    header = ["case", *(f"axis_{index + 1}" for index in order), name]
    header += [f"neighbour_{place + 1}" for place in range(count)]
    linked = f" Lines join each case to its nearest {count} under the full metric." * bool(count)
    colour = options.attribute or "the method's held-out error"
    return Drawn(
        Table(header, rows),
        f"The cohort under {metric.method.label}, by classical multidimensional scaling. The two "
        f"axes show {flat.shown.sum():.0%} of the mean squared distance, so cases that look close "
        f"may not be.{linked} {metric.caveat} Colour gives {colour}.",
    )


def _colouring(evaluation: Evaluation, key: str, attribute: str | None) -> tuple[str, list[Cell]]:
    if attribute is None:
        return "Held-out error (mm)", evaluation.case_errors(key, "mm").tolist()
    require_attributes(evaluation.cohort, [attribute])
    refuse_identifying(evaluation.cohort, attribute)
    cases = (evaluation.cohort[case_id] for case_id in evaluation.dataset.ids)
    return attribute, [case.attributes.get(attribute) for case in cases]


def _dots(count: int, look: Look) -> dict[str, Any]:
    # The rim shows the darkest dots on a dark ground, and the lightest on a light one.
    rim = 0.25 * look.line * min(1.0, (200 / count) ** 0.5)
    return {"s": 1.3 * dot_area(count, look), "edgecolors": look.ink, "linewidths": rim}


def _by_number(
    figure: "FigureBase", axes: "Axes", places: Floats, values: Floats, name: str, look: Look
) -> None:
    known, style = ~np.isnan(values), _dots(len(places), look)
    dots = axes.scatter(places[known, 0], places[known, 1], c=values[known], cmap=_COLOURS, **style)
    height = room(figure)[1]
    if not known.all():
        unknown = axes.scatter(*places[~known].T, facecolors="none", **style)
        height = add_legend(figure, [(unknown, "missing")], look, may_stand_beside=False)[1]
    length = height - MARGIN * look.text
    bar = figure.colorbar(dots, ax=axes, aspect=height / look.text, pad=0.02)
    bar.set_label(wrapped(name, length, look.small_text), size=look.small_text)
    bar.outline.set_visible(False)
    number_ticks(bar.ax.yaxis, length, look)


def _by_category(
    figure: "FigureBase",
    axes: "Axes",
    places: Floats,
    groups: dict[str, Ints],
    name: str,
    look: Look,
) -> None:
    from matplotlib import colormaps

    if len(groups) > _MOST_CATEGORIES:
        rare = sorted(groups, key=lambda each: -len(groups[each]))[_MOST_CATEGORIES - 1 :]
        rest = np.concatenate([groups[each] for each in rare])
        groups = {n: r for n, r in groups.items() if n not in rare} | {f"{len(rare)} others": rest}
    colours = colormaps[_COLOURS](np.linspace(0.15, 0.98, len(groups)))
    style = _dots(len(places), look)
    entries = [
        (axes.scatter(*places[rows].T, color=colours[index], marker=marker(index), **style), label)
        for index, (label, rows) in enumerate(groups.items())
    ]
    add_legend(figure, entries, look, name)
