"""A patient's scenes, and the layers that can be switched on in them."""

import math
from collections.abc import Collection
from dataclasses import replace
from typing import Literal, cast

import numpy as np
from pydantic import Field

from ...model.arrays import Floats
from ...model.cohort import Cohort
from ...model.curve import LEVEL_POSITIONS, Curve
from ...model.errors import InputError
from ...model.prediction import Prediction
from ...model.stages import stage_words
from ...outcomes.surface import SURFACE
from ..base import refers_to
from ..look import AFTER, BEFORE, EARLIER, PREDICTED
from .camera import Camera, with_whole_trunks
from .scene import CLAY, Arrows, ColourBar, Framing, Line, Scene, Skin, Tube, level_labels
from .subject import COLOURS, STAGES, STYLES, CurveRole, Subject, curves_of, stage_names

SurfaceMode = Literal[
    "before", "predicted", "after", "side by side", "overlaid", "distance", "uncertainty", "none"
]
Pair = Literal["before and after", "before and predicted", "predicted and after"]
PAIRS: dict[Pair, tuple[CurveRole, CurveRole]] = {
    "before and after": ("before", "after"),
    "before and predicted": ("before", "predicted"),
    "predicted and after": ("predicted", "after"),
}

ILLUSTRATION = "The predicted trunk is an illustration"
GEOMETRY_ALONE = "It follows the curve by geometry alone"
_MEAN_SKIN = "A method not trained on surfaces shows the skin's mean change"
_LEARNED = "Its skin is learned from the cohort"
# Neither scale uses the colours that stand for the stages.
# This one grows lighter from end to end, so that its sign survives in greyscale.
_DIVERGING = ("#32125E", "#64489E", "#968BBA", "#BDBAB7", "#DDCB8C", "#F7DE52", "#FFF78F")
SEQUENTIAL = ("#2D1160", "#721F81", "#B73779", "#F1605D", "#FEB078")
_TINTS = {BEFORE: "#8FC1E3", PREDICTED: "#8FD6BE", AFTER: "#F2B48A", EARLIER: "#D2C2EC"}
_CURVE_POINTS = 120
# An arrow starts at every third row and column of the skin's grid.
_SKIN_ARROWS = np.s_[::3, ::3]


class SceneOptions(Camera):
    """The layers of a patient's 3D view, as the window sets them and a figure stores them."""

    case: str | None = refers_to("case", "Case", "The patient shown.")
    method: str | None = refers_to("method", "Method", "What makes the prediction.")
    surface: SurfaceMode = Field(
        "before", title="Surface", description="Which trunk is shown, or how two are compared."
    )
    pair: Pair = Field(
        "before and after",
        title="Compare",
        description="The two trunks that are overlaid, or coloured by their distance.",
    )
    visits: tuple[str, ...] = refers_to(
        "stage", "Visits", "Any two, which take the place of before and after.", ()
    )
    progress: float = Field(
        1.0,
        ge=0,
        le=1,
        title="Way to predicted",
        description="For the predicted trunk: 0 is as it was before, and 1 as predicted.",
    )
    distance_range: float = Field(
        20.0, ge=1, le=200, title="Distance range (mm)", description="The ends of the colour bar."
    )
    scan_colours: bool = Field(
        False,
        title="Scan's own colours",
        description="Where the scan has them. Skin and tattoos can identify a patient.",
    )
    before: bool = Field(True, title="Curve before")
    after: bool = Field(True, title="Curve after")
    predicted: bool = Field(True, title="Predicted curve")
    tube: bool = Field(
        True, title="Range", description="The tube that holds most patients' whole true curve."
    )
    actual_arrows: bool = Field(False, title="Arrows, actual")
    predicted_arrows: bool = Field(False, title="Arrows, predicted")
    actual_skin_arrows: bool = Field(False, title="Arrows on the skin, actual")
    predicted_skin_arrows: bool = Field(False, title="Arrows on the skin, predicted")
    magnification: float = Field(1.0, ge=0.5, le=10, title="Arrow magnification")
    arrow_range: float = Field(
        50.0, ge=1, le=500, title="Arrow range (mm)", description="The top of the colour bar."
    )
    plumb_line: bool = Field(True, title="Plumb line", description="The vertical through L5.")
    levels: bool = Field(True, title="Level labels")
    neighbour: str | None = refers_to(
        "case", "Overlay", "Another patient, whose curves are drawn at this one's size."
    )

    @property
    def shows_predicted_trunk(self) -> bool:
        compared = self.surface in ("overlaid", "distance") and "predicted" in self.pair
        shown = self.surface in ("predicted", "side by side", "uncertainty")
        return compared or shown or self.predicted_skin_arrows

    def seen_from(self, camera: Camera) -> "SceneOptions":
        return self.model_copy(update={name: getattr(camera, name) for name in Camera.model_fields})


