"""Patients in 3D figures: curves on the trunk, displacement, distance, prediction and montage."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Literal

import numpy as np
from pydantic import Field

from ...model.arrays import Floats
from ...model.errors import InputError
from ...model.table import Cell, Table
from ...study.forecaster import error_mm
from ..base import Context, Drawn, Options, refers_to
from ..plots.choices import listed, optional
from .building import ILLUSTRATION, Pair, SceneOptions, compared_stages, rounded_up, subject_scenes
from .camera import TILE_ASPECT, Camera, uncropped
from .scene import Scene
from .subject import CurveRole, Subject, stage_names

if TYPE_CHECKING:
    from matplotlib.figure import FigureBase


MAX_MONTAGE = 36

Trunk = Annotated[
    Literal["before", "predicted", "after", "none"],
    Field(title="Surface", description="The trunk that the curves lie on."),
]
Levels = Annotated[bool, Field(title="Level labels")]
TubeOption = Annotated[
    bool, Field(title="Range", description="The tube around the predicted curve.")
]
Reach = Annotated[
    float | None,
    Field(ge=1, le=500, title="Colour range (mm)", description="Where the colour bar ends."),
]

# Unless a magnification is set, the longest arrow is drawn up to this long.
_ARROW_MM = 100
_SIDES = {
    "back": "behind",
    "front": "the front",
    "left": "the left",
    "right": "the right",
    "top": "above",
    "bottom": "below",
}

_PICKED = {
    "best to worst": "at even steps from the smallest error to the largest",
    "best": "with the smallest errors",
    "worst": "with the largest errors",
    "first": "from the start of the cohort",
}

_HEADER = ("case", "part", "x_mm", "y_mm", "z_mm", "value_mm", "dx_mm", "dy_mm", "dz_mm")


class Predicting(Camera):
    method: str | None = optional(
        refers_to("method", "Method", "What makes the prediction."), "Recommended"
    )

    def layers(self, **switched: object) -> SceneOptions:
        shared = self.model_dump(include=set(SceneOptions.model_fields), exclude_none=True)
        return SceneOptions.model_validate(shared | {"plumb_line": False} | switched)


class Patient(Options):
    case: str | None = optional(refers_to("case", "Case", "The patient shown."), "The first")


class DisplacementOptions(Predicting, Patient):
    towards: Literal["actual", "predicted", "both"] = Field(
        "actual", title="Arrows", description="To the true outcome, to the prediction, or both."
    )
    surface: Trunk = "after"
    magnification: float | None = Field(
        None, ge=1, le=10, title="Magnification", description="The legend states it."
    )
    colour_range: Reach = None
    levels: Levels = True
    # From straight behind, a shift forwards or back would not show.
    turn: float = Field(25.0, ge=-180, le=180, title="Turn (°)", description="About the vertical.")


class DistanceOptions(Predicting, Patient):
    pair: Pair = Field(
        "before and after",
        title="Compare",
        description="The second trunk is coloured by its distance from the first.",
    )
    visits: tuple[str, ...] = refers_to(
        "stage", "Visits", "Any two, which take the place of before and after.", ()
    )
    colour_range: Reach = None
    levels: Levels = False


class PredictedBackOptions(Predicting, Patient):
    tube: TubeOption = True
    plumb: bool = Field(True, title="Plumb line", description="The vertical through L5.")
    levels: Levels = False


class MontageOptions(Predicting):
    count: int = Field(6, ge=1, le=MAX_MONTAGE, title="How many")
    pick: Literal["best to worst", "best", "worst", "first"] = Field(
        "best to worst",
        title="Pick",
        description="By the method's error. Best to worst takes even steps through all cases.",
    )
    surface: Trunk = "before"
    predicted: bool = Field(True, title="Predicted curve")
    tube: TubeOption = False
    cases: tuple[str, ...] = refers_to("case", "Own pick", "These cases, in place of a rule.", ())


def draw_overlay(figure: "FigureBase", context: Context, options: SceneOptions) -> Drawn:
    subject = subject_of(context, options.case, options.method).between(options.visits)
    return _draw(figure, context, subject, options, "Back-valley curves")


def draw_displacement(
    figure: "FigureBase", context: Context, options: DisplacementOptions
) -> Drawn:
    subject = subject_of(context, options.case, options.method)
    actual, predicted = options.towards != "predicted", options.towards != "actual"
    wanted: dict[CurveRole, bool] = {"after": actual, "predicted": predicted}
    ends = [stage for stage, on in wanted.items() if on]
    require(subject, ends)
    start = subject.curves["before"].resampled(100)
    longest = max(
        np.linalg.norm(subject.curves[end].resampled(100) - start, axis=1).max() for end in ends
    )
    layers = options.layers(
        after=actual,
        predicted=predicted,
        tube=False,
        actual_arrows=actual,
        predicted_arrows=predicted,
        magnification=options.magnification or min(max(_ARROW_MM // max(longest, 1), 1), 5),
        arrow_range=options.colour_range or min(rounded_up(longest), 500),
    )
    return _draw(figure, context, subject, layers, "Displacement of the back-valley curve")


def draw_distance(figure: "FigureBase", context: Context, options: DistanceOptions) -> Drawn:
    subject = subject_of(context, options.case, options.method).between(options.visits)
    layers = options.layers(
        surface="distance", before=False, after=False, predicted=False, tube=False
    )
    pair = compared_stages(subject, layers)
    if pair is None or " and ".join(pair) != options.pair:
        if "predicted" in options.pair:
            require(subject, ["predicted"])
        raise InputError(
            f"Case {subject.cohort.number(subject.case.id)} lacks a surface for this comparison.",
            "Choose a case with both surfaces, or the overlay, which needs only curves.",
        )
    if not all(map(subject.mesh, pair)):
        raise next(iter(subject.problems.values()))
    sizes = np.abs(subject.distances(*pair))
    usual = np.nanquantile(sizes, 0.98) if np.isfinite(sizes).any() else 0.0
    reach = min(options.colour_range or rounded_up(usual), 200)
    layers = layers.model_copy(update={"distance_range": reach})
    return _draw(figure, context, subject, layers, "Signed distance between two trunk surfaces")


def draw_predicted_back(
    figure: "FigureBase", context: Context, options: PredictedBackOptions
) -> Drawn:
    subject = subject_of(context, options.case, options.method)
    require(subject, ["predicted"])
    layers = options.layers(surface="side by side", plumb_line=options.plumb)
    names = [stage_names(subject.cohort)[stage] for stage in subject.curves]
    return _draw(figure, context, subject, layers, f"The stages {listed(_quoted(names))}")


def require(subject: Subject, stages: Sequence[CurveRole]) -> None:
    if "predicted" in stages and subject.prediction is None:
        raise InputError("There is no current prediction.", "Train the study first.")
    if "after" in stages and subject.case.after is None:
        number = subject.cohort.number(subject.case.id)
        raise InputError(f"Case {number} has no outcome yet.", "Show the prediction instead.")


def whole_scenes(subject: Subject, layers: SceneOptions) -> tuple[Scene, ...]:
    """The window goes on without a trunk that cannot be read, but a figure must not."""
    scenes = subject_scenes(subject, layers)
    for problem in subject.problems.values():
        raise problem
    return scenes


def seen(camera: Camera) -> str:
    turned = [
        f"{verb} {abs(angle):.0f}°"
        for verb, angle in (("turned", camera.turn), ("tilted", camera.tilt))
        if round(angle)
    ]
    return f"seen from {_SIDES[camera.view]}" + (f" ({listed(turned)})" if turned else "")


def explained(scenes: Sequence[Scene]) -> list[str]:
    """Sentences on what the legend has no room to say."""
    sentences = ["All stages share L5."]
    for scene in scenes:
        if scene.tube:
            sentences.append(
                f"The tube ({scene.tube.label}) holds that share of patients' whole true curves."
            )
        for arrows in scene.arrows:
            length = f"{arrows.magnification:g} times " if arrows.magnification != 1 else ""
            sentences.append(f"Arrows are drawn at {length}their true length.")
        if scene.labels:
            sentences.append("Vertebral levels are approximate.")
        sentences += [f"{note}." for note in scene.notes]
    return list(dict.fromkeys(sentences))


def subject_of(context: Context, case_id: str | None, key: str | None) -> Subject:
    from .offscreen import start_renderer

    start_renderer()
    return Subject.of(context.forecaster, case_id, key, full=True)


def _draw(
    figure: "FigureBase", context: Context, subject: Subject, layers: SceneOptions, what: str
) -> Drawn:
    return draw_scenes(figure, context, subject, whole_scenes(subject, layers), layers, what)


def draw_scenes(
    figure: "FigureBase",
    context: Context,
    subject: Subject,
    scenes: Sequence[Scene],
    layers: SceneOptions,
    what: str,
) -> Drawn:
    from .drawing import draw_scene

    scenes = tuple(_with_thin_curves(scene) if scene.arrows else scene for scene in scenes)
    draw_scene(figure.add_subplot(), uncropped(scenes, layers), layers, context.look)
    number = subject.cohort.number(subject.case.id)
    sentences = [f"{what} of case {number}, {seen(layers)}."]
    prediction = subject.prediction
    predicts = layers.predicted or layers.tube or layers.predicted_arrows
    if prediction and (predicts or any(ILLUSTRATION in scene.notes for scene in scenes)):
        fit = ", fitted without this patient" if prediction.held_out else ""
        sentences.append(f"Prediction: {prediction.method}{fit}.")
    caption = " ".join([*sentences, *explained(scenes)])
    return Drawn(scene_table([(number, scene) for scene in scenes]), caption)


def _with_thin_curves(scene: Scene) -> Scene:
    """Curves are drawn over the arrows, and would hide the short ones."""
    return replace(
        scene, lines=tuple(replace(line, width=0.6 * line.width) for line in scene.lines)
    )


def _quoted(names: Sequence[str]) -> list[str]:
    return [f"“{name}”" for name in names]


def draw_montage(figure: "FigureBase", context: Context, options: MontageOptions) -> Drawn:
    from .drawing import draw_tiles
    from .offscreen import start_renderer

    start_renderer()
    ids, cohort = _picked(context, options), context.study.cohort
    layers, scenes, titles, method = options.layers(levels=False), [], [], None
    for case_id in ids:
        # A tile is far smaller than a screen, and many full scans would not fit in memory.
        subject = Subject.of(context.forecaster, case_id, options.method)
        scenes.append(whole_scenes(subject, layers)[0])
        titles.append([context.case_name(case_id)])
        if options.predicted and subject.prediction:
            method, error = subject.prediction.method, error_mm(subject.case, subject.prediction)
            titles[-1].append("no outcome" if error is None else f"{error:.1f} mm")
    draw_tiles(figure, scenes, titles, options, context.look)
    rule = "" if options.cases else f" {_PICKED[options.pick]}"
    sentences = [f"Back-valley curves of {len(ids)} cases{rule}, {seen(options)} at one scale."]
    if method:
        sentences.append(
            f"Under each name is the RMS distance from the held-out prediction ({method}) "
            "to the true curve."
        )
    table = scene_table(list(zip(map(cohort.number, ids), scenes, strict=True)))
    return Drawn(table, " ".join([*sentences, *explained(scenes)]))


def montage_aspect(options: MontageOptions) -> float:
    count = len(options.cases) or options.count
    columns = min(count, math.ceil(math.sqrt(1.4 * count)))
    return 0.1 + TILE_ASPECT * math.ceil(count / columns) / columns


def _picked(context: Context, options: MontageOptions) -> list[str]:
    study = context.study
    if len(options.cases) > MAX_MONTAGE:
        raise InputError(f"A montage holds at most {MAX_MONTAGE} cases.", "Choose fewer.")
    if options.cases:
        return list(dict.fromkeys(options.cases))
    if not study.cohort.cases:
        raise InputError("The study has no cases.", "Import a cohort, or open the demo.")
    if options.pick == "first":
        return [case.id for case in study.cohort.cases[: options.count]]
    key = options.method or context.forecaster.default_key
    if study.result(key) is None:
        raise InputError("Picking by error needs a result.", "Train the study, or pick the first.")
    ranked = np.argsort(study.evaluation.case_errors(key, "mm"), kind="stable")
    count = min(options.count, len(ranked))
    # One case stands for the middle, not for the best.
    steps = np.linspace(0, 1, count) if count > 1 else np.array([0.5])
    rows = {
        "best": ranked[:count],
        "worst": ranked[::-1][:count],
        "best to worst": ranked[np.round(steps * (len(ranked) - 1)).astype(int)],
    }[options.pick]
    return [study.dataset.ids[row] for row in rows]


def scene_table(scenes: Sequence[tuple[int, Scene]]) -> Table:
    """Each scene comes with its case's number. A value is a radius, a length or a distance."""
    rows: list[list[Cell]] = [
        [number, part, *values]
        for number, scene in scenes
        for part, block in _blocks(scene)
        for values in block.round(4).tolist()
    ]
    width = max(map(len, rows), default=5)
    return Table(_HEADER[:width], [row + [None] * (width - len(row)) for row in rows])


def _blocks(scene: Scene) -> Iterator[tuple[str, Floats]]:
    for line in scene.lines:
        if line.colour:
            yield line.label, line.points
    if scene.tube:
        yield scene.tube.label, np.column_stack([scene.tube.points, scene.tube.radius])
    for arrows in scene.arrows:
        lengths = np.linalg.norm(arrows.vectors, axis=1)
        yield arrows.label, np.column_stack([arrows.starts, lengths, arrows.vectors])
    for skin in scene.skins:
        if skin.bar and skin.values is not None:
            vertices = skin.mesh.surface.vertices
            yield skin.bar.title, np.column_stack([vertices, skin.values]).astype(float)
