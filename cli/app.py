"""The `backvalley` command: finds the subcommand, and turns errors into one message."""

import sys
import warnings
from difflib import get_close_matches
from importlib import import_module
from io import TextIOWrapper
from typing import Annotated, NoReturn

import typer

from backvalley.core.model.errors import BackvalleyError

from .console import err, message, out
from .options import with_groups

# Each is a module here with a `run` function, which imports what it needs only when called.
COMMANDS = (
    "window",
    "demo",
    "inspect",
    "evaluate",
    "train",
    "add",
    "export",
    "predict",
    "neighbours",
    "extract",
    "measure",
    "report",
    "figure",
)
_HELP = ("--help", "-h")
_INTERRUPTED = 130


def build_app(commands: tuple[str, ...] = COMMANDS) -> typer.Typer:
    app = typer.Typer(
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": list(_HELP)},
    )

    @app.callback()
    def describe(
        version: Annotated[
            bool, typer.Option("--version", callback=_print_version, help="Show the version.")
        ] = False,
    ) -> None:
        """Predict a scoliosis patient's back after surgery, and show how far to trust it.

        `backvalley [SOURCE]` opens the window. For research only: not a medical device.
        """

    for name in commands:
        app.command(name)(with_groups(import_module(f".{name}", __package__).run))
    return app


def main(arguments: list[str] | None = None) -> None:
    # Redirected output, as on Windows, may have no letter for an ID or a degree sign.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    arguments = sys.argv[1:] if arguments is None else arguments
    command = arguments[0] if arguments else ""
    # With no folder to write to, `demo` is a SOURCE.
    if command not in (*COMMANDS, *_HELP, "--version") or arguments == ["demo"]:
        command, arguments = "window", ["window", *arguments]
    # loky replaces a worker that has grown or stood idle. No work is lost, so it is no news.
    warnings.filterwarnings("ignore", "A worker (was restarted|stopped)", module="loky")
    try:
        app = build_app((command,) if command in COMMANDS else COMMANDS)
        status = app(arguments, prog_name="backvalley", standalone_mode=False)
    except BackvalleyError as error:
        _fail(message(error))
    except typer.TyperException as error:
        page = f"backvalley {command} --help" if command in COMMANDS[1:] else "backvalley --help"
        _fail(f"{_mistyped(arguments) or error.format_message().rstrip('.')}. See `{page}`.")
    except OSError as error:
        cure = "Check the name, and that you may use it."
        _fail(BackvalleyError(f"{error.strerror or error}.", cure, error.filename))
    except KeyboardInterrupt:
        status = _INTERRUPTED
    if status == _INTERRUPTED:
        err.print("backvalley: Stopped.")
    sys.exit(status or 0)


def _fail(text: object) -> NoReturn:
    err.print(f"backvalley: {text}")
    sys.exit(2)


def _mistyped(arguments: list[str]) -> str | None:
    """A mistyped command was taken for the window's SOURCE."""
    if arguments[0] == "window" and arguments[1:] and arguments[1] not in COMMANDS:
        for meant in get_close_matches(arguments[1], COMMANDS, 1):
            return f"There is no command '{arguments[1]}', but there is '{meant}'"
    return None


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        out.print(f"backvalley {version('backvalley')}")
        raise typer.Exit
