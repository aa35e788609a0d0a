"""Smaller problems for large cohorts: mined triplets and stratified samples."""

from typing import Literal

import numpy as np

from ...model.arrays import Floats, Ints
from .blocks import Block, StoredBlock, all_triplets
from .distances import Distances, row_blocks
from .rules import Rule, farther_than_target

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
