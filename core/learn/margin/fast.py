"""The default solver: rounds of L-BFGS on the triplets near their hinge, until the gap closes.

A round descends an augmented Lagrangian.
Each hinge becomes a Huber curve whose slope at the margin is the triplet's multiplier. Its slopes
where a round ends are the next round's multipliers, so the smoothing leaves no bias at the end.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg.blas import daxpy, ddot

from ...model.arrays import Floats, Ints
from . import dense
from .problem import (
    NEGLIGIBLE,
    Problem,
    Solution,
    WorkingSet,
    at_margin,
    first_scan,
    lower_bound,
    memory_error,
    next_scan,
    push_of,
)
from .triplets import Triplets

# The Huber widths and the working set's reach, round by round. The last of each stays.
WIDTHS = (0.7, 0.35, 0.25, 0.2)
REACHES = (0.4, 0.2, 0.12, 0.08)
STEPS = 14
# Problems that outlast these rounds get longer ones, and a width of their own.
EASY_ROUNDS = 5
# The least eigenvalue that a round starts from, as a share of the mean one times the gap.
LIFT = 1e-3
# The least curvature assumed, as a share of the pull's.
FLOOR = 0.1


@dataclass(frozen=True)
class _Dual:
    """The positive multipliers that a round ends with, and what they add up to."""

    keys: list[Ints]
    multipliers: list[Floats]
    push: Floats
    bent: Floats  # the scatter of the pairs whose triplets sit at their hinge
    total: float = 0.0
    typical: float = 1.0  # far below 1 where the cases can be separated


def solve(problem: Problem, start: Floats, ceiling: float, tol: float, rounds: int) -> Solution:
    """`ceiling` is the objective at M = 0."""
    # Whole tables know no groups, and clustered cases have few triplets within them.
    most = dense.list_limit(problem, ceiling) if problem.groups is None else np.inf
    if scan := first_scan(problem, start, REACHES[0], most):
        return _solve_from(problem, scan, ceiling, tol, rounds)
    if problem.groups is not None:
        raise memory_error()
    begun = dense.solve(problem, at_margin(problem, start), ceiling, tol, rounds)
    rounds -= len(begun.history) - 1
    if begun.converged or not rounds or not (scan := problem.scan(begun.factor, REACHES[-1])):
        return begun
    ended = _solve_from(problem, scan, ceiling, tol, rounds)
    history = begun.history + ended.history[1:]
    return replace(ended, history=history, bound=max(begun.bound, ended.bound))


def _solve_from(
    problem: Problem, scan: WorkingSet, ceiling: float, tol: float, rounds: int
) -> Solution:
    nothing, best = np.zeros((problem.points.shape[1],) * 2), scan
    dual = _Dual([k[:0] for k in scan.keys], [np.zeros(0) for _ in scan.keys], nothing, nothing)
    factor, working, history = scan.factor, scan.keys, [scan.objective]
    bound, balance = 0.0, 1.0
    for count in range(rounds):
        width = balance * WIDTHS[min(count, len(WIDTHS) - 1)] / dual.typical
        steps = int(STEPS * 1.15 ** min(max(count - EASY_ROUNDS, 0), 20))
        gap = 1 - bound / best.objective
        reached, dual = _round(problem, factor, working, dual, width, steps, gap)
        latest_bound = lower_bound(dual.total, dual.push)
        scan = next_scan(problem, scan, reached, REACHES[min(count + 1, len(REACHES) - 1)])

        # After a setback nothing is dropped, or the same triplets could be broken again.
        kept = working if scan.objective > best.objective * (1 + tol) else dual.keys
        working = [_union(*both) for both in zip(scan.keys, kept, strict=True)]
        # Too few triplets can let L fall to zero, where it has no gradient: go back.
        fell = np.linalg.norm(scan.factor) < 0.1 * np.linalg.norm(factor)
        if not fell or scan.objective < ceiling * (1 - tol):
            factor = scan.factor
        if count >= EASY_ROUNDS or dual.typical < 0.1:
            change = _rebalancing(scan.objective - dual.total, dual.total - latest_bound)
            balance = min(max(balance * change, 1e-4), 10.0)

        best = min(best, scan, key=lambda found: found.objective)
        bound = max(bound, latest_bound)
        history.append(best.objective)
        # Near a collapse any small metric is within `tol`, so its gain over zero must settle too.
        allowed = tol * min(max(best.objective, NEGLIGIBLE), 100 * (ceiling - bound))
        if best.objective - bound <= allowed:
            return Solution(best.factor, history, bound, converged=True)
    return Solution(best.factor, history, bound, converged=False)


def _rebalancing(hinge_gap: float, gradient_gap: float) -> float:
    """Narrow curves settle the hinges sooner; wide ones are easier to descend."""
    if hinge_gap > 5 * gradient_gap:
        return 0.5
    return 1.3 if gradient_gap > 5 * abs(hinge_gap) else 1.0


def _union(first: Ints, second: Ints) -> Ints:
    keys = np.concatenate([first, second])
    keys.sort(kind="stable")
    return np.concatenate([keys[:1], keys[1:][keys[1:] != keys[:-1]]])


def _round(
    problem: Problem,
    factor: Floats,
    working: list[Ints],
    dual: _Dual,
    width: float,
    steps: int,
    gap: float,
) -> tuple[Floats, _Dual]:
    """The factor and the multipliers after `steps` steps on the `working` triplets."""
    basis, scales = _diagonalising(factor, dual.bent)
    # A row of L that is zero has no gradient, and could never grow again.
    scales = np.maximum(scales, LIFT * gap * scales.mean())
    start, points, pull = np.diag(np.sqrt(scales)), problem.points @ basis.T, basis @ basis.T

    lists = [Triplets.of(keys, problem.targets) for keys in working]
    parts = []
    for triplets, keys, known in zip(lists, dual.keys, dual.multipliers, strict=True):
        multipliers = np.zeros(len(triplets.keys))
        multipliers[np.searchsorted(triplets.keys, keys)] = known
        parts.append(SmoothedHinges(points, triplets, multipliers, width))

    slack = np.abs(pull.diagonal() - ((basis @ dual.push) * basis).sum(axis=1))
    hessian_diagonal = sum(part.hessian_diagonal(start) for part in parts)
    curvature = 4 * scales[:, None] * hessian_diagonal + 2 * (slack + FLOOR * pull.diagonal())
    flat = lbfgs(SmoothedLoss(pull, parts), start.ravel(), curvature.ravel(), steps)
    return flat.reshape(start.shape) @ basis, _dual_of(problem, lists, [p.slopes for p in parts])


def _diagonalising(factor: Floats, bent: Floats) -> tuple[Floats, Floats]:
    """A basis that whitens `bent` and makes M diagonal, and that diagonal.

    The Hessian is close to diagonal there, which cuts the steps needed severalfold.
    """
    root = np.linalg.cholesky(bent + np.diag(1e-2 + 1e-10 * bent.diagonal()))
    turned = factor @ root
    scales, axes = np.linalg.eigh(turned.T @ turned)
    return axes.T @ np.linalg.inv(root), scales


def _dual_of(problem: Problem, lists: list[Triplets], slopes: list[Floats]) -> _Dual:
    push, bent = np.zeros((2, *(problem.points.shape[1],) * 2))
    keys, multipliers = [], []
    for triplets, slope in zip(lists, slopes, strict=True):
        active = slope > 0
        keys.append(triplets.keys[active])
        multipliers.append(slope[active])
        push += push_of(problem.points, triplets, slope)
        on_near, on_far = triplets.on_pairs(active & (slope < 1))
        bent += triplets.scatter(problem.points, on_near + on_far)
    total = float(sum(values.sum() for values in multipliers))
    typical = float(sum(values @ values for values in multipliers)) / total if total else 1.0
    return _Dual(keys, multipliers, push, bent, total, typical)


# Single precision halves the time of a step. Objectives and bounds are worked out in double.
PRECISION = np.float32


class SmoothedHinges:
    """The hinges of one block's triplets."""

    def __init__(
        self, points: Floats, triplets: Triplets, multipliers: Floats, width: float
    ) -> None:
        self._triplets = triplets
        self._steps = np.array(triplets.steps(points).T, dtype=PRECISION, order="C")
        self._shifts = multipliers + 1 / width
        self._width = width
        self.slopes = multipliers  # at the factor last given to `loss`

    def loss(self, factor: Floats) -> tuple[float, Floats]:
        """The value, and half its gradient."""
        mapped = factor.astype(PRECISION) @ self._steps
        ramp = self._ramp(mapped)
        self.slopes = slopes = np.minimum(np.maximum(ramp, 0.0), 1.0)
        on_near, on_far = self._triplets.on_pairs(slopes)
        mapped *= (on_near - on_far).astype(PRECISION)
        return self._width * (slopes @ ramp - slopes @ slopes / 2), mapped @ self._steps.T

    def hessian_diagonal(self, factor: Floats) -> Floats:
        """The Hessian's diagonal in M, which only the triplets on the Huber curve's bend add to."""
        ramp = self._ramp(factor.astype(PRECISION) @ self._steps)
        bent = np.flatnonzero((ramp > 0) & (ramp < 1))
        near = self._steps.take(self._triplets.near[bent], axis=1).astype(float)
        far = self._steps.take(self._triplets.far[bent], axis=1).astype(float)
        squares = (np.square(near), np.square(far), near * far)
        of_near, of_far, of_both = (square @ square.T for square in squares)
        return np.asarray(np.abs(of_near + of_far - 2 * of_both) / self._width)

    def _ramp(self, mapped: Floats) -> Floats:
        lengths = np.einsum("ij,ij->j", mapped, mapped).astype(float) / self._width
        near, far = self._triplets.near, self._triplets.far
        return np.asarray(lengths.take(near) - lengths.take(far) + self._shifts)


