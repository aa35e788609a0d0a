"""What counts as a change in this study: by its own repeat scans, or else by the defaults."""

import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from ..evaluation.repeatability import LEAST_PAIRS, measure_visit, repeatability
from ..geometry.measures import Measure
from ..model.cohort import Cohort, Visit
from ..model.errors import BackvalleyError
from ..model.stages import Task
from ..outcomes import OUTCOMES, all_measures
from ..outcomes.topography import TopographyOutcome
from ..runtime.progress import Progress, silent
from .surface_records import visit_key


def repeat_pairs(cohort: Cohort, stages: Task) -> list[tuple[Visit, Visit]]:
    """The patients' visits at two stages, but none that is excluded, unsure or one file twice."""
    cases = (each.case(stages) for each in cohort.patients if each.exclusion is None)
    return [
        (case.before, case.after)
        for case in cases
        if case and case.after and not case.waits
        if set(case.before.recordings).isdisjoint(case.after.recordings)
    ]


def measures_of(cohort: Cohort, progress: Progress = silent) -> dict[str, Measure]:
    """Every measure by its key, with the cohort's own smallest detectable change if it has one.

    This reads the repeat scans that are not yet on record in `cohort.repeats`, and adds them.
    """
    measures, repeats = all_measures(), cohort.repeats
    if repeats is None:
        return measures
    outcome, known = OUTCOMES[TopographyOutcome.key], dict(repeats.measured)
    pairs = [{visit_key(v, outcome): v for v in p} for p in repeat_pairs(cohort, repeats.stages)]
    visits = {key: visit for pair in pairs for key, visit in pair.items()}
    for done, key in enumerate(todo := [key for key in visits if key not in known]):
        progress(done, len(todo), "Measuring the repeat scans")
        # A file that has moved has its own notice, and counts once it is found.
        with suppress(BackvalleyError):
            values = measure_visit(visits[key]).items()
            known[key] = repeats.measured[key] = {k: v for k, v in values if math.isfinite(v)}
    for key in known.keys() - visits.keys():
        repeats.measured.pop(key, None)
    unseen = dict.fromkeys(measures, math.nan)
    own = repeatability([(unseen | known.get(a, {}), unseen | known.get(b, {})) for a, b in pairs])
    return measures | {
        key: replace(measures[key], smallest_change=each.smallest_change, repeat_pairs=each.pairs)
        for key, each in own.items()
        if each.pairs >= LEAST_PAIRS
    }


def limits_source(measures: Iterable[Measure]) -> str:
    """Where these measures' smallest detectable changes come from, to follow "by"."""
    limited = [each for each in measures if each.smallest_change]
    counts = sorted({each.repeat_pairs for each in limited} - {0})
    if not counts:
        return "the defaults"
    pairs = " to ".join(map(str, dict.fromkeys([counts[0], counts[-1]])))
    own, rest = (
        f"this study's {pairs} pairs of repeat scans",
        [each.label.lower() for each in limited if not each.repeat_pairs],
    )
    return f"{own}, and by the default for {', '.join(rest)}" if rest else own
