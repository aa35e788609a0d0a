"""The comparison's 3D scenes on paper."""

from dataclasses import replace
from math import ceil
from typing import TYPE_CHECKING

from pydantic import Field

from ...model.table import Cell, Table
from ..kind import Context, Drawn, refers_to
from ..rendered.framing import TILE_ASPECT
from ..scenes.camera import Camera
from .choices import chosen_methods, methods_option, optional
from .metrics import COMPONENTS, NOT_HELD_OUT, MetricOptions, chosen_metric, methods_with

if TYPE_CHECKING:
    from matplotlib.figure import FigureBase

# Shows both sideways and fore-aft bending.
OBLIQUE = Camera(turn=40)


class SideBySideOptions(Camera):
    case: str | None = optional(refers_to("case", "Case", "The patient shown."), "The first")
    methods: tuple[str, ...] = methods_option()
    tube: bool = Field(False, title="Range", description="The tube around each predicted curve.")


class TrunkModeOptions(Camera, MetricOptions):
    turn: float = Field(
        OBLIQUE.turn, ge=-180, le=180, title="Turn (°)", description="About the vertical."
    )
    mode: int = Field(1, ge=1, le=20, title="Mode", description="1 is the leading mode.")


def draw_side_by_side(figure: "FigureBase", context: Context, options: SideBySideOptions) -> Drawn:
    from ..rendered.drawing import draw_tiles
    from ..rendered.numbers import scene_table
    from ..rendered.views import explained, seen
    from .trunks import outlooks

    study = context.study
    methods = chosen_methods(study.evaluation, options.methods)
    case_id = options.case or study.dataset.ids[0]
    found = outlooks(context.forecaster, case_id, methods, options.tube)
    for problem in filter(None, (each.problem for each in found)):
        raise problem
    scenes, number = [each.scene for each in found], study.cohort.number(case_id)
    titles = [
        (each.method.label, *([] if each.error_mm is None else [f"{each.error_mm:.1f} mm"]))
        for each in found
    ]
    draw_tiles(figure, scenes, titles, options, context.look)
    tables = [scene_table([(number, scene)]) for scene in scenes]
    rows: list[list[Cell]] = [
        [each.method.label, each.error_mm, *row]
        for each, table in zip(found, tables, strict=True)
        for row in table.rows
    ]
    sentences = [f"Each method's prediction for case {number}, {seen(options)}."]
    sentences.append("None was fitted on this patient.")
    if study.cohort[case_id].after:
        sentences.append("Under each name is the RMS distance to the true curve.")
    return Drawn(
        Table(["method", "error_mm", *tables[0].header], rows),
        " ".join([*sentences, *explained(scenes)]),
    )


def draw_trunk_mode(figure: "FigureBase", context: Context, options: TrunkModeOptions) -> Drawn:
    from ..rendered.drawing import draw_tiles
    from ..rendered.views import explained, seen
    from .trunks import Swing

    study = context.study
    metric = chosen_metric(study, options.method, methods_with(study, COMPONENTS))
    swing = Swing.of(study, metric, options.mode - 1)
    if swing.problem:
        raise swing.problem
    amounts = {f"−{swing.reach:g} SD": -swing.reach, "0": 0.0, f"+{swing.reach:g} SD": swing.reach}
    scenes = [swing.at(amount) for amount in amounts.values()]
    noted = [replace(scene, notes=(*scene.notes, NOT_HELD_OUT)) for scene in scenes]
    draw_tiles(figure, noted, [(title,) for title in amounts], options, context.look)
    rows: list[list[Cell]] = [
        [amount, *point]
        for amount, scene in zip(amounts.values(), scenes, strict=True)
        for point in scene.lines[-1].points.tolist()
    ]
    sentence = (
        f"Mode {options.mode} of {metric.method.label}, which holds {swing.share:.0%} of its "
        f"squared distance, on the most typical back (case {study.cohort.number(swing.case_id)}), "
        f"{seen(options)}. {metric.caveat}"
    )
    return Drawn(
        Table(["standard_deviations", "x_mm", "y_mm", "z_mm"], rows),
        " ".join([sentence, *explained(scenes)]),
    )


def side_by_side_aspect(options: SideBySideOptions) -> float:
    count = len(options.methods) or 8
    rows = ceil(count / 4)
    return min(0.2 + TILE_ASPECT * rows / ceil(count / rows), 1.3)
