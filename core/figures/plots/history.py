"""One measure of one patient over time, with what was predicted and the cohort's spread."""

import math
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from pydantic import Field

from ...geometry.measures import Measure
from ...model.arrays import Floats
from ...model.curve import position_of
from ...model.errors import InputError
from ...model.stages import stage_title, stage_words
from ...model.table import Cell, Table
from ...study.history import SPREAD, Reading, measure_history
from ...study.measure_sheet import limit_note
from ..base import Context, Drawn, Options, refers_to
from ..look import AFTER, BEFORE, PREDICTED, Look
from ..scenes.subject import Subject, is_before
from ..text_layout import add_legend, levels_that_fit, wrapped
from .strokes import marker_size

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.figure import FigureBase

_MONTH_DAYS = 365.25 / 12
# One for each stage that is predicted from.
_SHAPES = "Ds^v"
_HEADER = (
    *("stage", "days_since_surgery", "value", "cohort_n", "cohort_low", "cohort_median"),
    *("cohort_high", "predicted_from", "prediction", "predicted", "range_low", "range_high"),
)


class HistoryOptions(Options):
    case: str | None = refers_to("case", "Case", "The patient shown.")
    measure: str = refers_to("measure", "Measure", "What is followed.", "deviation_rms")
    axis: Literal["stages", "months"] = Field(
        "stages", title="Time", description="The stages at even steps, or months since surgery."
    )
    method: str | None = refers_to("method", "Method", "What predicts, where nothing was saved.")
    spread: bool = Field(True, title="The cohort's spread")


def draw_history(figure: "FigureBase", context: Context, options: HistoryOptions) -> Drawn:
    subject, look = Subject.of(context.forecaster, options.case, options.method), context.look
    readings = measure_history(
        context.forecaster, subject.case.id, options.measure, subject.prediction
    )
    measure, places = context.forecaster.measures[options.measure], _places(readings, options)
    values, axes = np.array([each.value for each in readings]), figure.add_subplot()
    known, size = np.isfinite(values), 1.5 * marker_size(look)
    entries: dict[str, Artist] = {}
    if known.any():
        (entries["This patient"],) = axes.plot(places[known], values[known], color=look.ink)
    first, limit = readings[known.argmax()], measure.smallest_change
    for place, each in zip(places, readings, strict=True):
        colour = BEFORE if is_before(subject.cohort, each.stage) else AFTER
        is_same = each is not first and measure.is_same(first.value, each.value)
        fill, edge = (look.background, colour) if is_same else (colour, look.background)
        axes.plot(place, each.value, "o", mfc=fill, ms=size, mec=edge, zorder=4)
    if known.any() and limit:
        source = "own repeats" if measure.repeat_pairs else "default"
        ends = measure.clipped(first.value - limit, first.value + limit)
        entries[f"No detectable change ({source})"] = band = axes.axhspan(*ends, zorder=0.5)
        band.set(color=look.accent, alpha=0.12, linewidth=0)
        band.sticky_edges.y.clear()
    entries |= _draw_forecasts(axes, places, readings, look)
    spreads = [(x, *r.spread) for x, r in zip(places, readings, strict=True) if r.spread]
    if options.spread and spreads:
        x, low, middle, high = np.array(spreads).T
        (entries["Cohort's median"],) = axes.plot(
            x, middle, "_:", color=look.muted, linewidth=0.6 * look.line, ms=2 * size, zorder=1
        )
        entries[f"Middle {SPREAD:.0%} of the cohort"] = axes.vlines(
            x, low, high, color=look.grid, linewidth=2 * size, zorder=0.9
        )
    axes.autoscale_view()
    if not entries:
        raise InputError(f"No visit here shows “{measure.label}”.", "Choose another measure.")
    if subject.synthetic and not subject.cohort.synthetic:
        figure.suptitle("synthetic", fontsize=look.small_text)
    legend = [(artist, label) for label, artist in entries.items()]
    width, height = add_legend(figure, legend, look, may_stand_beside=False)
    _label_values(axes, measure, height, look)
    if options.axis == "months":
        axes.axvline(0, color=look.muted, linewidth=0.45 * look.line, zorder=0.8)
        axes.margins(x=0.1)
        axes.set_xlabel("Months since surgery")
    else:
        each_width = (width - 5 * look.text) / len(readings)
        names = [wrapped(stage_title(r.stage), each_width, look.small_text) for r in readings]
        axes.set_xticks(places, names)
        axes.set_xlim(-0.4, len(readings) - 0.6)
    caption = f"{context.case_name(subject.case.id)}. {_caption(measure, readings, options)}"
    return Drawn(_table(readings), caption)


