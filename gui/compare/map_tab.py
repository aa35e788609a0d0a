"""The cohort map."""

from collections.abc import Callable

from PySide6.QtWidgets import QSpinBox

from backvalley.core.figures.plots.choices import methods_with_distance
from backvalley.core.model.privacy import public_attributes

from ..app.shell import Shell
from ..widgets.basics import label, row
from .case_pane import CasePane
from .focus import Focus
from .picker import Picker
from .tab import Tab


class MapTab(Tab):
    plot: CasePane

    def __init__(self, shell: Shell, focus: Focus, open_case: Callable[[], None]) -> None:
        super().__init__(shell, focus, CasePane(shell, named_columns=(3,)))
        self.method = Picker("The metric that places the cases", self.refresh)
        self.colour = Picker("What the colours show", self.refresh)
        self.links = QSpinBox(maximum=10, value=1, suffix=" nearest")
        self.links.setKeyboardTracking(False)
        self.links.setSpecialValueText("none")
        self.links.setToolTip("Link each case to this many nearest others")
        self.links.valueChanged.connect(self.refresh)
        self.plot.case_clicked.connect(open_case)
        top = row(self.method, self.exports)
        top.setStretch(0, 1)
        second = row(label("Colour", "muted"), self.colour, label("Links", "muted"), self.links)
        second.setStretch(1, 1)
        self._hint = label("Click a case to open it in 3D.", "muted")
        self.lay_out(top, second, self.plot, self._hint)

    def show_study(self) -> None:
        study = self.state.study
        self.method.offer_methods(methods_with_distance(study))
        self.colour.offer([(None, "Error"), *((n, n) for n in public_attributes(study.cohort))])
        self._hint.setVisible(self.method.value is not None)
        if self.method.value is None:
            self.plot.say(
                "Train a method that has a distance, such as Euclidean, to map the cohort."
            )
            return
        self.plot.show_kind(
            "map",
            method=self.method.value,
            attribute=self.colour.value,
            neighbours=self.links.value(),
        )
        self.plot.mark_selected()
