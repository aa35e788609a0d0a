"""Tables and findings on the terminal."""

from pathlib import Path
from typing import TYPE_CHECKING

import rich.box
import rich.table
from rich.console import Console

from backvalley.core.model.table import Cell, Table

from .console import out

if TYPE_CHECKING:
    from .findings import Findings


def print_findings(found: "Findings", folder: Path | None) -> None:
    out.print(f"{'Synthetic data: ' if found.synthetic else ''}{found.headline}", style="bold")
    for part in found.shown:
        print_table(part) if isinstance(part, Table) else out.print(part)
    if folder:
        out.print(f"Written to {folder.resolve()}")


def print_table(table: Table) -> None:
    drawn = rich.table.Table(box=rich.box.SIMPLE_HEAD, pad_edge=False, padding=(0, 1, 0, 0))
    for place, name in enumerate(table.header):
        drawn.add_column(name, justify="right" if place else "left")
    for row in table.rows:
        drawn.add_row(*map(_text, row))
    # At its natural width: a narrow terminal would otherwise cut digits off the numbers.
    Console(markup=False, emoji=False, highlight=False, width=1000).print(drawn)


def _text(cell: Cell) -> str:
    return "–" if cell is None else f"{cell:.3g}" if isinstance(cell, float) else str(cell)
