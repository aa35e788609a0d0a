"""Changes to one case. Each can be undone."""

from dataclasses import replace
from functools import partial
from typing import Any, Literal

from PySide6.QtWidgets import QMenu

from ..app import dialogs
from ..app.shell import Shell
from ..app.theme import dress
from .attribute_editor import AttributeEditor
from .parts import add_action


def offer_edits(menu: QMenu, shell: Shell) -> None:
    case = shell.state.case
    if case is None:
        return
    add_action(menu, "Edit attributes…", lambda: edit_attributes(shell, case.id))
    stages: tuple[Literal["before", "after"], ...] = ("before", "after")
    for stage, word in zip(stages, shell.state.study.cohort.stages, strict=True):
        if (visit := getattr(case, stage)) and visit.surface:
            text = f"Edit the “{word}” curve…"
            add_action(menu, text, partial(edit_curve, shell, case.id, stage))
    if case.after is None:
        add_action(menu, "Attach outcome…", lambda: shell.intake.attach_outcome(case.id))
    menu.addSeparator()
    if case.exclusion is not None:
        add_action(menu, "Add to cohort", lambda: include(shell, case.id))
    elif case.after:
        add_action(menu, "Exclude from learning…", lambda: exclude(shell, case.id))
    add_action(menu, "Remove from the study…", lambda: remove(shell, case.id))


def edit_curve(shell: Shell, case_id: str, stage: Literal["before", "after"]) -> None:
    shell.intake.edit_curve(case_id, stage)


def edit_attributes(shell: Shell, case_id: str) -> None:
    editor = AttributeEditor(shell.window, shell.state, case_id)
    dress(editor)
    editor.accepted.connect(lambda: _change(shell, case_id, attributes=editor.attributes))
    editor.finished.connect(editor.deleteLater)
    editor.open()


def exclude(shell: Shell, case_id: str) -> None:
    question = "Why is this case left out? The reason is kept with the study."
    reason = dialogs.ask_text(shell.window, "Exclude from learning", question)
    if reason is not None:
        _change(shell, case_id, exclusion=reason.strip() or "No reason was given")


def include(shell: Shell, case_id: str) -> None:
    _change(shell, case_id, exclusion=None)
    shell.trainer.start()


def confirm(shell: Shell, case_id: str) -> None:
    """Accept the first of the case's curves that nobody has checked."""
    case = shell.state.study.cohort[case_id]
    stage = "after" if case.before.confirmed else "before"
    _change(shell, case_id, **{stage: replace(getattr(case, stage), confirmed=True)})


def remove(shell: Shell, case_id: str) -> None:
    state = shell.state
    detail = "Its files stay where they are, and Undo brings it back."
    if dialogs.choose(shell.window, f"Remove {state.case_name(case_id)}?", detail, ["Remove"]):
        cases, number = state.study.cohort.cases, state.study.cohort.number(case_id)
        state.select(cases[number if number < len(cases) else number - 2].id)
        state.edit(lambda study: study.without_case(case_id))
        _retrain(shell)


def _change(shell: Shell, case_id: str, **changes: Any) -> None:
    case = shell.state.study.cohort[case_id]
    if any(getattr(case, name) != value for name, value in changes.items()):
        shell.state.edit(lambda study: study.with_case(replace(case, **changes)))
        _retrain(shell)


def _retrain(shell: Shell) -> None:
    """Otherwise one edit would leave every patient without a prediction."""
    study = shell.state.study
    if any(study.status(method.key) == "stale" for method in study.methods):
        shell.trainer.start()
