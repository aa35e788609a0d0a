"""Saves a prediction for each patient who has no outcome yet, under every trained task."""

from dataclasses import replace

from PySide6.QtCore import QObject, QTimer

from backvalley.core.model.cohort import Case
from backvalley.core.model.prediction import Prediction
from backvalley.core.runtime.progress import Progress
from backvalley.core.study.awaited import awaits_other_tasks, predict_awaited, predicted_other_tasks
from backvalley.core.study.edits import awaiting_prediction, with_predictions
from backvalley.core.study.results import TaskResults

from .jobs import Job, Jobs
from .state import AppState
from .trainer import Trainer

Made = tuple[dict[Case, Prediction], tuple[TaskResults, ...]]


class AutoPredictor(QObject):
    def __init__(self, state: AppState, jobs: Jobs, trainer: Trainer) -> None:
        super().__init__(state)
        self._state = state
        self._jobs = jobs
        self._trainer = trainer
        self._job: Job | None = None
        self._tick = QTimer(self, singleShot=True, interval=0)
        self._tick.timeout.connect(self._predict)
        state.study_changed.connect(self._tick.start)
        trainer.changed.connect(self._tick.start)

    def _predict(self) -> None:
        state, study, forecaster = self._state, self._state.study, self._state.forecaster
        # Merely opening a study changes nothing in it.
        if self._job or not state.unsaved:
            return
        here = bool(awaiting_prediction(study)) and self._is_trained()
        # The trainer's results come one at a time, and none of them concerns another task.
        elsewhere = (here or not self._trainer.running) and awaits_other_tasks(study)
        if not (here or elsewhere):
            return

        def predict(progress: Progress) -> Made:
            made = predict_awaited(forecaster, progress) if here else {}
            return made, predicted_other_tasks(study, progress) if elsewhere else study.other_tasks

        def store(answer: Made) -> None:
            (made, tasks), now = answer, state.study
            if made and now.training_set is study.training_set:
                now = with_predictions(now, made)
            is_unedited = (now.cohort, now.settings) == (study.cohort, study.settings)
            if is_unedited and now.other_tasks is study.other_tasks and tasks != now.other_tasks:
                now = replace(now, other_tasks=tasks)
            if now is not state.study:
                state.record(lambda _: now)

        def carry_on() -> None:
            self._job = None
            if state.study is not study:
                self._tick.start()

        self._job = self._jobs.start("Predicting", predict, store, ended=carry_on)

    def _is_trained(self) -> bool:
        study = self._state.study
        if not (study.methods and study.result(self._state.forecaster.default_key)):
            return False
        # The further outcomes are part of the prediction, and are worth waiting for.
        return not self._trainer.running or not any(
            study.outcome_of(m.key) for m in study.untrained()
        )
