"""Who lies near whom under a metric: the cohort's map, and one case's targets and impostors."""

from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import Field

from ...evaluation.dataset import require_attributes
from ...evaluation.evaluation import Evaluation
from ...evaluation.insight import Neighbourhood, embed, surroundings
from ...evaluation.scores import subgroups
from ...model.arrays import Floats, Ints
from ...model.errors import InputError
from ...model.privacy import refuse_identifying
from ...model.table import Cell, Table
from ..base import Context, Drawn, refers_to
from ..look import Look
from ..text_layout import add_legend, room, shortened, wrapped
from .choices import (
    NOT_HELD_OUT,
    TARGETS,
    MetricOptions,
    case_numbers,
    chosen_metric,
    methods_with,
    methods_with_distance,
    optional,
    row_of,
)
from .scales import MARGIN, number_ticks
from .strokes import dot_area, marker, marker_size, ring

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.figure import FigureBase


# Its lightness rises steadily, so it reads in greyscale.
_COLOURS = "viridis"
_MOST_CATEGORIES = 8

# The picture reaches this many times as far as the wider of the two margins.
_REACH = 1.3
_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))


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


class ImpostorOptions(MetricOptions):
    case: str | None = optional(
        refers_to("case", "Case", "The case in the middle."), "The most typical"
    )


def draw_impostors(figure: "FigureBase", context: Context, options: ImpostorOptions) -> Drawn:
    study, look = context.study, context.look
    metric = chosen_metric(study, options.method, methods_with(study, TARGETS))
    targets, evaluation = metric.state[TARGETS], study.evaluation
    if len(targets) != len(study.dataset):
        raise InputError(
            f"{metric.method.label} learned from a sample, so not every case has targets.",
            "Unset its Sample setting.",
        )
    row = row_of(evaluation, options.case) if options.case else metric.insight.typical_rows[0]
    indicator = getattr(metric.method.spec.settings, "indicator", "impostor")
    before, after = surroundings(metric.insight, targets, row, indicator)
    reach = _REACH * max(before.margin, after.margin)
    # Each case keeps one direction in both pictures, so it moves only in or out.
    angles = _GOLDEN_ANGLE * before.distances.argsort(kind="stable").argsort()

    numbers, rows = case_numbers(evaluation), list[list[Cell]]()
    stages = {"Euclidean": before, "Learned": after}
    width, height = room(figure)
    tall = height > 1.25 * width
    for axes, (name, seen) in zip(figure.subplots(1 + tall, 2 - tall), stages.items(), strict=True):
        roles = _roles(seen, before, targets[row, 0], row)
        entries = _draw_stage(axes, seen, roles, angles, reach, look, metric.method.colour)
        count = int(seen.impostors.sum())
        axes.set_title(f"{name}\n{count} impostor{'s' * (count != 1)}", size=look.small_text)
        rows += [
            [name, numbers[other], role, float(seen.distances[other])]
            for role, members in roles.items()
            for other in members.tolist()
            if seen.distances[other] <= reach
        ]
    name = context.case_name(study.dataset.ids[row])
    entries[0] = entries[0][0], shortened(name, 12 * look.small_text, look.small_text)
    add_legend(figure, entries, look, NOT_HELD_OUT, may_stand_beside=False)
    return Drawn(
        Table(["metric", "case", "role", "distance"], rows),
        f"{name} with its nearest target, before and after learning {metric.method.label}. Inside "
        "the margin, a case is an impostor if the loss pushes it away "
        f"({before.impostors.sum()} before, {after.impostors.sum()} after), and otherwise has an "
        "outcome as like this one's as the target has. Pushed out are former impostors beyond the "
        "margin; far cases are not drawn. Distances from the centre are exact; directions mean "
        "nothing, but are the same in both pictures. Euclidean distances are scaled so that the "
        f"cohort's targets are as far away, in mean square, as after learning. {metric.caveat}",
    )


def _roles(seen: Neighbourhood, before: Neighbourhood, target: int, row: int) -> dict[str, Ints]:
    inside, other = seen.distances < seen.margin, ~seen.impostors
    other[[row, target]] = False
    return {
        "Anchor": np.array([row]),
        "Target": np.array([target]),
        "Impostor": np.flatnonzero(seen.impostors),
        "Like outcome": np.flatnonzero(other & inside),
        "Pushed out": np.flatnonzero(other & before.impostors),
        "Other case": np.flatnonzero(other & ~inside & ~before.impostors),
    }


def _draw_stage(
    axes: "Axes",
    seen: Neighbourhood,
    roles: dict[str, Ints],
    angles: Floats,
    reach: float,
    look: Look,
    colour: str,
) -> list[tuple["Artist", str]]:
    size, colour = marker_size(look), look.method_colour(colour)
    styles: dict[str, dict[str, Any]] = {
        "Anchor": {"marker": "*", "color": look.ink, "ms": 2 * size, "mew": 0, "zorder": 5},
        "Target": {"marker": "o", "color": look.ink, "ms": 1.1 * size, "mew": 0, "zorder": 4},
        "Impostor": {"marker": "^", "color": colour, "ms": 1.2 * size, "mew": 0, "zorder": 3},
        "Like outcome": {"marker": "o", "color": look.ink, "ms": 0.7 * size, "mfc": "none"},
        "Pushed out": {"marker": "^", "color": colour, "ms": size, "mfc": "none"},
        "Other case": {"marker": "o", "color": look.muted, "ms": 0.45 * size, "mew": 0},
    }
    entries: list[tuple[Artist, str]] = []
    for role, members in roles.items():
        near = members[seen.distances[members] <= reach]
        places = seen.distances[near] * np.exp(1j * angles[near])
        style: dict[str, Any] = {"mew": 0.45 * look.line, "ls": "none", "in_layout": False}
        (dots,) = axes.plot(places.real, places.imag, clip_on=False, **style | styles[role])
        entries.append((dots, role))
    circle = np.exp(1j * np.linspace(0, 2 * np.pi, 120))
    rings = (("Target's distance", seen.perimeter, "-"), ("Margin", seen.margin, (0, (4, 3))))
    for name, radius, dashes in rings:
        points = radius * circle
        style = {"color": look.muted, "lw": 0.5 * look.line, "ls": dashes, "zorder": 1}
        entries.append((axes.plot(points.real, points.imag, **style)[0], name))
    edge = 1.04 * reach
    axes.set(xlim=(-edge, edge), ylim=(-edge, edge), aspect="equal")
    # At the top, the layout measures the title right however much the square shrinks.
    axes.set_anchor("N")
    axes.set_axis_off()
    return entries