class SmoothedLoss:
    """trace(L `pull` L') and the hinges, as a function of the flattened factor L."""

    def __init__(self, pull: Floats, parts: list[SmoothedHinges]) -> None:
        self._pull = pull
        self._parts = parts

    def __call__(self, flat: Floats) -> tuple[float, Floats]:
        factor = flat.reshape(self._pull.shape)
        half_gradient = factor @ self._pull
        value = float(np.vdot(half_gradient, factor))
        for part in self._parts:
            hinges, half = part.loss(factor)
            value += hinges
            half_gradient += half
        return value, 2 * half_gradient.ravel()


MEMORY = 20
SUFFICIENT_DECREASE = 1e-4
# The loss is computed in single precision: a rise this small is rounding.
NOISE = 1e-6
BACKTRACKS = 30


def lbfgs(
    loss: Callable[[Floats], tuple[float, Floats]], start: Floats, curvature: Floats, steps: int
) -> Floats:
    """Where `steps` steps of L-BFGS lead. `curvature` estimates the diagonal of the Hessian.

    scipy's, on scaled variables, reaches the same objective, but large fits take longer with it.
    """
    place, scale = start, 1.0
    value, gradient = loss(place)
    memory: list[tuple[Floats, Floats, float]] = []
    for _ in range(steps):
        direction, shares = -gradient, []
        for move, change, bend in reversed(memory):
            shares.append(ddot(move, direction) / bend)
            direction = daxpy(change, direction, a=-shares[-1])
        direction *= scale / curvature
        for move, change, bend in memory:
            direction = daxpy(move, direction, a=shares.pop() - ddot(change, direction) / bend)

        slope = ddot(gradient, direction)
        for _ in range(BACKTRACKS):
            next_value, next_gradient = loss(place + direction)
            if next_value <= value + SUFFICIENT_DECREASE * slope + NOISE * abs(value):
                break
            # The least of the parabola through both values, within safe limits.
            shrink = min(0.5, max(0.1, slope / (2 * (value + slope - next_value))))
            direction, slope = direction * shrink, slope * shrink
        else:
            break

        change = next_gradient - gradient
        place, value, gradient = place + direction, next_value, next_gradient
        bend = ddot(direction, change)
        if bend > 0:
            memory = [*memory[1 - MEMORY :], (direction, change, bend)]
            scale = bend / ddot(change, change / curvature)
    return np.asarray(place)
