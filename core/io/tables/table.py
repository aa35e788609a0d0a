"""Finds the table in a text file or workbook: its separator, its header and what is above it."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import count, islice
from math import isnan
from pathlib import Path

import numpy as np

from ...model.arrays import Ints
from ...model.errors import InputError, blaming
from ..declarations import Declared, declared_in
from ..text import MAX_CURVE_BYTES, decoded, read_bytes
from .cells import cleaned, is_comment, number
from .columns import Column, columns_of, split_rows
from .headers import coordinates_in, is_manifest_header

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", *WORKBOOK_SUFFIXES)

_SEPARATORS = (",", ";", "\t", "|", " ")
# The header is looked for in this many rows.
_TOP = 100

HeaderTest = Callable[[Sequence[str]], bool]


@dataclass(frozen=True, eq=False)
class RawTable:
    path: Path
    # The lines above the header, where titles and declarations are.
    preamble: tuple[str, ...]
    # Blank names where the file has no header that we know.
    header: tuple[str, ...]
    # One more than the header names: the last holds whatever spills past it.
    columns: Sequence[Column]
    first_line: int

    def __len__(self) -> int:
        return len(self.columns[0])

    def declared(self) -> Declared:
        with blaming(self.path):
            return declared_in(self.preamble)

    def row(self, index: int) -> list[str]:
        return [cleaned(column[index]) for column in self.columns]

    def line(self, index: int) -> str:
        word = "Row" if self.path.suffix.lower() in WORKBOOK_SUFFIXES else "Line"
        return f"{word} {self.first_line + index:,}"

    def coded(self, column: int) -> tuple[list[str], Ints]:
        """The column's distinct texts, and each row's place among them."""
        if len(self) and self.columns[column].is_empty:
            return [""], np.zeros(len(self), np.int64)
        cells: dict[str, int] = defaultdict(count().__next__)
        codes = np.fromiter(map(cells.__getitem__, self.columns[column]), np.int64, len(self))
        places: dict[str, int] = {}
        merged = [places.setdefault(cleaned(cell), len(places)) for cell in cells]
        return list(places), np.array(merged, np.int64)[codes]

    def is_filler(self, index: int) -> bool:
        """Whether a row is blank, a comment, a code fence or the header over again."""
        row = self.row(index)
        cells = [cell for cell in row if cell]
        return (
            not cells
            # With cells after it, `#A1` is an ID.
            or (is_comment(row[0]) and (len(cells) == 1 or row[0].startswith("# ")))
            or cells == [name for name in self.header if name]
        )


def _is_header(row: Sequence[str]) -> bool:
    return len(row) > 1 and (coordinates_in(row) is not None or is_manifest_header(row))


def read_table(path: Path, limit: int, is_header: HeaderTest = _is_header) -> RawTable:
    """The table in a file of at most `limit` bytes, under the first row that `is_header`."""
    data = read_bytes(path, limit)
    # A small table is opened to tell a cohort from a curve, and then again as what it is.
    parse = recent_table if len(data) <= MAX_CURVE_BYTES else parse_table
    return parse(path, data, limit if path.suffix.lower() in WORKBOOK_SUFFIXES else 0, is_header)


def parse_table(path: Path, data: bytes, unpacked_limit: int, is_header: HeaderTest) -> RawTable:
    """The table in `data`, the bytes of `path`. `unpacked_limit` is 0 except for a workbook."""
    if unpacked_limit:
        return _read_workbook(path, unpacked_limit, is_header)
    text = decoded(data, path).replace("\0", "")
    if "\r" in text:
        text = re.sub(r"\r+\n|\r", "\n", text.replace("\r\n", "\n"))
    lines = text.split("\n", _TOP)[:_TOP]
    top, separator, header = _find_text_header(lines, path, is_header)
    start = top + 1 if any(header) else top
    # A StringIO would take four bytes a letter.
    body = islice(io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8"), start, None)
    try:
        columns = columns_of(split_rows(body, separator), len(header))
    except csv.Error as error:
        cure = "Remove it, or save the table again."
        raise InputError("A quotation mark is never closed.", cure, path) from error
    return RawTable(path, tuple(lines[:top]), header, columns, start + 1)


recent_table = lru_cache(maxsize=1)(parse_table)


def _find_text_header(
    lines: list[str], path: Path, is_header: HeaderTest
) -> tuple[int, str, tuple[str, ...]]:
    def split(line: str, separator: str) -> list[str]:
        return next(split_rows([line[:100_000]], separator))

    found = None
    for top, line in enumerate(lines):
        # numpy writes its header as a comment, but a real header below it comes first.
        commented = line.startswith("# ")
        for separator in _SEPARATORS if re.search(r"[^\W\d_eE]", line) else ():
            row = split(line.removeprefix("# "), separator)
            if is_header(row) and not (separator == " " and re.search("[,;]", line)):
                below = next((split(x, separator) for x in lines[top + 1 :] if x.strip()), row)
                # A title such as "x y z of the back" has more words than the rows have cells.
                if (separator != " " and not commented) or len(below) == len(row):
                    found = top, separator, _names(row)
                    if not commented:
                        return found
    if found:
        return found
    grids = {mark: [split(line, mark) for line in lines] for mark in _SEPARATORS}
    separator = max(grids, key=lambda mark: _share_of_numbers(grids[mark][-20:]))
    top, header = _find_numbers(grids[separator], path)
    return top, separator, header


def _read_workbook(path: Path, limit: int, is_header: HeaderTest) -> RawTable:
    from .workbook import read_sheets

    sheets = read_sheets(path, limit)
    headed = {
        name: top
        for name, rows in sheets.items()
        if (top := next((n for n, row in enumerate(rows[:_TOP]) if is_header(row)), None))
        is not None
    }
    names = list(headed) or [n for n, rows in sheets.items() if _share_of_numbers(rows[:_TOP])]
    if len(names) > 1:
        raise InputError(
            f"Several sheets hold data: {', '.join(names)}.",
            "Save the one that you mean as a workbook of its own.",
            path,
        )
    rows = sheets[names[0]] if names else []
    if headed:
        top = headed[names[0]]
        header, start = _names(rows[top]), top + 1
    else:
        top, header = _find_numbers(rows[:_TOP], path)
        start = top
    preamble = tuple(" ".join(row) for row in rows[:top])
    return RawTable(path, preamble, header, columns_of(rows[start:], len(header)), start + 1)


def _names(row: Sequence[str]) -> tuple[str, ...]:
    names = [" ".join(cleaned(cell).split()) for cell in row]
    while names and not names[-1]:
        names.pop()
    return tuple(names)


def _count_numbers(row: Sequence[str]) -> int:
    return sum(not isnan(number(cell)) for cell in row[:50])


def _share_of_numbers(rows: Sequence[Sequence[str]]) -> float:
    return sum(found / len(_names(row)) for row in rows if (found := _count_numbers(row)) >= 2)


def _find_numbers(rows: Sequence[Sequence[str]], path: Path) -> tuple[int, tuple[str, ...]]:
    """Where the points of a table without a header start, and a blank name for each column."""
    for top, row in enumerate(rows):
        if _count_numbers(row) >= 2 and not is_comment(row[0]):
            return top, ("",) * max(len(_names(row)) for row in rows[top : top + 3])
    raise InputError(
        "It has no columns that can be read.",
        "A curve needs x, y, z; a long table id, stage, x, y, z; "
        "and a manifest id, pre_curve, post_curve.",
        path,
    )
