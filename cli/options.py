"""Arguments and options that several commands share."""

from typing import Annotated

import typer

Source = Annotated[
    str,
    typer.Argument(
        metavar="SOURCE", help="A long table, a manifest, a folder, a saved study, or 'demo'."
    ),
]
Units = Annotated[
    str | None,
    typer.Option(help="mm, cm, m or in. By default they follow from the trunk's length."),
]
Axes = Annotated[
    str | None,
    typer.Option(help="Where +x, +y and +z point, as in LPS, RAS or RIA."),
]
Stages = Annotated[
    str | None,
    typer.Option(metavar="FROM,TO", help="Two stages other than pre and post."),
]
KeepColumns = Annotated[
    list[str] | None,
    typer.Option("--keep-column", help="Keep a column that identifies people. May be repeated."),
]
Json = Annotated[bool, typer.Option("--json", help="Print only JSON.")]
