"""Bringing a study's results up to date, computing only what changed."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from importlib.metadata import version
from itertools import product

import numpy as np

from ..evaluation.calibration import measure_bias
from ..evaluation.cross_validation import HeldOut
from ..evaluation.dataset import require_kind
from ..evaluation.evaluation import Evaluation, folds_for, held_out_for
from ..evaluation.fitting import fit_state
from ..evaluation.methods import MethodEntry
from ..evaluation.surfaces import SurfaceEvaluation
from ..evaluation.workers import run_tasks
from ..model.arrays import Floats
from ..model.cohort import Visit
from ..outcomes import OUTCOMES
from ..outcomes.outcome import Outcome, observe
from ..outcomes.surface import SURFACE
from ..runtime.progress import Progress, silent
from .results import Result, result_key
from .study import Study, Surfaces
from .surface_records import visit_key

_VISITS_PER_TASK = 8


def train(study: Study, progress: Progress = silent, *, surfaces: Surfaces = True) -> Study:
    """The study with every method's curves current, and the recommended method's surfaces.

    `surfaces="all"` trains every method on surfaces too. False skips what reads a scan, unless the
    settings make scans an input.
    """
    require_kind(study, Study, "Study(cohort) makes one")
    while entry := next(study.untrained(surfaces=surfaces), None):
        study = study.with_result(entry.key, run_method(study, entry, progress))
    return study


def evaluation_of(study: Study, progress: Progress = silent) -> Evaluation:
    """Every method's held-out results, without the final fits that only new patients need."""
    if (first := next(study.untrained(surfaces=False), None)) and first.key == result_key(SURFACE):
        study = study.with_result(first.key, run_method(study, first, progress))
    results = dict(study.evaluation.results)
    for method in study.pending:
        folds = folds_for(study.dataset, study.settings)
        results[method.key] = held_out_for(method, study.dataset, folds, progress)
    return replace(study.evaluation, methods=study.methods, results=results)


def evaluate_surfaces(study: Study, progress: Progress = silent) -> SurfaceEvaluation:
    """Held-out backs from each of the study's methods, and from `mean` and `no-change`."""
    require_kind(study, Study, "Study(cohort) makes one")
    return with_surfaces_scored(study, progress).surface_evaluation


def with_surfaces_scored(study: Study, progress: Progress = silent) -> Study:
    """With both baselines, and all that its `surface_evaluation` needs."""
    study.require_scans()
    return train(study.with_baselines(), progress, surfaces="all")


def run_method(study: Study, entry: MethodEntry, progress: Progress = silent) -> Result:
    """Cross-validate and fit one of the study's methods, or of its further outcomes."""
    dataset, observed, rows = study.dataset, {}, None
    folds, fingerprint = folds_for(dataset, study.settings), study.fingerprint_for(entry.key)
    if outcome := study.outcome_of(entry.key):
        ids = dataset.ids
        if entry.key in study.surface_methods:
            dataset = study.surface_dataset
        else:
            observed = _observe_all(study, outcome, progress)
            dataset = study.dataset_for(outcome, observed)
        rows = np.array([dataset.rows.get(each, -1) for each in ids])
        folds = [kept for fold in folds if len(kept := rows[fold][rows[fold] >= 0])]
        if len(np.unique(dataset.groups)) < outcome.least_patients or len(folds) < 2:
            none = np.empty((0, 0))
            held_out = HeldOut(none, none.astype(int), none, none.ravel(), none.ravel())
            return Result(fingerprint, entry.text, held_out, {}, _versions(), {}, observed)
    held_out = held_out_for(entry, dataset, folds, progress)
    if rows is not None:
        held_out = held_out.subset(rows)
        held_out.predictions[rows < 0] = np.nan
    if outcome is SURFACE:
        held_out = replace(held_out, predictions=held_out.predictions.astype(np.float16))
    bias = measure_bias(dataset, entry.spec, progress)
    (state,) = run_tasks(
        [partial(fit_state, entry.spec, dataset)],
        lambda *_: progress(1, 1, f"{entry.label}: fitting on all cases"),
    )
    return Result(fingerprint, entry.text, held_out, state, _versions(), bias, observed)


def _observe_all(study: Study, outcome: Outcome, progress: Progress) -> dict[str, Floats]:
    """Outcomes that measure a scan are observed together, so that it is read once for them all."""
    seen, visits = study.training_set.seen, study.training_set.visits_showing(outcome)
    known = {**seen.pop(outcome.key, {}), **study.observed(outcome)}
    observed = {key: known[key] for key in visits if key in known}
    todo = [visit for key, visit in visits.items() if key not in known]
    kin = [each for each in OUTCOMES.values() if each.needs_surface and each.measures]
    together = kin[kin.index(outcome) :] if outcome in kin else [outcome]
    tasks = [
        partial(_observe_some, together, todo[start : start + _VISITS_PER_TASK])
        for start in range(0, len(todo), _VISITS_PER_TASK)
    ]
    for found in run_tasks(tasks, progress, f"{outcome.label}: measuring the backs"):
        for key, each in found.items():
            (observed if key == outcome.key else seen.setdefault(key, {})).update(each)
    return observed


def _observe_some(
    outcomes: Sequence[Outcome], visits: Sequence[Visit]
) -> dict[str, dict[str, Floats]]:
    found: dict[str, dict[str, Floats]] = {outcome.key: {} for outcome in outcomes}
    for visit, outcome in product(visits, outcomes):
        if (observed := observe(outcome, visit)) is not None:
            found[outcome.key][visit_key(visit, outcome)] = observed
    return found


@cache
def _versions() -> dict[str, str]:
    return {
        name: version(name) for name in ("backvalley", "numpy", "scipy", "scikit-learn", "cvxpy")
    }
