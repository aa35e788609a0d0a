"""Figures composed from their panels, and written with their numbers and captions."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from matplotlib.figure import FigureBase

from ...evaluation.evaluation import Evaluation
from ...io.tables.writing import write_table
from ...model.cohort import Cohort
from ...model.errors import BackvalleyError, InputError
from ...model.table import Table
from ...runtime.files import replacing
from ...runtime.progress import Progress, silent
from ...study.forecaster import Forecaster
from ...study.saved_figures import SavedFigure, Width
from ..base import Context, Drawn
from ..plots.profiles import PolarOptions, draw_polar
from ..registry import kind_named, options_of, references
from .drawing import Drawing, Made, cells, save_drawing, write_drawing
from .journals import journal_named, outputs_of
from .layout import layout_of


@dataclass(frozen=True, eq=False)
class Composed:
    # The plotted values, a table for each panel.
    tables: tuple[Table, ...]
    caption: str


def drawing_of(saved: SavedFigure, forecaster: Forecaster) -> Drawing[Composed]:
    synthetic = _shows_synthetic(saved, forecaster.study.cohort)
    layout = layout_of(saved, synthetic)
    journal = layout.page.journal
    context = Context(forecaster, journal.look)

    def draw(body: FigureBase) -> Composed:
        tables, captions = [], []
        places = cells(body, layout.page, layout.rows)
        for index, (cell, panel) in enumerate(zip(places, saved.panels, strict=True)):
            letter = f"({journal.letter(index).strip('()')}) " if len(places) > 1 else ""
            try:
                drawn = kind_named(panel.kind).draw(cell, context, options_of(panel))
            except InputError as error:
                raise InputError(letter + error.cause, error.cure, error.file) from error
            tables.append(drawn.table.labelled(synthetic))
            captions.append(letter + drawn.caption)
        if synthetic:
            whole = forecaster.study.cohort.synthetic
            captions.append("All data are synthetic." if whole else "A case shown is synthetic.")
        return Composed(tuple(tables), " ".join(captions))

    return Drawing(layout.page, draw, synthetic)


def _shows_synthetic(saved: SavedFigure, cohort: Cohort) -> bool:
    named = (
        case_id
        for panel in saved.panels
        for _, value in references(options_of(panel), "case")
        for case_id in ([value] if isinstance(value, str) else value or ())
    )
    return cohort.synthetic or any(cohort[each].is_stray for each in named if each in cohort)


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


def polar_plot(
    evaluation: Evaluation,
    path: Path | str,
    journal: str = "elsevier",
    width: Width = 140.0,
    **options: Any,
) -> Drawn:
    """Write the quarter polar plot of `evaluation` to `path`, and return its table and caption.

    `journal` names a preset, and `width` is in mm or one of its widths, such as "single". Other
    keywords are the options of the figure kind `polar`, such as `units="mm"`.
    """
    chosen, look = PolarOptions(**options), journal_named(journal).look
    return save_drawing(
        lambda figure: draw_polar(figure, evaluation, chosen, look),
        path,
        synthetic=evaluation.cohort.synthetic,
        journal=journal,
        width=width,
        aspect=0.95,
    )
