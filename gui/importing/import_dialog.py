"""Importing a cohort: the pairing, a preview, what was assumed, and every problem."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QProgressBar, QStackedWidget, QWidget

from backvalley.core.evaluation.folds import MIN_PATIENTS
from backvalley.core.figures.scenes.building import SceneOptions, subject_scenes
from backvalley.core.figures.scenes.subject import Subject
from backvalley.core.importing.inspection import Inspection, shortlisted
from backvalley.core.importing.sources import inspect_source
from backvalley.core.io.words import counted
from backvalley.core.model.cohort import Cohort

from ..app import dialogs
from ..app.background import Latest
from ..app.jobs import Job, Jobs
from ..app.state import AppState
from ..app.theme import colours
from ..widgets.basics import Card, ShortLabel, button, column, icon, label, row
from .base_dialog import Assumptions, ViewportDialog, side_panel
from .inspection_views import PairingTable, ProblemList
from .option_forms import ImportChoices

_TOO_FEW = (
    f"Learning needs {MIN_PATIENTS} patients with an outcome. To predict new patients, drop them "
    "on a study one at a time."
)

Take = Callable[[Sequence[Path]], None]
_SOURCES = (
    "A folder of curves or scans, named like 007_pre.ply, 007_post.ply and 007_1yr.ply\n"
    "A spreadsheet with a row for each patient: id, pre_curve, post_curve\n"
    "One table with a row for each point: id, stage, x, y, z"
)


class ImportDialog(ViewportDialog):
    def __init__(
        self,
        window: QWidget,
        state: AppState,
        jobs: Jobs,
        paths: Sequence[Path],
        accept: Callable[[Cohort], bool],
        *,
        outside: bool = False,
        joins: Cohort | None = None,
    ) -> None:
        """The dialog stays open if `accept` says no. `joins` is a cohort to add the files to."""
        title = "Choose a test cohort" if outside else "Import a cohort"
        super().__init__(window, state, "Add patients or visits" if joins else title, 1240, 680)
        self.inspection: Inspection | None = None
        self._jobs, self._accept, self._outside = jobs, accept, outside
        self._joins = joins
        self._paths: Sequence[Path] = ()
        self._job: Job | None = None
        # The last reading of the files with the present choices, whatever its task.
        self._last: Inspection | None = None
        self._previewer = Latest(self)
        theme = colours(self.state.dark)
        self.heading = ShortLabel("title")
        self.summary = label(role="muted")
        self.table = PairingTable(theme["warning"])
        self.problem_heading = label(role="heading")
        self.problems = ProblemList(theme)
        self.choices = ImportChoices()
        self.assumptions = Assumptions()
        self.status = label(role="muted")
        self.bar = QProgressBar(textVisible=False)
        self.bar.setFixedSize(180, 6)
        self.stop = button("Stop", self._stop)
        self.again = button("Read again", self._read, tip="After you have corrected the files.")
        self.pages = QStackedWidget()
        self.pages.addWidget(drop_area(self, self.take))
        self.pages.addWidget(self._findings_page())
        footer = row(self.bar, self.stop, self.status, None, self.cancel, self.confirm)
        self.lay_out(column(self.pages, footer))
        self.setAcceptDrops(True)
        self.choices.changed.connect(self._read)
        self.choices.task_changed.connect(self._inspect)
        self.problems.chosen.connect(self.table.select)
        self.table.pairs.ticks_changed.connect(self._refresh)
        self.table.selectionModel().currentRowChanged.connect(self._preview)
        jobs.changed.connect(self._show_progress)
        self._refresh()
        self.take(paths)

    def take(self, paths: Sequence[Path]) -> None:
        if paths:
            self._paths = paths
            name = paths[0].absolute().name if len(paths) == 1 else counted(len(paths), "file")
            self.heading.say(name, "\n".join(map(str, paths[:10])))
            self.choices.reset()
            self.choices.frame_form.show_tilt(self._joins.tilt if self._joins else None)
            self.table.pairs.unwanted.clear()
            self._list(Inspection(paths[0]))
            self.pages.setCurrentIndex(1)
            self.setFocus()
            self._read()

    def finish(self) -> None:
        cohort = self._cohort()
        if cohort is not None and self._accept(cohort):
            self.accept()

    def stop_reading(self) -> None:
        if self._job:
            self._job.cancel()
        self._job = None
        self._previewer.drop()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        self.take([Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()])

    def _findings_page(self) -> QWidget:
        problems = Card(self.problem_heading, self.problems)
        problems.body.setStretch(1, 1)
        self._lists = column(Card(self.table), problems)
        self._lists.setStretch(0, 6)
        panel = side_panel(300, self.choices, self.assumptions)
        self._middle = middle = row(self._lists, Card(self.viewport), panel)
        middle.setStretch(1, 2)
        titles = column(self.heading, self.summary)
        titles.setSpacing(0)
        top = row(titles, self.again, *pickers(self, self.take))
        top.setStretch(0, 1)
        page = QWidget()
        page.setLayout(column(top, middle))
        return page

    def _read(self) -> None:
        self._last = None
        self._inspect()

    def _inspect(self) -> None:
        self.stop_reading()
        self.inspection, options = None, self.choices.options

        def ended() -> None:
            if self._job is job:
                self._stop()

        def show(inspection: Inspection) -> None:
            self._job, self.inspection, self._last = None, inspection, inspection
            self.choices.adapt(inspection)
            if self._joins and inspection.task:
                self.choices.stages.hide()
            self._list(inspection)
            self._refresh()
            if not inspection.problems:
                self.problems.show_all_clear()

        if options:
            work = partial(inspect_source, self._paths, replace(options, joins=self._joins))
            if self._last and self._last.with_task and options.stages:
                work = partial(self._last.with_task, (options.stages[0], options.stages[1]))
            self._job = job = self._jobs.start("Reading the cohort", work, show, ended=ended)
        self._preview()
        self._refresh()

    def _stop(self) -> None:
        self.stop_reading()
        self._preview()
        self._refresh()

    def _list(self, inspection: Inspection) -> None:
        source, selected = inspection.source, self.table.case_id
        self.table.show_pairing(inspection)
        self._middle.setStretch(0, 4 if len(inspection.stages) > 3 else 3)
        self.table.select(selected)
        self.problems.show_problems(
            inspection.problems, source if source.is_dir() else source.parent
        )
        self._lists.setStretch(1, min(1 + len(inspection.problems), 7))
        self.assumptions.state(inspection.assumptions)
        self._preview()

    def _cohort(self) -> Cohort | None:
        return shortlisted(self.inspection, self.table.pairs.unwanted) if self.inspection else None

    def _refresh(self) -> None:
        inspection, cohort = self.inspection, self._cohort()
        found = len(inspection.problems) if inspection else 0
        self.problem_heading.setText(counted(found, "problem") if found else "Problems")
        for part in (self.table, self.problems, self.assumptions):
            part.setEnabled(inspection is not None)
        self.summary.setText(_summary(cohort) if cohort else "")
        action = "test on" if self._outside else "review" if self._joins else "import"
        count = len(cohort) + len(cohort.absent) * (not self._outside) if cohort else 0
        action += f" {counted(count, 'patient')}" if cohort else " the cohort"
        if cohort and (left_out := sum(not each.stage for each in cohort.left_out)):
            action = f"leave out {left_out:,} and {action}"
        self.confirm.setText(action.capitalize())
        self.confirm.setEnabled(bool(cohort and (cohort.training or not self._outside)))
        self.status.setText(self._advice(cohort))
        self._show_progress()

    def _advice(self, cohort: Cohort | None) -> str:
        if not self._paths:
            return ""
        if self.inspection is None:
            return "Not read yet." if self.choices.options else "Finish your choice on the right."
        if cohort is None:
            asking = self.choices.question.isVisibleTo(self)
            return "Answer the question on the right." if asking else "No patient can be used."
        if self._outside and not cohort.training:
            return "A test needs patients with an outcome."
        if self._joins:
            return "Next you see what would change. Nothing has yet."
        if not self._outside and len(cohort.training) < MIN_PATIENTS:
            return _TOO_FEW
        return "Each one left out is listed in the study, with the reason." * bool(cohort.left_out)

    def _show_progress(self) -> None:
        job = self._job
        for part in (self.bar, self.stop):
            part.setVisible(job is not None)
        if job:
            self.bar.setRange(0, job.total if job.total > 1 else 0)
            self.bar.setValue(job.done)
            steps = f": {job.done:,} of {job.total:,}" if job.total > 1 else "…"
            self.status.setText(job.message + steps)

    def _preview(self) -> None:
        cohort, case_id = self.inspection and self.inspection.cohort, self.table.case_id
        look = self.state.look
        if cohort and case_id and case_id in cohort:
            build = partial(subject_scenes, Subject(cohort, cohort[case_id], None), SceneOptions())
            self._previewer.request(build, lambda scenes: self.viewport.show_scenes(scenes, look))
            return
        self._previewer.drop()
        waiting = "Each patient's back shows here once the files are read."
        blocked = "This patient cannot be shown: see the problems."
        if cohort and self.inspection and case_id in self.inspection.usable_ids:
            blocked = f"This patient has no '{cohort.stages[0]}' visit to predict from."
        self.viewport.show_message(blocked if cohort else waiting, look)


def _summary(cohort: Cohort) -> str:
    scanned = sum(case.before.surface is not None for case in cohort.cases)
    parts = [
        counted(len(cohort) + len(cohort.absent), "patient"),
        f"{len(cohort.training):,} with an outcome",
    ]
    parts += [f"{scanned:,} with a scan"] * bool(scanned) + ["synthetic"] * cohort.synthetic
    return "  ·  ".join(parts)


def drop_area(parent: QWidget, take: Take) -> Card:
    picture = label()
    picture.setPixmap(icon("tray-arrow-down").pixmap(64))
    lines = picture, label("Drop your patients' files here", "title"), label(_SOURCES, "muted")
    for line in lines:
        line.setAlignment(Qt.AlignmentFlag.AlignCenter)
    area = Card(None, *lines, row(None, *pickers(parent, take), None), None)
    area.body.setSpacing(14)
    return area


def pickers(parent: QWidget, take: Take) -> list[QWidget]:
    def pick_folder() -> None:
        if folder := dialogs.ask_folder(parent, "The cohort's folder"):
            take([folder])

    def pick_files() -> None:
        take(dialogs.ask_open_paths(parent, "A table, or the patients' files"))

    return [
        button("Choose a folder…", pick_folder, symbol="folder-outline"),
        button("Choose files…", pick_files, symbol="file-multiple-outline"),
    ]
