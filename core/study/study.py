"""A cohort with its settings and results. Every edit makes a new study."""

import hashlib
from collections import ChainMap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np

from ..evaluation.dataset import Dataset, require_kind, stack_skins
from ..evaluation.evaluation import Evaluation
from ..evaluation.folds import MIN_PATIENTS
from ..evaluation.methods import MethodEntry, entries_for, new_entry
from ..evaluation.novelty import Novelty
from ..evaluation.settings import Settings
from ..evaluation.surfaces import SurfaceEvaluation
from ..learn.registry import DEFAULT_METHODS
from ..model.arrays import Floats
from ..model.cohort import Case, Cohort, Patient
from ..model.errors import InputError
from ..model.prediction import Prediction
from ..model.stages import Task
from ..outcomes import OUTCOMES
from ..outcomes.outcome import Outcome
from ..outcomes.surface import SURFACE
from .hand_edits import marks_between
from .results import OUTCOME_PREFIX, AnyAnalysis, Result, TaskResults, result_key, surface_key
from .saved_figures import SavedFigure
from .surface_records import visit_key
from .training_set import TrainingSet

Status = Literal["current", "stale", "missing"]
# Which outcomes that read surfaces to train: none, those that are shown, or every method's too.
Surfaces = bool | Literal["all"]

RECOMMENDED_METHOD = "kriging"
PAPER_METHOD = "lmnn"
NO_CHANGE = "no-change"


