"""Training only what some figures, or a report, will show."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from ..runtime.progress import Progress, silent
from ..study.forecaster import Forecaster
from ..study.running import train
from ..study.saved_figures import Panel
from ..study.study import PAPER_METHOD, Study
from .base import Needs, Options
from .registry import kind_named, options_of, references


def trained_for(study: Study, panels: Iterable[Panel], progress: Progress = silent) -> Study:
    keys: set[str] = set()
    surfaces = False
    for panel in panels:
        options, declared = options_of(panel), kind_named(panel.kind).needs
        needs = declared if isinstance(declared, Needs) else declared(options)
        keys |= _methods(study, options, needs)
        surfaces |= needs.predicted_trunk
    return trained(study, keys, progress, surfaces=surfaces)


def trained(study: Study, keys: Collection[str], progress: Progress, *, surfaces: bool) -> Study:
    """The other methods stay as they are, trained or not."""
    wanted = study.with_methods([method for method in study.methods if method.key in keys])
    done = train(wanted, progress, surfaces="all" if surfaces else False)
    return replace(study, results={**study.results, **done.results})


def _methods(study: Study, options: Options, needs: Needs) -> set[str]:
    chosen = [value for _, value in references(options, "method")]
    several = [key for value in chosen if isinstance(value, tuple) for key in value]
    named = {*several, *(value for value in chosen if isinstance(value, str))}
    spare = [method.key for method in study.methods if method.key not in named]
    if several or (chosen and all(chosen)) or not spare or needs.methods == "none":
        return named
    if needs.methods == "recommended":
        return {Forecaster(study).default_key}
    if needs.methods == "metric" and (learned := study.first_of_kind(PAPER_METHOD)):
        return {learned.key}
    return named.union(spare[: chosen.count(None)] if needs.methods == "next" else spare)
