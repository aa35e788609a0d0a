"""`backvalley measure`: the measures of scans and curves, with no cohort."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from backvalley.core.model.errors import BackvalleyError, InputError
from backvalley.core.model.table import Cell, Table
from backvalley.core.runtime.files import refuse_collisions

from . import console
from .options import Axes, Json, Reading, Tilt, Units

if TYPE_CHECKING:
    from matplotlib.figure import FigureBase

    from backvalley.core.importing.imported import ImportedVisit

_UNCONFIRMED = "C7 and L5 are unconfirmed"


def run(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Scans or curves.")],
    as_json: Json = False,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Write measures.csv, and a sheet of maps for each scan."),
    ] = None,
    curve: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The scan's own curve. By default, it is proposed."),
    ] = None,
    units: Units = None,
    axes: Axes = None,
    tilt: Tilt = None,
) -> None:
    """Measure each FILE: its curve and, on a scan, the humps, shoulders, waist and asymmetry."""
    from backvalley.core.evaluation.repeatability import measure_visit
    from backvalley.core.importing.visits import Dropped, import_visit, read_visit
    from backvalley.core.io.tables.writing import write_table

    if len({file.stem for file in files}) < len(files):
        raise InputError("Two files have the same name.", "Rename one, or measure them apart.")
    if curve and len(files) > 1:
        raise InputError("--curve describes one scan.", "Give one scan, or leave it out.")
    sheets = {file: out / f"{file.stem}_topography.png" for file in files} if out else {}
    if out:
        refuse_collisions(
            [out / "measures.csv", *sheets.values()], [*files, *filter(None, [curve])]
        )

    options = Reading(units, axes, tilt=tilt).import_options()
    measured: dict[str, dict[str, float]] = {}
    notes: dict[str, str] = {}
    failures = []
    with console.progress_bar() as progress:
        for done, file in enumerate(files):
            progress(done, len(files), file.name)
            try:
                read = (
                    import_visit(Dropped(curve, file, file.stem, None), options)
                    if curve
                    else read_visit(file, options)
                )
                measured[file.stem] = measure_visit(read.visit)
            except BackvalleyError as error:
                if len(files) == 1 or error.file is None:
                    raise
                failures.append(console.message(error))
                continue
            marks = ["synthetic"] * read.synthetic + [_UNCONFIRMED] * (not read.visit.confirmed)
            notes[file.stem] = "; ".join(marks)
            console.err.print(f"{file}: {' '.join(read.assumptions)}")
            if out and read.visit.surface:
                _write_sheet(sheets[file], file.stem, read)

    known = {
        name: {
            key: round(value, 3) if math.isfinite(value) else None for key, value in values.items()
        }
        for name, values in measured.items()
    }
    if out and known:
        rows: list[list[Cell]] = [[name, *known[name].values(), notes[name]] for name in known]
        write_table(out / "measures.csv", ["file", *next(iter(known.values())), "notes"], rows)
    if as_json:
        console.print_json(known)
    elif measured:
        _print(measured)
    for name in filter(notes.get, notes):
        (console.err if as_json else console.out).print(f"{name}: {notes[name]}.")
    if failures:
        listed = "".join(f"\n  {failure}" for failure in failures)
        raise InputError(f"{len(failures)} of {len(files)} files could not be measured:{listed}")


def _print(measured: dict[str, dict[str, float]]) -> None:
    from backvalley.core.outcomes import all_measures

    rows = [
        [m.label, *(m.describe(values[m.key]) for values in measured.values()), m.describe_change()]
        for m in all_measures().values()
        if m.repeatable and any(math.isfinite(values[m.key]) for values in measured.values())
    ]
    console.print_table(Table(["", *measured, "a real change is over"], rows))


def _write_sheet(path: Path, name: str, read: "ImportedVisit") -> None:
    from backvalley.core.figures.export.drawing import save_drawing
    from backvalley.core.figures.export.journals import JOURNALS
    from backvalley.core.figures.plots.topography import draw_sheet
    from backvalley.core.outcomes.topography import topography_of

    def draw(figure: "FigureBase") -> None:
        figure.suptitle(name if read.visit.confirmed else f"{name} ({_UNCONFIRMED})")
        draw_sheet(figure, topography_of(read.visit), JOURNALS["plos"].look)

    save_drawing(draw, path, synthetic=read.synthetic, journal="plos", width=190.0, aspect=1.0)
