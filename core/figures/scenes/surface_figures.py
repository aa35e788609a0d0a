"""Maps over the whole skin: held-out error, one patient's uncertainty, and displacement."""

from dataclasses import replace
from typing import TYPE_CHECKING, Literal

import numpy as np
from pydantic import Field

from ...geometry.skin import on_vertices, skin_mesh
from ...model.arrays import Floats
from ...model.errors import InputError
from ...model.table import Cell, Table
from ...study.predicted_surface import skin_of
from ..base import Context, Drawn
from ..plots.choices import chosen_methods, methods_option
from .building import SEQUENTIAL
from .camera import Camera
from .meshes import Mesh
from .patient_figures import (
    Patient,
    Predicting,
    Reach,
    draw_scenes,
    require,
    rounded_up,
    seen,
    subject_of,
    whole_scenes,
)
from .scene import CLAY, Arrows, ColourBar, Framing, Scene, Skin
from .subject import CurveRole, Subject

if TYPE_CHECKING:
    from matplotlib.figure import FigureBase

# An arrow starts at every third row and column of the skin's grid.
_ARROWS = np.s_[::3, ::3]


class ErrorMapOptions(Camera):
    methods: tuple[str, ...] = methods_option()
    colour_range: Reach = None


class UncertaintyOptions(Predicting, Patient):
    colour_range: Reach = None


class FieldOptions(UncertaintyOptions):
    towards: Literal["actual", "predicted"] = Field(
        "predicted", title="Towards", description="The true outcome, or the prediction."
    )
    arrows: bool = Field(True, title="Arrows")


def draw_error_map(figure: "FigureBase", context: Context, options: ErrorMapOptions) -> Drawn:
    from .drawing import draw_tiles

    found = context.study.surface_evaluation
    methods = chosen_methods(found.curves, options.methods)
    points, maps = found.mean_back, [found.error_map(method.key) for method in methods]
    mesh, bar = Mesh.of(skin_mesh(points)), _bar("Mean error (mm)", maps, options.colour_range)
    known = np.isfinite(points[..., 0])
    still = Scene(Framing.around(points[known]), synthetic=context.study.cohort.synthetic)
    scenes = [replace(still, skins=(Skin(mesh, values=each[known], bar=bar),)) for each in maps]
    titles = [(m.label, f"{found.case_errors(m.key).mean():.1f} mm") for m in methods]
    draw_tiles(figure, scenes, titles, options, context.look)
    rows: list[list[Cell]] = [
        [method.label, *values]
        for method, errors in zip(methods, maps, strict=True)
        for values in np.dstack([points, errors])[known & np.isfinite(errors)].round(3).tolist()
    ]
    return Drawn(
        Table(["method", "x_mm", "y_mm", "z_mm", "mean_error_mm"], rows),
        f"Mean distance between predicted and true skin in {len(found.dataset)} cases, each held "
        f"out ({found.curves.folds}), on their mean back, {seen(options)}. Each method predicted "
        "both the curve and the skin. Under each name is the mean of the cases' RMS errors.",
    )


def draw_uncertainty(figure: "FigureBase", context: Context, options: UncertaintyOptions) -> Drawn:
    subject = _scanned(context, options, "predicted")
    reach = context.forecaster.uncertainty(subject.case, options.method)
    if np.isnan(reach).all():
        raise InputError("Too few patients have scans for a map.", "Lower the study's coverage.")
    share = f"{context.study.settings.coverage:.0%}"
    bar = _bar(f"{share} range (mm)", reach, options.colour_range)
    scene = _painted(subject, options, "predicted", reach, bar)
    drawn = draw_scenes(
        figure, context, subject, [scene], options.layers(), "Uncertainty in the predicted back"
    )
    meaning = (
        f"At each point, {share} of the other patients' held-out errors were within the value."
    )
    return replace(drawn, caption=f"{drawn.caption} {meaning}")


def draw_field(figure: "FigureBase", context: Context, options: FieldOptions) -> Drawn:
    stage: CurveRole = "after" if options.towards == "actual" else "predicted"
    subject = _scanned(context, options, stage)
    starts = skin_of(subject.case.before)
    ends = skin_of(subject.case.before, subject.prediction)
    if stage == "after":
        assert subject.case.after
        ends = skin_of(subject.case.after)
    lengths = np.linalg.norm(ends - starts, axis=-1)
    bar = _bar("Displacement (mm)", lengths, options.colour_range)
    scene = _painted(subject, options, "before", lengths, bar)
    if options.arrows:
        known, label = np.isfinite(lengths[_ARROWS]), f"{options.towards.capitalize()} shift"
        # Drawn from just behind the skin, or those that point into the body would be hidden.
        shifts = (ends - starts)[_ARROWS][known]
        lifted = starts[_ARROWS][known] + np.outer(4 - shifts[:, 1].clip(max=0), (0, 1, 0))
        scene = replace(scene, arrows=(Arrows(lifted, shifts, "#9BD7E8", label),))
    layers = options.layers(predicted=stage == "predicted", tube=False)
    drawn = draw_scenes(figure, context, subject, [scene], layers, "Displacement over the back")
    lifted = " They are lifted backwards, clear of the skin." * options.arrows
    return replace(drawn, caption=drawn.caption + lifted)


def _scanned(context: Context, options: UncertaintyOptions, stage: CurveRole) -> Subject:
    subject = subject_of(context, options.case, options.method)
    require(subject, [stage])
    if not {"before", stage} <= set(subject.scanned):
        number = subject.cohort.number(subject.case.id)
        raise InputError(f"Case {number} lacks a surface for this map.", "Choose a scanned case.")
    return subject


def _painted(
    subject: Subject, options: Predicting, stage: CurveRole, values: Floats, bar: ColourBar
) -> Scene:
    bare = dict.fromkeys(("before", "after", "predicted", "tube", "levels"), False)
    (scene,) = whole_scenes(subject, options.layers(surface=stage, **bare))
    skin = scene.skins[0]
    values = on_vertices(values, skin.mesh.surface, subject.curves[stage])
    return replace(scene, skins=(replace(skin, label="", values=values, bar=bar),))


def _bar(title: str, values: Floats | list[Floats], reach: float | None) -> ColourBar:
    top = reach or rounded_up(float(np.nanquantile(values, 0.98)))
    return ColourBar(title, 0.0, top, SEQUENTIAL, unknown=CLAY)
