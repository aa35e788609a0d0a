"""Methods' scores with their intervals, and one method's errors against another's."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import Field

from ...evaluation.analyses.outside import OutsideTest
from ...evaluation.evaluation import Evaluation, Units
from ...evaluation.methods import MethodEntry
from ...evaluation.scores import subgroups
from ...evaluation.statistics import known
from ...model.arrays import Floats
from ...model.errors import InputError
from ...model.privacy import public_attributes
from ...model.table import Cell, Table
from ..base import Context, Drawn, Options, refers_to
from ..look import Look
from ..text_layout import LINE_HEIGHT, add_legend, room, shortened, text_width, wrapped
from .choices import (
    AnalysisOptions,
    UnitsOption,
    as_now,
    case_numbers,
    chosen_analysis,
    chosen_methods,
    held_out_note,
    methods_option,
    optional,
    row_of,
)
from .scales import MARGIN, number_ticks
from .strokes import dot_area, dots, ring

if TYPE_CHECKING:
    from matplotlib.figure import FigureBase


MOST_SUBGROUPS = 7
_ERROR = "A case's error is the RMS distance between its predicted and true curves."


class ScoreOptions(Options):
    methods: tuple[str, ...] = methods_option()
    units: UnitsOption = "mm"


class SubgroupOptions(ScoreOptions):
    attribute: str | None = refers_to("attribute", "Subgroups by", "What splits the cohort.")


def draw_scores(figure: "FigureBase", context: Context, options: ScoreOptions) -> Drawn:
    evaluation, units = context.study.evaluation, options.units
    methods = chosen_methods(evaluation, options.methods)
    values = _means(evaluation, methods, units)
    beside = [f"{mean:.1f}" if units == "mm" else f"{mean:.4f}" for mean in values[:, 0]]
    _draw_rows(figure, methods, values, beside, f"Mean error ({units})", context.look)
    rows = [[m.label, *each] for m, each in zip(methods, values.tolist(), strict=True)]
    return Drawn(
        Table(["method", f"mean_error_{units}", "low", "high"], rows),
        f"Mean error of each method over {len(evaluation.dataset)} cases, with its 95% "
        f"interval. {_ERROR} {held_out_note(evaluation)} Errors are paired, so methods whose "
        "intervals overlap may still differ.",
    )


def draw_outside(figure: "FigureBase", context: Context, options: AnalysisOptions) -> Drawn:
    test = chosen_analysis(context.study, OutsideTest, "outside test", options.analysis)
    values = np.array([score.error.cells[1:] for score in test.scores], dtype=float)
    beside = ["–" if s.covered is None else f"{s.covered:.0%}" for s in test.scores]
    methods = [as_now(context.study, score.method) for score in test.scores]
    heading = f"Inside the {test.coverage:.0%} tube"
    _draw_rows(figure, methods, values, beside, "Mean error (mm)", context.look, heading)
    table, spread = test.table(), "" if np.isnan(values).any() else "with its 95% interval, "
    rows = [[m.label, *row[1:]] for m, row in zip(methods, table.rows, strict=True)]
    return Drawn(
        Table(table.header, rows),
        f"Mean error on an outside cohort of {test.cases}{' synthetic' * test.synthetic} cases, "
        f"{spread}after training on all {len(context.study.dataset)} "
        f"cases of the study. {_ERROR} The figures on the right are the shares of outside cases "
        f"whose whole curve lay inside the {test.coverage:.0%} tube.",
    )


def draw_subgroups(figure: "FigureBase", context: Context, options: SubgroupOptions) -> Drawn:
    evaluation, look, units = context.study.evaluation, context.look, options.units
    methods = chosen_methods(evaluation, options.methods)
    attribute = options.attribute or _telling_attribute(evaluation)
    every = subgroups(evaluation, attribute)
    largest = sorted(every, key=lambda name: -len(every[name]))[:MOST_SUBGROUPS]
    groups = {name: rows for name, rows in every.items() if name in largest}
    values = np.array([_means(evaluation.subset(rows), methods, units) for rows in groups.values()])

    axes = figure.add_subplot()
    slot = (room(figure)[0] - MARGIN * look.text) / len(groups)
    # The interval of two patients would flatten all the others.
    entries, top = [], min(1.05 * np.nanmax(values), 2 * values[..., 0].max()) or 1
    for index, method in enumerate(methods):
        places = np.arange(len(groups)) + 0.8 * ((index + 0.5) / len(methods) - 0.5)
        style = dots(method, look)
        style["markersize"] = min(style["markersize"], 1.1 * slot / len(methods))
        mean, low, high = values[:, index].T
        axes.vlines(places, low, high, color=style["color"], linewidth=0.7 * look.line)
        cut: dict[str, Any] = style | {"marker": 6, "clip_on": False, "in_layout": False}
        axes.plot(places, np.where(high > top, top, np.nan), **cut)
        entries.append((axes.plot(places, mean, **style)[0], method.label))
    width, height = add_legend(figure, entries, look)
    slot = (width - MARGIN * look.text) / len(groups)
    names = [
        f"{wrapped(name, slot - 2, look.small_text)}\n({len(rows)})"
        for name, rows in groups.items()
    ]
    axes.set_xticks(range(len(groups)), names)
    axes.set(xlim=(-0.5, len(groups) - 0.5), ylim=(0, top))
    axes.set_xlabel(wrapped(f"{attribute} (cases)", width - MARGIN * look.text, look.text, 1))
    axes.set_ylabel(wrapped(f"Mean error ({units})", height - MARGIN * look.text, look.text))
    axes.grid(True, axis="y")
    for place in range(1, len(groups), 2):
        axes.axvspan(place - 0.5, place + 0.5, color=look.grid, alpha=0.4, linewidth=0, zorder=0)
    number_ticks(axes.yaxis, height - 1.5 * MARGIN * look.text, look)

    rows: list[list[Cell]] = [
        [name, len(members), method.label, *map(known, each)]
        for (name, members), by_method in zip(groups.items(), values.tolist(), strict=True)
        for method, each in zip(methods, by_method, strict=True)
    ]
    cut_off = " An arrowhead marks one that runs off the plot." * bool((values > top).any())
    hidden = f" The {len(groups)} largest of {len(every)} are shown." * (len(every) > len(groups))
    return Drawn(
        Table([attribute, "cases", "method", f"mean_error_{units}", "low", "high"], rows),
        f"Mean error in each subgroup of {attribute}, with its 95% interval; one patient gives "
        f"none.{cut_off}{hidden} {_ERROR} {held_out_note(evaluation)} Training used all subgroups.",
    )


def _means(evaluation: Evaluation, methods: Sequence[MethodEntry], units: Units) -> Floats:
    """A row for each method: the mean, and the two ends of its interval."""

    def errors(cases: Evaluation) -> Floats:
        return np.column_stack([cases.case_errors(method.key, units) for method in methods])

    return np.column_stack([errors(evaluation).mean(axis=0), *evaluation.interval(errors)])


def _telling_attribute(evaluation: Evaluation) -> str:
    """The one with the most subgroups that still fit."""
    names = public_attributes(evaluation.cohort)
    counts = {name: len(subgroups(evaluation, name)) for name in names}
    if not counts:
        raise InputError("The cohort has no attributes.", "Import it with columns such as sex.")
    return max(counts, key=lambda name: counts[name] * (counts[name] <= MOST_SUBGROUPS))


def _draw_rows(
    figure: "FigureBase",
    methods: Sequence[MethodEntry],
    values: Floats,
    beside: Sequence[str],
    label: str,
    look: Look,
    heading: str = "",
) -> None:
    """A dot and an interval for each method, with a figure `beside` it."""
    axes, (width, height), size = figure.add_subplot(), room(figure), look.small_text
    for row, (method, (mean, low, high)) in enumerate(zip(methods, values, strict=True)):
        style = dots(method, look)
        axes.hlines(row, low, high, color=style["color"], linewidth=look.line)
        axes.plot(mean, row, **style)
    pitch = (height - MARGIN * look.text) / len(methods)
    lines = int(np.clip(pitch / (LINE_HEIGHT * size), 1, 3))
    names = [wrapped(method.label, 0.46 * width, size, lines) for method in methods]
    axes.set_yticks(range(len(methods)), names)
    axes.set(xlim=(0, 1.06 * np.nanmax(values) or 1), ylim=(len(methods) - 0.5, -0.5), xlabel=label)
    axes.grid(True)
    right = axes.secondary_yaxis("right")
    right.set_yticks(range(len(methods)), beside)
    right.spines["right"].set_visible(False)
    for each in (axes, right):
        each.tick_params(axis="y", length=0)
    if heading:
        right.set_ylabel(heading, size=size)
    taken = max(text_width(line, size) for name in names for line in name.split("\n"))
    number_ticks(axes.xaxis, width - taken - (MARGIN + 1) * look.text, look)


class CasesOptions(Options):
    first: str | None = refers_to("method", "Method", "On the vertical axis.")
    second: str | None = refers_to("method", "Against", "On the horizontal axis.")
    units: UnitsOption = "mm"
    case: str | None = optional(refers_to("case", "Ring", "A case to point out."), "None")
    surface: bool = Field(
        False, title="Errors of the surface", description="In place of the curve's. Always in mm."
    )


def draw_cases(figure: "FigureBase", context: Context, options: CasesOptions) -> Drawn:
    evaluation, look, units = context.study.evaluation, context.look, options.units
    if options.surface:
        skins, units = context.study.surface_evaluation, "mm"
        evaluation = skins.curves.subset(np.array(skins.rows))
    first, second = _pair(evaluation, options)
    x, y = (
        skins.case_errors(method.key)
        if options.surface
        else evaluation.case_errors(method.key, units)
        for method in (second, first)
    )
    top = 1.08 * max(x.max(), y.max()) or 1.0
    axes = figure.add_subplot(xlim=(0, top), ylim=(0, top))
    axes.plot([0, top], [0, top], color=look.muted, linewidth=0.5 * look.line)
    axes.scatter(x, y, dot_area(len(x), look), look.ink, alpha=0.55, linewidths=0)
    if options.case is not None:
        row = row_of(evaluation, options.case)
        ring(axes, x[row], y[row], context.case_name(options.case), look)

    width, height = (length - MARGIN * look.text for length in room(figure))
    for axis, method, length in ((axes.xaxis, second, width), (axes.yaxis, first, height)):
        axis.set_label_text(wrapped(f"{method.label}: error ({units})", length, look.text))
        number_ticks(axis, length, look)
    below, above = int((y < x).sum()), int((y > x).sum())
    for method, count, place, ha, va in (
        (second, above, (0.03, 0.99), "left", "top"),
        (first, below, (0.99, 0.02), "right", "bottom"),
    ):
        words = f"{shortened(method.label, 0.55 * width, look.small_text)}\nbetter in {count}"
        axes.text(*place, words, ha=ha, va=va, size=look.small_text, transform=axes.transAxes)
    ties = len(x) - below - above
    if ties:
        axes.set_title(f"Equal in {ties}", size=look.small_text, loc="right")
    return Drawn(
        Table(
            ["case", f"{second.label} ({units})", f"{first.label} ({units})"],
            list(zip(case_numbers(evaluation), x.tolist(), y.tolist(), strict=True)),
        ),
        f"RMS {'surface ' * options.surface}error of {first.label} against that of {second.label}, "
        f"a dot for each of {len(x)} cases. {first.label} is better in {below} (below the "
        f"diagonal), {second.label} in {above}, "
        f"and they tie in {ties}. {held_out_note(evaluation)}",
    )


def _pair(evaluation: Evaluation, options: CasesOptions) -> tuple[MethodEntry, MethodEntry]:
    named = {options.first, options.second}
    spare = [method for method in chosen_methods(evaluation) if method.key not in named]
    try:
        first, second = (
            evaluation.method(key) if key else spare.pop(0)
            for key in (options.first, options.second)
        )
    except IndexError:
        raise InputError("This plot needs two trained methods.", "Add another.") from None
    return first, second
