"""Error along the back: the quarter polar plot, and the same on straight axes."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from pydantic import Field

from ...evaluation.evaluation import DIRECTIONS, Evaluation
from ...evaluation.methods import MethodEntry
from ...evaluation.scores import Comparison, between, comparisons
from ...evaluation.statistics import SIGNIFICANCE, format_p
from ...model.arrays import Floats
from ...model.curve import LEVEL_POSITIONS, LEVELS, level_at, position_of
from ...model.errors import InputError
from ...model.table import Cell, Table
from ..base import Context, Drawn, Options, refers_to
from ..look import Look
from ..text_layout import add_legend, levels_that_fit
from .choices import (
    UnitsOption,
    chosen_methods,
    held_out_note,
    listed,
    methods_option,
    one_case,
    one_subgroup,
    optional,
)
from .scales import MARGIN, direction_panels, finish_panels, level_ticks, number_ticks
from .strokes import stroke

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.figure import FigureBase


_MARKERS_ON_A_LINE = 5

QUARTER = np.pi / 2


class ProfileOptions(Options):
    methods: tuple[str, ...] = methods_option()
    summary: Literal["mean", "median"] = Field(
        "mean", title="Summary", description="How the cases' errors are summed up at each point."
    )
    band: bool = Field(
        True,
        title="Band",
        description="The mean's 95% interval, or the quartiles around the median.",
    )
    units: UnitsOption = "spans"
    centred: bool = Field(
        False,
        title="Centred",
        description="Measure with the curves' centroids together, not their L5: nearer the paper.",
    )
    attribute: str | None = optional(
        refers_to("attribute", "Subgroup by", "Show one subgroup of this attribute."),
        "Whole cohort",
    )
    group: str | None = Field(
        None,
        title="Subgroup",
        description="The attribute's value, or its range as the subgroup plot names it.",
        json_schema_extra={"unset": "The largest"},
    )
    case: str | None = optional(
        refers_to("case", "Case", "Show one case's errors in place of a summary."), "All cases"
    )
    paper_colours: bool = Field(
        False,
        title="The paper's colours",
        description="Learned metric red, random metric green, Euclidean black.",
    )


class TestedOptions(ProfileOptions):
    first: str | None = optional(
        refers_to("method", "Test", "Mark the levels at which this method differs from another."),
        "No test",
    )
    second: str | None = optional(
        refers_to("method", "Against", "The other method of the test."), "No test"
    )


@dataclass(frozen=True, eq=False)
class Profile:
    method: MethodEntry
    values: Floats
    # Low in row 0, high in row 1.
    band: Floats | None


class Profiles:
    """The cases and methods that some options pick out, and their errors at each point."""

    def __init__(self, evaluation: Evaluation, options: ProfileOptions, look: Look) -> None:
        self.options, self.look = options, look
        self.methods = chosen_methods(evaluation, options.methods)
        self.title = ""
        if options.case is not None:
            number = evaluation.cohort.number(options.case)
            self.title = options.case if look.shows_ids else f"Case {number}"
            evaluation = one_case(evaluation, options.case)
        elif options.attribute is not None:
            evaluation, name = one_subgroup(evaluation, options.attribute, options.group)
            self.title = f"{name} (n = {len(evaluation.dataset)})"
        self.evaluation = replace(evaluation, centred=options.centred)
        # One patient has no spread and allows no test, however many cases they make.
        self._single = evaluation.patients == 1

    @property
    def quantity(self) -> str:
        summary = self.options.summary * (len(self.evaluation.dataset) > 1)
        return f"{summary} {'centred ' * self.options.centred}error".strip().capitalize()

    @property
    def axis_label(self) -> str:
        return f"{self.quantity} ({self.options.units})"

    def along(self, direction: str | None = None) -> list[Profile]:
        options, evaluation = self.options, self.evaluation

        def errors_of(cases: Evaluation) -> Floats:
            return np.stack(
                [cases.errors(m.key, options.units, direction) for m in self.methods], 1
            )

        errors = errors_of(evaluation)
        values = errors.mean(axis=0) if options.summary == "mean" else np.median(errors, axis=0)
        if not options.band or self._single:
            return [Profile(m, each, None) for m, each in zip(self.methods, values, strict=True)]
        if options.summary == "mean":
            bands = evaluation.interval(errors_of)
        else:
            bands = np.quantile(errors, [0.25, 0.75], axis=0)
        return [Profile(m, values[i], bands[:, i]) for i, m in enumerate(self.methods)]

    @cached_property
    def comparison(self) -> Comparison | None:
        """Corrected over all evaluated methods, so that hiding some changes no test."""
        options = self.options
        if not isinstance(options, TestedOptions) or self._single:
            return None
        if options.first is None or options.second is None:
            return None
        if options.first == options.second:
            raise InputError("A method cannot be tested against itself.", "Choose two.")
        first, second = chosen_methods(self.evaluation, [options.first, options.second])
        return between(comparisons(self.evaluation), first.key, second.key)

    def plot(
        self, axes: "Axes", profiles: list[Profile], scale: float = 1.0, *, upright: bool = False
    ) -> list[tuple["Artist", str]]:
        """Draw against `scale` times the position, and return the legend's entries."""
        places = self.evaluation.positions * scale
        step = max(len(places) // _MARKERS_ON_A_LINE, 1)
        fill = axes.fill_betweenx if upright else axes.fill_between
        entries: list[tuple[Artist, str]] = []
        for index, profile in enumerate(profiles):
            style = stroke(profile.method, self.look, self.options.paper_colours)
            if profile.band is not None:
                fill(
                    places, profile.band[0], profile.band[1], color=style["color"], alpha=0.14, lw=0
                )
            # Each line's markers start elsewhere, so that lines that coincide all show.
            first = round(step * (index + 1) / (len(profiles) + 1))
            x, y = (profile.values, places) if upright else (places, profile.values)
            (line,) = axes.plot(x, y, markevery=(first, step), **style)
            entries.append((line, profile.method.label))
        return entries

    def mark_differences(
        self, axes: "Axes", height: float, scale: float = 1.0
    ) -> list[tuple["Artist", str]]:
        """A bar at `height` across each level where the tested pair differs."""
        if self.comparison is None:
            return []
        middles = (LEVEL_POSITIONS[1:] + LEVEL_POSITIONS[:-1]) / 2
        places = np.linspace(0, 1, 400)
        differs = self.comparison.level_p[np.searchsorted(middles, places)] < SIGNIFICANCE
        (bar,) = axes.plot(
            places * scale,
            np.where(differs, height, np.nan),
            color=self.look.muted,
            linewidth=2.4 * self.look.line,
            solid_capstyle="butt",
            linestyle="-" if differs.any() else "none",
        )
        pair = f"{self.comparison.first.label} vs {self.comparison.second.label}"
        return [
            (bar, f"{'Corrected p < 0.05' if differs.any() else 'No significant level'}: {pair}")
        ]

    def table(self, by_direction: dict[str, list[Profile]]) -> Table:
        name = f"{self.quantity} {self.options.units}".lower().replace(" ", "_")
        rows: list[list[Cell]] = []
        for direction, profiles in by_direction.items():
            for profile in profiles:
                band = () if profile.band is None else profile.band
                columns = np.column_stack([self.evaluation.positions, profile.values, *band])
                rows += [
                    [profile.method.label, direction, place, level_at(place), *values]
                    for place, *values in columns.tolist()
                ]
        header = ["method", "direction", "position", "level", name, "low", "high"]
        return Table(header[: len(rows[0])], rows)

    def caption(self, subject: str, reading: str) -> str:
        options = self.options
        whom = self.title or f"{len(self.evaluation.dataset)} cases"
        sentences = [
            f"{self.quantity} {subject} for {listed([m.label for m in self.methods])}; {whom}.",
            reading,
            held_out_note(self.evaluation),
        ]
        if options.units == "spans":
            sentences.append("A span is the patient's straight distance from L5 to C7.")
        if options.band and not self._single:
            sentences.append(
                "Bands are 95% intervals of the mean at each point."
                if options.summary == "mean"
                else "Bands run from the lower to the upper quartile."
            )
        sentences.append(
            "Curves share their centroid here, and not their L5 as in the study's other errors."
            if options.centred
            else "Curves share their L5, where the error is therefore zero."
        )
        if found := self.comparison:
            pair = f"mean errors of {found.first.label} and {found.second.label}"
            tests = "paired t-tests in spans, Holm-corrected over all levels and pairs of methods"
            sentences.append(
                f"The {pair} differ at {_as_runs(found.significant_levels)} (grey bar; p < 0.05 in "
                f"{tests})."
                if found.significant_levels
                else f"No level gives evidence that the {pair} differ (smallest "
                f"{format_p(float(np.nanmin(found.level_p)))} in {tests})."
            )
        return " ".join(sentences)


def highest(profiles: list[Profile]) -> float:
    """Above zero even where every error is zero, so that it can end an axis."""
    tops = (p.values.max() if p.band is None else p.band.max() for p in profiles)
    return float(max(tops)) or 1.0


def _as_runs(levels: tuple[str, ...]) -> str:
    indices = np.array([LEVELS.index(level) for level in levels])
    runs = np.split(indices, np.flatnonzero(np.diff(indices) > 1) + 1)
    return listed([" to ".join(dict.fromkeys((LEVELS[r[0]], LEVELS[r[-1]]))) for r in runs])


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


def draw_polar_profiles(figure: "FigureBase", context: Context, options: PolarOptions) -> Drawn:
    return draw_polar(figure, context.study.evaluation, options, context.look)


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
