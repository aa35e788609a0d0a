"""From whitened cases and their triplets to the best metric, through either solver.

Small or clustered cohorts have free directions, in which no case differs from its targets.
Stretching them costs nothing and clears every triplet whose impostor differs along them. So the
solvers work without these directions and triplets, and the stretch is added afterwards.
"""

from collections.abc import Callable
from typing import Literal

import numpy as np

from ...model.arrays import Floats, Ints
from ...model.errors import FitError, InputError
from . import fast, sdp
from .distances import Distances, row_blocks
from .problem import Problem, Solution, lower_bound
from .triplets import Block

Solver = Literal["lbfgs", "sdp"]
SOLVERS = {"lbfgs": fast.solve, "sdp": sdp.solve}
# A solver with its limits set: it takes the problem, a start, and the objective at M = 0.
Solve = Callable[[Problem, Floats, float], Solution]
# A direction is free if the mean squared step to a target along it is below this.
FREE = 1e-13


def best_metric(
    points: Floats, spreads: Floats, targets: Ints, blocks: list[Block], mu: float, solve: Solve
) -> Solution:
    """The optimum for a margin of 1, its objective divided by mu.

    `points` are whitened, (cases, components), and `targets` is (cases, targets). The search starts
    from the Euclidean metric, which `spreads` restores. The factor's rows give uncorrelated
    coordinates, the widest first.
    """
    if not any(block.weights().any() for block in blocks):
        raise InputError(
            "No case's outcome is farther from another's than its targets' are, "
            "so there is nothing to learn.",
            "Add cases whose outcomes differ, or lower n_targets.",
        )
    steps = (points[:, None] - points[targets]).reshape(targets.size, -1)
    _, singular, axes = np.linalg.svd(np.linalg.qr(steps, mode="r"))
    is_free = singular**2 < FREE * targets.size
    free = points @ axes[is_free].T
    groups = level_groups(free) if is_free.any() else None
    scales = singular[~is_free, None] * np.sqrt((1 - mu) / mu)
    to_problem = axes[~is_free] / scales

    problem = Problem(points @ to_problem.T, targets, blocks, groups)
    solution = _solve(problem, (axes[~is_free] * scales * spreads).T, solve)
    factor = solution.factor @ to_problem
    if groups is not None:
        stretch = least_stretch(free, points @ factor.T, groups, targets, blocks)
        factor = np.concatenate([factor, stretch * axes[is_free]])
    if not factor.any():
        raise _collapsed()
    return Solution(_principal(factor), solution.history, solution.bound, solution.converged)


def _solve(problem: Problem, start: Floats, solve: Solve) -> Solution:
    size = problem.points.shape[1]
    count, push = problem.push_of_all()
    if count == 0 or size == 0:
        return Solution(np.zeros((size, size)), [float(count)], count, converged=True)
    # At M = 0 every hinge is 1. If multipliers of 1 certify that, nothing beats it.
    if lower_bound(count, push) >= count * (1 - 1e-9):
        raise _collapsed()
    return solve(problem, start, count)


def _principal(factor: Floats) -> Floats:
    """The same metric from orthogonal rows, the longest first, each with a fixed sign."""
    _, lengths, axes = np.linalg.svd(factor, full_matrices=False)
    largest = np.take_along_axis(axes, np.abs(axes).argmax(axis=1, keepdims=True), axis=1)
    return np.asarray(axes * np.sign(largest) * lengths[:, None])


def _collapsed() -> FitError:
    return FitError(
        "The metric collapsed: the best one puts every case at distance zero from its targets "
        "and their impostors, so its neighbours would be arbitrary.",
        "Raise mu. If that does not help, these inputs say too little about the outcomes.",
    )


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
