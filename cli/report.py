"""`backvalley report`: one patient on one page."""

from pathlib import Path
from typing import Annotated

import typer

from . import console, options


def run(
    source: options.Source,
    case: Annotated[str, typer.Option(metavar="ID", help="The patient.")],
    out: Annotated[Path, typer.Option(metavar="FILE.pdf", help="The report to write.")],
    reading: options.Reading,
    method: Annotated[
        str | None,
        typer.Option(help="By default, the study's saved prediction, or else kriging."),
    ] = None,
    measures: Annotated[
        bool, typer.Option("--measures", help="Maps and each visit's measures, with no prediction.")
    ] = False,
) -> None:
    """Write a one-page PDF with a patient's views, measures, range and the method's accuracy."""
    from backvalley.core.figures.scenes.offscreen import start_renderer

    start_renderer()
    from backvalley.core.figures.needs import trained
    from backvalley.core.figures.report.content import saved_prediction
    from backvalley.core.figures.report.report import (
        check_report_name,
        write_measures_report,
        write_report,
    )
    from backvalley.core.study.forecaster import Forecaster

    from .source import open_for, state_assumptions

    check_report_name(out)
    study = open_for(source, reading, [out])
    scanned = study.cohort[case].before.surface is not None
    if method is not None:
        study = study.with_only([method])
    key = study.methods[0].key if method else None
    saved = saved_prediction(study, case, key)
    measures |= study.only_measures and not (saved or method)
    if not (saved or measures):
        with console.progress_bar() as progress:
            needed = [key or Forecaster(study).default_key]
            study = trained(study, needed, progress, surfaces=scanned)
    if measures:
        notes = write_measures_report(Forecaster(study), case, out)
    else:
        notes = write_report(Forecaster(study), case, out, key)
    state_assumptions(study)
    console.out.print("\n".join([str(out), *notes]))
