"""`backvalley [SOURCE]`: the window."""

from typing import Annotated

import typer

from . import options


def run(
    reading: options.Reading,
    source: Annotated[
        str | None,
        typer.Argument(metavar="[SOURCE]", help="By default the last study, or else the demo."),
    ] = None,
) -> None:
    """Open the window. This is what `backvalley` does with no command."""
    from pathlib import Path

    from backvalley.core.model.errors import InputError
    from backvalley.gui.app.requirements import require_desktop

    if source not in (None, "demo") and not Path(source or "").exists():
        raise InputError(
            "There is no such file, folder or command.", "See `backvalley --help`.", source
        )
    require_desktop()
    from backvalley.gui.app.main_window import run_window

    if source and reading != options.Reading():
        from .source import open_for

        raise typer.Exit(run_window(open_for(source, reading).cohort))
    raise typer.Exit(run_window(source))
