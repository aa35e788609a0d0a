"""One case's target and impostors before and after learning, from the cohort's own data."""

from typing import TYPE_CHECKING, Any

import numpy as np

from ...evaluation.insight import Surroundings, surroundings
from ...model.arrays import Floats, Ints
from ...model.errors import InputError
from ...model.table import Cell, Table
from ..kind import Context, Drawn, refers_to
from ..look import Look
from .choices import case_numbers, optional, row_of
from .fitting_in import add_legend, room, shortened
from .metrics import NOT_HELD_OUT, TARGETS, MetricOptions, chosen_metric, methods_with
from .strokes import marker_size

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.figure import FigureBase

# The picture reaches this many times as far as the wider of the two margins.
_REACH = 1.3
_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))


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


def _roles(seen: Surroundings, before: Surroundings, target: int, row: int) -> dict[str, Ints]:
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
    seen: Surroundings,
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
