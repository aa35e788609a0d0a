"""Saved figures as files, each with its numbers and its caption if it asks for them."""

from collections.abc import Sequence
from pathlib import Path

from ..io.tables.writing import write_table
from ..model.errors import BackvalleyError
from ..runtime.files import replacing
from ..runtime.progress import Progress, silent
from ..study.forecaster import Forecaster
from ..study.saved_figures import SavedFigure
from .compose import Composed, drawing_of
from .export import Made, write_drawing
from .outputs import outputs_of


def export_figure(saved: SavedFigure, forecaster: Forecaster, path: Path) -> Made[Composed]:
    """The format follows from the ending of `path`."""
    outputs = outputs_of(saved, path)
    made = write_drawing(drawing_of(saved, forecaster), path)
    for table_path, table in zip(outputs.tables, made.result.tables, strict=False):
        write_table(table_path, table.header, table.rows)
    if outputs.caption:
        write_text(outputs.caption, saved.caption or made.result.caption)
    return made


def export_figures(
    figures: Sequence[SavedFigure],
    forecaster: Forecaster,
    paths: Sequence[Path],
    progress: Progress = silent,
) -> list[Made[Composed] | BackvalleyError]:
    """One that cannot be drawn does not hold up the others."""
    outcomes: list[Made[Composed] | BackvalleyError] = []
    for done, (saved, path) in enumerate(zip(figures, paths, strict=True)):
        progress(done, len(figures), f"Drawing {saved.name}")
        try:
            outcomes.append(export_figure(saved, forecaster, path))
        except BackvalleyError as error:
            outcomes.append(error)
    return outcomes


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(f"{text}\n", encoding="utf-8")
