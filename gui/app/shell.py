"""What every workspace and dialog is given."""

from collections.abc import Iterable
from pathlib import Path

from PySide6.QtWidgets import QWidget

from backvalley.core.runtime.files import refuse_collisions
from backvalley.core.study.relinking import surface_files

from ..importing.importer import Importer
from .documents import Documents
from .jobs import Jobs
from .state import AppState
from .trainer import Trainer


class Shell:
    def __init__(self, window: QWidget) -> None:
        self.window = window
        self.state = AppState(window)
        self.jobs = Jobs(window)
        self.trainer = Trainer(self.state, self.jobs)
        self.documents = Documents(window, self.state, self.jobs, self.trainer)
        self.importer = Importer(window, self.state, self.jobs, self.trainer, self.documents)

    def refuse_overwriting(self, outputs: Iterable[Path]) -> None:
        """Raise if an export would replace a surface that the study refers to."""
        refuse_collisions(outputs, (file.path for file in surface_files(self.state.study.cohort)))
