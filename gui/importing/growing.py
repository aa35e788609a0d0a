"""The window's ways to add to the open study, and to write its cohort out again."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from backvalley.core.io.words import counted
from backvalley.core.model.cohort import Cohort
from backvalley.core.study.study import Study

from ..app import dialogs
from ..app.shell import Shell

if TYPE_CHECKING:
    from backvalley.core.io.cohort_writer import Scans
    from backvalley.core.study.updating import Change, Update

_ADD, _OPEN = "Add to this study", "Open as a new study"
_SCANS: "dict[str, Scans]" = {
    "Copy the scans": "copy",
    "Refer to them": "refer",
    "Curves only": "none",
}


def take(shell: Shell, paths: Sequence[Path]) -> None:
    """Dropped files. A folder may be meant for the open study, unless that is the bare demo."""
    state, answer = shell.state, _OPEN
    is_own = state.study.cohort.cases and (state.path or state.unsaved)
    if is_own and any(path.is_dir() for path in paths):
        question = "Add these files to the open study?"
        detail = "You will see what would change before anything does."
        answer = dialogs.choose(shell.window, question, detail, [_ADD, _OPEN]) or ""
    if answer == _ADD:
        add_files(shell, paths)
    elif answer:
        shell.importer.take(paths)


def add_files(shell: Shell, paths: Sequence[Path] = ()) -> None:
    def compare(cohort: Cohort) -> bool:
        from backvalley.core.study.updating import compare_cohort

        # The import dialog has just shown the assumptions.
        given = replace(cohort, assumptions=())
        _preview(shell, cohort.name, lambda study: compare_cohort(study, given))
        return True

    shell.importer.choose_additions(paths, compare)


def update_from_sheet(shell: Shell) -> None:
    kinds = "Spreadsheets (*.csv *.tsv *.txt *.xlsx);;All files (*)"
    if path := dialogs.ask_open_path(shell.window, "A spreadsheet with an id column", kinds):

        def compare(study: Study) -> "Update":
            from backvalley.core.importing.options import DEFAULTS
            from backvalley.core.study.update_sources import preview_sheet

            return preview_sheet(study, path, DEFAULTS)

        _preview(shell, path.name, compare)


def export_cohort(shell: Shell) -> None:
    from backvalley.core.io.cohort_writer import write_cohort

    cohort, answer = shell.state.study.cohort, "Curves only"
    if any(visit.surface for each in cohort.patients for visit in each.visits.values()):
        detail = "The export holds IDs, dates and every attribute, and copied scans are unaltered."
        answer = dialogs.choose(shell.window, "Export the scans too?", detail, list(_SCANS)) or ""
    if answer and (folder := dialogs.ask_folder(shell.window, "An empty folder for the cohort")):
        done = f"Exported {counted(len(cohort.patients), 'patient')}."
        shell.jobs.start(
            "Exporting the cohort",
            lambda progress: write_cohort(folder, cohort, progress, scans=_SCANS[answer]),
            lambda _: shell.state.announced.emit(done),
        )


def _preview(shell: Shell, source: str, compare: Callable[[Study], "Update"]) -> None:
    state, study = shell.state, shell.state.study

    def show(update: "Update") -> None:
        from .update_dialog import UpdateDialog

        def apply(ticked: "list[Change]") -> None:
            # Results may have arrived while the preview was open.
            state.edit(lambda now: replace(update, study=now).apply(ticked))
            state.announced.emit(f"Applied {counted(len(ticked), 'row')}.")
            shell.trainer.start()
            shell.importer.offer_review()

        if state.study.cohort is not study.cohort:
            _preview(shell, source, compare)
        elif update.changes:
            UpdateDialog(shell.window, state, source, update, apply)
        else:
            notes = state.gate.text("\n".join(update.notes[:10]))
            dialogs.tell(f"There is nothing new: {update.summary}.", notes, warning=False)

    shell.jobs.start("Comparing with the study", lambda _: compare(study), show)
