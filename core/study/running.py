"""Bringing a study's results up to date, computing only what changed."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from importlib.metadata import version

import numpy as np

from ..evaluation.dataset import require_kind
from ..evaluation.evaluation import Evaluation, folds_for, held_out_for
from ..evaluation.fitting import fit_state
from ..evaluation.methods import MethodEntry
from ..evaluation.rotation import learn_rotation, rotation_inputs
from ..evaluation.workers import run_tasks
from ..model.arrays import Floats
from ..model.cohort import Visit
from ..model.errors import BackvalleyError
from ..model.levels import LEVELS
from ..model.progress import Progress, silent
from .results import MethodResult, RotationResult
from .study import Study
from .surface_records import visit_key

_VISITS_PER_TASK = 8


def train(study: Study, progress: Progress = silent, *, surfaces: bool = True) -> Study:
    """The study with every result current. `surfaces=False` leaves out the rib hump's model."""
    require_kind(study, Study, "Study(cohort) makes one")
    while study.pending:
        method = study.pending[0]
        study = study.with_result(method.key, run_method(study, method, progress))
    if surfaces and study.needs_rotations:
        study = replace(study, rotations=run_rotations(study, progress))
    return study


def evaluation_of(study: Study, progress: Progress = silent) -> Evaluation:
    """Every method's held-out results, without the final fits that only new patients need."""
    results = dict(study.evaluation.results)
    for method in study.pending:
        folds = folds_for(study.dataset, study.settings)
        results[method.key] = held_out_for(method, study.dataset, folds, progress)
    return replace(study.evaluation, methods=study.methods, results=results)


def run_method(study: Study, method: MethodEntry, progress: Progress = silent) -> MethodResult:
    held_out = held_out_for(
        method, study.dataset, folds_for(study.dataset, study.settings), progress
    )
    (state,) = run_tasks(
        [partial(fit_state, method.spec, study.dataset)],
        lambda *_: progress(1, 1, f"{method.label}: fitting on all cases"),
    )
    return MethodResult(study.fingerprint, method.text, held_out, state, _versions())


def run_rotations(study: Study, progress: Progress = silent) -> RotationResult:
    known = study.rotations.measured if study.rotations else {}
    measured = {key: known[key] for key in study.basis.scanned_visits if key in known}
    todo = [visit for key, visit in study.basis.scanned_visits.items() if key not in known]
    tasks = [
        partial(_measure_readable, todo[start : start + _VISITS_PER_TASK])
        for start in range(0, len(todo), _VISITS_PER_TASK)
    ]
    for found in run_tasks(tasks, progress, "Measuring the surfaces"):
        measured |= found

    def profile(visit: Visit | None) -> Floats:
        unknown = np.full(len(LEVELS), np.nan)
        return measured.get(visit_key(visit), unknown) if visit else unknown

    cases = study.cohort.training
    inputs = np.array([rotation_inputs(c.before.curve, profile(c.before)) for c in cases])
    changes = np.array([profile(case.after) - profile(case.before) for case in cases])
    folds = folds_for(study.dataset, study.settings)
    learning = partial(learn_rotation, inputs, changes, study.dataset.groups, folds)
    ((model, held_out),) = run_tasks([learning], progress, "Learning how the rib hump changes")
    return RotationResult(study.basis.rotation_fingerprint, measured, held_out, model)


def measure_rotation(visit: Visit) -> Floats | None:
    """None where the visit has no surface, or its file cannot be read just now."""
    from ..geometry.surface_rotation import surface_rotation

    try:
        return surface_rotation(visit.surface.load(), visit.curve) if visit.surface else None
    except BackvalleyError:
        return None


def _measure_readable(visits: Sequence[Visit]) -> dict[str, Floats]:
    found = {visit_key(visit): measure_rotation(visit) for visit in visits}
    return {key: rotation for key, rotation in found.items() if rotation is not None}


@cache
def _versions() -> dict[str, str]:
    return {
        name: version(name) for name in ("backvalley", "numpy", "scipy", "scikit-learn", "cvxpy")
    }
