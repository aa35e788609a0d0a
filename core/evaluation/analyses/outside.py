"""Scoring on a second cohort, the one place where the tube's coverage can be counted."""

from functools import partial
from typing import Literal

from ...model.cohort import Cohort
from ...model.errors import InputError
from ...model.table import Cell, Table
from ...runtime.progress import Progress, silent
from ..dataset import Dataset, require_kind
from ..evaluation import Evaluation, pointwise_errors
from ..fitting import fit_predict
from ..methods import MethodEntry
from ..ranges import share_inside, tube_radius
from ..repeats import recordings_of
from ..settings import Settings
from ..workers import run_tasks
from .base import ERROR_COLUMNS, Analysis, Error, Frozen, digest


class OutsideScore(Frozen):
    method: MethodEntry
    error: Error
    pointwise_mm: tuple[float, ...]
    # The share of whole curves inside the tube. None where the cohort is too small for one.
    covered: float | None


class OutsideTest(Analysis):
    kind: Literal["outside-test"] = "outside-test"
    cases: int
    synthetic: bool
    coverage: float
    scores: tuple[OutsideScore, ...]

    def is_current(self, cohort: Cohort, settings: Settings) -> bool:
        return self.coverage == settings.coverage and super().is_current(cohort, settings)

    @property
    def procedure(self) -> str:
        methods = ", ".join(score.method.label for score in self.scores)
        counted = any(score.covered is not None for score in self.scores)
        return (
            f"In an outside test ({methods}), fits on the whole cohort were scored on a second "
            f"cohort of {self.cases} {'synthetic ' * self.synthetic}case{'s' * (self.cases > 1)}"
            f"{', and the curves inside the range were counted' * counted}."
        )

    def table(self) -> Table:
        rows: list[list[Cell]] = [
            [score.method.label, self.cases, *score.error.cells, self.coverage, score.covered]
            for score in self.scores
        ]
        return Table(["method", "cases", *ERROR_COLUMNS, "coverage_asked", "coverage_found"], rows)


def outside_test(
    evaluation: Evaluation, outside: Cohort, progress: Progress = silent
) -> OutsideTest:
    """Fit each method of `evaluation` to its whole cohort, and score it on the cohort `outside`.

    Each gets its error in spans and mm, and the share of whole curves that lie inside its tube.
    """
    require_kind(evaluation, Evaluation, "evaluate gives one")
    settings, training = evaluation.settings, evaluation.dataset
    test = Dataset.of(outside, settings)
    if not len(test):
        raise InputError("No patient in the outside cohort has an outcome to test against.")
    # An ID alone says nothing, as two cohorts may both count from 1. A declared patient does.
    named = {case.patient for case in evaluation.cohort.training if case.patient}
    repeated = [
        case.id
        for case, outline in zip(outside.training, test.outlines, strict=True)
        if case.patient in named
        or training.rows_with(recordings_of(case))
        or len(training.repeats_of(outline))
    ]
    if repeated:
        raise InputError(
            f"{len(repeated)} of the outside cohort's patients, such as '{repeated[0]}', "
            "are also in the training cohort: they share a patient, a curve or a scan with it.",
            "Take them out of one of the two.",
        )
    tasks = [partial(fit_predict, method.spec, training, test) for method in evaluation.methods]
    predicted = run_tasks(tasks, progress, "Testing on the outside cohort")
    found = []
    for method, predictions in zip(evaluation.methods, predicted, strict=True):
        residuals = evaluation.errors(method.key)
        radius = tube_radius(residuals, settings.coverage, training.groups)
        errors = pointwise_errors(test, predictions)
        found.append(
            OutsideScore(
                method=method,
                error=Error.of(test, predictions),
                pointwise_mm=tuple(pointwise_errors(test, predictions, "mm").mean(axis=0)),
                covered=None if radius is None else share_inside(errors, radius),
            )
        )
    return OutsideTest(
        title=f"Outside test on {outside.name}",
        fingerprint=digest(evaluation.cohort, settings),
        cases=len(test),
        synthetic=outside.synthetic,
        coverage=settings.coverage,
        scores=tuple(found),
    )
