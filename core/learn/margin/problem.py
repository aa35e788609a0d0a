"""The large-margin problem, in coordinates that make it as simple as it can be.

Divided by mu and the margin, and with the targets' scatter whitened, it reads

    minimise  trace(M) + sum over triplets of [1 + D(anchor, target) - D(anchor, impostor)]+

over M = L'L. L is called the factor.
"""

from dataclasses import dataclass

import numpy as np

from ...model.arrays import Floats, Ints
from ...model.errors import FitError
from .distances import Distances
from .triplets import Block, Triplets

# The gap is a share of the objective, or of this much of one hinge if the objective is less.
NEGLIGIBLE = 0.01


@dataclass(frozen=True)
class WorkingSet:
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
    # Triplets count only within a group, if there are groups: see `fit.py`.
    groups: Ints | None = None

    def scan(self, factor: Floats, reach: float, limit: float = np.inf) -> WorkingSet | None:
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
        return WorkingSet(factor, objective, keys)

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


def push_of(points: Floats, triplets: Triplets, multipliers: Floats) -> Floats:
    on_near, on_far = triplets.on_pairs(multipliers)
    return triplets.scatter(points, on_far - on_near)


def lower_bound(total: float, push: Floats) -> float:
    """A bound below every metric's objective, from multipliers between 0 and 1: their sum and push.

    With a multiplier a on each triplet, a hinge is at least a times its argument. So the
    objective is at least sum(a) + trace(M (I - push)), where push sums a times the triplet's far
    less its near outer product. Shrinking a until push has no eigenvalue above 1 makes the last
    term non-negative.
    """
    return total / float(np.linalg.eigvalsh(push).max(initial=1.0))


# The working set's memory, at a rough 100 bytes a triplet and 2 more for each dimension.
WORKING_BYTES = 2**30
# A working set of this many triplets for each target is never too large.
USUAL = 25
GROWTH = 3


def at_margin(problem: Problem, start: Floats) -> Floats:
    """The multiple of `start` that puts targets about a margin away."""
    steps = (problem.points[:, None] - problem.points[problem.targets]) @ start.T
    return np.asarray(start * np.sqrt(1.5 * problem.targets.size / np.vdot(steps, steps)))


def first_scan(problem: Problem, start: Floats, reach: float, most: float) -> WorkingSet | None:
    """A scan at `start`, scaled to the margin or beyond, that finds at most `most` triplets."""
    factor, most = at_margin(problem, start), min(most, capacity(problem))
    usual = min(USUAL * problem.targets.size, most)
    for stretch, limit in ((1, usual), (2, usual), (2, most)):
        if scan := problem.scan(factor * stretch, reach / stretch**2, limit):
            return scan
    return None


def next_scan(problem: Problem, last: WorkingSet, factor: Floats, reach: float) -> WorkingSet:
    """A scan at `factor`, or part of the way there if too many triplets come within reach."""
    limit = min(max(GROWTH * last.size, USUAL * problem.targets.size), capacity(problem))
    if scan := problem.scan(factor, reach, limit):
        return scan
    for share in (0.8, 0.5, 0.2, 0.05, 0.0):
        reach /= 2
        between = np.concatenate([factor * share**0.5, last.factor * (1 - share) ** 0.5])
        if scan := problem.scan(between, reach, limit):
            return scan
    raise memory_error()


def capacity(problem: Problem) -> int:
    return int(WORKING_BYTES // (100 + 2 * problem.points.shape[1]))


def memory_error() -> FitError:
    return FitError(
        "Too many triplets break the margin to hold them in memory.",
        "Set mining to hard or semi-hard, or set sample to a few thousand cases.",
    )
