"""One case's targets and impostors, under the Euclidean metric and under the learned one."""

from dataclasses import dataclass

import numpy as np

from ..model.arrays import Bools, Floats, Ints
from .insight import MetricInsight

# In squared distance. Methods offer no other: a margin only rescales the metric.
MARGIN = 1.0


@dataclass(frozen=True, eq=False)
class Surroundings:
    """Every case as seen from one of them, under one metric."""

    distances: Floats
    impostors: Bools
    # The distance to the farthest target, and the same with the margin added.
    perimeter: float
    margin: float


def surroundings(
    insight: MetricInsight, targets: Ints, row: int, indicator: str
) -> tuple[Surroundings, Surroundings]:
    """Before and after learning.

    Euclidean distance has no scale to set against the margin. It is given the one that makes
    the cohort's targets as far away, in mean square, as the learned metric does.
    """
    from ..learn.margin.distances import Distances
    from ..learn.margin.rules import outcome_rule

    def pull(points: Floats) -> float:
        return float(((points[:, None] - points[targets]) ** 2).sum())

    inputs, outcomes = Distances(insight.inputs), Distances(insight.dataset.outcomes)
    rule = outcome_rule(
        inputs, outcomes, targets, "printed" if indicator == "printed" else "impostor"
    )
    pushed = rule(slice(row, row + 1), slice(None))[0]

    def around(points: Floats) -> Surroundings:
        squared = ((points - points[row]) ** 2).sum(axis=1)
        reach = squared[targets[row]]
        impostors = (pushed & (squared < reach[:, None] + MARGIN)).any(axis=0)
        # A target can be another target's impostor, and is still shown as a target.
        impostors[targets[row]] = False
        farthest = reach.max()
        return Surroundings(np.sqrt(squared), impostors, farthest**0.5, (farthest + MARGIN) ** 0.5)

    scale = np.sqrt(pull(insight.mapped) / (pull(insight.inputs) or 1.0))
    return around(insight.inputs * scale), around(insight.mapped)
