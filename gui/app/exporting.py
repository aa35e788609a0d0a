"""Asking where a figure, table, report or animation goes, and writing it in the background."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from backvalley.core.figures.export.journals import file_name, journal_named, outputs_of, paths_in
from backvalley.core.model.errors import BackvalleyError
from backvalley.core.model.table import Table
from backvalley.core.runtime.progress import Progress
from backvalley.core.study.saved_figures import Panel, SavedFigure

from . import dialogs
from .dialogs import show_error
from .shell import Shell

if TYPE_CHECKING:
    from backvalley.core.figures.scenes.building import SceneOptions

FIGURE_FILES = {
    ".pdf": "PDF",
    ".svg": "SVG",
    ".eps": "EPS",
    ".png": "PNG image",
    ".tiff": "TIFF image",
    ".tif": "TIFF image",
}
# What a writer returns: sentences on anything that the user should know.
Notes = Sequence[str] | None


def save_panel(shell: Shell, panel: Panel) -> None:
    """At a size that suits a slide or a letter. The Figures workspace offers the journals' own."""
    saved = SavedFigure(name=panel.kind, panels=(panel,), journal="plos", format="png")
    save_figure(shell, saved)


def save_figure(shell: Shell, saved: SavedFigure) -> None:
    ending = f".{saved.format or journal_named(saved.journal).formats[0]}"
    kinds = {ending: FIGURE_FILES[ending]} | FIGURE_FILES
    name = shell.state.gate.text(file_name(saved), f"figure{ending}")
    path = dialogs.ask_save_path(shell.window, "Export the figure", name, kinds)
    forecaster = shell.state.forecaster

    def write(path: Path, _: Progress) -> Sequence[str]:
        from backvalley.core.figures.export.publishing import export_figure

        return export_figure(saved, forecaster, path).notes

    # The file dialog asked about the figure alone.
    if path and _may_replace(shell, (paths := outputs_of(saved, path).paths)[1:]):
        start_writing(shell, paths, partial(write, path))


def save_all_figures(shell: Shell) -> None:
    folder = dialogs.ask_folder(shell.window, "Export all saved figures")
    if folder is None:
        return
    figures, forecaster = shell.state.study.figures, shell.state.forecaster
    paths, names = paths_in(folder, figures), shell.state.figure_names
    files = [file for pair in zip(figures, paths, strict=True) for file in outputs_of(*pair).paths]

    def write(progress: Progress) -> Sequence[str]:
        from backvalley.core.figures.export.publishing import export_figures

        outcomes = export_figures(figures, forecaster, paths, progress)
        named = list(zip(names, outcomes, strict=True))
        if failed := [f"{name}: {o}" for name, o in named if isinstance(o, BackvalleyError)]:
            raise BackvalleyError(
                f"{len(failed)} of {len(figures)} figures could not be exported.", "\n".join(failed)
            )
        return [f"{name}: {note}" for name, made in named for note in getattr(made, "notes", ())]

    if _may_replace(shell, files):
        start_writing(shell, files, write)


def save_table(shell: Shell, name: str, table: Table) -> None:
    """`name` has no ending. A table of synthetic data is marked here if it is not yet."""
    kinds = {".csv": "CSV for spreadsheets", ".tex": "LaTeX"}
    marked = list(table.header[-1:]) == ["data"]
    table = table.labelled(shell.state.study.cohort.synthetic and not marked)

    def write(path: Path, _: Progress) -> None:
        from backvalley.core.io.tables.writing import write_table

        write_table(path, table.header, table.rows)

    ask_and_write(shell, "Export the table", f"{name}.csv", kinds, write)


def save_report(
    shell: Shell, case_id: str, method_key: str | None = None, *, afresh: bool = False
) -> None:
    state = shell.state
    name = f"{state.case_name(case_id)} report.pdf"
    forecaster = state.forecaster

    def write(path: Path, _: Progress) -> Sequence[str]:
        from backvalley.core.figures.report.report import write_report

        return write_report(forecaster, case_id, path, method_key, afresh=afresh)

    ask_and_write(shell, "Save the report", name, {".pdf": "PDF"}, write)


def save_animation(shell: Shell, case_id: str, options: "SceneOptions | None" = None) -> None:
    """The slider's way from before to predicted, with these layers and this camera."""
    name = f"case {shell.state.study.cohort.number(case_id)}.gif"
    kinds = {".gif": "Animated GIF", ".webp": "Animated WebP"}
    forecaster = shell.state.forecaster

    def write(path: Path, progress: Progress) -> None:
        from backvalley.core.figures.export.animation import write_animation
        from backvalley.core.figures.scenes.building import SceneOptions

        layers = (options or SceneOptions()).model_copy(update={"case": case_id})
        write_animation(forecaster, layers, path, progress)

    ask_and_write(shell, "Save the animation", name, kinds, write)


def ask_and_write(
    shell: Shell,
    title: str,
    name: str,
    kinds: dict[str, str],
    write: Callable[[Path, Progress], Notes],
) -> None:
    if path := dialogs.ask_save_path(shell.window, title, name, kinds):
        start_writing(shell, [path], partial(write, path))


def _may_replace(shell: Shell, paths: Sequence[Path]) -> bool:
    names = [path.name for path in paths if path.exists()]
    return not names or bool(
        dialogs.choose(shell.window, "Replace these files?", "\n".join(names[:15]), ["Replace"])
    )


def start_writing(shell: Shell, paths: Sequence[Path], write: Callable[[Progress], Notes]) -> None:
    what = shell.state.gate.file(paths[0]) + f" and {len(paths) - 1} more" * (len(paths) > 1)

    def done(notes: Notes) -> None:
        shell.state.announced.emit(f"Saved {what}.")
        if notes:
            dialogs.tell(f"Saved {what}.", "\n".join(notes))

    try:
        shell.refuse_overwriting(paths)
    except BackvalleyError as error:
        show_error(error)
        return
    shell.jobs.start(f"Writing {what}", write, done)
