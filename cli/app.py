"""The `backvalley` command: finds the subcommand, and turns errors into one message."""

import sys
from importlib import import_module

import typer

from backvalley.core.model.errors import BackvalleyError

from .console import err

# Each is a module here with a `run` function, which imports what it needs only when called.
COMMANDS = (
    "window",
    "demo",
    "inspect",
    "evaluate",
    "train",
    "predict",
    "neighbours",
    "extract",
    "report",
    "figure",
)
_INTERRUPTED = 130


def build_app(commands: tuple[str, ...] = COMMANDS) -> typer.Typer:
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)

    @app.callback()
    def describe() -> None:
        """Predict a scoliosis patient's back after surgery, and show how far to trust it.

        `backvalley [SOURCE]` opens the window. For research only: not a medical device.
        """

    for name in commands:
        app.command(name)(import_module(f".{name}", __package__).run)
    return app


def main(arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    if not arguments or arguments[0] not in (*COMMANDS, "--help"):
        arguments = ["window", *arguments]
    try:
        app = build_app((arguments[0],) if arguments[0] in COMMANDS else COMMANDS)
        app(arguments, prog_name="backvalley")
    except BackvalleyError as error:
        err.print(f"backvalley: {error}")
        sys.exit(2)
    except (KeyboardInterrupt, SystemExit) as stop:
        if isinstance(stop, SystemExit) and stop.code != _INTERRUPTED:
            raise
        err.print("backvalley: Stopped.")
        sys.exit(_INTERRUPTED)
