"""The large-margin problem, in coordinates that make it as simple as it can be.

Divided by mu and the margin, and with the targets' scatter whitened, it reads

    minimise  trace(M) + sum over triplets of [1 + D(anchor, target) - D(anchor, impostor)]+

over M = L'L. L is called the factor.
"""

from dataclasses import dataclass

import numpy as np

from ...model.arrays import Floats, Ints
from .blocks import Block
from .distances import Distances

# The gap is a share of the objective, or of this much of one hinge if the objective is less.
NEGLIGIBLE = 0.01


@dataclass(frozen=True)
class Scan:
    """What one pass over every triplet found at a factor."""

    factor: Floats
    objective: float
    keys: list[Ints]  # of the triplets within reach of their hinge, a block at a time

    @property
    def size(self) -> int:
        return sum(map(len, self.keys))


@dataclass(frozen=True)
class Solution:
    factor: Floats
    history: list[float]  # the least objective met so far, after each round
    bound: float
    converged: bool

    @property
    def gap(self) -> float:
        return max(0.0, float(self.history[-1] - self.bound) / max(self.history[-1], NEGLIGIBLE))


@dataclass(frozen=True)
class Problem:
    points: Floats
    targets: Ints
    blocks: list[Block]
    # Triplets count only within a group, if there are groups: see `free.py`.
    groups: Ints | None = None

    def scan(self, factor: Floats, reach: float, limit: float = np.inf) -> Scan | None:
        """The objective, and the triplets whose impostor lies within 1 + `reach` of the hinge.

        None as soon as there are more than `limit` of them.
        """
        cases, count = self.targets.shape
        distances = Distances(self.points @ factor.T)
        hinges = 1 + distances.to(self.targets)
        radii = hinges.max(axis=1, keepdims=True) * (1 + reach)
        objective = float(np.vdot(factor, factor))
        keys = []
        for block in self.blocks:
            table = distances.between(block.rows, block.columns)
            close = np.flatnonzero(table < radii[block.rows])
            row, column = np.divmod(close, table.shape[1])
            anchor, impostor = row + block.rows.start, np.arange(cases)[block.columns][column]
            hinge, distance = hinges.take(anchor, axis=0), table.take(close)[:, None]
            kept = block.weights_at(row, column) & (distance < hinge * (1 + reach))
            if self.groups is not None:
                kept &= (self.groups[anchor] == self.groups[impostor])[:, None]
            found = np.flatnonzero(kept)
            limit -= len(found)
            if limit < 0:
                return None
            objective += np.maximum((hinge - distance).take(found), 0).sum()
            pair = found // count
            keys.append(found + ((anchor * cases + impostor)[pair] - pair) * count)
        return Scan(factor, objective, keys)

    def push_of_all(self) -> tuple[int, Floats]:
        """The number of triplets, and the sum of their far less their near outer products."""
        points, targets = self.points, self.targets
        total, push = 0, np.zeros((points.shape[1],) * 2)
        for block in self.blocks:
            weights = block.weights()
            if self.groups is not None:
                together = self.groups[block.rows, None, None] == self.groups[block.columns]
                weights = weights & together
            on_far = weights.sum(axis=1, dtype=np.min_scalar_type(targets.shape[1])).astype(float)
            on_near = weights.sum(axis=2, dtype=np.int32)
            push += self.push_of_block(block, on_near, on_far)
            total += int(on_near.sum())
        return total, push

    def push_of_block(self, block: Block, on_near: Floats | Ints, on_far: Floats) -> Floats:
        """From multipliers summed on each anchor's targets, and on its impostors."""
        anchors, others = self.points[block.rows], self.points[block.columns]
        steps = (anchors[:, None] - self.points[self.targets[block.rows]]).reshape(on_near.size, -1)
        cross = anchors.T @ (on_far @ others)
        push = (anchors.T * on_far.sum(axis=1)) @ anchors - cross - cross.T
        push += (others.T * on_far.sum(axis=0)) @ others - (steps.T * on_near.ravel()) @ steps
        return np.asarray(push)


def factor_of(metric: Floats) -> Floats:
    """The L whose L'L is the positive semidefinite matrix nearest to `metric`."""
    scales, axes = np.linalg.eigh(metric)
    return np.asarray((axes * np.sqrt(scales.clip(0))).T)
