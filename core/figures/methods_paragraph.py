"""What was really done, in words for a paper's methods section. It names no ID and no file."""

from ..evaluation.evaluation import Evaluation
from ..evaluation.methods import MethodEntry
from ..evaluation.statistics import CONFIDENCE
from ..model.cohort import Cohort
from ..model.errors import InputError
from ..study.study import Study
from .plots.choices import listed

_REGISTRATIONS = {
    "l5": "moved so that L5 lay at the origin, without rotation",
    "rigid": "centred on its centroid, turned by the rotation that stands the chord of the "
    "patient's first curve upright",
}


def methods_paragraph(study: Study) -> str:
    """Only methods whose results are current are described."""
    if not any(study.result(method.key) for method in study.methods):
        raise InputError("No method has a current result to describe.", "Train the study first.")
    evaluation = study.evaluation
    sentences = [
        *_cohort(evaluation),
        *_preparation(evaluation),
        f"Methods: {'; '.join(map(_method, evaluation.methods))}.",
        *_testing(evaluation),
        *evaluation.notes,
        _software(study),
    ]
    return " ".join(sentences)


def _cohort(evaluation: Evaluation) -> list[str]:
    cohort, cases = evaluation.cohort, len(evaluation.dataset)
    patients = len(set(evaluation.dataset.groups.tolist()))
    whose = f" of {patients} patients" if patients != cases else ""
    first, second = cohort.stages
    sentences = [
        f"We studied {cases} {'synthetic ' * cohort.synthetic}cases{whose}, predicting each "
        f"back-valley curve (L5 to C7) at the stage “{second}” from that at the stage “{first}”.",
        _exclusions(cohort),
    ]
    visits = [visit for case in cohort.training for visit in (case.before, case.after) if visit]
    if unconfirmed := sum(not visit.confirmed for visit in visits):
        sentences.append(f"On {unconfirmed} of the curves, C7 and L5 were placed automatically.")
    return sentences


def _exclusions(cohort: Cohort) -> str:
    """Counts only: the reasons on record may quote IDs and files."""
    excluded = sum(case.exclusion is not None for case in cohort.cases)
    counts = {
        "excluded": excluded,
        "with no outcome": len(cohort) - len(cohort.training) - excluded,
        "left out at import": len(cohort.left_out),
    }
    parts = [f"{count} {why}" for why, count in counts.items() if count]
    return f"Further cases, not used: {listed(parts)}." if parts else "No case was excluded."


def _preparation(evaluation: Evaluation) -> list[str]:
    settings = evaluation.settings
    sentences = [
        f"Each curve was resampled to {settings.points} points evenly spaced along its arc, "
        f"{_REGISTRATIONS[settings.registration]}, and divided by the distance from L5 to C7 at "
        "the first stage (the span)."
    ]
    if settings.attributes:
        sentences.append(f"Further inputs were {listed(settings.attributes)}.")
    return sentences


def _method(entry: MethodEntry) -> str:
    spec = entry.spec
    values = spec.settings.model_dump(exclude_none=True)
    settings = [f"{name} = {value}" for name, value in values.items()]
    settings += ["with the span as a further input"] * spec.method.reads_length
    # A method that the user has renamed must still be recognisable.
    kind = [] if entry.label.startswith(spec.method.label) else [spec.method.label]
    details = ", ".join([*kind, *settings])
    return f"{entry.label} ({details})" if details else entry.label


def _testing(evaluation: Evaluation) -> list[str]:
    settings = evaluation.settings
    shuffled = settings.fold_count(len(evaluation.dataset)) is not None
    sentences = [
        f"Errors come from {evaluation.folds} cross-validation"
        f"{f' (seed {settings.seed})' * shuffled}; a patient's cases shared a fold, and "
        "everything was refitted and retuned in each fold.",
        "A case's error is the root mean square of the 3D distances between its predicted and "
        "true points, with both curves starting at one L5.",
        f"Intervals are {CONFIDENCE:.0%} expanded percentile bootstrap intervals over patients.",
    ]
    if len(evaluation.methods) > 1:
        sentences.append(
            "Methods were compared on the same folds by paired t-tests with Holm's correction; "
            "since folds share training cases, tests and intervals are approximate."
        )
    sentences.append(
        f"Prediction ranges were sized from held-out errors to hold {settings.coverage:.0%} of "
        "whole curves."
    )
    return sentences


def _software(study: Study) -> str:
    """As recorded with each result, not as installed now."""
    used: dict[str, dict[str, None]] = {}
    for method in study.evaluation.methods:
        for name, version in study.results[method.key].versions.items():
            if name != "cvxpy" or "solver=sdp" in method.text:
                used.setdefault(name, {})[version] = None
    programs = [f"{name} {' and '.join(versions)}" for name, versions in used.items()]
    return f"Software: {listed(programs)}."
