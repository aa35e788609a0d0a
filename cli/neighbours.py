"""`backvalley neighbours`: the k-NN graph, within a cohort or from a second one to it."""

from pathlib import Path
from typing import Annotated

import typer

from . import options


def run(
    source: options.Source,
    out: Annotated[Path, typer.Option(metavar="FILE.csv", help="The table of edges to write.")],
    reading: options.Reading,
    k: Annotated[int, typer.Option("--k", "-k", min=1, help="Neighbours for each case.")] = 5,
    method: Annotated[str, typer.Option(help="The method whose distance is used.")] = "lmnn",
    of: Annotated[
        str | None, typer.Option(metavar="SOURCE", help="Find this second cohort's neighbours.")
    ] = None,
    folds: options.Folds = None,
) -> None:
    """List each case's nearest past patients, under a metric that has not seen that case."""
    from backvalley.core.io.tables.writing import write_table
    from backvalley.core.study.forecaster import Forecaster
    from backvalley.core.study.neighbour_table import neighbour_table
    from backvalley.core.study.running import train

    from . import console
    from .source import open_beside, open_for, state_assumptions, with_choices

    study = with_choices(open_for(source, reading, [out]), options.Training(folds))
    second = open_beside(of, reading, [out]) if of else None
    with console.progress_bar() as progress:
        study = train(study.with_only([method]), progress, surfaces=False)
        table = neighbour_table(Forecaster(study), study.methods[0].key, k, second, progress)
    write_table(out, table.header, table.rows)
    state_assumptions(study)
    console.out.print(f"Wrote {len(table.rows)} edges to {out}")
