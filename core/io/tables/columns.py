"""A table's cells, a column at a time."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice, zip_longest

import numpy as np

from ...model.arrays import Floats
from .cells import Column

_TEXT = np.dtypes.StringDType()
_ROWS_AT_ONCE = 500


def split_rows(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def columns_of(rows: Iterable[Sequence[str]], width: int) -> list[Column]:
    """`width` columns, and one more for whatever lies beyond them."""
    rows = iter(rows)
    parts: list[Column] = [np.empty((width + 1, 0), _TEXT)]
    while batch := list(islice(rows, _ROWS_AT_ONCE)):
        cells: list[Sequence[str]] = list(zip_longest(*batch, fillvalue=""))
        if len(cells) > width:
            cells[width:] = [["".join(row[width:]) for row in batch]]
        parts.append(np.array(cells + [[""] * len(batch)] * (width + 1 - len(cells)), _TEXT))
    return [np.concatenate(column) for column in zip(*parts, strict=True)]


def plain_numbers(column: Column, decimal_comma: bool = False) -> Floats:
    """The cells that convert at once, and NaN for the others."""
    cells = column.tolist()
    if decimal_comma:
        cells = ["" if "." in cell else cell.replace(",", ".") for cell in cells]
    if "_" not in "".join(cells):
        with suppress(ValueError):
            return np.array(cells, dtype=float)
    return np.fromiter(map(_float, cells), float, len(cells))


def _float(cell: str) -> float:
    try:
        # Python would read 1_0 as ten.
        return np.nan if "_" in cell else float(cell)
    except ValueError:
        return np.nan
