"""A table's cells, a column at a time."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, islice, zip_longest

import numpy as np

from ...model.arrays import Floats

_ROWS_AT_ONCE = 500
_split = lru_cache(maxsize=64)(str.split)


class Column:
    """Cells joined by NUL, a batch to a string: as a string each, they take ten times the room."""

    def __init__(self, batches: Sequence[str], length: int) -> None:
        self._batches, self._length = batches, length

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, row: int) -> str:
        return _split(self._batches[row // _ROWS_AT_ONCE], "\0")[row % _ROWS_AT_ONCE]

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(batch.split("\0") for batch in self._batches)

    @property
    def is_empty(self) -> bool:
        return not any(batch.strip("\0") for batch in self._batches)

    def numbers(self, decimal_comma: bool = False) -> Floats:
        """(rows,): the cells that convert at once, and NaN for the others."""
        return np.concatenate([[], *(_numbers(batch, decimal_comma) for batch in self._batches)])


def split_rows(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def columns_of(rows: Iterable[Sequence[str]], width: int) -> list[Column]:
    """`width` columns, and one more for whatever lies beyond them."""
    rows, length = iter(rows), 0
    parts: list[list[str]] = [[] for _ in range(width + 1)]
    while batch := list(islice(rows, _ROWS_AT_ONCE)):
        cells: list[Sequence[str]] = list(zip_longest(*batch, fillvalue=""))
        if len(cells) > width:
            cells[width:] = [["".join(row[width:]) for row in batch]]
        for part, column in zip_longest(parts, cells, fillvalue=[""] * len(batch)):
            part.append("\0".join(column))
        length += len(batch)
    return [Column(part, length) for part in parts]


def _numbers(batch: str, decimal_comma: bool) -> Floats:
    # Python would read 1_0 as ten.
    batch = batch.replace("_", "?")
    cells = (batch.replace(".", "?").replace(",", ".") if decimal_comma else batch).split("\0")
    try:
        return np.fromiter(map(float, cells), float, len(cells))
    except ValueError:
        return np.fromiter(map(_float, cells), float, len(cells))


def _float(cell: str) -> float:
    try:
        return float(cell)
    except ValueError:
        return np.nan
