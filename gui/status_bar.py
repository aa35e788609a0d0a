"""The bottom line: the last message, and the running job with its Cancel button."""

from PySide6.QtWidgets import QProgressBar, QSizePolicy, QStatusBar

from .shell import Shell
from .widgets.basics import GAP, button, label

_RESTING = "For research only. Not a medical device, and not validated on surgical outcomes."


class StatusBar(QStatusBar):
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
