"""A cohort with its settings and results. Every edit makes a new study."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

from ..evaluation.dataset import Dataset, require_kind
from ..evaluation.evaluation import Evaluation
from ..evaluation.methods import MethodEntry, entries_for
from ..evaluation.settings import Settings
from ..learn.registry import DEFAULT_METHODS
from ..model.cohort import Case, Cohort
from ..model.errors import InputError
from ..model.prediction import Prediction
from .basis import Basis
from .results import AnyAnalysis, MethodResult, RotationResult
from .saved_figures import SavedFigure

Status = Literal["current", "stale", "missing"]
RECOMMENDED_METHOD = "kriging"
PAPER_METHOD = "lmnn"


@dataclass(frozen=True, eq=False)
class Study:
    cohort: Cohort
    settings: Settings = field(default_factory=Settings)
    methods: tuple[MethodEntry, ...] = field(default_factory=lambda: entries_for(DEFAULT_METHODS))
    # By method key. Read them through `result`, which never gives a stale one.
    results: Mapping[str, MethodResult] = field(default_factory=dict)
    rotations: RotationResult | None = None
    analyses: tuple[AnyAnalysis, ...] = ()
    figures: tuple[SavedFigure, ...] = ()
    # By case ID: predictions made before the outcome was known, kept as they were.
    saved_predictions: Mapping[str, Prediction] = field(default_factory=dict)
    _basis: Basis | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        require_kind(self.cohort, Cohort, "load_cohort gives one")
        require_kind(self.settings, Settings, "Settings(folds=5) is one")
        for method in self.methods:
            require_kind(method, MethodEntry, "Name methods in Study(cohort).with_only(names)")
        if not (self._basis and self._basis.serves(self.cohort, self.settings)):
            object.__setattr__(self, "_basis", Basis(self.cohort, self.settings))

    def __repr__(self) -> str:
        methods = ", ".join(f"{m.key} ({self.status(m.key)})" for m in self.methods)
        return f"<Study of {len(self.cohort)} cases: {methods}>"

    @property
    def basis(self) -> Basis:
        assert self._basis
        return self._basis

    @property
    def fingerprint(self) -> str:
        return self.basis.fingerprint

    @property
    def dataset(self) -> Dataset:
        return self.basis.dataset

    @cached_property
    def evaluation(self) -> Evaluation:
        """The methods whose results are current."""
        current = {m.key: result.held_out for m in self.methods if (result := self.result(m.key))}
        methods = tuple(method for method in self.methods if method.key in current)
        return Evaluation(self.cohort, self.settings, self.dataset, methods, current)

    def method(self, key: str) -> MethodEntry:
        for entry in self.methods:
            if entry.key == key:
                return entry
        known = ", ".join(entry.key for entry in self.methods) or "none"
        raise InputError(f"The study has no method '{key}'.", f"It has: {known}.")

    def first_of_kind(self, name: str) -> MethodEntry | None:
        return next((m for m in self.methods if m.text.partition(":")[0] == name), None)

    def status(self, key: str) -> Status:
        result = self.results.get(key)
        if result is None:
            return "missing"
        matches = (result.fingerprint, result.text) == (self.fingerprint, self.method(key).text)
        return "current" if matches else "stale"

    def result(self, key: str) -> MethodResult | None:
        return self.results[key] if self.status(key) == "current" else None

    @property
    def pending(self) -> tuple[MethodEntry, ...]:
        return tuple(method for method in self.methods if self.status(method.key) != "current")

    @property
    def current_rotations(self) -> RotationResult | None:
        found = self.rotations
        return found if found and found.fingerprint == self.basis.rotation_fingerprint else None

    @property
    def needs_rotations(self) -> bool:
        return self.basis.is_scanned and self.current_rotations is None

    def is_current(self, analysis: AnyAnalysis) -> bool:
        return analysis.is_current(self.cohort, self.settings)

    def with_case(self, case: Case) -> "Study":
        return replace(self, cohort=self.cohort.with_case(case))

    def without_case(self, case_id: str) -> "Study":
        cases = tuple(case for case in self.cohort.cases if case.id != case_id)
        kept = {each: p for each, p in self.saved_predictions.items() if each != case_id}
        return replace(self, cohort=replace(self.cohort, cases=cases), saved_predictions=kept)

    def with_settings(self, **changes: object) -> "Study":
        return replace(self, settings=self.settings.changed(**changes))

    def with_methods(self, methods: Sequence[MethodEntry]) -> "Study":
        """A method with another's settings, such as a copy, takes over that one's result."""
        fresh = {r.text: r for r in self.results.values() if r.fingerprint == self.fingerprint}
        found = {m.key: fresh.get(m.text) or self.results.get(m.key) for m in methods}
        results = {key: result for key, result in found.items() if result}
        return replace(self, methods=tuple(methods), results=results)

    def with_only(self, texts: Iterable[str]) -> "Study":
        """Just these methods: the study's own where a key is given, and new ones otherwise."""
        own = {method.key: method for method in self.methods}
        return self.with_methods([own.get(entry.key, entry) for entry in entries_for(texts)])

    def with_result(self, key: str, result: MethodResult) -> "Study":
        """Safe after any edit: a result that arrives late is stale, or has no method left."""
        if self.result(key) or all(method.key != key for method in self.methods):
            return self
        return replace(self, results={**self.results, key: result}).with_methods(self.methods)

    def with_analysis(self, analysis: AnyAnalysis) -> "Study":
        kept = (each for each in self.analyses if each.title != analysis.title)
        return replace(self, analyses=(*kept, analysis))

    def with_saved_prediction(self, case_id: str, prediction: Prediction) -> "Study":
        return replace(self, saved_predictions={**self.saved_predictions, case_id: prediction})
