"""The way from the back as it was to the back as predicted, as a looping animation."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from matplotlib.figure import FigureBase
from PIL import Image

from ...model.errors import InputError
from ...runtime.files import replacing
from ...runtime.progress import Progress, silent
from ...study.forecaster import Forecaster
from ..scenes.building import ILLUSTRATION, SceneOptions
from ..scenes.drawing import draw_scene
from ..scenes.patient_figures import require, whole_scenes
from ..scenes.subject import CurveRole, Subject, stage_names
from .drawing import Drawing, picture
from .journals import JOURNALS, Page

_PAGE = Page(JOURNALS["plos"], 100, 128, 180)
_STEPS = 16
_FRAME_MS, _PAUSE_MS = 70, 900


def write_animation(
    forecaster: Forecaster, layers: SceneOptions, path: Path, progress: Progress = silent
) -> None:
    """GIF or WebP. If `layers` show the true outcome's trunk, it goes on to that one."""
    if path.suffix.lower() not in (".gif", ".webp"):
        raise InputError(
            "This name does not end in an animation format.", "Use .gif or .webp.", path
        )
    subject = Subject.of(forecaster, layers.case, layers.method)
    require(subject, ["predicted"])
    shares = (1 - np.cos(np.linspace(0, np.pi, _STEPS + 1))) / 2
    frames = []
    for done, share in enumerate(shares.tolist()):
        progress(done, len(shares), "Drawing the animation")
        frames.append(_frame(subject, layers, "predicted", share))
    pauses = {0, _STEPS}
    if layers.surface == "after" and subject.case.after:
        # Two scans share no vertices, so one fades into the other.
        start, end = frames[-1], _frame(subject, layers, "after", 1.0)
        frames += [Image.blend(start, end, share) for share in shares[2::2].tolist()]
        pauses.add(len(frames) - 1)
    durations = [_PAUSE_MS if place in pauses else _FRAME_MS for place in range(len(frames))]
    if path.suffix.lower() == ".gif":
        frames = _in_one_palette(frames)
    there_and_back = [*range(1, len(frames)), *range(len(frames) - 2, 0, -1)]
    with replacing(path) as scratch:
        frames[0].save(
            scratch,
            save_all=True,
            append_images=[frames[place] for place in there_and_back],
            duration=[durations[place] for place in (0, *there_and_back)],
            loop=0,
            quality=90,
        )


def _frame(subject: Subject, layers: SceneOptions, stage: CurveRole, share: float) -> Image.Image:
    look, names = _PAGE.journal.look, stage_names(subject.cohort)
    (scene,) = whole_scenes(
        subject, layers.model_copy(update={"surface": stage, "progress": share})
    )
    if not scene.skins and stage == "predicted":
        # With no trunk to bend, the predicted curve itself makes the journey.
        lines = {line.label: line for line in scene.lines}
        if moving := lines.get(names["predicted"]):
            start = subject.curves["before"].resampled(len(moving.points))
            lines[moving.label] = replace(moving, points=start + share * (moving.points - start))
        scene = replace(scene, lines=tuple(lines.values()))
    title = {0.0: names["before"], 1.0: names[stage]}.get(
        share, f"{names['before']} → {names[stage]}"
    )
    # The same note and legend on every frame keep the picture from jumping.
    skins = tuple(replace(skin, label="") for skin in scene.skins)
    scene = replace(scene, title=title, skins=skins, notes=(ILLUSTRATION,) if skins else ())

    def draw(figure: FigureBase) -> None:
        draw_scene(figure.add_subplot(), scene, layers, look)

    return picture(Drawing(_PAGE, draw, subject.synthetic), _PAGE.dpi)[0]


def _in_one_palette(frames: list[Image.Image]) -> list[Image.Image]:
    """With a palette for each frame, still areas would flicker."""
    samples = np.hstack([np.asarray(frames[place]) for place in (0, len(frames) // 2, -1)])
    samples = samples.reshape(-1, 3)[::5]
    # As one number each: sorting rows is slow, and holds up every other thread.
    packed = samples @ np.array([1 << 16, 1 << 8, 1])
    _, first, counts = np.unique(packed, return_index=True, return_counts=True)
    # Each colour counts by its logarithm, or the skin would leave none for the thin curves.
    samples = samples[first].repeat(np.log2(counts + 1).astype(int) ** 2, axis=0)[None]
    palette = Image.fromarray(samples).quantize(255, Image.Quantize.MEDIANCUT)
    frames = [frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames]
    # The nearest entry to white is a light grey, which would show as a box on a slide.
    entries = np.array(frames[0].getpalette(), np.uint8).reshape(-1, 3)
    entries[np.asarray(frames[0])[0, 0]] = 255
    for frame in frames:
        frame.putpalette(entries.tobytes())
    return frames
