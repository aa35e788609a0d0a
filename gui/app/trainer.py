"""Brings the study's results up to date in the background, one method at a time."""

from collections.abc import Iterator

from PySide6.QtCore import QObject, Signal

from backvalley.core.evaluation.folds import MIN_PATIENTS
from backvalley.core.evaluation.methods import MethodEntry
from backvalley.core.model.errors import BackvalleyError
from backvalley.core.model.stages import Task, stage_words
from backvalley.core.study.running import run_method
from backvalley.core.study.study import Study, Surfaces

from .dialogs import show_error
from .jobs import Job, Jobs
from .state import AppState, Edit

# What a job is computing: the outcome if it is not the curve, the method's text, and the data.
Goal = tuple[str, str, str]


class Trainer(QObject):
    # Training started, moved on to another method, or stopped.
    changed = Signal()

    def __init__(self, state: AppState, jobs: Jobs) -> None:
        super().__init__(state)
        self._state = state
        self._jobs = jobs
        self._job: Job | None = None
        self._goal: Goal | None = None
        self._restart = self._held = False
        self._failures: dict[Goal, str] = {}
        # "all" from `start_surfaces` until that run stops.
        self._surfaces: Surfaces = True
        state.study_opened.connect(self._forget_surfaces)
        state.study_changed.connect(self._abandon_outdated)

    @property
    def running(self) -> bool:
        return self._job is not None

    @property
    def has_work(self) -> bool:
        study = self._state.study
        enough = len(study.cohort.training) >= MIN_PATIENTS
        return enough and any(study.untrained(surfaces=self._surfaces))

    @property
    def trains_surfaces(self) -> bool:
        """Whether a run that `start_surfaces` asked for is under way."""
        return self._surfaces == "all"

    def is_waiting(self, method: MethodEntry) -> bool:
        return self.running and any(each.key == method.key for each in self._wanted())

    def is_training(self, method: MethodEntry) -> bool:
        return self._goal == self._goal_of(method)

    def failure(self, method: MethodEntry) -> str | None:
        """Why the method, as it is now, could not be trained."""
        failure = self._failures.get(self._goal_of(method))
        return failure and self._state.gate.message(failure)

    def start(self) -> None:
        self._failures.clear()
        if self._job is None:
            self._next()
        elif self._job.cancelled:
            self._restart = True

    def edit(self, change: Edit) -> None:
        """Make it, and train again: otherwise it could leave every patient without a prediction."""
        self._state.edit(change)
        study = self._state.study
        if any(study.status(method.key) == "stale" for method in study.methods):
            self.start()

    def start_surfaces(self) -> None:
        """Train every method on surfaces too, adding any baseline that the study lacks."""
        self._state.edit(Study.with_baselines)
        self._surfaces = "all"
        self.start()

    def choose_task(self, task: Task) -> None:
        """Switch to it, and train what it lacks."""
        state, selected = self._state, self._state.case_id
        state.choose_task(task)
        if selected and selected not in state.study.cohort:
            lacks = f"has no visit at “{stage_words(task[0])}”, and is not listed"
            state.announced.emit(f"{state.gate.text(selected, 'That patient')} {lacks}.")
        self.start()

    def cancel(self) -> None:
        self._restart = False
        if self._job:
            self._job.cancel()

    def hold(self) -> None:
        """Train nothing until `release`: a run of edits is coming."""
        self._held = True
        self._abandon_outdated()

    def release(self, *, start: bool) -> None:
        self._held = False
        if start:
            self.start()

    def _forget_surfaces(self) -> None:
        self._surfaces = True

    def _goal_of(self, method: MethodEntry) -> Goal:
        study = self._state.study
        outcome = study.outcome_of(method.key)
        return outcome.key if outcome else "", method.text, study.fingerprint_for(method.key)

    def _wanted(self) -> Iterator[MethodEntry]:
        study, goes_on = self._state.study, self.has_work and not self._held
        untrained = study.untrained(surfaces=self._surfaces) if goes_on else ()
        return (method for method in untrained if self._goal_of(method) not in self._failures)

    def _next(self) -> None:
        state, study = self._state, self._state.study
        self._job = self._goal = None
        if method := next(self._wanted(), None):
            self._goal = self._goal_of(method)
            self._job = self._jobs.start(
                f"Training {method.label}",
                lambda progress: run_method(study, method, progress),
                lambda result: state.record(lambda now: now.with_result(method.key, result)),
                self._fail,
                ended=self._ended,
                uses_workers=True,
            )
        elif not self._held:
            self._forget_surfaces()
        self.changed.emit()

    def _fail(self, error: BaseException) -> None:
        assert self._goal
        self._failures[self._goal] = str(error) if isinstance(error, BackvalleyError) else "Failed."
        show_error(error)

    def _ended(self) -> None:
        assert self._job
        carry_on, self._restart = self._restart or not self._job.cancelled, False
        if carry_on:
            self._next()
        else:
            self._job = self._goal = None
            self._forget_surfaces()
            self._state.announced.emit("Training was cancelled. Finished methods are kept.")
            self.changed.emit()

    def _abandon_outdated(self) -> None:
        """An edit in mid-training: stop computing what is no longer wanted, and go on."""
        job = self._job
        if job is None or job.cancelled or job not in self._jobs.active:
            return
        if all(self._goal_of(step) != self._goal for step in self._wanted()):
            job.cancel()
            self._restart = True
