"""The right pane: the prediction in five answers, and in full."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QScrollArea, QTabWidget

from ..app.shell import Shell
from ..widgets.basics import Card, label
from .answers import answers
from .headline import Headline
from .measures import MeasureTable
from .method_picker import MethodPicker
from .notices import Notices
from .plots import CurvesPlot, ErrorPlot
from .readings import Reading
from .similar import SimilarPatients


class Results(Card):
    def __init__(self, shell: Shell) -> None:
        self.method, self.notices = MethodPicker(shell.state), Notices(shell)
        self.headline, self.tabs = Headline(), QTabWidget()
        self.hint = label("A patient's prediction and measures appear here.", "muted", wrap=True)
        super().__init__(self.method, self.headline, self.notices, self.tabs, self.hint)
        self._state = shell.state
        self._shown: tuple[object, ...] = ()
        self.measures, self.similar = MeasureTable(), SimilarPatients(shell.state)
        self.curves, self.errors = CurvesPlot(), ErrorPlot()
        scroller = QScrollArea(widgetResizable=True)
        scroller.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        scroller.setWidget(self.measures)
        self.tabs.addTab(scroller, "Measures")
        self.tabs.addTab(self.curves, "Curves")
        self.tabs.addTab(self.errors, "Error by level")
        self.tabs.addTab(self.similar, "Similar patients")
        self.hint.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setMinimumWidth(480)
        self.show_reading(None)

    def show_reading(self, reading: Reading | None, overlay: str | None = None) -> None:
        look = self._state.look
        for part in (self.method, self.headline, self.tabs):
            part.setVisible(reading is not None)
        self.hint.setVisible(reading is None)
        self.notices.show_reading(reading)
        shown, self._shown = self._shown, (reading, overlay, look)
        self.method.show_reading(reading)
        if reading is None or shown == self._shown:
            return
        self.headline.show_answers(answers(reading, self._state.case_name))
        self.measures.show_reading(reading, look)
        self.curves.show_reading(reading, overlay, look)
        self.errors.show_reading(reading, look)
        self.similar.show_reading(reading, overlay)
