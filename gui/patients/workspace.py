"""The Patients workspace: browse the cases, see each in 3D, and read or save its prediction."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtGui import QKeyEvent, QShowEvent
from PySide6.QtWidgets import QMenu, QToolButton, QWidget

from backvalley.core.figures.scenes.building import SceneOptions, compared_stages, subject_scenes
from backvalley.core.figures.scenes.scene import Scene
from backvalley.core.figures.scenes.subject import CurveRole, Subject, stage_names
from backvalley.core.geometry.surface_distance import signed_distance
from backvalley.core.io.tables.writing import write_table
from backvalley.core.model.table import Table
from backvalley.core.runtime.progress import Progress
from backvalley.core.study.history import VisitSheet, visit_sheet
from backvalley.core.study.measure_sheet import measure_table
from backvalley.core.study.saved_figures import Panel

from ..app import exporting
from ..app.background import Latest
from ..app.dialogs import explanation
from ..app.shell import Shell
from ..app.workspace import Workspace
from ..widgets.basics import add_action, with_menu
from . import editing
from .browser import Browser
from .case_summary import CaseSummaries, CaseSummary
from .case_table import STEP_KEYS
from .case_view import CaseView
from .plots import HistoryPlot, LevelPlot
from .results import Results
from .timeline import AbsentPatients

_EMPTY = (
    "Drop one scan here to measure it, or a folder or a table of past patients to predict from. "
    "To look around first, choose File › Open the demo."
)
# A case that takes longer than this to load clears the screen of the one before it.
_PATIENCE_MS = 300

_MESH_FILES = {".ply": "PLY mesh", ".stl": "STL mesh", ".obj": "OBJ mesh", ".vtp": "VTK mesh"}
_TABLE_FILES = {".csv": "CSV for spreadsheets"}
_ROWS_AT_ONCE = 2000


class PatientsWorkspace(Workspace):
    def __init__(self, shell: Shell, parent: QWidget) -> None:
        super().__init__(shell, parent)
        self.summary: CaseSummary | None = None
        self._measures_only = False
        self._summaries = CaseSummaries(self.state.forecaster)
        self._presenting, self._task = self.state.gate.presenting, self.state.study.cohort.stages
        moved_on = self.state.study_changed, self.state.selection_changed
        self._loading, self._prefetching = Latest(self, dropped_by=moved_on), Latest(self)
        self._measuring = Latest(self, dropped_by=moved_on)
        self._slow = QTimer(self, singleShot=True, interval=_PATIENCE_MS)
        self.results, self.view = Results(shell), CaseView(shell)
        self.browser = Browser(
            self.state, lambda: save_measures(shell, self._key), lambda: AbsentPatients(shell)
        )
        self.viewport = self.view.viewport
        self.lay_out((self.browser, self.view, self.results), (256, 578, 500))
        # Clicking a tool leaves the arrow keys with the table.
        for tool in self.findChildren(QToolButton):
            tool.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._connect()

    @property
    def options(self) -> SceneOptions:
        """The view as it stands, camera included, but without the skin, which identifies people."""
        chosen = {"scan_colours": False, "case": self.state.case_id, "method": self._key}
        return self.view.bar.options.seen_from(self.viewport.camera).model_copy(update=chosen)

    def refresh(self, changes: set[str]) -> None:
        bar = self.view.bar
        if "opened" in changes:
            self.browser.reset()
            self.view.wants_maps = None
            self.results.similar.filters.clear()
            self.viewport.look_from("back")
            self._clear("", "")
        if "selection" in changes or bar.options.neighbour not in self.state.study.cohort:
            bar.options = bar.options.model_copy(update={"neighbour": None})
        # Two visits stay compared from one patient to the next, until one is lacking.
        cohort, case = self.state.study.cohort, self.state.case
        task, self._task = self._task, cohort.stages
        own = case.as_patient(cohort.stages).visits if case else {}
        if "opened" in changes or task != self._task or not own.keys() >= set(bar.options.visits):
            bar.options = bar.options.model_copy(update={"visits": ()})
        if "selection" in changes:
            self.view.player.stop()
            self.browser.follow_selection()
        self._load()
        if changes & {"study", "names"}:
            self.browser.load(self._key)

    def save_view(self) -> None:
        if self.view.shows_maps:
            self.view.maps.save()
        elif self.summary:
            exporting.save_panel(self.shell, self._panel())

    def shut_down(self) -> None:
        self._slow.stop()
        self._loading.drop()
        self.view.shut_down()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        step = STEP_KEYS.get(Qt.Key(event.key()))
        if step is None:
            super().keyPressEvent(event)
        elif case_id := self.browser.beside(step):
            self.state.select(case_id)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.browser.table.setFocus()

    @property
    def _key(self) -> str | None:
        return self.results.method.key

    def _connect(self) -> None:
        view, results = self.view, self.results
        self._slow.timeout.connect(self._show_waiting)
        self.state.look_changed.connect(self._hide_names)
        for changed in (view.bar.changed, view.switched, view.maps.stage_changed):
            changed.connect(self._load)
        self.state.maps_requested.connect(lambda: view.switch(True))
        results.method.changed.connect(self._load)
        results.method.changed.connect(lambda: self.browser.load(self._key))
        results.similar.overlaid.connect(lambda case_id: view.bar.change(neighbour=case_id))
        self.browser.columns_changed.connect(results.similar.use)
        self.browser.table.customContextMenuRequested.connect(self._offer_at)
        with_menu(view.edit, lambda menu: editing.offer_edits(menu, self.shell))
        with_menu(view.export, self._offer_exports)
        view.report.clicked.connect(self._report)
        pointers = (self.viewport, results.curves, results.errors)
        for source in pointers:
            for target in pointers:
                source.level_pointed.connect(target.mark_level)

    def _hide_names(self) -> None:
        """At once: a hidden workspace would otherwise show them while it catches up."""
        was, self._presenting = self._presenting, self.state.gate.presenting
        if self._presenting and not was:
            self.browser.clear()
            self._clear("", "")
        if self._presenting != was:
            self._note("names")

    def _load(self) -> None:
        if self._summaries.forecaster is not self.state.forecaster:
            self._summaries = CaseSummaries(self.state.forecaster)
        self._prefetching.drop()
        self._measuring.drop()
        self.view.follow_choice()
        if self.state.case_id is None:
            self._loading.drop()
            self._clear("No study is open", _EMPTY)
            return
        if not self._slow.isActive():
            self._slow.start()
        painted = self.view.bar.options.scan_colours and not self.state.gate.presenting
        options = self.options.model_copy(update={"scan_colours": painted})
        summaries, maps = self._summaries, self.view.shows_maps
        stage = self.view.maps.stage if maps else None
        measure = partial(visit_sheet, summaries.forecaster, self.state.case_id, stage)

        def work() -> tuple[CaseSummary, Sequence[Scene], VisitSheet | None]:
            summary, scenes = _prepare(summaries, options)
            alone = summaries.forecaster.study.only_measures and not summary.subject.prediction
            return summary, scenes, measure() if maps or alone else None

        if self._is_same_map:
            # A corrected landmark shows in the measures before the prediction is made again.
            self._measuring.request(measure, self.results.show_visits, lambda _: None)
        self._loading.request(work, lambda found: self._show(*found), self._fail)

    @property
    def _is_same_map(self) -> bool:
        shown = self.summary and self.summary.subject.case.id
        return self.view.shows_maps and self._measures_only and shown == self.state.case_id

    def _show(
        self, summary: CaseSummary, scenes: Sequence[Scene], visits: VisitSheet | None
    ) -> None:
        self._measures_only = visits is not None
        self._slow.stop()
        self.summary = summary
        self.view.show_case(summary.between(self.view.bar.options.visits), scenes)
        self.results.show_summary(summary, self.view.bar.options.neighbour, visits)
        if not self.view.player.playing:
            self._prefetch([self.browser.beside(1), self.browser.beside(-1)])

    def _prefetch(self, case_ids: list[str | None]) -> None:
        """One after the other. A failure is reported if the user goes to that case."""
        if wanted := [each for each in case_ids if each and each in self.state.study.cohort]:
            options = self.options.model_copy(update={"case": wanted[0], "neighbour": None})
            self._prefetching.request(
                partial(_prepare, self._summaries, options),
                lambda _: self._prefetch([*wanted[1:]]),
                lambda _: None,
            )

    def _show_waiting(self) -> None:
        state, summary = self.state, self.summary
        if (
            summary
            and summary.subject.cohort is state.study.cohort
            and summary.subject.case is state.case
        ):
            self.viewport.say("Working…")
        elif state.case_id is not None and not self._is_same_map:
            self._clear(state.case_name(state.case_id), "Loading…")

    def _fail(self, error: BaseException) -> None:
        name = self.state.case_name(self.state.case_id) if self.state.case_id else ""
        self._clear(name, explanation(error))

    def _clear(self, title: str, message: str) -> None:
        self._slow.stop()
        self.summary = None
        self.view.show_message(title, message)
        self.results.show_summary(None)

    def _panel(self) -> Panel:
        chosen = self.options.model_dump(mode="json", exclude_defaults=True)
        return Panel(kind="overlay", options=chosen)

    def _report(self) -> None:
        if self.summary and self._measures_only:
            stage = self.view.maps.stage if self.view.shows_maps else None
            save_measures_report(self.shell, self.summary.subject.case.id, stage)
        elif summary := self.summary:
            key = None if summary.is_saved else summary.key
            case_id, afresh = summary.subject.case.id, not summary.matches_saved
            exporting.save_report(self.shell, case_id, key, afresh=afresh)

    def _offer_at(self, position: QPoint) -> None:
        if self.browser.table.indexAt(position).isValid():
            menu = QMenu(self.browser)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            editing.offer_edits(menu, self.shell)
            menu.popup(self.browser.table.viewport().mapToGlobal(position))

    def _offer_exports(self, menu: QMenu) -> None:
        if self.summary is None:
            return
        shell, options = self.shell, self.options
        subject = self.summary.between(options.visits)
        request = self.state.figure_requested.emit
        add_action(menu, "Save view as image…", self.save_view)
        if not self.view.shows_maps:
            add_action(menu, "Open view in Figures", lambda: request(self._panel()))
        plot = self.results.tabs.currentWidget()
        if isinstance(plot, LevelPlot | HistoryPlot) and plot.panel:
            add_action(menu, "Open plot in Figures", partial(request, plot.panel))
        elif plot is self.results.similar and self.summary.neighbours:
            panel = Panel(kind="similar", options={"case": subject.case.id})
            add_action(menu, "Open similar patients in Figures", partial(request, panel))
        menu.addSeparator()
        animate = partial(exporting.save_animation, shell, subject.case.id, options)
        add_action(menu, "Save animation…", animate, enabled=subject.prediction is not None)
        if "predicted" in subject.scanned:
            save = partial(save_predicted_trunk, shell, subject)
            add_action(menu, "Save predicted trunk as a mesh…", save)
        if options.surface == "distance" and (pair := compared_stages(subject, options)):
            save = partial(save_distances, shell, subject, *pair)
            add_action(menu, "Export the distances…", save)
        add_action(menu, "Export all cases' measures…", self.browser.export.click)


def _prepare(
    summaries: CaseSummaries, options: SceneOptions
) -> tuple[CaseSummary, Sequence[Scene]]:
    assert options.case is not None
    summary = summaries.of(options.case, options.method)
    return summary, subject_scenes(summary.between(options.visits), options)


def save_measures(shell: Shell, key: str | None) -> None:
    """Of all cases. An untrained method leaves the predictions empty."""
    state = shell.state
    forecaster, ids = state.forecaster, state.look.shows_ids
    key = key if key and state.study.result(key) else None

    def write(path: Path, progress: Progress) -> None:
        table = measure_table(forecaster, key, progress, ids=ids)
        write_table(path, table.header, table.rows)

    exporting.ask_and_write(
        shell, "Export all cases' measures", "measures.csv", _TABLE_FILES, write
    )


def save_measures_report(shell: Shell, case_id: str, stage: str | None) -> None:
    forecaster = shell.state.forecaster

    def write(path: Path, _: Progress) -> Sequence[str]:
        from backvalley.core.figures.report.report import write_measures_report

        return write_measures_report(forecaster, case_id, path, stage)

    name = f"{shell.state.case_name(case_id)} measures.pdf"
    exporting.ask_and_write(shell, "Save the report", name, {".pdf": "PDF"}, write)


def save_predicted_trunk(shell: Shell, subject: Subject) -> None:
    def write(path: Path, _: Progress) -> None:
        from backvalley.core.io.meshes.writing import write_mesh

        assert subject.prediction
        notes = [f"An illustration, predicted by {subject.prediction.method}. For research only."]
        notes += ["synthetic"] if subject.synthetic else []
        write_mesh(path, subject.whole_surface("predicted"), notes)

    name = f"{shell.state.case_name(subject.case.id)} predicted.ply"
    exporting.ask_and_write(shell, "Save the predicted trunk", name, _MESH_FILES, write)


def save_distances(shell: Shell, subject: Subject, reference: CurveRole, stage: CurveRole) -> None:
    """At every vertex of the full surface."""

    def table_of(rows: list[list[float]]) -> Table:
        return Table(["x", "y", "z", "distance_mm"], rows).labelled(subject.synthetic)

    def write(path: Path, _: Progress) -> None:
        surface = subject.whole_surface(stage)
        distances = signed_distance(surface, subject.whole_surface(reference))
        numbers = np.column_stack([surface.vertices, distances]).astype(float).round(3)
        # A million rows made at once would hold up the window.
        blocks = np.array_split(numbers, len(numbers) // _ROWS_AT_ONCE + 1)
        rows = (row for block in blocks for row in table_of(block.tolist()).rows)
        own, other = (stage_names(subject)[each].lower() for each in (stage, reference))
        note = (
            f"LPS, mm. Vertices of the {own} trunk: positive outside the {other} trunk, "
            "and empty past its edges. Both have their L5 in one place."
        )
        write_table(path, table_of([]).header, rows, [note])

    name = f"{shell.state.case_name(subject.case.id)} distances.csv"
    exporting.ask_and_write(shell, "Export the distances", name, _TABLE_FILES, write)
