"""Predicting a label column, such as the curve type, from the curve before surgery."""

import warnings
from collections.abc import Sequence
from functools import partial
from typing import Literal

import numpy as np

from ...learn.method import Method
from ...learn.registry import CLASSIFIERS, parse_method
from ...model.arrays import Ints
from ...model.cohort import Case, Cohort
from ...model.errors import InputError
from ...model.privacy import refuse_identifying
from ...model.table import Cell, Table
from ...runtime.progress import Progress, silent
from ..dataset import CaseArrays, fingerprint, require_attributes, require_kind
from ..fitting import features
from ..folds import make_folds, named_failures, others
from ..methods import method_texts
from ..settings import Settings
from ..statistics import share_interval
from ..workers import run_tasks
from .base import Analysis, Frozen

MAX_CLASSES = 30


class ClassifierScore(Frozen):
    method: str
    label: str
    accuracy: float
    low: float
    high: float
    balanced_accuracy: float
    # Rows are true classes, columns predicted ones.
    confusion: tuple[tuple[int, ...], ...]


class Classification(Analysis):
    kind: Literal["classification"] = "classification"
    column: str
    classes: tuple[str, ...]
    cases: int
    unlabelled: int
    folds: str
    scores: tuple[ClassifierScore, ...]

    def is_current(self, cohort: Cohort, settings: Settings) -> bool:
        return self.fingerprint == _fingerprint(cohort, self.column, settings)

    @property
    def procedure(self) -> str:
        return (
            f"The attribute {self.column} ({len(self.classes)} classes, {self.cases} cases) was "
            f"classified ({', '.join(score.label for score in self.scores)}) under {self.folds} "
            "cross-validation, with Wilson intervals of the accuracy."
        )

    def table(self) -> Table:
        rows: list[list[Cell]] = [
            [s.label, self.cases, s.accuracy, s.low, s.high, s.balanced_accuracy]
            for s in self.scores
        ]
        header = ["method", "cases", "accuracy", "accuracy_low", "accuracy_high"]
        return Table([*header, "balanced_accuracy"], rows)

    def confusion_table(self) -> Table:
        rows: list[list[Cell]] = [
            [score.label, true, *counts]
            for score in self.scores
            for true, counts in zip(self.classes, score.confusion, strict=True)
        ]
        return Table(["method", "true", *(f"predicted {name}" for name in self.classes)], rows)


def classify(
    cohort: Cohort,
    column: str,
    methods: Sequence[str] = tuple(CLASSIFIERS),
    settings: Settings | None = None,
    progress: Progress = silent,
) -> Classification:
    """Cross-validate classifiers of the attribute `column`, from the curve before surgery.

    `methods` are texts such as "euclidean:k=3". Each gets its accuracy (0 to 1) with a 95%
    interval, and a (true, predicted) confusion matrix. `settings` give the folds and inputs.
    """
    settings = settings or Settings()
    require_kind(cohort, Cohort, "load_cohort gives one")
    methods = method_texts(methods)
    require_attributes(cohort, [column, *settings.attributes])
    specs = [parse_method(text, CLASSIFIERS) for text in methods]
    cases = _labelled(cohort, column)
    values = [case.attributes[column] for case in cases]
    distinct = sorted(set(values), key=lambda v: (isinstance(v, str), v))
    if not 2 <= len(distinct) <= MAX_CLASSES:
        raise InputError(
            f"'{column}' has {len(distinct)} distinct values.",
            f"Choose a column with 2 to {MAX_CLASSES} classes.",
        )
    refuse_identifying(cohort, column)
    truth = np.array([distinct.index(value) for value in values])
    # The label must not reach the inputs.
    inputs = tuple(name for name in settings.attributes if name != column)
    backs = CaseArrays.of_cases(cases, settings.changed(attributes=inputs))
    folds = make_folds(backs.groups, settings.fold_count(len(cases)), settings.seed)
    found = []
    for text, spec in zip(methods, specs, strict=True):
        tasks = [partial(_predict_fold, backs, truth, spec, held) for held in folds]
        with named_failures(spec.label, folds):
            parts = run_tasks(tasks, progress, f"Classifying: {spec.label}")
        predicted = np.empty_like(truth)
        predicted[np.concatenate(folds)] = np.concatenate(parts)
        found.append(_score(text, spec, truth, predicted, backs.groups))
    return Classification(
        title=f"Classification of {column}",
        fingerprint=_fingerprint(cohort, column, settings),
        column=column,
        classes=tuple(value if isinstance(value, str) else f"{value:g}" for value in distinct),
        cases=len(cases),
        unlabelled=sum(c.exclusion is None and not c.before.waits for c in cohort.cases)
        - len(cases),
        folds=settings.describe_folds(len(cases)),
        scores=tuple(found),
    )


def _labelled(cohort: Cohort, column: str) -> list[Case]:
    usable = (c for c in cohort.cases if c.exclusion is None and not c.before.waits)
    return [c for c in usable if c.attributes.get(column) is not None]


def _fingerprint(cohort: Cohort, column: str, settings: Settings) -> str:
    return fingerprint(_labelled(cohort, column), settings, column)


def _predict_fold(backs: CaseArrays, truth: Ints, spec: Method, held: Ints) -> Ints:
    kept = others(held, len(backs))
    training = backs.subset(kept)
    with warnings.catch_warnings():
        # The user has chosen this column as classes, however many they are.
        warnings.filterwarnings("ignore", "The number of unique classes")
        classifier = spec.build(backs.points).fit(features(training, training), truth[kept])
    return np.asarray(classifier.predict(features(backs.subset(held), training)))


def _score(text: str, spec: Method, truth: Ints, predicted: Ints, groups: Ints) -> ClassifierScore:
    confusion = np.zeros((int(truth.max()) + 1,) * 2, dtype=int)
    np.add.at(confusion, (truth, predicted), 1)
    correct = (truth == predicted).astype(float)
    low, high = share_interval(correct.mean(), len(np.unique(groups)))
    return ClassifierScore(
        method=text,
        label=spec.label if spec.text == spec.name else spec.text,
        accuracy=correct.mean(),
        low=low,
        high=high,
        balanced_accuracy=(confusion.diagonal() / confusion.sum(axis=1)).mean(),
        confusion=confusion.tolist(),
    )
