"""What needs attention in the case on show, each with the step that deals with it."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from PySide6.QtWidgets import QWidget

from backvalley.core.figures.plots.choices import listed
from backvalley.core.model.cohort import ORIGIN
from backvalley.core.model.stages import stage_words
from backvalley.core.study import edits
from backvalley.core.study.forecaster import error_mm
from backvalley.core.study.review import Place

from ..app.shell import Shell
from ..widgets.basics import Notice, column
from . import editing
from .case_summary import CaseSummary

Action = tuple[str, Callable[[], Any]]
_LONGEST_REASON = 160


class Notices(QWidget):
    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self._shell = shell
        self.training, self.status = Notice(), Notice()
        self.landmarks, self.cautions = Notice("warning"), Notice("warning")
        self._all = (self.training, self.status, self.landmarks, self.cautions)
        self.setLayout(column(*self._all, gap=4))
        self.setStyleSheet("QLabel { font-size: 11px; }")

    def show_summary(self, summary: CaseSummary | None, *, predicts: bool) -> None:
        """Unless it `predicts`, nothing is said of training or of the prediction."""
        if summary:
            self.training.say(*self._training(summary) if predicts else ("", None))
            self.status.say(*self._status(summary) if predicts else ("", None))
            self.landmarks.say(*self._landmarks(summary))
            cautions = map(self._shell.state.gate.message, _cautions(summary, predicts))
            self.cautions.say(" ".join(dict.fromkeys(cautions)))
        self.setVisible(summary is not None and any(each.text.text() for each in self._all))

    def _training(self, summary: CaseSummary) -> tuple[str, Action | None]:
        study, trainer = self._shell.state.study, self._shell.trainer
        if summary.subject.prediction or summary.subject.case.before.waits:
            return "", None
        if summary.refusal:
            edit = partial(editing.edit_attributes, self._shell, summary.subject.case.id)
            return self._shell.state.gate.message(str(summary.refusal)), ("Edit…", edit)
        method = next((each for each in study.methods if each.key == summary.key), None)
        if method is None:
            compare = partial(self._shell.state.workspace_requested.emit, "compare")
            return "The study has no methods.", ("Add one", compare)
        if failure := trainer.failure(method):
            return f"{method.label} could not be trained. {failure}", None
        if trainer.running:
            return f"Training. The prediction appears once {method.label} is done.", None
        if study.status(method.key) == "stale":
            return "The cohort or its settings changed since training.", ("Train", trainer.start)
        return f"{method.label} has not been trained yet.", ("Train", trainer.start)

    def _status(self, summary: CaseSummary) -> tuple[str, Action | None]:
        shell, case, gate = self._shell, summary.subject.case, self._shell.state.gate
        saved = summary.forecaster.study.saved_predictions.get(case.id)
        day = gate.text(f" on {saved.made_on:%Y-%m-%d}") if saved else ""
        include = partial(editing.include, shell, case.id)
        cohort = summary.subject.cohort
        waiting = edits.unaccepted(cohort, case.as_patient(cohort.stages))
        several = len(cohort.all_stages) > 2
        if waiting and case.exclusion is None:
            names = listed([f"“{stage_words(stage)}”" for stage in waiting])
            what = f"this patient at {names}" if several else "this outcome"
            return f"The methods have not learned from {what} yet.", ("Add to cohort", include)
        if case.after is None:
            when = f" at “{stage_words(cohort.stages[1])}”" * several
            kept = f" Prediction saved{day}." if saved else ""
            attach = "Attach outcome…", lambda: shell.importer.attach_outcome(case.id)
            return f"No outcome{when} yet.{kept}", attach
        if case.exclusion is not None:
            reason = gate.text(case.exclusion[:_LONGEST_REASON].rstrip("."))
            text = f"Excluded from learning: {reason}." if reason else "Excluded from learning."
            return text, ("Include again", include)
        if saved and (missed := error_mm(case, saved)) is not None:
            return f"The prediction saved{day} was off by {missed:.1f} mm.", None
        return "", None

    def _landmarks(self, summary: CaseSummary) -> tuple[str, Action | None]:
        shell, case = self._shell, summary.subject.case
        visits = case.as_patient(summary.subject.cohort.stages).visits
        for stage, visit in sorted(visits.items(), key=lambda each: not each[1].waits):
            if not visit.confirmed:
                text = f"Nobody has checked C7 and L5 on the “{stage_words(stage)}” curve."
                if visit.doubt and visit.waits:
                    held = f"The “{stage_words(stage)}” curve is not used until you check it."
                    text = " ".join([held, *visit.doubt.reasons])
                if visit.surface is None:
                    return text, ("They are right", partial(editing.confirm, shell, case.id, stage))
                return text, ("Check…", partial(shell.importer.review, Place(case.id, stage)))
        return "", None


def _cautions(summary: CaseSummary, predicts: bool) -> Iterator[str]:
    if predicts and (prediction := summary.subject.prediction):
        if prediction.unusual:
            yield "Unusual: unlike nearly every back in the cohort. The ranges may not hold."
        if summary.subject.cohort.synthetic and summary.subject.case.attributes.get(ORIGIN):
            yield "Learned from synthetic patients: this says nothing about a real one."
        yield from prediction.notes
    for problem in list(summary.subject.problems.values()):
        yield f"{problem.cause} {problem.cure}"
