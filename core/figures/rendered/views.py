"""One patient in 3D: curves on the trunk, displacement, distance, and the predicted back."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from ...model.errors import InputError
from ..kind import Context, Drawn
from ..plots.choices import listed
from ..scenes.building import ILLUSTRATION, compared_stages, subject_scenes
from ..scenes.camera import Camera
from ..scenes.options import SceneOptions
from ..scenes.scene import Scene
from ..scenes.subject import Stage, Subject, stage_names
from .framing import uncropped
from .numbers import scene_table
from .options import DisplacementOptions, DistanceOptions, PredictedBackOptions

if TYPE_CHECKING:
    from matplotlib.figure import FigureBase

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


def draw_overlay(figure: "FigureBase", context: Context, options: SceneOptions) -> Drawn:
    subject = _subject(context, options.case, options.method)
    return _draw(figure, context, subject, options, "Back-valley curves")


def draw_displacement(
    figure: "FigureBase", context: Context, options: DisplacementOptions
) -> Drawn:
    subject = _subject(context, options.case, options.method)
    actual, predicted = options.towards != "predicted", options.towards != "actual"
    wanted: dict[Stage, bool] = {"after": actual, "predicted": predicted}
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
        arrow_range=options.colour_range or min(_rounded_up(longest), 500),
    )
    return _draw(figure, context, subject, layers, "Displacement of the back-valley curve")


def draw_distance(figure: "FigureBase", context: Context, options: DistanceOptions) -> Drawn:
    subject = _subject(context, options.case, options.method)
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
    reach = min(options.colour_range or _rounded_up(usual), 200)
    layers = layers.model_copy(update={"distance_range": reach})
    return _draw(figure, context, subject, layers, "Signed distance between two trunk surfaces")


def draw_predicted_back(
    figure: "FigureBase", context: Context, options: PredictedBackOptions
) -> Drawn:
    subject = _subject(context, options.case, options.method)
    require(subject, ["predicted"])
    layers = options.layers(surface="side by side", plumb_line=options.plumb)
    names = [stage_names(subject.cohort)[stage] for stage in subject.curves]
    return _draw(figure, context, subject, layers, f"The stages {listed(_quoted(names))}")


def require(subject: Subject, stages: Sequence[Stage]) -> None:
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


def _subject(context: Context, case_id: str | None, key: str | None) -> Subject:
    from .offscreen import start_renderer

    start_renderer()
    return Subject.of(context.forecaster, case_id, key, full=True)


def _draw(
    figure: "FigureBase", context: Context, subject: Subject, layers: SceneOptions, what: str
) -> Drawn:
    from .drawing import draw_scene

    scenes = whole_scenes(subject, layers)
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


def _rounded_up(mm: float) -> int:
    step = 5 if mm < 20 else 10
    return max(math.ceil(mm / step), 1) * step
