"""A saved figure's panels as one lettered drawing, with its numbers and a draft caption."""

from dataclasses import dataclass

from matplotlib.figure import FigureBase

from ..model.cohort import Cohort
from ..model.errors import InputError
from ..model.table import Table
from ..study.forecaster import Forecaster
from ..study.saved_figures import SavedFigure
from .export import Drawing
from .kind import Context
from .kinds import kind_named, options_of, references
from .layout import layout_of
from .sheet import cells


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
