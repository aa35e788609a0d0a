"""What commands print: text, JSON, tables and their progress bar."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager

import rich.box
import rich.progress
import rich.table
from rich.console import Console

from backvalley.core.model.errors import BackvalleyError, Cure, Option
from backvalley.core.model.table import Cell, Table
from backvalley.core.runtime.progress import Progress

# Users' IDs and paths must not be read as markup, nor be broken across lines.
out = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
err = Console(markup=False, emoji=False, highlight=False, soft_wrap=True, stderr=True)


def worded(cure: str, prefix: str = "") -> str:
    """With its options as they are typed here. `prefix` goes before units and axes."""

    def flag(option: Option) -> str:
        name = prefix * (option.name in ("units", "axes")) + option.name.replace("_", "-")
        value = option.value if isinstance(option.value, str) else ",".join(option.value)
        return (
            f'--{name} "{value}"' if re.search(r"[^\w,-]", value) else f"--{name} {value}".strip()
        )

    return Cure(cure).worded(flag)


def message(error: BackvalleyError) -> str:
    return str(BackvalleyError(error.cause, worded(error.cure), error.file))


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


def print_table(table: Table) -> None:
    """Tables and findings on the terminal."""
    drawn = rich.table.Table(box=rich.box.SIMPLE_HEAD, pad_edge=False, padding=(0, 1, 0, 0))
    for place, name in enumerate(table.header):
        drawn.add_column(name, justify="right" if place else "left")
    for row in table.rows:
        drawn.add_row(*map(_text, row))
    # At its natural width: a narrow terminal would otherwise cut digits off the numbers.
    Console(markup=False, emoji=False, highlight=False, width=1000).print(drawn)


def _text(cell: Cell) -> str:
    return "–" if cell is None else f"{cell:.3g}" if isinstance(cell, float) else str(cell)
