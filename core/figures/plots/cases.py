"""One method's error against another's, a dot for each case."""

from typing import TYPE_CHECKING

from ...evaluation.evaluation import Evaluation
from ...evaluation.methods import MethodEntry
from ...model.errors import InputError
from ...model.table import Table
from ..kind import Context, Drawn, Options, refers_to
from .choices import UnitsOption, case_numbers, chosen_methods, held_out_note, optional, row_of
from .fitting_in import room, shortened, wrapped
from .scales import MARGIN, number_ticks
from .strokes import dot_area, ring

if TYPE_CHECKING:
    from matplotlib.figure import FigureBase


class CasesOptions(Options):
    first: str | None = refers_to("method", "Method", "On the vertical axis.")
    second: str | None = refers_to("method", "Against", "On the horizontal axis.")
    units: UnitsOption = "mm"
    case: str | None = optional(refers_to("case", "Ring", "A case to point out."), "None")


def draw_cases(figure: "FigureBase", context: Context, options: CasesOptions) -> Drawn:
    evaluation, look, units = context.study.evaluation, context.look, options.units
    first, second = _pair(evaluation, options)
    x, y = (evaluation.case_errors(method.key, units) for method in (second, first))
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
        f"RMS error of {first.label} against that of {second.label}, a dot for each of {len(x)} "
        f"cases. {first.label} is better in {below} (below the diagonal), {second.label} in "
        f"{above}, and they tie in {ties}. {held_out_note(evaluation)}",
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
