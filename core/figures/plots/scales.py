"""Axes that several plots share, with as many ticks as their size allows."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ...evaluation.evaluation import DIRECTIONS
from ...model.arrays import Ints
from ...model.curve import position_of
from ..look import Look
from ..text_layout import levels_that_fit, shortened, text_width

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import FigureBase

# About what an axis's ticks and label take from a figure, in text sizes.
MARGIN = 4.5


def number_ticks(
    axis: Any, length: float, look: Look, *, signed: bool = True, across: bool = False
) -> None:
    """Round numbers along an axis `length` points long. Its limits must be set first.

    `across` is for a y axis whose labels stand side by side, as a polar plot's do.
    """
    from matplotlib.ticker import MaxNLocator

    low, high = sorted(axis.get_view_interval())
    size = look.small_text
    for most in range(6, 0, -1):
        found = MaxNLocator(most, steps=[1, 2, 5, 10], min_n_ticks=1).tick_values(low, high)
        ticks = [round(tick, 12) for tick in found if low - 1e-12 <= tick <= high + 1e-12]
        labels = [f"{(tick if signed else abs(tick)) + 0:g}".replace("-", "−") for tick in ticks]
        needs = max(text_width(text, size) for text in ["", *labels]) + 0.6 * size
        if axis.axis_name == "y" and not across:
            needs = 1.8 * size
        if (found[1] - found[0]) / (high - low) * length >= needs:
            break
    axis.set_ticks(ticks, labels)


def level_ticks(axis: Any, length: float, look: Look) -> None:
    spacing = (1.35 if axis.axis_name == "y" else 2.4) * look.small_text
    levels = levels_that_fit(length, spacing)
    axis.set_ticks([position_of(level) for level in levels], levels)


def power_ticks(axes: "Axes", low: float, high: float) -> None:
    """A logarithmic y axis with plain numbers, since mathematical text is off."""
    powers = np.arange(np.floor(np.log10(0.999 * low)), np.ceil(np.log10(high)) + 1)
    axes.set_yscale("log")
    axes.minorticks_off()
    ticks = 10 ** powers[:: len(powers) // 7 + 1]
    axes.set_yticks(ticks, [np.format_float_positional(t, 8, trim="-") for t in ticks])
    axes.set_ylim(10 ** powers[0], 10 ** powers[-1])


def direction_panels(figure: "FigureBase", look: Look) -> list["Axes"]:
    """One for each direction, side by side, with the back upright on a shared y axis."""
    panels = list(figure.subplots(1, len(DIRECTIONS), sharey=True))
    for axes, name in zip(panels, DIRECTIONS, strict=True):
        axes.set_title(name.capitalize(), size=look.small_text)
        axes.set_ylim(0, 1)
        axes.grid(True)
    return panels


def finish_panels(
    panels: list["Axes"],
    limits: tuple[float, float],
    room: tuple[float, float],
    look: Look,
) -> None:
    """One scale for all directions. Signs are left to words."""
    width, height = room
    for axes in panels:
        axes.set_xlim(*limits)
        number_ticks(axes.xaxis, (width - 5 * look.text) / len(panels), look, signed=False)
    level_ticks(panels[0].yaxis, height - 1.4 * MARGIN * look.text, look)


def named_ticks(axis: Any, places: Ints, names: Sequence[str], length: float, look: Look) -> None:
    """Evenly spaced names along an x axis: every one, or as many as have room."""
    names = [shortened(name, length / 2.5, look.small_text) for name in names]
    needs = max(text_width(name, look.small_text) for name in names) + 0.6 * look.small_text
    step = int(np.ceil(needs * len(names) / length))
    axis.set_ticks(places[::step], names[::step])
