"""Training only what some figures, or a report, will show."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from ..model.progress import Progress, silent
from ..study.forecaster import Forecaster
from ..study.running import train
from ..study.saved_figures import Panel
from ..study.study import PAPER_METHOD, Study
from .kind import Options
from .kinds import kind_named, options_of, references, shows_patients


def trained_for(study: Study, panels: Iterable[Panel], progress: Progress = silent) -> Study:
    keys: set[str] = set()
    surfaces = False
    for panel in panels:
        options = options_of(panel)
        bends = _shows_predicted_trunk(panel.kind, options)
        keys |= _methods(study, panel.kind, options, bends)
        surfaces |= bends
    return trained(study, keys, progress, surfaces=surfaces)


def trained(study: Study, keys: Collection[str], progress: Progress, *, surfaces: bool) -> Study:
    """The other methods stay as they are, trained or not."""
    wanted = study.with_methods([method for method in study.methods if method.key in keys])
    done = train(wanted, progress, surfaces=surfaces)
    return replace(study, results={**study.results, **done.results}, rotations=done.rotations)


def _methods(study: Study, kind: str, options: Options, bends: bool) -> set[str]:
    chosen = [value for _, value in references(options, "method")]
    if kind == "similar":
        # It has no choice of method: the learned metric finds the neighbours.
        chosen = [None]
    every = {method.key for method in study.methods}
    if () in chosen or not every:
        return every
    several = [key for value in chosen if isinstance(value, tuple) for key in value]
    named = {*several, *(value for value in chosen if isinstance(value, str))}
    if several or None not in chosen:
        return named
    if shows_patients(kind_named(kind)) and kind != "similar":
        values = options.model_dump()
        actual_only = values.get("towards") == "actual" or kind == "distance"
        return {Forecaster(study).default_key} if bends or not actual_only else set()
    if len(chosen) > 1:
        # A plot of one method against another fills its gaps in the study's order.
        spare = [method.key for method in study.methods if method.key not in named]
        return named | set(spare[: chosen.count(None)])
    learned = study.first_of_kind(PAPER_METHOD)
    return {learned.key} if learned else every


def _shows_predicted_trunk(kind: str, options: Options) -> bool:
    """Its rib hump is turned by a model of its own, which reads every surface to learn."""
    values = options.model_dump()
    surface = values.get("surface", kind)
    if surface in ("overlaid", "distance"):
        return "predicted" in values["pair"]
    return surface in ("predicted", "side by side", "predicted-back", "side-by-side")
