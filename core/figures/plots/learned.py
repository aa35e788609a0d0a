"""What a metric learned: its weight along the back, its spectrum, its modes, its convergence."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import Field

from ...evaluation.evaluation import DIRECTIONS
from ...model.curve import level_at
from ...model.table import Cell, Table
from ..base import Context, Drawn
from ..text_layout import add_legend, room, wrapped
from .choices import (
    COMPONENTS,
    HISTORY,
    NOT_HELD_OUT,
    Metric,
    MetricOptions,
    chosen_metric,
    listed,
    methods_with,
)
from .scales import MARGIN, direction_panels, finish_panels, power_ticks
from .strokes import plain_stroke, stroke

if TYPE_CHECKING:
    from matplotlib.figure import FigureBase

_MODES_IN_SPECTRUM = 20
# In per cent. A logarithmic axis cannot show a gap of zero.
_SMALLEST_GAP = 1e-4


class ModesOptions(MetricOptions):
    modes: int = Field(3, ge=1, le=6, title="Modes", description="How many leading modes to show.")


def draw_weights(figure: "FigureBase", context: Context, options: MetricOptions) -> Drawn:
    metric, look = _metric(context, options), context.look
    plain = replace(metric.insight, components=None)
    learned, varying = 100 * metric.insight.curve_shares, 100 * plain.curve_shares
    positions = context.study.evaluation.positions
    panels = direction_panels(figure, look)
    style: dict[str, Any] = stroke(metric.method, look) | {"marker": "", "linestyle": "-"}
    for axes, name, own, usual in zip(panels, DIRECTIONS, learned.T, varying.T, strict=True):
        area = axes.fill_betweenx(positions, usual, color=look.muted, alpha=0.3, linewidth=0)
        (line,) = axes.plot(own, positions, **style)
        axes.set_title(
            f"{name.capitalize()}\n{own.sum():.0f}% ({usual.sum():.0f}%)", size=look.small_text
        )
    entries = [(line, metric.method.label), (area, "(How much backs vary)")]
    left = add_legend(figure, entries, look, NOT_HELD_OUT, may_stand_beside=False)
    finish_panels(panels, (0, 1.05 * max(learned.max(), varying.max())), left, look)
    panels[1].set_xlabel("Share of distance (% a point)")

    rows: list[list[Cell]] = [
        [name, place, level_at(place), own, usual]
        for axis, name in enumerate(DIRECTIONS)
        for place, own, usual in np.c_[positions, learned[:, axis], varying[:, axis]].tolist()
    ]
    attributes, usual_shares = metric.insight.attribute_shares, plain.attribute_shares
    rows += [[n, None, None, 100 * share, 100 * usual_shares[n]] for n, share in attributes.items()]
    rest = listed([f"{name} ({share:.0%})" for name, share in attributes.items()])
    return Drawn(
        Table(["input", "position", "level", "metric_percent", "variance_percent"], rows),
        f"Where {metric.method.label} puts its weight: each coordinate's share of the mean squared "
        "distance between two backs (line), beside its share of their variance (grey, totals in "
        "brackets), which is what Euclidean distance weighs. Where the line lies outside the "
        "grey, the metric stresses a difference. Correlated coordinates split their share "
        f"symmetrically.{f' The rest falls to {rest}.' if rest else ''} {metric.caveat}",
    )


def draw_spectrum(figure: "FigureBase", context: Context, options: MetricOptions) -> Drawn:
    metric, look = _metric(context, options), context.look
    spectra = {
        metric.method.label: (metric.insight, stroke(metric.method, look)),
        "Variation of backs": (
            replace(metric.insight, components=None),
            plain_stroke(1, look) | {"marker": ""},
        ),
    }
    axes = figure.add_subplot()
    entries, rows = [], list[list[Cell]]()
    for name, (insight, style) in spectra.items():
        shares = 100 * insight.spectrum[:_MODES_IN_SPECTRUM]
        entries.append(
            (axes.plot(np.arange(len(shares)) + 1, shares, clip_on=False, **style)[0], name)
        )
        rows += [[name, mode, share] for mode, share in enumerate(shares.tolist(), 1)]
    _, height = add_legend(figure, entries, look, NOT_HELD_OUT, may_stand_beside=False)
    axes.set(xlabel="Mode", xlim=(0.5, _MODES_IN_SPECTRUM + 0.5), xticks=[1, 5, 10, 15, 20])
    axes.set_ylabel(wrapped("Share of distance (%)", height - MARGIN * look.text, look.text))
    axes.grid(True)
    power_ticks(axes, min(np.min(line.get_ydata()) for line in axes.lines), 100)
    needed = int(np.searchsorted(metric.insight.spectrum.cumsum(), 0.9)) + 1
    return Drawn(
        Table(["spectrum", "mode", "percent"], rows),
        f"Spectrum of {metric.method.label} (log scale): each uncorrelated mode's share of the "
        f"mean squared distance between two backs. The first {needed} hold 90%. The variation of "
        "backs is the same under Euclidean distance: their principal components. "
        f"{metric.caveat}",
    )


def draw_modes(figure: "FigureBase", context: Context, options: ModesOptions) -> Drawn:
    metric, look, study = _metric(context, options), context.look, context.study
    shares = metric.insight.spectrum[: options.modes]
    modes = (
        np.array([metric.insight.mode(i) for i in range(len(shares))]) * study.dataset.spans.mean()
    )
    positions, panels = study.evaluation.positions, direction_panels(figure, look)
    # As seen from behind, and from the patient's right.
    sides = (("left", "right", -1), ("back", "front", -1), ("down", "up", 1))
    for axis, (axes, (low, high, sign)) in enumerate(zip(panels, sides, strict=True)):
        axes.axvline(0, color=look.muted, linewidth=0.45 * look.line)
        axes.set_xlabel(f"{low} | {high}\nmm", size=look.small_text)
        lines = [
            axes.plot(sign * mode[:, axis], positions, markevery=(0.03 * i, 0.25), **style)[0]
            for i, mode in enumerate(modes)
            for style in [plain_stroke(i, look)]
        ]
    names = [f"Mode {number} ({share:.0%})" for number, share in enumerate(shares, 1)]
    entries = list(zip(lines, names, strict=True))
    left = add_legend(figure, entries, look, NOT_HELD_OUT, may_stand_beside=False)
    reach = 1.15 * float(np.abs(modes).max()) or 1.0
    finish_panels(panels, (-reach, reach), left, look)
    rows: list[list[Cell]] = [
        [number, place, level_at(place), *shift]
        for number, mode in enumerate(modes, 1)
        for place, *shift in np.c_[positions, mode].tolist()
    ]
    return Drawn(
        Table(["mode", "position", "level", "left_mm", "back_mm", "up_mm"], rows),
        f"Leading modes of {metric.method.label}, with their shares of its squared distance: how "
        "the curve differs, on average, between backs one standard deviation apart along each "
        f"mode. A mode's opposite is the same mode. {metric.caveat}",
    )


def draw_convergence(figure: "FigureBase", context: Context, options: MetricOptions) -> Drawn:
    study, look = context.study, context.look
    metric = chosen_metric(study, options.method, methods_with(study, HISTORY))
    history, gap = metric.state[HISTORY], float(metric.state["metric.gap"])
    bound = float(metric.state["metric.objective"]) * (1 - gap)
    gaps = np.maximum(100 * (1 - bound / np.maximum(history, 1e-300)), _SMALLEST_GAP)
    axes = figure.add_subplot(xlabel="Round of the solver")
    (line,) = axes.plot(
        gaps, markevery=len(gaps) // 30 + 1, clip_on=False, **stroke(metric.method, look)
    )
    entries = [(line, metric.method.label)]
    _, height = add_legend(figure, entries, look, NOT_HELD_OUT, may_stand_beside=False)
    axes.set_ylabel(wrapped("Gap to the bound (%)", height - MARGIN * look.text, look.text))
    axes.set_xlim(0, max(len(gaps) - 1, 1))
    axes.set_xticks(range(0, len(gaps), len(gaps) * int(3 * look.text) // int(room(figure)[0]) + 1))
    power_ticks(axes, gaps.min(), gaps.max())
    axes.grid(True)
    rows = [[step, *each] for step, each in enumerate(np.c_[history, gaps].tolist())]
    return Drawn(
        Table(["round", "objective", "gap_percent"], rows),
        f"Convergence of {metric.method.label}: how far the objective lies above the certified "
        f"lower bound after each round. It ends within {gap:.2%} of its optimum. {metric.caveat}",
    )


def _metric(context: Context, options: MetricOptions) -> Metric:
    return chosen_metric(context.study, options.method, methods_with(context.study, COMPONENTS))