def _places(readings: list[Reading], options: HistoryOptions) -> Floats:
    if options.axis == "stages":
        return np.arange(len(readings), dtype=float)
    for each in readings:
        if math.isnan(each.days) and (math.isfinite(each.value) or each.forecasts):
            raise InputError(
                f"It is not known how long after surgery “{stage_words(each.stage)}” is.",
                "Date that visit and the surgery, or plot by stages.",
            )
    return np.array([each.days / _MONTH_DAYS for each in readings])


def _draw_forecasts(
    axes: "Axes", places: Floats, readings: list[Reading], look: Look
) -> dict[str, "Artist"]:
    from matplotlib.lines import Line2D
    from matplotlib.transforms import ScaledTranslation

    entries: dict[str, Artist] = {}
    forecasts = [each for reading in readings for each in reading.forecasts]
    size, inches = 1.2 * marker_size(look), axes.figure.dpi_scale_trans
    sources = [r.stage for r in readings if any(f.source == r.stage for f in forecasts)]
    for place, reading in zip(places, readings, strict=True):
        for step, each in enumerate(reading.forecasts, 1):
            # Beside the visit's own dot, which it would hide just where it is right.
            beside = axes.transData + ScaledTranslation(step * 2.2 * size / 72, 0, inches)
            value, reach = each.estimate.value, each.estimate.range
            assert value is not None
            label = "Predicted beforehand" if each.saved else "Predicted now"
            label += f" from “{stage_words(each.source)}”" * (len(sources) > 1)
            label += f", {each.coverage:.0%} range" if reach else ""
            axes.update_datalim([(place, end) for end in (value, *(reach or ()))])
            style: dict[str, Any] = {"color": PREDICTED, "transform": beside, "clip_on": False}
            if reach:
                axes.add_artist(Line2D([place, place], reach, **style))
            fill, shape = PREDICTED if each.saved else look.background, sources.index(each.source)
            mark = Line2D(
                [place], [value], marker=_SHAPES[shape % len(_SHAPES)], mfc=fill, ms=size, **style
            )
            entries[label] = axes.add_artist(mark)
    return entries


def _label_values(axes: "Axes", measure: Measure, height: float, look: Look) -> None:
    axes.grid(axis="y")
    if measure.unit == "level":
        levels = levels_that_fit(height - 4 * look.text, 1.5 * look.small_text)
        axes.set_yticks([position_of(level) for level in levels], levels)
        axes.set_ylabel(measure.label)
    else:
        sign = f", {measure.directions[1]} +" if measure.directions else ""
        axes.set_ylabel(wrapped(f"{measure.label} ({measure.unit}{sign})", height, look.text))


def _table(readings: list[Reading]) -> Table:
    rows: list[list[Cell]] = []
    for each in readings:
        own = [None if math.isnan(number) else number for number in (each.days, each.value)]
        start: list[Cell] = [each.stage, *own, each.others, *(each.spread or [None] * 3)]
        ends: list[list[Cell]] = [
            [f.source, "saved" if f.saved else "now", e.value, *(e.range or (None, None))]
            for f in each.forecasts
            for e in [f.estimate]
        ]
        rows += [start + end for end in ends or [[None] * 5]]
    return Table(_HEADER, rows)


def _caption(measure: Measure, readings: list[Reading], options: HistoryOptions) -> str:
    sentences = [f"{measure.label} at each visit.", measure.definition]
    if note := limit_note(measure):
        sentences += ["The band, and an open dot, mean no change from the first visit.", note]
    kinds = {each.saved for reading in readings for each in reading.forecasts}
    if True in kinds:
        sentences.append("A filled green mark is a prediction saved before its outcome was known.")
    if False in kinds:
        sentences.append("An open green mark is predicted now, without this patient's outcome.")
    counts = [f"{each.others} at “{stage_words(each.stage)}”" for each in readings if each.spread]
    if options.spread and counts:
        sentences.append(f"Bars hold the middle {SPREAD:.0%} of the others: {', '.join(counts)}.")
    if options.axis == "months":
        sentences.append("An undated visit stands at the time that its stage names.")
    return " ".join(sentences)
