"""One case's nearest target and its impostors, under the Euclidean and the learned metric."""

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
    # The distance to the target, and the same with the margin added.
    perimeter: float
    margin: float


def surroundings(
    insight: MetricInsight, targets: Ints, row: int, indicator: str
) -> tuple[Surroundings, Surroundings]:
    """Case `row` and its nearest target, before and after learning.

    Each target has its own margin and its own impostors, so one circle can show only one.

    Euclidean distance has no scale to set against the margin. It is given the one that makes
    the cohort's targets as far away, in mean square, as the learned metric does.
    """
    from ..learn.margin.distances import Distances
    from ..learn.margin.triplets import outcome_rule

    def pull(points: Floats) -> float:
        return float(((points[:, None] - points[targets]) ** 2).sum())

    inputs, outcomes = Distances(insight.inputs), Distances(insight.dataset.outcomes)
    rule = outcome_rule(
        inputs, outcomes, targets, "printed" if indicator == "printed" else "impostor"
    )
    pushed = rule(slice(row, row + 1), slice(None))[0, 0]

    def around(points: Floats) -> Surroundings:
        distances = np.linalg.norm(points - points[row], axis=1)
        perimeter = float(distances[targets[row, 0]])
        margin = (perimeter**2 + MARGIN) ** 0.5
        return Surroundings(distances, pushed & (distances < margin), perimeter, margin)

    scale = np.sqrt(pull(insight.mapped) / (pull(insight.inputs) or 1.0))
    return around(insight.inputs * scale), around(insight.mapped)
