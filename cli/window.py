"""`backvalley [SOURCE]`: the window."""

from typing import Annotated

import typer

from . import options


def run(
    source: Annotated[
        str | None,
        typer.Argument(metavar="[SOURCE]", help="By default the last study, or else the demo."),
    ] = None,
    units: options.Units = None,
    axes: options.Axes = None,
    stages: options.Stages = None,
    keep_column: options.KeepColumns = None,
    leave_out: options.LeaveOut = None,
) -> None:
    """Open the window. This is what `backvalley` does with no command."""
    from pathlib import Path

    from backvalley.core.model.errors import InputError
    from backvalley.gui.requirements import require_desktop

    if source not in (None, "demo") and not Path(source or "").exists():
        raise InputError(
            "There is no such file, folder or command.", "See `backvalley --help`.", source
        )
    require_desktop()
    from backvalley.gui.application import run_window

    if source and (units or axes or stages or keep_column or leave_out):
        from .source import open_for

        cohort = open_for(source, units, axes, stages, keep_column, leave_out).cohort
        raise typer.Exit(run_window(cohort))
    raise typer.Exit(run_window(source))