@dataclass(frozen=True, eq=False)
class Study:
    """The results, analyses and saved predictions are those of the task `cohort.stages`."""

    cohort: Cohort
    settings: Settings = field(default_factory=Settings)
    methods: tuple[MethodEntry, ...] = field(default_factory=lambda: entries_for(DEFAULT_METHODS))
    # By each method's key, and by `result_key`. `result` never gives a stale one.
    results: Mapping[str, Result] = field(default_factory=dict)
    analyses: tuple[AnyAnalysis, ...] = ()
    figures: tuple[SavedFigure, ...] = ()
    # By case ID: predictions made before the outcome was known, kept as they were.
    saved_predictions: Mapping[str, Prediction] = field(default_factory=dict)
    # What the other tasks have, until `with_stages` brings it back.
    other_tasks: tuple[TaskResults, ...] = ()
    # A mark for each field of a patient that was edited or removed, which an update then spares.
    hand_edits: frozenset[str] = frozenset()
    # False for a study from before those marks were kept.
    knows_hand_edits: bool = True
    _training_set: TrainingSet | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        require_kind(self.cohort, Cohort, "load_cohort gives one")
        require_kind(self.settings, Settings, "Settings(folds=5) is one")
        for method in self.methods:
            require_kind(method, MethodEntry, "Name methods in Study(cohort).with_only(names)")
        if not (self._training_set and self._training_set.serves(self.cohort, self.settings)):
            object.__setattr__(self, "_training_set", TrainingSet(self.cohort, self.settings))

    def __repr__(self) -> str:
        methods = ", ".join(f"{m.key} ({self.status(m.key)})" for m in self.methods)
        return f"<Study of {len(self.cohort)} cases: {methods}>"

    @property
    def training_set(self) -> TrainingSet:
        assert self._training_set
        return self._training_set

    @property
    def tasks(self) -> tuple[TaskResults, ...]:
        """What each task has, the present one first."""
        own = TaskResults(self.cohort.stages, self.results, self.analyses, self.saved_predictions)
        return own, *self.other_tasks

    def predictions_for(self, patient_id: str) -> dict[Task, Prediction]:
        """Those saved for one patient, under any task."""
        tasks = (task for task in self.tasks if patient_id in task.saved_predictions)
        return {task.stages: task.saved_predictions[patient_id] for task in tasks}

    @property
    def fingerprint(self) -> str:
        return self.training_set.fingerprint + (
            self._scans_read if self.settings.surface_input else ""
        )

    @cached_property
    def _scans_read(self) -> str:
        """A digest of which scans are on record, so that what lacked one goes stale."""
        return hashlib.sha256(" ".join(sorted(self.observed(SURFACE))).encode()).hexdigest()

    @cached_property
    def dataset(self) -> Dataset:
        dataset, known = self.training_set.dataset, self.observed(SURFACE)
        if not self.settings.surface_input:
            return dataset
        skins = stack_skins(self.cohort.training, lambda visit: known.get(visit_key(visit)))
        return replace(dataset, skins=skins)

    @cached_property
    def evaluation(self) -> Evaluation:
        """The methods whose results are current."""
        current = {m.key: result.held_out for m in self.methods if (result := self.result(m.key))}
        methods = tuple(method for method in self.methods if method.key in current)
        return Evaluation(self.cohort, self.settings, self.dataset, methods, current)

    @cached_property
    def surface_evaluation(self) -> SurfaceEvaluation:
        """The methods whose curves and surfaces are both current. Raises if there are none."""
        self.require_scans()
        dataset, changes = self.surface_dataset, {}
        rows = [self.dataset.rows[each] for each in dataset.ids]
        for method in self.scored_on_surfaces:
            if method.name == NO_CHANGE:
                changes[method.key] = np.zeros((len(dataset), dataset.after[0].size), np.float16)
            else:
                changes[method.key] = self.results[surface_key(method)].held_out.predictions[rows]
        if not changes:
            raise InputError(
                "No method has a current result on surfaces.", "Train the study first."
            )
        return SurfaceEvaluation(self.evaluation.select(changes), dataset, changes)

    @property
    def only_measures(self) -> bool:
        """Too few outcomes are learned from to predict, so patients are measured and followed."""
        return len(self.cohort.training) < MIN_PATIENTS

    @property
    def could_predict(self) -> bool:
        """Whether it predicts, or enough patients have come back for some task to."""
        return not self.only_measures or (
            sum(len(each.visits) > 1 for each in self.cohort.patients) >= MIN_PATIENTS
        )

    @property
    def scored_on_surfaces(self) -> list[MethodEntry]:
        """The methods of `surface_evaluation`, told without working it out."""
        if self.lacks_scans or not self.result(result_key(SURFACE)):
            return []
        trained = (method for method in self.methods if self.result(method.key))
        return [m for m in trained if m.name == NO_CHANGE or self.result(surface_key(m))]

    @property
    def lacks_scans(self) -> bool:
        """Whether too few patients are known to have scans to learn surfaces from."""
        scans = self.result(result_key(SURFACE))
        return not scans.is_learned if scans else not self.training_set.is_scanned

    def require_scans(self) -> None:
        if self.lacks_scans:
            raise InputError(
                f"Scoring surfaces takes {SURFACE.least_patients} patients scanned at both stages.",
                "Add scans, or score the curves alone.",
            )

    @cached_property
    def surface_dataset(self) -> Dataset:
        return self.dataset_for(SURFACE, self.observed(SURFACE))

    @property
    def novelty(self) -> Novelty:
        return self.training_set.novelty

    @property
    def outcome_methods(self) -> tuple[MethodEntry, ...]:
        """What learns each further outcome that the training visits can show."""
        return tuple(
            new_entry(each.method).model_copy(update={"key": result_key(each), "label": each.label})
            for each in OUTCOMES.values()
            if not each.needs_surface or self.training_set.is_scanned
        )

    @cached_property
    def surface_methods(self) -> dict[str, MethodEntry]:
        """By their results' keys: the methods that learn more of the surface than its mean."""
        return {
            key: method.model_copy(update={"key": key, "label": f"{method.label}, surface"})
            for method in (self.methods if self.training_set.is_scanned else ())
            if method.name != NO_CHANGE and (key := surface_key(method)) != result_key(SURFACE)
        }

    @property
    def default_method(self) -> MethodEntry | None:
        """What predicts where no method is named."""
        return self.first_of_kind(RECOMMENDED_METHOD) or next(iter(self.methods), None)

    def outcome_of(self, key: str) -> Outcome | None:
        """The further outcome whose result has this key. None for a method's."""
        if key in self.surface_methods:
            return SURFACE
        return next((each for each in OUTCOMES.values() if result_key(each) == key), None)

    def observed(self, outcome: Outcome) -> Mapping[str, Floats]:
        """The observations on record, by `visit_key`. They outlast their result and task."""
        found = (task.results.get(result_key(outcome)) for task in self.tasks)
        return ChainMap(*(result.observed for result in found if result))  # type: ignore[arg-type]

    def dataset_for(self, outcome: Outcome, observed: Mapping[str, Floats]) -> Dataset:
        """The training cases whose two visits are both among `observed`, and show the outcome."""
        cases, found = self.cohort.training, {}
        for row, case in enumerate(cases):
            pair = [observed.get(visit_key(v, outcome)) for v in (case.before, case.after) if v]
            if pair[0] is not None and pair[1] is not None and np.isfinite(pair[0] + pair[1]).any():
                found[row] = pair
        before, after = (
            np.array([pair[stage] for pair in found.values()], float) for stage in (0, 1)
        )
        paired = replace(self.dataset.subset(np.array(list(found), dtype=int)), after=after)
        return paired.observing(outcome, before, [cases[row].before for row in found])

    def method(self, key: str) -> MethodEntry:
        if key in self.surface_methods:
            return self.surface_methods[key]
        for entry in self.outcome_methods if key.startswith(OUTCOME_PREFIX) else self.methods:
            if entry.key == key:
                return entry
        known = ", ".join(entry.key for entry in self.methods) or "none"
        raise InputError(f"The study has no method '{key}'.", f"It has: {known}.")

    def first_of_kind(self, name: str) -> MethodEntry | None:
        return next((m for m in self.methods if m.name == name), None)

    def fingerprint_for(self, key: str) -> str:
        """A digest of all the data that the result with this key depends on."""
        outcome = self.outcome_of(key)
        if outcome is None:
            return self.fingerprint
        if not outcome.needs_surface:
            return self.training_set.fingerprint
        if outcome.uses_landmarks:
            return self.training_set.surface_fingerprint + self.training_set.landmark_fingerprint
        scans = self._scans_read if key in self.surface_methods else ""
        return self.training_set.surface_fingerprint + scans

    def status(self, key: str) -> Status:
        """The one place where a result is found stale."""
        if (result := self.results.get(key)) is None:
            return "missing"
        outcome = None if key in self.surface_methods else self.outcome_of(key)
        text = new_entry(outcome.method).text if outcome else self.method(key).text
        matches = (result.text, result.fingerprint) == (text, self.fingerprint_for(key))
        return "current" if matches else "stale"

    def result(self, key: str) -> Result | None:
        return self.results[key] if self.status(key) == "current" else None

    @property
    def pending(self) -> tuple[MethodEntry, ...]:
        return tuple(method for method in self.methods if self.status(method.key) != "current")

    def untrained(self, *, surfaces: Surfaces = True) -> Iterator[MethodEntry]:
        """All that training would run: what surgeons look at first, and further outcomes last."""
        scans = result_key(SURFACE) if self.settings.surface_input else ""
        further = [entry for entry in self.outcome_methods if not self.result(entry.key)]
        yield from (entry for entry in further if entry.key == scans)
        yield from sorted(self.pending, key=lambda method: method.text != RECOMMENDED_METHOD)
        shown = self.default_method and surface_key(self.default_method)
        for key, entry in self.surface_methods.items():
            if (surfaces == "all" or key == shown) and not self.result(key):
                further.append(entry)
        for entry in further:
            outcome = self.outcome_of(entry.key)
            if outcome and (surfaces or not outcome.needs_surface) and entry.key != scans:
                yield entry

    def is_current(self, analysis: AnyAnalysis) -> bool:
        return analysis.is_current(self.cohort, self.settings)

    def with_cohort(self, cohort: Cohort, *, by_hand: bool = True) -> "Study":
        """Every edit of the patients comes through here, so that its rules always hold.

        A saved prediction goes with its case, and with any change to its inputs while no outcome
        is known. A real study is labelled synthetic while it learns from a synthetic case.
        """

        def inputs(patient: Patient, stage: str) -> tuple[object, ...]:
            visit, values = patient.visits.get(stage), map(patient.attributes.get, attributes)
            return visit and (visit.curve.digest, visit.landmarks), patient.person, *values

        def holds(name: str, task: Task) -> bool:
            if name in cohort and name in self.cohort and cohort[name] is self.cohort[name]:
                return True
            try:
                now, was = cohort.patient(name), self.cohort.patient(name)
            except InputError:
                return False
            is_judged = task[1] in now.visits and task[1] in was.visits
            return task[0] in now.visits and (
                is_judged or inputs(now, task[0]) == inputs(was, task[0])
            )

        def pruned(task: TaskResults) -> TaskResults:
            kept = {n: p for n, p in task.saved_predictions.items() if holds(n, task.stages)}
            return replace(task, saved_predictions=kept)

        attributes = self.settings.attributes
        if cohort.learns_from_stray not in (cohort.synthetic, self.cohort.learns_from_stray):
            cohort = replace(cohort, synthetic=cohort.learns_from_stray)
        study = self._with_tasks(cohort, map(pruned, self.tasks))
        if not by_hand:
            return study
        return replace(study, hand_edits=self.hand_edits.union(marks_between(self.cohort, cohort)))

    def with_stages(self, first: str, second: str) -> "Study":
        """For predicting the stage `second` from `first`. Each task keeps its own results."""
        cohort = self.cohort.with_stages(first, second)
        if cohort is self.cohort:
            return self
        return self.with_cohort(cohort, by_hand=False).with_methods(self.methods)

    def _with_tasks(self, cohort: Cohort, tasks: Iterable[TaskResults]) -> "Study":
        by_stages = {task.stages: task for task in tasks}
        own = by_stages.pop(cohort.stages, TaskResults(cohort.stages))
        return replace(
            self,
            cohort=cohort,
            results=own.results,
            analyses=own.analyses,
            saved_predictions=own.saved_predictions,
            other_tasks=tuple(task for task in by_stages.values() if not task.is_empty),
        )

    def with_case(self, case: Case) -> "Study":
        return self.with_cohort(self.cohort.with_case(case))

    def with_patient(self, patient: Patient) -> "Study":
        return self.with_cohort(self.cohort.with_patient(patient))

    def without_case(self, case_id: str) -> "Study":
        """Without that patient, and so without any of their visits."""
        return self.with_patient(Patient(case_id, {}))

    def with_settings(self, **changes: object) -> "Study":
        return replace(self, settings=self.settings.changed(**changes))

    def with_methods(self, methods: Sequence[MethodEntry]) -> "Study":
        """A method with another's settings, such as a copy, takes over that one's result."""
        kept, of_a_method = set(map(surface_key, methods)), f"{result_key(SURFACE)}:"
        further = {
            key: result
            for key, result in self.results.items()
            if key.startswith(OUTCOME_PREFIX) and (key in kept or not key.startswith(of_a_method))
        }
        own = (result for key, result in self.results.items() if not key.startswith(OUTCOME_PREFIX))
        fresh = {result.text: result for result in own if result.fingerprint == self.fingerprint}
        found = {m.key: fresh.get(m.text) or self.results.get(m.key) for m in methods}
        results = {key: result for key, result in found.items() if result}
        return replace(self, methods=tuple(methods), results=results | further)

    def with_only(self, texts: Iterable[str]) -> "Study":
        """Just these methods: the study's own where a key is given, and new ones otherwise."""
        return self.with_methods(entries_for(texts, self.methods))

    def with_baselines(self) -> "Study":
        """With `mean` and `no-change` among its methods."""
        lacking = [name for name in (SURFACE.method, NO_CHANGE) if not self.first_of_kind(name)]
        return self.with_only([*(m.key for m in self.methods), *lacking]) if lacking else self

    def with_result(self, key: str, result: Result) -> "Study":
        """Safe after any edit: a result that arrives late is stale, or has no method left."""
        is_wanted = self.outcome_of(key) or any(method.key == key for method in self.methods)
        if not is_wanted or self.result(key):
            return self
        return replace(self, results={**self.results, key: result}).with_methods(self.methods)

    def with_results_of(self, later: "Study") -> "Study":
        """For undo: these choices, with the results and analyses that have arrived since."""
        tasks = {task.stages: task for task in self.tasks}
        arrived: Mapping[str, Result] = {}
        for task in later.tasks:
            own = tasks.get(task.stages, TaskResults(task.stages))
            results = {**task.results, **own.results}
            if task.stages == self.cohort.stages:
                results, arrived = dict(own.results), task.results
            tasks[task.stages] = replace(own, results=results, analyses=task.analyses)
        study = self._with_tasks(self.cohort, tasks.values())
        for key, result in arrived.items():
            study = study.with_result(key, result)
        return study

    def with_analysis(self, analysis: AnyAnalysis) -> "Study":
        kept = (each for each in self.analyses if each.title != analysis.title)
        return replace(self, analyses=(*kept, analysis))

    def with_saved_prediction(self, case_id: str, prediction: Prediction) -> "Study":
        return replace(self, saved_predictions={**self.saved_predictions, case_id: prediction})
