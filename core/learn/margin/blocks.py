"""A problem's triplets, held a run of anchors at a time so that memory stays bounded."""

from dataclasses import dataclass

import numpy as np

from ...model.arrays import Bools, Ints
from .distances import row_blocks
from .rules import Rule

# Up to this many weights are worked out once and kept, at a byte each.
STORED_WEIGHTS = 2**25


@dataclass(frozen=True)
class StoredBlock:
    rows: slice
    columns: Ints | slice  # the cases that can be these anchors' impostors, in order
    table: Bools

    def weights(self) -> Bools:
        """(rows, targets, columns)."""
        return self.table

    def weights_at(self, row: Ints, column: Ints) -> Bools:
        """(pairs, targets), for pairs given by their places in the block."""
        return self.table[row, :, column]


@dataclass(frozen=True)
class RuledBlock:
    """A block that asks its rule again each time."""

    rows: slice
    columns: slice
    rule: Rule

    def weights(self) -> Bools:
        return self.rule(self.rows, self.columns)

    def weights_at(self, row: Ints, column: Ints) -> Bools:
        needed, place = np.unique(column, return_inverse=True)
        return self.rule(self.rows, needed)[row, :, place]


Block = StoredBlock | RuledBlock


def all_triplets(rule: Rule, targets: Ints) -> list[Block]:
    every = slice(None)
    runs = row_blocks(len(targets))
    if targets.size * len(targets) > STORED_WEIGHTS:
        return [RuledBlock(rows, every, rule) for rows in runs]
    return [StoredBlock(rows, every, rule(rows, every)) for rows in runs]
