"""A short run of L-BFGS with a diagonal preconditioner.

scipy's takes no preconditioner, and its overhead for a step is more than a whole step here.
"""

from collections.abc import Callable

import numpy as np
from scipy.linalg.blas import daxpy, ddot

from ...model.arrays import Floats

MEMORY = 20
SUFFICIENT_DECREASE = 1e-4
# The loss is computed in single precision: a rise this small is rounding.
NOISE = 1e-6
BACKTRACKS = 30


def descend(
    loss: Callable[[Floats], tuple[float, Floats]], start: Floats, curvature: Floats, steps: int
) -> Floats:
    """Where `steps` steps lead. `curvature` estimates the diagonal of the Hessian."""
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
