"""The window's top bar, with the workspace tabs, and its status bar, with the running job."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QButtonGroup,
    QFrame,
    QProgressBar,
    QPushButton,
    QSizePolicy,
    QStatusBar,
)

from ..widgets.basics import GAP, button, label, row, tooltip
from .shell import Shell

WORKSPACES = {"patients": "Patients", "compare": "Compare", "figures": "Figures"}

_RESTING = "For research only. Not a medical device, and not validated on surgical outcomes."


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
        self.summary = label(role="muted")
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
            tip="Predict from a scan or a curve. You can also drop its file on the window.",
        )
        layout = row(*self.tabs.values(), None, self.summary, margins=(GAP, 0, GAP, 0))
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
        counts = f"{len(cohort):,} cases"
        if len(cohort.training) != len(cohort):
            counts += f", {len(cohort.training):,} learned from"
        if cohort.left_out:
            counts += f", {len(cohort.left_out):,} left out"
        gate = self._shell.state.gate
        named = gate.text(f"{cohort.name[:40]}  ·  ") + counts
        self.summary.setText(named if cohort.cases else "")
        self.summary.setToolTip(tooltip(gate.text("\n".join(cohort.assumptions[:8]))))
        self.synthetic.setVisible(cohort.synthetic)
        self.stale.setVisible(any(study.status(method.key) == "stale" for method in study.methods))
        self.train.setVisible(trainer.has_work and not trainer.running)
        self.new_patient.setEnabled(bool(cohort.cases))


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
