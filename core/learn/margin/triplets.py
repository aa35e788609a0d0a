"""Each case's targets, the impostors that must stay farther away, and the triplets they make.

Triplets are held a block of anchors at a time, so that memory stays bounded.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ...model.arrays import Bools, Floats, Ints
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


Mining = Literal["all", "hard", "semi-hard"]
# Few anchors to a block, so that the impostors they share out are few too.
MINED_ROWS = 32


def mine(rule: Rule, inputs: Distances, targets: Ints, mining: Mining, count: int) -> list[Block]:
    """All of the rule's triplets, or for each target its `count` nearest impostors by input.

    Semi-hard mining passes over the impostors that are no farther than the target.
    """
    if mining == "all":
        return all_triplets(rule, targets)
    beyond_target = farther_than_target(inputs, targets)
    every = slice(None)
    blocks: list[Block] = []
    for rows in row_blocks(len(targets), MINED_ROWS):
        allowed = rule(rows, every)
        if mining == "semi-hard":
            allowed &= beyond_target(rows, every)
        table = inputs.between(rows)
        chosen = np.stack(
            [
                inputs.nearest(rows, np.where(of_target, table, np.inf), count)
                for of_target in allowed.swapaxes(0, 1)
            ],
            axis=1,
        )
        columns, places = np.unique(chosen, return_inverse=True)
        weights = np.zeros((*chosen.shape[:2], len(columns)), dtype=bool)
        np.put_along_axis(weights, places.reshape(chosen.shape), True, axis=2)
        blocks.append(StoredBlock(rows, columns, weights & allowed[:, :, columns]))
    return blocks


def stratified_sample(strata: Floats | Ints, size: int, random: np.random.RandomState) -> Ints:
    """`size` cases in their own order, spread evenly over the sorted values of `strata`."""
    shuffled = random.permutation(len(strata))
    ranked = shuffled[np.argsort(strata[shuffled], kind="stable")]
    places = (np.arange(size) * len(strata) + random.randint(len(strata))) // size
    return np.sort(ranked[places])


@dataclass(frozen=True)
class Triplets:
    """Triplet t asks that pair `far[t]` be longer than pair `near[t]` by the margin.

    A triplet's key is (anchor * cases + impostor) * targets + its target's rank.
    """

    keys: Ints
    near: Ints
    far: Ints
    starts: Ints  # of each pair: the anchor
    ends: Ints  # and the target or impostor

    @classmethod
    def of(cls, keys: Ints, targets: Ints) -> "Triplets":
        """From keys in rising order."""
        cases, count = targets.shape
        pair = keys // count
        is_new = np.ones(len(keys), dtype=bool)
        is_new[1:] = pair[1:] != pair[:-1]
        anchors, impostors = np.divmod(pair[is_new], cases)
        first, stop = (anchors[0], anchors[-1] + 1) if len(keys) else (0, 0)
        pulled = targets[first:stop].ravel()
        return cls(
            keys,
            near=(pair // cases - first) * count + keys - pair * count,
            far=is_new.cumsum() + (len(pulled) - 1),
            starts=np.concatenate([np.arange(first, stop).repeat(count), anchors]),
            ends=np.concatenate([pulled, impostors]),
        )

    def steps(self, points: Floats, pairs: Ints | slice = slice(None)) -> Floats:
        """The difference across each pair, as a row."""
        return points.take(self.starts[pairs], axis=0) - points.take(self.ends[pairs], axis=0)

    def on_pairs(self, values: Floats | Bools) -> tuple[Floats, Floats]:
        """The triplets' values summed on their near pairs, and on their far pairs."""
        count = len(self.starts)
        on_near, on_far = (np.bincount(pairs, values, count) for pairs in (self.near, self.far))
        return np.asarray(on_near, float), np.asarray(on_far, float)

    def scatter(self, points: Floats, weights: Floats) -> Floats:
        """The sum of each pair's outer product times its weight."""
        pairs = np.flatnonzero(weights != 0)
        steps = self.steps(points, pairs)
        return (steps.T * weights[pairs]) @ steps
