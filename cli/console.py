"""What commands print, and their progress bar."""

import json
from collections.abc import Iterator
from contextlib import contextmanager

import rich.progress
from rich.console import Console

from backvalley.core.runtime.progress import Progress

# Users' IDs and paths must not be read as markup, nor be broken across lines.
out = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
err = Console(markup=False, emoji=False, highlight=False, soft_wrap=True, stderr=True)


def print_json(content: object) -> None:
    print(json.dumps(content, indent=2, allow_nan=False))


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar on standard error, shown only in a terminal."""
    with rich.progress.Progress(
        rich.progress.BarColumn(),
        rich.progress.TimeElapsedColumn(),
        rich.progress.TextColumn("{task.description}", markup=False),
        console=err,
        transient=True,
        disable=not err.is_terminal,
    ) as bar:
        task = bar.add_task("", total=None)
        yield lambda done, total, message: bar.update(
            task, completed=done, total=total, description=message
        )
