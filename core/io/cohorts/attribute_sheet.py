"""A table of patients' attributes that lies beside files which pair by name."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ...model.errors import InputError
from ..options import ImportOptions
from ..problems import Problem
from ..tables.cells import is_summary
from ..tables.headers import ID_NAMES, column_named, coordinates_in
from ..tables.table import TABLE_SUFFIXES, Table, read_table
from ..text import MAX_CURVE_BYTES
from ..words import listed
from .attributes import add_attributes
from .listing import Listing

# More tables than this without a stage in their names are curves.
_FEW = 5


def find_sheet(paths: Sequence[Path]) -> Table | None:
    """The one table among these that has an id column and no points."""

    def is_header(row: Sequence[str]) -> bool:
        return len(row) > 1 and column_named(row, ID_NAMES) is not None

    tables = [path for path in paths if path.suffix.lower() in TABLE_SUFFIXES]
    sheets = []
    for path in tables if len(tables) <= _FEW else ():
        with suppress(InputError):
            table = read_table(path, MAX_CURVE_BYTES, is_header)
            if is_header(table.header) and not _has_points(path):
                sheets.append(table)
    return sheets[0] if len(sheets) == 1 else None


def _has_points(path: Path) -> bool:
    """A curve may have a line such as `Patient,007` above its own header."""
    with suppress(InputError):
        return coordinates_in(read_table(path, MAX_CURVE_BYTES).header) is not None
    return False


def add_sheet(listing: Listing, sheet: Table, options: ImportOptions) -> None:
    id_column = column_named(sheet.header, ID_NAMES) or 0
    entries = {entry.id.casefold(): entry for entry in listing.entries}
    rows: dict[str, list[str]] = {}
    strangers = []
    for index in range(len(sheet)):
        row = sheet.row(index)
        name = row[id_column].casefold()
        if name in rows:
            cause, cure = f"{sheet.line(index)} repeats this ID.", "Give each patient one row."
            entries[name].problems.append(Problem("duplicate", cause, cure, sheet.path))
        elif name in entries:
            rows[name] = row
        elif name and not sheet.is_filler(index) and not is_summary(name):
            strangers.append(row[id_column])
    if strangers:
        cause = f"No files are named after {listed(strangers)}."
        cure = "Spell each ID as in its files' names, leading zeros too."
        listing.problems.append(Problem("unpaired", cause, cure, sheet.path, blocks=False))
    columns = [
        (title, [rows[name][place] if name in rows else "" for name in entries])
        for place, title in enumerate(sheet.header)
        if place != id_column
    ]
    listing.assumptions.append(f"Attributes are from {sheet.path.name}.")
    add_attributes(listing, columns, options)
