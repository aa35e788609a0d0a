"""From whitened cases and their triplets to the best metric, through either solver."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ...model.arrays import Floats, Ints
from ...model.errors import FitError, InputError
from . import fast, sdp
from .blocks import Block
from .certificate import lower_bound
from .free import least_stretch, level_groups
from .problem import Problem, Solution

Solver = Literal["lbfgs", "sdp"]
SOLVERS = {"lbfgs": fast.solve, "sdp": sdp.solve}
# A direction is free if the mean squared step to a target along it is below this.
FREE = 1e-13


@dataclass(frozen=True)
class Settings:
    mu: float
    solver: Solver
    tol: float
    rounds: int


def best_metric(
    points: Floats, spreads: Floats, targets: Ints, blocks: list[Block], settings: Settings
) -> Solution:
    """The optimum for a margin of 1, its objective divided by mu.

    The search starts from the Euclidean metric, which `spreads` restores. The factor's rows give
    uncorrelated coordinates, the widest first.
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
    scales = singular[~is_free, None] * np.sqrt((1 - settings.mu) / settings.mu)
    to_problem = axes[~is_free] / scales

    problem = Problem(points @ to_problem.T, targets, blocks, groups)
    solution = _solve(problem, (axes[~is_free] * scales * spreads).T, settings)
    factor = solution.factor @ to_problem
    if groups is not None:
        stretch = least_stretch(free, points @ factor.T, groups, targets, blocks)
        factor = np.concatenate([factor, stretch * axes[is_free]])
    if not factor.any():
        raise _collapsed()
    return Solution(_principal(factor), solution.history, solution.bound, solution.converged)


def _solve(problem: Problem, start: Floats, settings: Settings) -> Solution:
    size = problem.points.shape[1]
    count, push = problem.push_of_all()
    if count == 0 or size == 0:
        return Solution(np.zeros((size, size)), [float(count)], count, converged=True)
    # At M = 0 every hinge is 1. If multipliers of 1 certify that, nothing beats it.
    if lower_bound(count, push) >= count * (1 - 1e-9):
        raise _collapsed()
    return SOLVERS[settings.solver](problem, start, count, settings.tol, settings.rounds)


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