def subject_scenes(subject: Subject, options: SceneOptions) -> tuple[Scene, ...]:
    """One scene, or one for each stage if they stand side by side."""
    if options.surface == "side by side":
        return tuple(with_whole_trunks([_stage_pane(subject, options, s) for s in subject.curves]))
    scene = _curves_scene(subject, options, tuple(subject.curves))
    if options.surface == "none":
        return (scene,)
    if options.surface == "uncertainty" and subject.mesh("predicted"):
        try:
            return (by_uncertainty(scene, subject),)
        except InputError as error:
            scene = _with_trunk(scene, subject, "predicted", 1.0)
            why = (each.removesuffix(".") for each in (error.cause, error.cure) if each)
            return (replace(scene, notes=(*why, *scene.notes)),)
    compares = options.surface in ("overlaid", "distance")
    pair = compared_stages(subject, options) if compares else None
    if pair and all(map(subject.mesh, pair)):
        compare = _overlaid if options.surface == "overlaid" else _by_distance
        return (compare(scene, subject, options, *pair),)
    wanted = options.surface if options.surface in STAGES else "before"
    stage = next((each for each in (wanted, *STAGES) if subject.mesh(each)), None)
    return (
        _with_trunk(scene, subject, stage, options.progress, options.scan_colours)
        if stage
        else scene,
    )


def by_uncertainty(scene: Scene, subject: Subject, top: float | None = None) -> Scene:
    """With the predicted trunk, coloured up to `top` mm by how far the true skin may lie."""
    assert subject.prediction
    values, share = subject.uncertainty, f"{subject.prediction.coverage:.0%}"
    scene = _with_trunk(scene, subject, "predicted", 1.0)
    bar = size_bar(f"{share} range (mm)", values, top)
    skin = replace(scene.skins[0], label="", values=values, bar=bar)
    meaning = f"At each point, {share} of other patients' predictions were off by less than this"
    # The tube would tint the skin, and arrows coloured by length would vanish into it.
    arrows = tuple(replace(each, bar=None) for each in scene.arrows)
    return replace(scene, skins=(skin,), tube=None, arrows=arrows, notes=(meaning, *scene.notes))


def size_bar(title: str, values: Floats | list[Floats], top: float | None) -> ColourBar:
    """From 0 to `top` mm, or else to a round figure above nearly all of the values."""
    top = top or rounded_up(float(np.nanquantile(values, 0.98)))
    return ColourBar(title, 0.0, top, SEQUENTIAL, unknown=CLAY)


def rounded_up(mm: float) -> int:
    step = 5 if mm < 20 else 10
    return max(math.ceil(mm / step), 1) * step


def skin_shifts(subject: Subject, stage: CurveRole) -> tuple[Floats, Floats]:
    """Where arrows start on the trunk before, and their ways to `stage`: (arrows, 3) in mm."""
    starts, ends = (subject.grid(each)[_SKIN_ARROWS] for each in (STAGES[0], stage))
    known = np.isfinite(starts + ends).all(axis=-1)
    return starts[known], (ends - starts)[known]


def skin_origin(prediction: Prediction) -> str:
    """In words, whether the predicted skin was learned. Empty for a method that changes nothing."""
    if not prediction.surface_method:
        return GEOMETRY_ALONE
    if SURFACE.key not in prediction.vectors:
        return ""
    return _LEARNED if prediction.surface_method == prediction.method else _MEAN_SKIN


