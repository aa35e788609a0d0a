"""What was really done, in words for a paper's methods section. It names no ID and no file."""

from ...evaluation.evaluation import Evaluation
from ...evaluation.methods import MethodEntry, new_entry
from ...evaluation.ranges import cases_needed
from ...evaluation.statistics import CONFIDENCE
from ...learn.method import split_text
from ...model.cohort import Cohort
from ...model.errors import InputError
from ...study.study import Study
from ..plots.choices import listed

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
        *map(_method, evaluation.methods),
        *_testing(evaluation),
        *_analyses(study),
        *evaluation.notes,
        _software(study),
    ]
    return " ".join(sentences)


def _cohort(evaluation: Evaluation) -> list[str]:
    cohort, cases = evaluation.cohort, len(evaluation.dataset)
    patients = evaluation.patients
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
    unsure = sum(case.waits and case.exclusion is None for case in cohort.cases)
    counts = {
        "excluded": excluded,
        "with an unsure curve that nobody had checked": unsure,
        "with no outcome": len(cohort) - len(cohort.training) - excluded - unsure,
        "left out at import": sum(not each.stage for each in cohort.left_out),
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
    if settings.surface_input:
        sentences.append("Principal components of the surface at that stage were inputs too.")
    return sentences


def _method(entry: MethodEntry) -> str:
    if entry.unavailable:
        return f"{entry.label} ({entry.text}) was added by the user."
    spec = entry.spec
    values = spec.settings.model_dump(exclude_none=True, exclude={"average"})
    does = spec.description[:1].lower() + spec.description[1:]
    settings = [f"{name} = {value}" for name, value in values.items()]
    settings += ["with the span as a further input"] * spec.reads_length
    # A method that the user has renamed must still be recognisable.
    kind = [] if entry.label == new_entry(entry.text).label else [spec.label]
    details = ", ".join([*kind, *settings])
    return f"{entry.label} ({details}) {does}" if details else f"{entry.label} {does}"


def _testing(evaluation: Evaluation) -> list[str]:
    settings, methods = evaluation.settings, evaluation.methods
    shuffled = settings.fold_count(len(evaluation.dataset)) is not None
    tuned = [m.label for m in methods if not m.unavailable and m.spec.tunes_itself]
    said = {
        f"Errors come from {evaluation.folds} cross-validation"
        f"{f' (seed {settings.seed})' * shuffled}; a patient's cases shared a fold, and whatever a "
        "method learned came from that fold's training cases alone.": True,
        f"{listed(tuned)} set the strength of regularisation from those cases too.": tuned,
        "A case's error is the root mean square of the 3D distances between its predicted and "
        "true points, with both curves starting at one L5.": True,
        f"Mean errors have {CONFIDENCE:.0%} Student's t intervals over patients, which are "
        "approximate since folds share training cases.": True,
        "Methods were compared on the same folds, overall and at each level, by paired t-tests "
        "of the errors in spans with Holm's correction, and at L3 by uncorrected two-sample "
        "t-tests.": len(methods) > 1,
        f"Prediction ranges were sized from held-out errors to hold {settings.coverage:.0%} of "
        "whole curves. Clinical measures were read from the predicted curve, with a cross-fitted "
        "correction for the smoothing that averaging causes, and each had its own conformal "
        "range.": evaluation.patients >= cases_needed(settings.coverage),
    }
    return [sentence for sentence, applies in said.items() if applies]


def _analyses(study: Study) -> list[str]:
    sentences = [each.procedure for each in study.analyses if study.is_current(each)]
    if stale := len(study.analyses) - len(sentences):
        sentences.append(f"Further analyses, run on other cases or settings: {stale}.")
    return sentences


def _software(study: Study) -> str:
    """As recorded with each result, not as installed now."""
    used: dict[str, dict[str, None]] = {}
    for method in study.evaluation.methods:
        for name, version in study.results[method.key].versions.items():
            if name != "cvxpy" or ("solver", "sdp") in split_text(method.text)[1]:
                used.setdefault(name, {})[version] = None
    programs = [f"{name} {' and '.join(versions)}" for name, versions in used.items()]
    return f"Software: {listed(programs)}."
