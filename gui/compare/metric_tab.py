"""What a metric learned."""

from backvalley.core.figures.plots.choices import COMPONENTS, HISTORY, TARGETS, methods_with
from backvalley.core.study.saved_figures import Panel

from ..app.shell import Shell
from ..widgets.basics import label, row
from .figure_pane import FigurePane
from .focus import Focus
from .mode_player import ModePlayer
from .picker import Picker
from .tab import Tab

_ON_TRUNK = "trunk-mode"
# For each figure kind: its name, what a method's fit must hold, and how to read it.
_VIEWS = {
    "weights": (
        "Weight along the back",
        COMPONENTS,
        "Where the line lies outside the grey, the metric stresses a difference between backs "
        "more than Euclidean distance does.",
    ),
    _ON_TRUNK: (
        "Modes on the trunk",
        COMPONENTS,
        "From the fit on all cases: it describes the metric, and is not a held-out result.",
    ),
    "modes": (
        "Leading modes",
        COMPONENTS,
        "The differences in shape that count most, for one standard deviation along each.",
    ),
    "spectrum": (
        "Spectrum",
        COMPONENTS,
        "A steep fall means that the metric judges backs by a few differences in shape.",
    ),
    "impostors": (
        "Targets and impostors",
        TARGETS,
        "The selected case's neighbours. Learning pulls its targets in, and pushes impostors, "
        "whose outcomes are less like its own, beyond the margin.",
    ),
    "convergence": (
        "Convergence",
        HISTORY,
        "No metric can score below the bound, so the last gap is a guarantee.",
    ),
}


class MetricTab(Tab):
    def __init__(self, shell: Shell, focus: Focus) -> None:
        self.view = Picker("What to show", self.refresh, [(k, v[0]) for k, v in _VIEWS.items()], 17)
        self.player = ModePlayer(shell.state, lambda: self.exports.refresh())
        super().__init__(shell, focus, FigurePane(shell))
        self.method = Picker("Whose metric", self.refresh, letters=6)
        self.reading = label(role="muted", wrap=True)
        top, second = row(self.view, self.exports), row(label("Metric of", "muted"), self.method)
        top.setStretch(0, 1)
        second.setStretch(1, 1)
        self.lay_out(top, second, self.plot, self.player, self.reading)
        self.player.hide()

    def panel(self) -> Panel | None:
        return super().panel() if self.player.isHidden() else self.player.panel

    def show_study(self) -> None:
        kind = self.view.value
        _, needed, reading = _VIEWS[kind]
        self.method.offer_methods(methods_with(self.state.study, needed))
        key = self.method.value
        moving = kind == _ON_TRUNK and key is not None
        self.player.setVisible(moving)
        self.plot.setVisible(not moving)
        self.reading.setText(reading if key else "")
        if key is None or moving:
            self.plot.say("Train the learned metric to see what it learns.")
        elif kind == "impostors":
            self.plot.show_kind(kind, method=key, case=self.state.case_id)
        else:
            self.plot.show_kind(kind, method=key)
        if moving:
            self.player.show_metric(key)
