"""Maps over the whole skin: held-out error, one patient's uncertainty, and displacement."""

from dataclasses import replace
from typing import TYPE_CHECKING, Literal

import numpy as np
from pydantic import Field

from ...geometry.skin import on_vertices, skin_mesh
from ...model.errors import InputError
from ...model.table import Cell, Table
from ...study.study import NO_CHANGE
from ..base import Context, Drawn
from ..plots.choices import chosen_methods, methods_option
from .building import by_uncertainty, size_bar, skin_shifts
from .camera import Camera
from .meshes import Mesh
from .patient_figures import (
    Patient,
    Predicting,
    Reach,
    draw_scenes,
    require,
    seen,
    subject_of,
    whole_scenes,
)
from .scene import Arrows, Framing, Scene, Skin
from .subject import CurveRole, Subject

if TYPE_CHECKING:
    from matplotlib.figure import FigureBase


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
    known = np.isfinite(points[..., 0] + sum(maps))
    mesh = Mesh.of(skin_mesh(np.where(known[..., None], points, np.nan)))
    # Predicting no change misses by so much that its scale would show the others all alike.
    scaled = [each for m, each in zip(methods, maps, strict=True) if m.name != NO_CHANGE] or maps
    bar = size_bar("Mean error (mm)", scaled, options.colour_range)
    still = Scene(Framing.around(points[known], 1.06), synthetic=context.study.cohort.synthetic)
    scenes = [replace(still, skins=(Skin(mesh, values=each[known], bar=bar),)) for each in maps]
    titles = [(m.label, f"{found.case_errors(m.key).mean():.1f} mm") for m in methods]
    aspect = still.framing.height / still.framing.width
    draw_tiles(figure, scenes, titles, options, context.look, aspect)
    rows: list[list[Cell]] = [
        [method.label, *values]
        for method, errors in zip(methods, maps, strict=True)
        for values in np.dstack([points, errors])[known].round(3).tolist()
    ]
    return Drawn(
        Table(["method", "x_mm", "y_mm", "z_mm", "mean_error_mm"], rows),
        f"Mean distance between predicted and true skin in {len(found.dataset)} cases, each held "
        f"out ({found.curves.folds}), on their mean back, {seen(options)}. Each method predicted "
        "both the curve and the skin. Under each name is the mean of the cases' RMS errors. "
        f"Errors above {bar.high:g} mm take the scale's last colour.",
    )


def draw_uncertainty(figure: "FigureBase", context: Context, options: UncertaintyOptions) -> Drawn:
    subject = _scanned(context, options, "predicted")
    scene = by_uncertainty(_bare(subject, options, "predicted"), subject, options.colour_range)
    layers = options.layers()
    return draw_scenes(
        figure, context, subject, [scene], layers, "Uncertainty in the predicted back"
    )


def draw_field(figure: "FigureBase", context: Context, options: FieldOptions) -> Drawn:
    stage: CurveRole = "after" if options.towards == "actual" else "predicted"
    subject = _scanned(context, options, stage)
    scene = _bare(subject, options, "before")
    lengths = np.linalg.norm(subject.grid(stage) - subject.grid("before"), axis=-1)
    values = on_vertices(lengths, scene.skins[0].mesh.surface, subject.curves["before"])
    bar = size_bar("Displacement (mm)", lengths, options.colour_range)
    scene = replace(scene, skins=(replace(scene.skins[0], label="", values=values, bar=bar),))
    if options.arrows:
        label = f"{options.towards.capitalize()} shift"
        scene = replace(scene, arrows=(Arrows(*skin_shifts(subject, stage), "#9BD7E8", label),))
    layers = options.layers(predicted=stage == "predicted", tube=False)
    return draw_scenes(figure, context, subject, [scene], layers, "Displacement over the back")


def _scanned(context: Context, options: UncertaintyOptions, stage: CurveRole) -> Subject:
    subject = subject_of(context, options.case, options.method)
    require(subject, [stage])
    if not {"before", stage} <= set(subject.scanned):
        number = subject.cohort.number(subject.case.id)
        raise InputError(f"Case {number} lacks a surface for this map.", "Choose a scanned case.")
    return subject


def _bare(subject: Subject, options: Predicting, stage: CurveRole) -> Scene:
    off = dict.fromkeys(("before", "after", "predicted", "tube", "levels"), False)
    return whole_scenes(subject, options.layers(surface=stage, **off))[0]
