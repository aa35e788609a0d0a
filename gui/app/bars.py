"""The window's top bar, with the workspace tabs, and its status bar, with the running job."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QButtonGroup,
    QFrame,
    QMenu,
    QProgressBar,
    QPushButton,
    QSizePolicy,
    QStatusBar,
    QWidget,
)

from backvalley.core.io.words import counted
from backvalley.core.model.stages import stage_title, stage_words

from ..widgets.basics import (
    GAP,
    ShortLabel,
    add_action,
    button,
    choice,
    label,
    literal,
    row,
    tooltip,
    with_menu,
)
from .shell import Shell

WORKSPACES = {"patients": "Patients", "compare": "Compare", "figures": "Figures"}

_RESTING = "For research only. Not a medical device, and not validated on surgical outcomes."


_MOST_BUTTONS, _LONGEST_STAGE = 4, 12


class TaskBar(QWidget):
    """Which stage is predicted, from which. A study of two stages has no choice, and no bar."""

    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self._state, self._choose = shell.state, shell.trainer.choose_task
        self._targets: list[str] = []
        self.buttons = [choice("", partial(self._pick, place)) for place in range(_MOST_BUTTONS)]
        self.source = with_menu(choice("", tip="Predict any stage from any other"), self._offer)
        self.source.setCheckable(False)
        self.setLayout(row(label("Predict ", "muted"), *self.buttons, self.source, gap=2))
        for each in (*self.buttons, self.source):
            each.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    def refresh(self) -> None:
        cohort = self._state.study.cohort
        (first, second), stages = cohort.stages, cohort.all_stages
        self.setVisible(len(stages) > 2 and self._state.study.could_predict)
        later = [stage for stage in stages[stages.index(first) + 1 :] if stage != second]
        self._targets = sorted([second, *later[: _MOST_BUTTONS - 1]], key=stages.index)
        for place, widget in enumerate(self.buttons):
            widget.setVisible(place < len(self._targets))
        for widget, stage in zip(self.buttons, self._targets, strict=False):
            widget.setText(literal(stage_title(stage)[:_LONGEST_STAGE]))
            widget.setToolTip(
                tooltip(f"Predict “{stage_words(stage)}” from “{stage_words(first)}”")
            )
            widget.setChecked(stage == second)
        self.source.setText(literal(f"from {stage_words(first)[:_LONGEST_STAGE]} ▾"))

    def _pick(self, place: int) -> None:
        self._choose((self._state.study.cohort.stages[0], self._targets[place]))

    def _offer(self, menu: QMenu) -> None:
        cohort = self._state.study.cohort
        for first in cohort.all_stages:
            having = [each.visits for each in cohort.patients if first in each.visits]
            submenu = menu.addMenu(literal(f"From {stage_words(first)}"))
            submenu.setEnabled(bool(having))
            for second in (stage for stage in cohort.all_stages if stage != first):
                both, task = sum(second in visits for visits in having), (first, second)
                text = f"Predict {stage_words(second)}  ({both:,} with both visits)"
                add_action(
                    submenu, text, partial(self._choose, task), checked=task == cohort.stages
                )


class HeaderBar(QFrame):
    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self._shell = shell
        self.setProperty("role", "header")
        self.tabs: dict[str, QPushButton] = {}
        group = QButtonGroup(self)
        for name, title in WORKSPACES.items():
            self.tabs[name] = tab = QPushButton(title)
            tab.setCheckable(True)
            tab.setProperty("role", "tab")
            tab.clicked.connect(lambda _, name=name: shell.state.workspace_requested.emit(name))
            group.addButton(tab)
        self.task, self.summary = TaskBar(shell), ShortLabel("muted")
        self.summary.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.synthetic = label("Synthetic data", "badge")
        self.synthetic.setToolTip(tooltip("These patients were generated. None of them is real."))
        self.stale = label("Results out of date", "badge")
        self.train = button(
            "Train", shell.trainer.start, tip="Compute what is missing (F5)", primary=True
        )
        self.new_patient = button(
            "New patient",
            lambda: shell.importer.add_patient(),
            symbol="account-plus-outline",
            tip="From a scan or a curve. You can also drop its file on the window.",
        )
        layout = row(*self.tabs.values(), margins=(GAP, 0, GAP, 0))
        layout.addSpacing(3 * GAP)
        layout.addWidget(self.task)
        layout.addWidget(self.summary, 1)
        for part in (self.synthetic, self.stale, self.train, self.new_patient):
            layout.addWidget(part, alignment=Qt.AlignmentFlag.AlignVCenter)
        self.setLayout(layout)
        shell.state.study_changed.connect(self._refresh)
        shell.state.look_changed.connect(self._refresh)
        shell.trainer.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        study, trainer = self._shell.state.study, self._shell.trainer
        cohort = study.cohort
        self.task.refresh()
        counts = counted(len(cohort), "case")
        if len(cohort.training) not in (0, len(cohort)):
            counts += f", {len(cohort.training):,} learned from"
        if left_out := sum(not each.stage for each in cohort.left_out):
            counts += f", {left_out:,} left out"
        gate = self._shell.state.gate
        named = gate.text(f"{cohort.name[:40]}  ·  ") + counts
        self.summary.setText(named if cohort.cases else "")
        self.summary.setToolTip(tooltip(gate.text("\n".join(cohort.assumptions[:8]))))
        self.synthetic.setVisible(cohort.synthetic)
        self.stale.setVisible(any(study.status(method.key) == "stale" for method in study.methods))
        self.train.setVisible(trainer.has_work and not trainer.running)


class StatusBar(QStatusBar):
    """The bottom line: the last message, and the running job with its Cancel button."""

    def __init__(self, shell: Shell) -> None:
        super().__init__(sizeGripEnabled=False)
        self._jobs, self._state = shell.jobs, shell.state
        self.setContentsMargins(GAP, 0, GAP, 0)
        self.setFixedHeight(32)
        self.activity = label(role="muted")
        self.bar = QProgressBar(textVisible=False)
        self.bar.setFixedSize(140, 6)
        self.cancel = button("Cancel", self._cancel, tip="Stop what is running (Esc)")
        self.cancel.setProperty("role", "small")
        self.cancel.setShortcut("Esc")
        resting = label(_RESTING, "muted")
        resting.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.addWidget(resting, 1)
        for widget in (self.activity, self.bar, self.cancel):
            self.addPermanentWidget(widget)
        self._trainer = shell.trainer
        shell.jobs.changed.connect(self._show_jobs)
        shell.state.announced.connect(self._announce)
        shell.state.look_changed.connect(self.clearMessage)
        shell.state.look_changed.connect(self._show_jobs)
        self._show_jobs()

    def _announce(self, text: str) -> None:
        self.showMessage(self._state.gate.message(text), 8000)

    def _cancel(self) -> None:
        self._trainer.cancel()
        self._jobs.cancel_all()

    def _show_jobs(self) -> None:
        live = [job for job in self._jobs.active if not job.cancelled]
        for widget in (self.activity, self.bar):
            widget.setVisible(bool(live))
        self.cancel.setVisible(any(job.cancellable for job in live))
        self.activity.clear()
        if live:
            job = next((job for job in reversed(live) if job.total), live[0])
            self.activity.setText(self._state.gate.message(job.message)[:100])
            self.bar.setRange(0, job.total)
            self.bar.setValue(job.done)
