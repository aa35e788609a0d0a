"""Projected gradient descent on M over whole tables, for problems that break most triplets.

Outcome targets make such problems: no working set is much smaller than all of the triplets.
"""

from dataclasses import dataclass

import numpy as np

from ...model.arrays import Floats
from .distances import Distances
from .problem import Problem, Solution, capacity, factor_of, lower_bound

# Lists of triplets are quicker up to this many, or up to this share of them all.
LISTED, LISTED_SHARE = 10_000, 0.1
# The last of a very small gap closes slowly here, so lists that fit take over after these rounds.
ROUNDS = 12
STEPS = 10
FIRST_WIDTH = 0.2
# A step may raise the loss as far as the highest of this many before it.
MEMORY = 8
# Rows whose triplets stay in the cache.
ROWS = 16


@dataclass(frozen=True)
class _Pass:
    """Every triplet's hinge at one metric, and its Huber curve, whose slope is a multiplier."""

    metric: Floats
    objective: float
    smoothed: float
    total: float
    push: Floats

    def loss(self, pull: float) -> float:
        return pull * float(self.metric.trace()) + self.smoothed

    def gradient(self, pull: float) -> Floats:
        return pull * np.eye(len(self.push)) - self.push


def list_limit(problem: Problem, ceiling: float) -> float:
    return min(max(LISTED, LISTED_SHARE * ceiling), capacity(problem))


def solve(problem: Problem, start: Floats, ceiling: float, tol: float, rounds: int) -> Solution:
    """Stops early, unconverged, once few enough triplets are broken to list them."""
    width = FIRST_WIDTH
    best = here = _pass(problem, start.T @ start, width)
    rate = 0.5 * float(np.linalg.norm(here.metric) / np.linalg.norm(here.gradient(1.0)))
    history, bound = [best.objective], 0.0
    for _ in range(rounds):
        allowed = tol * min(best.objective, 100 * (ceiling - bound))
        # Aiming at a push just under the pull costs the bound little. Ending over it costs much.
        pull = 1 - min(0.5, allowed / 2 / max(float(here.metric.trace()), 1e-300))
        losses = [here.loss(pull)]
        for _ in range(STEPS):
            here, rate = _step(problem, here, rate, pull, width, max(losses[-MEMORY:]))
            losses.append(here.loss(pull))
            best = min(best, here, key=lambda found: found.objective)
            bound = max(bound, lower_bound(here.total, here.push))
        history.append(best.objective)
        converged = best.objective - bound <= tol * min(best.objective, 100 * (ceiling - bound))
        room = capacity(problem) if len(history) > ROUNDS else list_limit(problem, ceiling)
        if converged or here.total < room / 2:
            break
        # What the curves' bends alone leave between the objective and the bound.
        blur = here.objective - here.total - np.vdot(here.gradient(1.0), here.metric)
        if blur > allowed / 3:
            width *= max(0.25, np.sqrt(allowed / 4 / blur))
            here = _pass(problem, here.metric, width)
    return Solution(factor_of(best.metric), history, bound, converged)


def _step(
    problem: Problem, here: _Pass, rate: float, pull: float, width: float, highest: float
) -> tuple[_Pass, float]:
    """One step among the positive semidefinite matrices, and Barzilai and Borwein's next rate."""
    factor = factor_of(here.metric - rate * here.gradient(pull))
    move = factor.T @ factor - here.metric
    for _ in range(10):
        there = _pass(problem, here.metric + move, width)
        if there.loss(pull) <= highest:
            break
        move /= 4
    change = here.push - there.push
    bend = float(np.vdot(move, change))
    return there, bend / float(np.vdot(change, change)) if bend > 0 else 2 * rate


def _pass(problem: Problem, metric: Floats, width: float) -> _Pass:
    distances = Distances(problem.points @ factor_of(metric).T / np.sqrt(width))
    hinges = 1 / width + 0.5 + distances.to(problem.targets)
    true = smoothed = total = 0.0
    push = np.zeros_like(metric)
    for block in problem.blocks:
        weights, reach = block.weights(), hinges[block.rows]
        table = distances.between(block.rows, block.columns)
        on_near = np.empty_like(reach)
        for first in range(0, len(table), ROWS):
            rows = slice(first, first + ROWS)
            ramp = reach[rows, :, None] - table[rows, None]
            ramp *= weights[rows]
            slopes = ramp.clip(0, 1)
            smoothed += np.vdot(slopes, ramp) - np.vdot(slopes, slopes) / 2
            true += np.maximum(ramp, 0.5, out=ramp).sum() - ramp.size / 2
            on_near[rows], table[rows] = slopes.sum(axis=2), slopes.sum(axis=1)
        total += on_near.sum()
        push += problem.push_of_block(block, on_near, table)
    return _Pass(metric, float(metric.trace() + width * true), width * smoothed, total, push)
