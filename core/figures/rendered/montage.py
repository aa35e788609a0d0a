"""Several patients in a grid, all at one scale."""

import math
from typing import TYPE_CHECKING

import numpy as np

from ...model.errors import InputError
from ...study.forecaster import error_mm
from ..kind import Context, Drawn
from ..scenes.subject import Subject
from .framing import TILE_ASPECT
from .numbers import scene_table
from .options import MAX_MONTAGE, MontageOptions
from .views import explained, seen, whole_scenes

if TYPE_CHECKING:
    from matplotlib.figure import FigureBase

_PICKED = {
    "best to worst": "at even steps from the smallest error to the largest",
    "best": "with the smallest errors",
    "worst": "with the largest errors",
    "first": "from the start of the cohort",
}


def draw(figure: "FigureBase", context: Context, options: MontageOptions) -> Drawn:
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


def aspect(options: MontageOptions) -> float:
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
