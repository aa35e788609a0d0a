"""`backvalley export`: a study's cohort as ordinary files."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from . import options


def run(
    source: options.Source,
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder to write to.")],
    reading: options.Reading,
    scans: Annotated[
        Literal["copy", "refer", "none"],
        typer.Option(help="Copy the scans, name them where they are, or leave them out."),
    ] = "copy",
) -> None:
    """Write the cohort, with its confirmed curves, as files that import again."""
    from backvalley.core.io.cohort_writer import write_cohort
    from backvalley.core.io.words import counted

    from .console import out, progress_bar
    from .source import open_for

    cohort = open_for(source, reading).cohort
    with progress_bar() as progress:
        manifest = write_cohort(folder, cohort, progress, scans=scans)
    noun = "synthetic patient" if cohort.synthetic else "patient"
    out.print(f"Wrote {counted(len(cohort.patients), noun)}, listed in {manifest}")
