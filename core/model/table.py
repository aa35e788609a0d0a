"""Numbers on their way to a spreadsheet, a paper or the terminal."""

from collections.abc import Sequence
from dataclasses import dataclass

Cell = str | float | int | None


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]

    def labelled(self, synthetic: bool) -> "Table":
        """With a column that marks synthetic data, so that the mark survives copying a row."""
        if not synthetic:
            return self
        return Table([*self.header, "data"], [[*row, "synthetic"] for row in self.rows])
