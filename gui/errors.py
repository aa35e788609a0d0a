"""Telling the user that something failed."""

import traceback
from contextlib import suppress
from datetime import datetime
from importlib.metadata import version
from pathlib import Path

from backvalley.core.model.errors import BackvalleyError
from backvalley.core.model.privacy import HIDDEN

from . import dialogs, folders
from .state import window_gate


def show_error(error: BaseException) -> None:
    if isinstance(error, BackvalleyError):
        place = window_gate().text(str(error.file or ""))
        dialogs.tell(error.cause, "\n\n".join(filter(None, (error.cure, place))))
        return
    log = folders.logs() / "errors.log"
    where = "The log could not be written."
    with suppress(OSError):
        log.parent.mkdir(parents=True, exist_ok=True)
        with log.open("a", encoding="utf-8") as file:
            file.write(log_entry(error))
        where = f"A log with no patient data is in {log}."
    dialogs.tell(
        "Something unexpected went wrong. Your study is unchanged: save it to be safe.",
        f"{type(error).__name__}: {window_gate().text(str(error), HIDDEN)}\n\n{where}",
    )


def explanation(error: BaseException) -> str:
    """What stands in place of a drawing that failed. A bug is also reported."""
    if isinstance(error, BackvalleyError):
        gate = window_gate()
        return gate.message(gate.text(str(error), f"{error.cause} {error.cure}"))
    show_error(error)
    return "This could not be drawn."


def log_entry(error: BaseException) -> str:
    """Where it failed, and nothing else: an error's text may quote an ID, a value or a path."""
    lines = [f"{datetime.now():%Y-%m-%d %H:%M:%S} backvalley {version('backvalley')}"]
    for frame in traceback.extract_tb(error.__traceback__):
        module = Path(*Path(frame.filename).parts[-2:])
        lines.append(f"  {module}:{frame.lineno} in {frame.name}: {frame.line}")
    return "\n".join([*lines, type(error).__name__, "", ""])
