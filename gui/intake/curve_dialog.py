"""Editing the curve of a scan that is already in the study."""

from dataclasses import replace
from typing import Literal

from backvalley.core.figures.look import AFTER, BEFORE
from backvalley.core.importing.visit_import import reopened

from ..app.shell import Shell
from ..widgets.basics import label
from .visit_dialog import VisitDialog


class CurveDialog(VisitDialog):
    def __init__(self, shell: Shell, case_id: str, stage: Literal["before", "after"]) -> None:
        super().__init__(shell, "Edit the curve", BEFORE if stage == "before" else AFTER)
        cohort = self.state.study.cohort
        case, self._case_id, self._stage = cohort[case_id], case_id, stage
        visit = getattr(case, stage)
        notes = [
            ""
            if visit.confirmed
            else "C7 and L5 were found automatically: nobody has checked them.",
            "The study learns from this case: a change trains it again." * case.trains,
        ]
        self.confirm.setText("Confirm the curve")
        self.arrange(
            label(
                f"{self.state.case_name(case_id)}, {cohort.stages[stage == 'after']}",
                "title",
                wrap=True,
            ),
            *(label(note, "muted", wrap=True) for note in notes if note),
        )
        synthetic = cohort.synthetic or case.is_stray
        self.read(lambda: replace(reopened(visit), synthetic=synthetic))

    def finish(self) -> None:
        assert self.editor.sheet
        visit, cohort = self.editor.sheet.confirmed(), self.state.study.cohort
        self.accept()
        if self._case_id in cohort and visit is not getattr(cohort[self._case_id], self._stage):
            case = cohort[self._case_id]
            edited = (
                replace(case, before=visit)
                if self._stage == "before"
                else replace(case, after=visit)
            )
            self.state.edit(lambda study: study.with_case(edited))
            if case.trains:
                self.shell.trainer.start()
