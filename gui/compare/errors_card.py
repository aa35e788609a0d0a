"""The centre of the workspace: the errors along the back, and the other views of them."""

from typing import Any

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QCheckBox, QStackedWidget, QTabBar, QWidget

from backvalley.core.figures.base import Drawn
from backvalley.core.model.privacy import public_attributes
from backvalley.core.study.saved_figures import Panel

from ..app.shell import Shell
from ..widgets.basics import Card, column, row, tooltip
from .focus import Focus
from .panes import Exports, ProfilePane
from .pickers import Picker
from .score_card import Subgroup
from .side_by_side import SideBySide

VIEWS = {
    "polar": "Polar",
    "cartesian": "By level",
    "directions": "By direction",
    "scores": "Scores",
    "subgroups": "Subgroups",
    "error-map": "Over the back",
    "side-by-side": "Case in 3D",
}
_ALONG_THE_BACK = ("polar", "cartesian", "directions")
_SUMMARIES = (
    (("mean", True), "Mean, 95% band"),
    (("mean", False), "Mean"),
    (("median", True), "Median, quartiles"),
    (("median", False), "Median"),
)
_COHORT, _CASE = (None, "Whole cohort"), ("case", "Selected case")


class ErrorsCard(Card):
    # The view or the subgroup changed.
    changed = Signal()

    def __init__(self, shell: Shell, focus: Focus) -> None:
        self._state, self._focus = shell.state, focus
        self.tabs = QTabBar(expanding=False, drawBase=False, usesScrollButtons=False)
        for name in VIEWS.values():
            self.tabs.addTab(name)
        self.plot = ProfilePane(shell)
        self.trunks = SideBySide(shell.state, focus, self._refresh_exports)
        self.exports = Exports(shell, self._panel, self._drawn)
        self.summary = Picker("How the cases are summed up", self.refresh, _SUMMARIES)
        self.units = Picker(
            "Millimetres, or spans: shares of each patient's distance from L5 to C7",
            lambda: focus.set_units(self.units.value),
            [("mm", "In mm"), ("spans", "In spans")],
        )
        self.whom = Picker("Whose errors are shown", self._choose_whom, [_COHORT, _CASE])
        self.attribute = Picker("The attribute that splits the cohort", self.refresh)
        self.side = Picker(
            "The side that faces you",
            self.refresh,
            [(view, f"From the {view}") for view in ("back", "left", "right", "top")],
            letters=11,
        )
        self.paper = QCheckBox("Paper's colours")
        self.paper.setToolTip(tooltip("Learned metric red, random metric green, Euclidean black"))
        flat, controls = QWidget(), QWidget()
        self._controls = controls
        controls.setLayout(
            column(self.units, self.summary, self.whom, self.attribute, self.paper, None)
        )
        controls.setFixedWidth(146)
        flat.setLayout(row(controls, self.plot))
        self._pages = QStackedWidget()
        self._pages.addWidget(flat)
        self._pages.addWidget(self.trunks)
        top = row(self.tabs, None, self.side, self.exports)
        super().__init__(top, self._pages, margins=(10, 4, 10, 6))
        self.side.hide()
        self._offer_views()
        self.tabs.currentChanged.connect(self._choose_whom)
        self.paper.toggled.connect(self.refresh)
        self.plot.drawn.connect(self._refresh_exports)

    @property
    def view(self) -> str:
        return list(VIEWS)[self.tabs.currentIndex()]

    @property
    def subgroup(self) -> Subgroup | None:
        chosen = self.whom.value if self.view in _ALONG_THE_BACK else None
        return chosen if isinstance(chosen, tuple) else None

    def show_view(self, view: str) -> None:
        self.tabs.setCurrentIndex(list(VIEWS).index(view))

    def offer_subgroups(self, subgroups: list[Subgroup]) -> None:
        before = self.subgroup
        self.whom.offer([_COHORT, _CASE, *((each, ": ".join(each)) for each in subgroups)])
        if self.subgroup != before:
            self._choose_whom()

    def refresh(self) -> None:
        self._offer_views()
        view, along = self.view, self.view in _ALONG_THE_BACK
        self._controls.setVisible(view != "error-map")
        self.side.setVisible(view == "error-map" and not self._focus.why_nothing)
        self._pages.setCurrentIndex(view == "side-by-side")
        for control in (self.summary, self.whom, self.paper):
            control.setVisible(along)
        self.units.show_value(self._focus.units)
        self.summary.setEnabled(self.whom.value != "case")
        self.attribute.setVisible(view == "subgroups")
        self.attribute.offer((name, name) for name in public_attributes(self._state.study.cohort))
        if view == "side-by-side":
            self.trunks.refresh()
        elif self._focus.why_nothing:
            self.plot.say(self._focus.why_nothing)
        else:
            self.plot.show_kind(view, **self._options())
        self._refresh_exports()

    def _offer_views(self) -> None:
        """Only the outcome's own, and the case in 3D, which suits both."""
        was, surfaces = self.view, self._focus.surfaces
        offered = [v for v in VIEWS if v == "side-by-side" or (v == "error-map") == surfaces]
        with QSignalBlocker(self.tabs):
            for place, view in enumerate(VIEWS):
                if self.tabs.isTabVisible(place) != (view in offered):
                    self.tabs.setTabVisible(place, view in offered)
            self.show_view(was if was in offered else offered[0])
        # Qt keeps the room of hidden tabs until it is told.
        self.tabs.updateGeometry()

    def _options(self) -> dict[str, Any]:
        focus, view = self._focus, self.view
        shown = [method.key for method in focus.shown]
        if view == "error-map":
            return {"methods": shown, "view": self.side.value}
        options: dict[str, Any] = {"methods": shown, "units": focus.units}
        if view == "subgroups":
            options["attribute"] = self.attribute.value
        if view not in _ALONG_THE_BACK:
            return options
        options["summary"], options["band"] = self.summary.value
        options["paper_colours"] = self.paper.isChecked()
        if self.subgroup:
            options["attribute"], options["group"] = self.subgroup
        if self.whom.value == "case":
            options["case"] = self._state.case_id
        elif view != "directions" and focus.pair and set(focus.pair) <= set(shown):
            options["first"], options["second"] = focus.pair
        return options

    def _choose_whom(self) -> None:
        self.refresh()
        self.changed.emit()

    def _panel(self) -> Panel | None:
        if self.view == "side-by-side":
            return self.trunks.panel
        return self.plot.panel if self.plot.current else None

    def _drawn(self) -> Drawn | None:
        return None if self.view == "side-by-side" else self.plot.current

    def _refresh_exports(self) -> None:
        self.exports.refresh()
