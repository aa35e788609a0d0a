"""A lower bound on the objective of every metric, from any multipliers between 0 and 1.

With a multiplier a on each triplet, a hinge is at least a times its argument. So the objective is
at least sum(a) + trace(M (I - push)), where push sums a times the triplet's far less its near
outer product. Shrinking a until push has no eigenvalue above 1 makes the last term non-negative.
"""

import numpy as np

from ...model.arrays import Floats
from .triplets import Triplets


def push_of(points: Floats, triplets: Triplets, multipliers: Floats) -> Floats:
    on_near, on_far = triplets.on_pairs(multipliers)
    return triplets.scatter(points, on_far - on_near)


def lower_bound(total: float, push: Floats) -> float:
    """From the multipliers' sum and their push."""
    return total / float(np.linalg.eigvalsh(push).max(initial=1.0))
