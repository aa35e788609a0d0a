"""Scans that keep the working set within bounds, by holding back a metric that breaks too much."""

import numpy as np

from ...model.arrays import Floats
from ...model.errors import FitError
from .problem import Problem, Scan

# The working set's memory, at a rough 100 bytes a triplet and 2 more for each dimension.
WORKING_BYTES = 2**30
# A working set of this many triplets for each target is never too large.
USUAL = 25
GROWTH = 3


def at_margin(problem: Problem, start: Floats) -> Floats:
    """The multiple of `start` that puts targets about a margin away."""
    steps = (problem.points[:, None] - problem.points[problem.targets]) @ start.T
    return np.asarray(start * np.sqrt(1.5 * problem.targets.size / np.vdot(steps, steps)))


def first_scan(problem: Problem, start: Floats, reach: float, most: float) -> Scan | None:
    """A scan at `start`, scaled to the margin or beyond, that finds at most `most` triplets."""
    factor, most = at_margin(problem, start), min(most, most_held(problem))
    usual = min(USUAL * problem.targets.size, most)
    for stretch, limit in ((1, usual), (2, usual), (2, most)):
        if scan := problem.scan(factor * stretch, reach / stretch**2, limit):
            return scan
    return None


def next_scan(problem: Problem, last: Scan, factor: Floats, reach: float) -> Scan:
    """A scan at `factor`, or part of the way there if too many triplets come within reach."""
    limit = min(max(GROWTH * last.size, USUAL * problem.targets.size), most_held(problem))
    if scan := problem.scan(factor, reach, limit):
        return scan
    for share in (0.8, 0.5, 0.2, 0.05, 0.0):
        reach /= 2
        between = np.concatenate([factor * share**0.5, last.factor * (1 - share) ** 0.5])
        if scan := problem.scan(between, reach, limit):
            return scan
    raise too_many()


def most_held(problem: Problem) -> int:
    return int(WORKING_BYTES // (100 + 2 * problem.points.shape[1]))


def too_many() -> FitError:
    return FitError(
        "Too many triplets break the margin to hold them in memory.",
        "Set mining to hard or semi-hard, or set sample to a few thousand cases.",
    )
