"""The reference solver: the semidefinite program in cvxpy, given its triplets in rounds."""

import numpy as np

from ...model.arrays import Floats
from ...model.errors import FitError
from .problem import (
    NEGLIGIBLE,
    Problem,
    Solution,
    factor_of,
    first_scan,
    lower_bound,
    memory_error,
    next_scan,
    push_of,
)
from .triplets import Triplets

REACH = 0.1
# The program holds a dense row for each triplet.
MOST_ENTRIES = 2e7
CURE = "Use the lbfgs solver."


def solve(problem: Problem, start: Floats, ceiling: float, tol: float, rounds: int) -> Solution:
    """Solve on a subset, add the triplets that its answer breaks, and repeat until none is new."""
    if (scan := first_scan(problem, start, REACH, np.inf)) is None:
        raise memory_error()
    best = scan
    keys, bound, history = np.concatenate(scan.keys), 0.0, [scan.objective]
    for _ in range(rounds):
        triplets = Triplets.of(keys, problem.targets)
        factor, multipliers = _optimum(problem.points, triplets)
        push = push_of(problem.points, triplets, multipliers)
        bound = max(bound, lower_bound(multipliers.sum(), push))
        scan = next_scan(problem, scan, factor, REACH)
        best = min(best, scan, key=lambda found: found.objective)
        history.append(best.objective)
        known, keys = len(keys), np.union1d(keys, np.concatenate(scan.keys))
        if best.objective - bound <= 1e-6 * bound or (len(keys) == known and scan.factor is factor):
            break
    converged = best.objective - bound <= tol * max(best.objective, NEGLIGIBLE)
    return Solution(best.factor, history, bound, converged)


def _optimum(points: Floats, triplets: Triplets) -> tuple[Floats, Floats]:
    """The factor and the multipliers that solve the problem of these triplets alone."""
    size = points.shape[1]
    if not len(triplets.keys):
        return np.zeros((size, size)), np.zeros(0)
    row, column = np.triu_indices(size)
    if len(triplets.keys) * len(row) > MOST_ENTRIES:
        raise FitError(
            f"{len(triplets.keys):,} triplets in {size} dimensions are too many for cvxpy.", CURE
        )
    import cvxpy as cp

    steps = triplets.steps(points)
    products = steps[:, row] * steps[:, column] * np.where(row == column, 1, 2)
    metric = cp.Variable((size, size), PSD=True)
    slack = cp.Variable(len(triplets.keys), nonneg=True)
    margins = (products[triplets.far] - products[triplets.near]) @ metric[row, column] >= 1 - slack
    program = cp.Problem(cp.Minimize(cp.trace(metric) + cp.sum(slack)), [margins])
    try:
        # Not `program.solve`, which warns of inaccuracy: the certificate judges that.
        data, chain, inverse = program.get_problem_data(cp.CLARABEL, solver_opts={})
        solution = chain.invert(chain.solve_via_data(program, data), inverse)
    except cp.SolverError as error:
        raise FitError("Clarabel failed on the semidefinite program.", CURE) from error
    if solution.status not in cp.settings.SOLUTION_PRESENT:
        raise FitError(f"Clarabel ended without an answer ({solution.status}).", CURE)
    program.unpack(solution)
    return factor_of(metric.value), np.clip(margins.dual_value, 0, 1)
