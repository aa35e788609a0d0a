"""Columns of millions of rows. Only large tables pay for importing polars."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from ...model.arrays import Floats, Ints
from .columns import Column


@dataclass(frozen=True)
class LargeColumn:
    cells: pl.Series

    def __len__(self) -> int:
        return len(self.cells)

    def __getitem__(self, row: int) -> str:
        return str(self.cells[row])

    def plain_numbers(self, decimal_comma: bool) -> Floats:
        cells = self.cells.str.strip_chars()
        if decimal_comma:
            cells = cells.str.replace(".", "?", literal=True).str.replace(",", ".", literal=True)
        return np.array(cells.cast(pl.Float64, strict=False).to_numpy())

    def coded(self) -> tuple[list[str], Ints]:
        distinct = self.cells.unique(maintain_order=True)
        codes = self.cells.cast(pl.Enum(distinct)).to_physical().to_numpy()
        return distinct.to_list(), codes.astype(np.int64)


def split_large_text(text: str, separator: str, width: int) -> list[Column]:
    """No columns if the text has quoting that only the slower, more lenient parser takes."""
    if f'{separator} "' in text:
        return []
    # polars takes the number of columns from the first line.
    names = separator.join(str(place) for place in range(width + 1))
    try:
        frame = pl.read_csv(
            f"{names}\n{text}".encode(),
            separator=separator,
            infer_schema=False,
            truncate_ragged_lines=True,
        )
    except pl.exceptions.PolarsError:
        return []
    return [LargeColumn(column.fill_null("")) for column in frame]