def compared_stages(subject: Subject, options: SceneOptions) -> tuple[CurveRole, CurveRole] | None:
    """The pair asked for, or else the first two trunks that this patient has."""
    for stages in (PAIRS[options.pair], subject.scanned[:2]):
        if len(stages) == 2 and set(stages) <= set(subject.scanned):
            return cast(tuple[CurveRole, CurveRole], tuple(stages))
    return None


def cohort_framing(cohort: Cohort, *, scanned: bool = False) -> Framing:
    """One for all cases, so that the scale holds still from one to the next.

    `scanned` leaves room for a trunk, even where the others are bare curves.
    """
    sample = cohort.cases[:: len(cohort) // 100 + 1]
    span = float(np.quantile([case.before.curve.span for case in sample], 0.9))
    if scanned or any(case.before.surface for case in sample):
        return Framing((0.0, -0.12 * span, 0.48 * span), 1.05 * span, 1.46 * span)
    return Framing((0.0, 0.0, 0.5 * span), 0.55 * span, 1.3 * span)


def _curves_scene(subject: Subject, options: SceneOptions, stages: tuple[CurveRole, ...]) -> Scene:
    curves, prediction = subject.curves, subject.prediction
    lines = stage_lines(subject, [stage for stage in stages if getattr(options, stage)])
    lines += neighbour_lines(subject, options.neighbour)
    if options.plumb_line:
        top = 1.08 * max(curve.c7[2] for curve in curves.values())
        plumb = np.array([[0.0, 0.0, -0.06 * top], [0.0, 0.0, top]])
        lines.append(Line(plumb, None, "Plumb line", width=0.35))
    tube = None
    if options.tube and "predicted" in stages and prediction and prediction.radius is not None:
        label = f"{prediction.coverage:.0%} range"
        tube = Tube(curves["predicted"].points, prediction.radius, PREDICTED, label)
    scene = Scene(
        cohort_framing(subject.cohort, scanned=bool(subject.scanned)),
        lines=tuple(lines),
        tube=tube,
        arrows=_arrows(subject, options, stages),
        synthetic=subject.synthetic,
    )
    return _along(scene, curves[stages[0]], options.levels)


def _along(scene: Scene, spine: Curve, labelled: bool) -> Scene:
    return replace(scene, spine=spine, labels=level_labels(spine) if labelled else ())


def stage_lines(subject: Subject, stages: Collection[CurveRole] = STAGES) -> list[Line]:
    names = stage_names(subject)
    return [
        Line(curve.resampled(_CURVE_POINTS), subject.colours[stage], names[stage], STYLES[stage])
        for stage, curve in subject.curves.items()
        if stage in stages
    ]


def neighbour_lines(subject: Subject, case_id: str | None) -> list[Line]:
    """Another patient's curves, scaled to this one's length."""
    if case_id is None:
        return []
    curves = curves_of(subject.cohort[case_id])
    scale = subject.curves["before"].span / curves["before"].span
    words = dict(zip(("before", "after"), map(stage_words, subject.cohort.stages), strict=True))
    return [
        Line(
            curve.resampled(_CURVE_POINTS) * scale,
            COLOURS[stage],
            f"Similar patient, {words[stage]}",
            "dashdot" if stage == "before" else "solid",
            width=0.5,
        )
        for stage, curve in curves.items()
    ]


def _arrows(
    subject: Subject, options: SceneOptions, stages: tuple[CurveRole, ...]
) -> tuple[Arrows, ...]:
    wanted: dict[CurveRole, tuple[str, bool, bool]] = {
        "after": ("Actual", options.actual_arrows, options.actual_skin_arrows),
        "predicted": ("Predicted", options.predicted_arrows, options.predicted_skin_arrows),
    }
    levels, found = subject.curves["before"].at(LEVEL_POSITIONS[1:]), []
    for stage, (name, of_curve, of_skin) in wanted.items():
        if stage not in stages:
            continue
        ends: Floats = subject.curves[stage].at(LEVEL_POSITIONS[1:])
        parts: list[tuple[Floats, Floats]] = [(levels, ends - levels)] * of_curve
        if of_skin and subject.mesh("before") and subject.mesh(stage):
            parts.append(skin_shifts(subject, stage))
        if any(len(starts) for starts, _ in parts):
            starts, shifts = map(np.concatenate, zip(*parts, strict=True))
            label = f"{name} shift ×{options.magnification:g}"
            found.append(Arrows(starts, shifts, COLOURS[stage], label, options.magnification))
    # Two sets in one pane are told apart by colour, so only a lone set is coloured by length.
    bar = ColourBar("Displacement (mm)", 0.0, options.arrow_range, SEQUENTIAL)
    return (replace(found[0], bar=bar),) if len(found) == 1 else tuple(found)


def _stage_pane(subject: Subject, options: SceneOptions, stage: CurveRole) -> Scene:
    scene = _with_trunk(
        _curves_scene(subject, options, (stage,)), subject, stage, 1.0, options.scan_colours
    )
    skins = tuple(replace(skin, label="") for skin in scene.skins)
    return replace(scene, skins=skins, title=stage_names(subject)[stage])


def _with_trunk(
    scene: Scene, subject: Subject, stage: CurveRole, progress: float, painted: bool = False
) -> Scene:
    mesh, spine = subject.mesh(stage), subject.curves[stage]
    if mesh is None:
        return scene
    if painted and mesh.surface.colours is not None and (fine := subject.painted.mesh(stage)):
        subject, mesh = subject.painted, fine
    label = _trunk_label(subject, stage)
    if stage == "predicted":
        start = subject.mesh("before")
        assert start
        scene = replace(scene, notes=_illustration(subject))
        if progress < 1:
            mesh, label = start.towards(mesh, progress), f"Trunk, {progress:.0%} of the way"
            first, last = (subject.curves[each].resampled(_CURVE_POINTS) for each in STAGES[:2])
            spine = Curve(first + progress * (last - first))
    return _along(
        replace(scene, skins=(Skin(mesh, label=label, is_painted=painted),)),
        spine,
        bool(scene.labels),
    )


def _illustration(subject: Subject) -> tuple[str, ...]:
    assert subject.prediction
    origin = skin_origin(subject.prediction)
    return (ILLUSTRATION,) if origin in ("", _LEARNED) else (ILLUSTRATION, origin)


def _trunk_label(subject: Subject, stage: CurveRole) -> str:
    before, after = map(stage_words, subject.stages)
    return "Trunk, " + {"before": before, "predicted": "predicted", "after": after}[stage]


def _overlaid(
    scene: Scene, subject: Subject, _: SceneOptions, first: CurveRole, second: CurveRole
) -> Scene:
    skins = tuple(
        Skin(mesh, _TINTS[subject.colours[stage]], opacity, _trunk_label(subject, stage))
        for stage, opacity in ((second, 1.0), (first, 0.85))
        if (mesh := subject.mesh(stage))
    )
    notes = _illustration(subject) if "predicted" in (first, second) else ()
    return replace(scene, skins=skins, notes=notes)


def _by_distance(
    scene: Scene, subject: Subject, options: SceneOptions, reference: CurveRole, stage: CurveRole
) -> Scene:
    names, reach = stage_names(subject), options.distance_range
    scene = _with_trunk(scene, subject, stage, 1.0)
    bar = ColourBar("Distance (mm)", -reach, reach, _DIVERGING)
    distances = subject.distances(reference, stage)
    skin = replace(scene.skins[0], label="", values=distances, bar=bar)
    notes = [f"Trunk “{names[stage]}”: positive where it lies outside “{names[reference]}”"]
    if np.isnan(distances).any():
        notes.append("Pink: the other scan does not reach there")
    if "predicted" in (reference, stage):
        notes += _illustration(subject)
    # The tube would tint the skin off its colour bar.
    return replace(scene, skins=(skin,), tube=None, notes=tuple(notes))
