"""The comparison in 3D: each method's prediction, and a metric's modes on a trunk."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from pydantic import Field

from ...evaluation.methods import MethodEntry
from ...evaluation.statistics import known
from ...geometry.skin import carried
from ...model.curve import Curve
from ...model.errors import InputError
from ...model.table import Cell, Table
from ...study.forecaster import Forecaster, error_mm
from ...study.study import Study
from ..base import Context, Drawn, refers_to
from ..look import BEFORE
from ..plots.choices import (
    COMPONENTS,
    NOT_HELD_OUT,
    Metric,
    MetricOptions,
    chosen_methods,
    chosen_metric,
    methods_option,
    methods_with,
    optional,
)
from .building import SceneOptions, cohort_framing, subject_scenes
from .camera import TILE_ASPECT, Camera, with_whole_trunks
from .meshes import Mesh, visit_mesh
from .scene import Line, Scene, Skin
from .subject import STYLES, Subject

if TYPE_CHECKING:
    from matplotlib.figure import FigureBase


_ILLUSTRATION = "The bent trunk is an illustration"

# Shows both sideways and fore-aft bending.
OBLIQUE = Camera(turn=40)


@dataclass(frozen=True, eq=False)
class MethodScene:
    """One method's prediction for one case."""

    method: MethodEntry
    scene: Scene
    # None where the case has no outcome yet.
    error_mm: float | None
    # Why the trunk is not there, if it should be.
    problem: InputError | None


def method_scenes(
    forecaster: Forecaster,
    case_id: str,
    methods: Sequence[MethodEntry],
    tube: bool,
    surface: bool = False,
) -> list[MethodScene]:
    """With `surface`, the error is the skin's, and None for a case that lacks either scan."""
    cohort, found = forecaster.study.cohort, []
    case = cohort[case_id]
    layers = SceneOptions(surface="predicted", tube=tube, plumb_line=False, levels=False)
    for method in methods:
        prediction = forecaster.predict(case, method.key)
        subject = Subject(cohort, case, prediction)
        (scene,) = subject_scenes(subject, layers)
        problem = next(iter(subject.problems.values()), None)
        error = None if surface else error_mm(case, prediction)
        if surface and subject.mesh("predicted") and subject.mesh("after"):
            error = known(subject.surface_error())
        found.append(MethodScene(method, scene, error, problem))
    scenes = with_whole_trunks([each.scene for each in found])
    return [replace(each, scene=scene) for each, scene in zip(found, scenes, strict=True)]


@dataclass(frozen=True, eq=False)
class ModeAnimation:
    """One back, bent both ways along a mode. Frames in between cost only a blend."""

    # How far the mode is followed each way, in standard deviations.
    reach: ClassVar[float] = 2.0
    case_id: str
    share: float
    still: Scene
    curves: tuple[Curve, Curve]
    meshes: tuple[Mesh, Mesh] | None
    problem: InputError | None

    @staticmethod
    def of(study: Study, metric: Metric, mode: int) -> "ModeAnimation":
        """On the most typical back, preferring one with a surface. `mode` counts from 0."""
        dataset, cases, rows = study.dataset, study.cohort.training, metric.insight.typical_rows
        row = next((row for row in rows if cases[row].before.surface), rows[0])
        one, change = dataset.subset(np.array([row])), metric.insight.mode(mode).ravel()
        low, own, high = (
            Curve(one.decode(one.inputs + amount * change)[0]).starting_at(np.zeros(3))
            for amount in (-ModeAnimation.reach, 0.0, ModeAnimation.reach)
        )
        meshes, problem = None, None
        try:
            if mesh := visit_mesh(cases[row].before):
                meshes = (
                    Mesh.of(carried(mesh.surface, own, low)),
                    Mesh.of(carried(mesh.surface, own, high)),
                )
        except InputError as error:
            problem = error
        still = Scene(
            cohort_framing(study.cohort, scanned=meshes is not None),
            lines=(Line(own.points, BEFORE, "Typical back", STYLES["before"]),),
            notes=(_ILLUSTRATION,) if meshes else (),
            synthetic=study.cohort.synthetic,
        )
        share = float(metric.insight.spectrum[mode])
        return ModeAnimation(cases[row].id, share, still, (low, high), meshes, problem)

    def at(self, deviations: float) -> Scene:
        way = (deviations / self.reach + 1) / 2
        low, high = (curve.points for curve in self.curves)
        curve = Curve(low + way * (high - low))
        return replace(
            self.still,
            skins=(Skin(self.meshes[0].towards(self.meshes[1], way)),) if self.meshes else (),
            lines=(*self.still.lines, Line(curve.points, None, "Along the mode")),
            spine=curve,
        )


class SideBySideOptions(Camera):
    case: str | None = optional(refers_to("case", "Case", "The patient shown."), "The first")
    methods: tuple[str, ...] = methods_option()
    tube: bool = Field(False, title="Range", description="The tube around each predicted curve.")
    surface: bool = Field(
        False, title="Errors of the surface", description="In place of the curve's."
    )


class TrunkModeOptions(Camera, MetricOptions):
    turn: float = Field(
        OBLIQUE.turn, ge=-180, le=180, title="Turn (°)", description="About the vertical."
    )
    mode: int = Field(1, ge=1, le=20, title="Mode", description="1 is the leading mode.")


def draw_side_by_side(figure: "FigureBase", context: Context, options: SideBySideOptions) -> Drawn:
    from .drawing import draw_tiles
    from .patient_figures import explained, scene_table, seen

    study = context.study
    methods = chosen_methods(study.evaluation, options.methods)
    case_id = options.case or study.dataset.ids[0]
    found = method_scenes(context.forecaster, case_id, methods, options.tube, options.surface)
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
        truth = "skin" if options.surface else "curve"
        sentences.append(f"Under each name is the RMS distance to the true {truth}.")
    return Drawn(
        Table(["method", "error_mm", *tables[0].header], rows),
        " ".join([*sentences, *explained(scenes)]),
    )


def draw_trunk_mode(figure: "FigureBase", context: Context, options: TrunkModeOptions) -> Drawn:
    from .drawing import draw_tiles
    from .patient_figures import explained, seen

    study = context.study
    metric = chosen_metric(study, options.method, methods_with(study, COMPONENTS))
    swing = ModeAnimation.of(study, metric, options.mode - 1)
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
