"""Each case's targets, and the rule that says which other cases must stay farther than they do."""

from collections.abc import Callable
from typing import Literal

import numpy as np

from ...model.arrays import Bools, Ints
from .distances import Distances, row_blocks

Indicator = Literal["impostor", "printed"]
# The weight w(i, j, l) for anchors `rows` and cases `columns`: (rows, targets, columns).
Rule = Callable[[slice, Ints | slice], Bools]


def nearest_targets(distances: Distances, count: int, labels: Ints | None = None) -> Ints:
    """Each case's nearest others, of its own label if given. Too few are padded with itself."""
    found = []
    for rows in row_blocks(len(distances)):
        table = distances.between(rows)
        np.fill_diagonal(table[:, rows], np.inf)
        if labels is not None:
            table[labels[rows, None] != labels] = np.inf
        found.append(distances.nearest(rows, table, count))
    return np.concatenate(found)


def farther_than_target(distances: Distances, targets: Ints) -> Rule:
    """Picks the cases strictly farther from the anchor than its target is."""
    radii = distances.tied_up_to(slice(None), distances.to(targets))
    return lambda rows, columns: distances.between(rows, columns)[:, None] > radii[rows, :, None]


def outcome_rule(
    inputs: Distances, outcomes: Distances, targets: Ints, indicator: Indicator
) -> Rule:
    by_outcome = farther_than_target(outcomes, targets)
    if indicator == "impostor":
        return by_outcome
    by_input = farther_than_target(inputs, targets)
    return lambda rows, columns: by_outcome(rows, columns) | by_input(rows, columns)


def label_rule(labels: Ints, targets: Ints) -> Rule:
    real = targets != np.arange(len(targets))[:, None]
    return lambda rows, columns: (labels[rows, None, None] != labels[columns]) & real[rows, :, None]
