"""A table's cells, a column at a time: in lists when it is small, in polars when it is large."""

import csv
import io
from collections.abc import Sequence
from contextlib import suppress
from itertools import zip_longest
from typing import Protocol

import numpy as np

from ...model.arrays import Floats, Ints
from ...model.errors import InputError

# Above this many characters, polars saves more time than importing it takes.
LARGE_TEXT = 3_000_000


class Column(Protocol):
    def __len__(self) -> int: ...

    def __getitem__(self, row: int) -> str: ...

    def plain_numbers(self, decimal_comma: bool) -> Floats:
        """The cells that convert at once, and NaN for the others."""

    def coded(self) -> tuple[list[str], Ints]:
        """The distinct cells in order of appearance, and each row's place among them."""


class ListColumn(tuple[str, ...]):
    def plain_numbers(self, decimal_comma: bool) -> Floats:
        cells: Sequence[str] = self
        if decimal_comma:
            cells = ["" if "." in cell else cell.replace(",", ".") for cell in self]
        if "_" not in "".join(cells):
            with suppress(ValueError):
                return np.array(cells, dtype=float)
        return np.array([_float(cell) for cell in cells], dtype=float)

    def coded(self) -> tuple[list[str], Ints]:
        places = {cell: place for place, cell in enumerate(dict.fromkeys(self))}
        return list(places), np.array([places[cell] for cell in self], dtype=np.int64)


def _float(cell: str) -> float:
    try:
        # Python would read 1_0 as ten.
        return np.nan if "_" in cell else float(cell)
    except ValueError:
        return np.nan


def columns_of(rows: Sequence[Sequence[str]], width: int) -> list[Column]:
    """At least `width` columns, and one more for whatever lies beyond them."""
    cut = (row if len(row) <= width else [*row[:width], "".join(row[width:])] for row in rows)
    columns: list[Column] = [ListColumn(cells) for cells in zip_longest(*cut, fillvalue="")]
    return columns + [ListColumn([""] * len(rows))] * (width + 1 - len(columns))


def split_text(text: str, separator: str, width: int) -> list[Column]:
    if len(text) > LARGE_TEXT and separator != " ":
        from .large import split_large_text

        if columns := split_large_text(text, separator, width):
            return columns
    try:
        return columns_of(split_rows(text, separator), width)
    except csv.Error as error:
        raise InputError(
            "A quotation mark is never closed.", "Remove it, or save the table again."
        ) from error


def split_rows(text: str, separator: str) -> list[list[str]]:
    if separator == " ":
        text = "\n".join(line.strip() for line in text.replace("\t", " ").split("\n"))
    return list(csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True))
