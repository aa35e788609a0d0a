"""Saves a prediction for each patient who has no outcome yet."""

from PySide6.QtCore import QObject, QTimer

from backvalley.core.model.cohort import Case
from backvalley.core.model.prediction import Prediction
from backvalley.core.runtime.progress import Progress
from backvalley.core.study.edits import awaiting_prediction, with_predictions

from .jobs import Job, Jobs
from .state import AppState
from .trainer import Trainer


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
        cases = awaiting_prediction(study)
        # Merely opening a study changes nothing in it.
        if self._job or not (cases and state.unsaved and self._is_trained()):
            return

        def predict(progress: Progress) -> dict[Case, Prediction]:
            made = {}
            for done, case in enumerate(cases):
                progress(done, len(cases), "")
                if not forecaster.refusal(case):
                    made[case] = forecaster.predict(case, progress=progress)
            return made

        def store(made: dict[Case, Prediction]) -> None:
            if made and state.study.training_set is study.training_set:
                state.record(lambda now: with_predictions(now, made))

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
