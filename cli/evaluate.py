"""`backvalley evaluate`: compare methods on held-out patients."""

from pathlib import Path
from typing import Annotated

import typer

from . import options


def run(
    source: options.Source,
    training: options.Training,
    reading: options.Reading,
    methods: options.Methods = None,
    as_json: options.Json = False,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write the tables and the polar plot here.")
    ] = None,
    by: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Also score each subgroup.")
    ] = None,
    test: Annotated[
        str | None, typer.Option(metavar="SOURCE", help="Also score on this outside cohort.")
    ] = None,
    sweep: Annotated[
        str | None,
        typer.Option(metavar="k=1,3,5", help="Also try these values in the first method."),
    ] = None,
    learning_curve: Annotated[
        bool, typer.Option("--learning-curve", help="Also score on smaller training sets.")
    ] = False,
    surfaces: Annotated[
        bool, typer.Option("--surfaces", help="Also score the whole back, beside both baselines.")
    ] = False,
    label: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="Predict this column's classes in place of curves."),
    ] = None,
) -> None:
    """Score methods by cross-validation, with everything refitted in every fold."""
    from backvalley.core.evaluation.workers import start_workers

    start_workers()
    from backvalley.core.model.errors import InputError

    from . import findings
    from .console import print_json
    from .source import open_beside, open_for, state_assumptions, with_choices

    if label and (by or test or sweep or learning_curve or surfaces):
        raise InputError(
            "--label goes with none of --by, --test, --sweep, --learning-curve and --surfaces."
        )
    outputs = findings.output_paths(out) if out else []
    study = with_choices(open_for(source, reading, outputs), training, None if label else methods)
    if label:
        found = findings.of_classification(study, label, methods)
    else:
        outside = open_beside(test, reading, outputs) if test else None
        found = findings.of_regression(study, by, outside, sweep, learning_curve, surfaces)
    if out:
        found.write(out)
    state_assumptions(study)
    if as_json:
        print_json(found.json)
    else:
        findings.print_findings(found, out)
