"""`backvalley demo`: the synthetic cohort as ordinary files."""

from pathlib import Path
from typing import Annotated

import typer

from .console import out, progress_bar


def run(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder to write to.")],
    cases: Annotated[int, typer.Option(metavar="N", help="How many patients.")] = 141,
    seed: Annotated[int, typer.Option(metavar="S", help="Another seed gives others.")] = 0,
    no_surfaces: Annotated[
        bool, typer.Option("--no-surfaces", help="Write only the curves.")
    ] = False,
) -> None:
    """Write the synthetic demo cohort, which is also the example of the cohort format."""
    from backvalley.core.demo.cohort import demo_cohort
    from backvalley.core.io.cohort_writer import write_cohort
    from backvalley.core.io.words import counted

    cohort = demo_cohort(cases, seed, surfaces=not no_surfaces)
    with progress_bar() as progress:
        manifest = write_cohort(folder, cohort, progress, demo=True)
    out.print(f"Wrote {counted(len(cohort), 'synthetic patient')}, listed in {manifest}")
