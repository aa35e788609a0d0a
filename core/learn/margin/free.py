"""Directions in which no case differs from its targets, as small or clustered cohorts have.

Stretching them costs nothing and clears every triplet whose impostor differs along them. So the
solvers work without these directions and triplets, and the stretch is added afterwards.
"""

import numpy as np

from ...model.arrays import Floats, Ints
from .blocks import Block
from .distances import Distances, row_blocks

# Squared distances along the free directions, in whitened units, up to which cases are level.
LEVEL = 1e-9


def level_groups(free: Floats) -> Ints:
    """For each case, the first case that is level with it in the `free` coordinates."""
    distances = Distances(free)
    return np.concatenate(
        [(distances.between(rows) <= LEVEL).argmax(axis=1) for rows in row_blocks(len(free))]
    )


def least_stretch(
    free: Floats, mapped: Floats, groups: Ints, targets: Ints, blocks: list[Block]
) -> float:
    """The least scale of `free` that, beside `mapped`, clears every triplet across groups."""
    along, learned = Distances(free), Distances(mapped)
    hinges = 1 + learned.to(targets)
    most = 0.0
    for block in blocks:
        rows, columns = block.rows, block.columns
        across = block.weights() & (groups[rows, None, None] != groups[columns])
        short = hinges[rows, :, None] - learned.between(rows, columns)[:, None]
        needed = short / np.maximum(along.between(rows, columns), LEVEL)[:, None]
        most = needed.max(where=across, initial=most)
    return float(np.sqrt(most))
