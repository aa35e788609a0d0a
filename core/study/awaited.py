"""Predictions to save for patients whose outcome is still to come, under any task."""

from dataclasses import replace

from ..model.cohort import Case
from ..model.prediction import Prediction
from ..runtime.progress import Progress, silent
from .edits import awaiting_prediction
from .forecaster import Forecaster
from .results import TaskResults
from .study import Study


def predict_awaited(forecaster: Forecaster, progress: Progress = silent) -> dict[Case, Prediction]:
    """For each case with no outcome and no saved prediction, unless it is refused."""
    cases, made = awaiting_prediction(forecaster.study), {}
    for done, case in enumerate(cases):
        progress(done, len(cases), "")
        if not forecaster.refusal(case):
            made[case] = forecaster.predict(case, progress=progress)
    return made


def awaits_other_tasks(study: Study) -> bool:
    """Whether a task that is not on show has results, and an outcome still to predict."""
    return any(
        task.stages[0] in each.visits
        and task.stages[1] not in each.visits
        and each.id not in task.saved_predictions
        for task in study.other_tasks
        if task.results
        for each in study.cohort.patients
    )


def predicted_other_tasks(study: Study, progress: Progress = silent) -> tuple[TaskResults, ...]:
    """`study.other_tasks`, with a prediction saved for all who await one under a trained task."""

    def predicted(task: TaskResults) -> TaskResults:
        # Visits may have been moved away from one of its stages since.
        if not set(task.stages) <= set(study.cohort.all_stages):
            return task
        under = study.with_stages(*task.stages)
        if not (under.default_method and under.result(under.default_method.key)):
            return task
        made = predict_awaited(Forecaster(under), progress)
        saved = {**task.saved_predictions, **{case.id: each for case, each in made.items()}}
        return replace(task, saved_predictions=saved) if made else task

    return tuple(map(predicted, study.other_tasks))
