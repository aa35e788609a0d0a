"""What was assumed in reading the cohort, and who is left out and why."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QPlainTextEdit, QWidget

from backvalley.core.io.words import counted
from backvalley.core.model.privacy import HIDDEN
from backvalley.core.model.stages import stage_words

from ..widgets.basics import column
from .state import AppState
from .theme import apply_theme


def show_study_details(parent: QWidget, state: AppState) -> None:
    dialog = QDialog(parent)
    apply_theme(dialog)
    dialog.setWindowTitle("Study details")
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.resize(560, 400)
    text = QPlainTextEdit(readOnly=True)
    text.setPlainText(describe_study(state))
    buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
    buttons.rejected.connect(dialog.reject)
    dialog.setLayout(column(text, buttons, margins=(10, 10, 10, 10)))
    dialog.open()


def describe_study(state: AppState) -> str:
    cohort, gate = state.study.cohort, state.gate
    first, second = map(stage_words, cohort.stages)
    unconfirmed = [
        state.case_name(case.id)
        for case in cohort.cases
        if not all(v.confirmed for v in (case.before, case.after, *case.others.values()) if v)
    ]
    sections = {
        "Units and axes": list(cohort.assumptions),
        "Left out at import": [f"{each.id}: {each.reason}" for each in cohort.left_out],
        f"Not listed, with no visit at “{first}”": [each.id for each in cohort.absent.values()],
        "Kept out of training": [
            f"{state.case_name(case.id)}: {case.exclusion}"
            for case in cohort.cases
            if case.exclusion
        ],
        "Unsure, and not used until checked": [
            state.case_name(case.id) for case in cohort.cases if case.waits
        ],
        "C7 and L5 not yet confirmed": unconfirmed,
        "Notes from training": list(state.study.evaluation.notes),
    }
    name = gate.text(cohort.name, "This study")
    parts = [
        f"{name}{' (synthetic)' if cohort.synthetic else ''}: {counted(len(cohort), 'case')}, "
        f"{len(cohort.training):,} learned from. “{second}” is predicted from "
        f"“{first}”. Stages: {', '.join(map(stage_words, cohort.all_stages))}."
    ]
    for title, lines in sections.items():
        if lines:
            listed = "\n  •  ".join(lines)
            parts.append(f"{title}\n  •  {gate.text(listed, f'{HIDDEN} ({len(lines)})')}")
    return "\n\n".join(parts)
