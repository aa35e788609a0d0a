"""Arguments and options that several commands share."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, is_dataclass
from functools import wraps
from inspect import Parameter, Signature, signature
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from backvalley.core.importing.options import ImportOptions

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
Tilt = Annotated[
    str | None,
    typer.Option(
        metavar="PITCH,ROLL",
        help="Degrees that a plumb line's top leans in scans: forward, and to the patient's left.",
    ),
]
AcceptUnsure = Annotated[
    bool, typer.Option("--accept-unsure", help="Use unsure curves that nobody has checked.")
]
Json = Annotated[bool, typer.Option("--json", help="Print only JSON.")]
Replace = Annotated[
    bool, typer.Option("--replace", help="Replace an output even if it holds work done by hand.")
]
Methods = Annotated[
    str | None,
    typer.Option(metavar="A,B", help="Methods with any settings, as in lmnn:k=5:mu=0.7,ridge."),
]
Folds = Annotated[
    str | None,
    typer.Option(metavar="loo|K", help="By default leave-one-out up to 200 cases, and 10 above."),
]


def numbers(option: str, text: str, example: str) -> list[float]:
    """As many numbers, between commas, as `example` has."""
    from backvalley.core.model.errors import InputError

    count = example.count(",") + 1
    with suppress(ValueError):
        if len(found := list(map(float, text.strip("()[] ").split(",")))) == count:
            return found
    raise InputError(f"'{text}' is not {count} numbers.", f"Write it as in {option}={example}.")


def angles(tilt: str | None) -> tuple[float, float] | None:
    if tilt is None:
        return None
    pitch, roll = numbers("--tilt", tilt, "-2.5,0")
    return pitch, roll


@dataclass(frozen=True)
class Reading:
    """What describes a cohort's files."""

    units: Units = None
    axes: Axes = None
    stages: Annotated[
        str | None,
        typer.Option(
            metavar="FROM,TO",
            help="The task. By default pre,post, or the first stage and the commonest follow-up.",
        ),
    ] = None
    keep_column: Annotated[
        list[str] | None,
        typer.Option(help="Keep a column that identifies people. May be repeated."),
    ] = None
    leave_out: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="Go on without this patient. May be repeated."),
    ] = None
    dates: Annotated[
        str | None,
        typer.Option(metavar="dmy|mdy", help="Day or month first, for dates that could be either."),
    ] = None
    tilt: Tilt = None
    accept_unsure: AcceptUnsure = False

    def import_options(self) -> "ImportOptions":
        from backvalley.core.importing.options import ImportOptions

        kept, left_out = tuple(self.keep_column or ()), tuple(self.leave_out or ())
        stages = None if self.stages is None else tuple(self.stages.split(","))
        return ImportOptions(
            self.units,
            self.axes,
            stages,
            kept,
            left_out,
            dates=self.dates,
            tilt=angles(self.tilt),
            accept_unsure=self.accept_unsure,
        )


@dataclass(frozen=True)
class Training:
    """A study's settings, by their own names."""

    folds: Folds = None
    attributes: Annotated[
        str | None,
        typer.Option("--inputs", metavar="A,B", help="Attributes, known before surgery, to use."),
    ] = None
    surface_input: Annotated[
        bool | None,
        typer.Option(
            "--surface-input/--no-surface-input", help="Use the earlier scan as an input."
        ),
    ] = None
    points: Annotated[int | None, typer.Option(help="Points on each resampled curve (50).")] = None
    registration: Annotated[
        str | None,
        typer.Option(metavar="l5|rigid", help="How curves are aligned for learning (l5)."),
    ] = None
    coverage: Annotated[float | None, typer.Option(help="The tube's share of curves (0.9).")] = None
    seed: Annotated[int | None, typer.Option(help="Shuffles the cases into folds (0).")] = None


def with_groups(run: Callable[..., None]) -> Callable[..., None]:
    """A command as typer needs it, with an option for each field of a dataclass parameter."""
    own = signature(run).parameters
    groups: dict[str, Any] = {n: p.annotation for n, p in own.items() if is_dataclass(p.annotation)}
    fields = {name: signature(group).parameters for name, group in groups.items()}

    @wraps(run)
    def command(**values: object) -> None:
        for name, group in groups.items():
            values[name] = group(**{field: values.pop(field) for field in fields[name]})
        run(**values)

    flat = [p for name, p in own.items() if name not in groups]
    flat += [p for group in fields.values() for p in group.values()]
    command.__dict__["__signature__"] = Signature(
        [p.replace(kind=Parameter.KEYWORD_ONLY) for p in flat]
    )
    return command
