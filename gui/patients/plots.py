"""The case's curves and its errors, as plots that follow the pointer, and its history."""

from typing import Any

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from backvalley.core.figures.base import Context
from backvalley.core.figures.look import Look
from backvalley.core.figures.plots.history import HistoryOptions, draw_history
from backvalley.core.learn.registry import PAPER_METHODS
from backvalley.core.model.curve import LEVEL_POSITIONS, LEVELS, level_at, position_of
from backvalley.core.outcomes import all_measures
from backvalley.core.study.saved_figures import Panel

from ..widgets.basics import column, narrow_box, row
from ..widgets.plot_view import PlotView, Spot
from .case_summary import CaseSummary

_QUARTER = np.pi / 2


class LevelPlot(PlotView):
    # A level's name, or None.
    level_pointed = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        # The same plot, for the Figures workspace.
        self.panel: Panel | None = None
        self.level: str | None = None
        self.pointed.connect(
            lambda spot: self.level_pointed.emit(self.level_of(spot) if spot else None)
        )
        self.drawn.connect(lambda: self.mark_level(self.level))

    def mark_level(self, level: str | None) -> None:
        self.level = level
        figure = self.figure
        self.mark(self.spots(figure.axes, position_of(level)) if level and figure else ())

    def level_of(self, spot: Spot) -> str:
        raise NotImplementedError

    def spots(self, axes: list[Any], position: float) -> list[list[Spot]]:
        raise NotImplementedError


class CurvesPlot(LevelPlot):
    """Its `result` is the curves that it drew."""

    def show_summary(self, summary: CaseSummary, neighbour: str | None, look: Look) -> None:
        subject = summary.subject
        chosen: dict[str, Any] = {"case": subject.case.id, "method": summary.key}
        self.panel = panel = Panel(kind="curves", options=chosen | {"neighbour": neighbour})

        def draw(figure: Any) -> object:
            from backvalley.core.figures.plots.patient import CurvesOptions, draw_curves

            draw_curves(figure, subject, CurvesOptions.model_validate(panel.options), look)
            return subject.curves

        self.show_plot(draw, look)

    def level_of(self, spot: Spot) -> str:
        heights = self.result["before"].at(LEVEL_POSITIONS)[:, 2]
        return LEVELS[int(np.abs(heights - spot.y).argmin())]

    def spots(self, axes: list[Any], position: float) -> list[list[Spot]]:
        from backvalley.core.figures.plots.patient import in_plane

        points = np.array([curve.at(np.array(position)) for curve in self.result.values()])
        marks = []
        for plane, each in enumerate(axes):
            marks.append([Spot(each, x, float(points[0, 2])) for x in each.get_xlim()])
            marks += [[Spot(each, x, y)] for x, y in in_plane(points, plane).tolist()]
        return marks


class ErrorPlot(LevelPlot):
    def show_summary(self, summary: CaseSummary, look: Look) -> None:
        study, case = summary.forecaster.study, summary.subject.case
        self.panel = None
        if not case.trains:
            reason = "is not learned from" if case.after else "has no outcome yet"
            self.show_message(
                f"Methods are compared on the cohort's own cases, and this one {reason}.", look
            )
            return
        entries = [study.first_of_kind(name) for name in PAPER_METHODS]
        wanted = dict.fromkeys([summary.key, *(entry.key for entry in entries if entry)])
        keys = [key for key in wanted if key and study.result(key)]
        options: dict[str, Any] = {"case": case.id, "methods": keys, "units": "mm"}
        self.panel = Panel(kind="polar", options=options)

        def draw(figure: Any) -> object:
            from backvalley.core.figures.plots.profiles import PolarOptions, draw_polar

            chosen = PolarOptions.model_validate(options)
            return draw_polar(figure, study.evaluation, chosen, look)

        self.show_plot(draw, look)

    def level_of(self, spot: Spot) -> str:
        return level_at(spot.x / _QUARTER)

    def spots(self, axes: list[Any], position: float) -> list[list[Spot]]:
        return [[Spot(axes[0], position * _QUARTER, radius) for radius in axes[0].get_ylim()]]


class HistoryPlot(QWidget):
    """Any one measure over time."""

    def __init__(self) -> None:
        super().__init__()
        self.panel: Panel | None = None
        self._shown: tuple[CaseSummary, Look] | None = None
        self.measure, self.axis, self.plot = narrow_box(), narrow_box(), PlotView()
        for key, measure in all_measures().items():
            if measure.is_clinical:
                self.measure.addItem(measure.label, key)
        self.measure.setCurrentIndex(self.measure.findData(HistoryOptions().measure))
        self.axis.addItem("By stage", "stages")
        self.axis.addItem("By months since surgery", "months")
        for box in (self.measure, self.axis):
            box.currentIndexChanged.connect(lambda: self._shown and self.show_summary(*self._shown))
        self.setLayout(column(row(self.measure, self.axis), self.plot, margins=(0, 8, 0, 0)))

    def show_summary(self, summary: CaseSummary, look: Look) -> None:
        self._shown = summary, look
        options = HistoryOptions(
            case=summary.subject.case.id,
            method=summary.key,
            measure=self.measure.currentData(),
            axis=self.axis.currentData(),
        )
        self.panel = Panel(kind="over-time", options=options.model_dump(mode="json"))
        context = Context(summary.forecaster, look)
        self.plot.show_plot(lambda figure: draw_history(figure, context, options), look)
