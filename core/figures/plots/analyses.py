"""Sweeps, learning curves and confusion matrices."""

from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import Field

from ...evaluation.analyses.classification import Classification, ClassifierScore
from ...evaluation.analyses.learning_curve import LearningCurve
from ...evaluation.analyses.sweep import Sweep
from ...learn.method import split_text
from ...learn.registry import METHODS
from ...model.errors import InputError
from ...model.privacy import refuse_identifying
from ...model.table import Cell, Table
from ..base import Context, Drawn
from ..text_layout import LINE_HEIGHT, add_legend, room, shortened, text_width, wrapped
from .choices import AnalysisOptions, as_now, chosen_analysis, listed
from .scales import MARGIN, named_ticks, number_ticks
from .strokes import plain_stroke, stroke

if TYPE_CHECKING:
    from matplotlib.figure import FigureBase


class ConfusionOptions(AnalysisOptions):
    classifier: str | None = Field(
        None,
        title="Classifier",
        description="Its name, such as lmnn or euclidean.",
        json_schema_extra={"unset": "The first"},
    )


def draw_sweep(figure: "FigureBase", context: Context, options: AnalysisOptions) -> Drawn:
    sweep, look = chosen_analysis(context.study, Sweep, "sweep", options.analysis), context.look
    spec, nested = METHODS.get(split_text(sweep.method)[0]), sweep.nested
    mean, low, high = np.array([error.cells[1:] for error in sweep.errors]).T
    axes, places = figure.add_subplot(xlim=(-0.5, len(mean) - 0.5)), np.arange(len(mean))
    axes.axhspan(*np.array(nested.cells[2:]), color=look.muted, alpha=0.18, linewidth=0)
    picked = axes.axhline(nested.rmse_mm, color=look.muted, linestyle=(0, (4, 2)))
    axes.vlines(places, low, high, color=look.ink, linewidth=0.6 * look.line)
    (line,) = axes.plot(places, mean, **plain_stroke(0, look))
    label = spec.label if spec else sweep.method
    entries = [(line, label), (picked, f"Picked in nested folds: {nested.rmse_mm:.1f}")]
    width, height = add_legend(figure, entries, look, may_stand_beside=False)
    setting = (spec.fields if spec else {}).get(sweep.setting, {}).get("title", sweep.setting)
    axes.set(xlabel=setting, ylabel="Mean error (mm)")
    axes.grid(True, axis="y")
    named_ticks(axes.xaxis, places, sweep.values, width - MARGIN * look.text, look)
    number_ticks(axes.yaxis, height - MARGIN * look.text, look)
    return Drawn(
        sweep.table(),
        f"Mean held-out error of {sweep.method} at each value of {sweep.setting} ({sweep.folds} "
        f"folds), with 95% intervals. {sweep.sentence} The dashed line and its band "
        "show it.",
    )


def draw_learning(figure: "FigureBase", context: Context, options: AnalysisOptions) -> Drawn:
    curve = chosen_analysis(context.study, LearningCurve, "learning curve", options.analysis)
    methods = tuple(as_now(context.study, method) for method in curve.methods)
    axes, look, entries = figure.add_subplot(xscale="log"), context.look, []
    for method, errors in zip(methods, curve.errors, strict=True):
        mean, low, high = np.array([error.cells[1:] for error in errors]).T
        style = stroke(method, look)
        axes.fill_between(curve.sizes, low, high, color=style["color"], alpha=0.14, linewidth=0)
        entries.append((axes.plot(curve.sizes, mean, **style)[0], method.label))
    width, height = add_legend(figure, entries, look)
    axes.set_xlabel("Training cases")
    axes.set_ylabel(wrapped("Mean error (mm)", height - MARGIN * look.text, look.text))
    axes.set_ylim(bottom=0)
    axes.minorticks_off()
    axes.grid(True)
    names = [str(size) for size in curve.sizes]
    named_ticks(axes.xaxis, np.array(curve.sizes), names, width - MARGIN * look.text, look)
    number_ticks(axes.yaxis, height - MARGIN * look.text, look)
    return Drawn(
        curve.model_copy(update={"methods": methods}).table(),
        f"Mean held-out error of {listed([method.label for method in methods])} against the "
        f"number of training cases (logarithmic axis; {curve.folds} folds), with 95% "
        "bands. Every method sees the same cases, and each larger set holds the smaller ones.",
    )


def draw_confusion(figure: "FigureBase", context: Context, options: ConfusionOptions) -> Drawn:
    from matplotlib.colors import LinearSegmentedColormap

    found = chosen_analysis(context.study, Classification, "classification", options.analysis)
    refuse_identifying(context.study.cohort, found.column)
    score, look, size = (
        _classifier(found, options.classifier),
        context.look,
        context.look.small_text,
    )
    counts = np.array(score.confusion)
    shares = counts / counts.sum(axis=1, keepdims=True)
    edges = np.arange(len(counts) + 1) - 0.5
    axes, (width, height) = figure.add_subplot(), room(figure)
    shades = LinearSegmentedColormap.from_list("", [look.background, look.accent])
    style: dict[str, Any] = {"edgecolors": look.grid, "linewidth": 0.3 * look.line}
    axes.pcolormesh(edges, edges, shares, cmap=shades, vmin=0, vmax=1, **style)
    axes.invert_yaxis()
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)

    names = [shortened(name, 0.24 * width, size) for name in found.classes]
    longest = max(text_width(name, size) for name in names)
    across = (width - longest - 3 * look.text) / len(names)
    upright = longest > 0.9 * across
    down = (height - (longest if upright else size) - 5 * look.text) / len(names)
    step = int(np.ceil(LINE_HEIGHT * size / max(min(across, down), 1)))
    places = range(0, len(names), step)
    axes.set_xticks(places, names[::step], rotation=90 * upright)
    axes.set_yticks(places, names[::step])
    length = across * len(names)
    axes.set_xlabel(shortened(f"Predicted {found.column}", length, look.text))
    axes.set_ylabel(shortened(f"True {found.column}", down * len(names), look.text))
    axes.set_title(shortened(f"{score.label}: {score.accuracy:.0%} right", length, size), size=size)
    if step == 1 and text_width(str(counts.max()), size) < across:
        for (row, column), count in np.ndenumerate(counts):
            colour = look.background if shares[row, column] > 0.7 else look.ink
            axes.text(column, row, str(count or ""), ha="center", va="center", size=size, c=colour)
    rows: list[list[Cell]] = [
        [name, *row] for name, row in zip(found.classes, score.confusion, strict=True)
    ]
    return Drawn(
        Table(["true", *(f"predicted {name}" for name in found.classes)], rows),
        f"Confusion matrix of {score.label} for {found.column}, on {found.cases} held-out cases "
        f"({found.folds}). Numbers are cases; shading is their share of the true class. Accuracy "
        f"is {score.accuracy:.0%} (95% interval {score.low:.0%} to {score.high:.0%}), and balanced "
        f"accuracy {score.balanced_accuracy:.0%}. Always naming the commonest class would score "
        f"{counts.sum(axis=1).max() / counts.sum():.0%}.",
    )


def _classifier(found: Classification, name: str | None) -> ClassifierScore:
    for score in found.scores:
        if name in (None, score.method, score.label):
            return score
    known = ", ".join(score.method for score in found.scores)
    raise InputError(f"'{found.title}' has no classifier '{name}'.", f"It has: {known}.")
