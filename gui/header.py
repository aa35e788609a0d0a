"""The top bar: workspace tabs, the study's name, and what needs the user's attention."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QButtonGroup, QFrame, QPushButton

from .shell import Shell
from .widgets.basics import GAP, button, label, row, tooltip

WORKSPACES = {"patients": "Patients", "compare": "Compare", "figures": "Figures"}


class Header(QFrame):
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
            lambda: shell.intake.add_patient(),
            symbol="account-plus-outline",
            tip="Predict from a scan or a curve. You can also drop its file on the window.",
        )
        layout = row(*self.tabs.values(), None, self.summary)
        for part in (self.synthetic, self.stale, self.train, self.new_patient):
            layout.addWidget(part, alignment=Qt.AlignmentFlag.AlignVCenter)
        layout.setContentsMargins(GAP, 0, GAP, 0)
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
