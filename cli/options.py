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
LeaveOut = Annotated[
    list[str] | None,
    typer.Option("--leave-out", metavar="ID", help="Go on without this patient. May be repeated."),
]
Methods = Annotated[
    str | None,
    typer.Option(metavar="A,B", help="Methods with any settings, as in lmnn:k=5:mu=0.7,ridge."),
]
Folds = Annotated[
    str | None,
    typer.Option(metavar="loo|K", help="By default leave-one-out up to 200 cases, and 10 above."),
]
Points = Annotated[int | None, typer.Option(help="Points on each resampled curve (50).")]
Registration = Annotated[
    str | None, typer.Option(metavar="l5|rigid", help="How curves are aligned for learning (l5).")
]
Seed = Annotated[int | None, typer.Option(help="Shuffles the cases into folds (0).")]
Coverage = Annotated[float | None, typer.Option(help="The tube's share of whole curves (0.9).")]
Inputs = Annotated[
    str | None,
    typer.Option(metavar="A,B", help="Attributes, known before surgery, that join the inputs."),
]
