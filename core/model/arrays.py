"""Array types shared by every layer."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]


def frozen_floats(values: ArrayLike) -> Floats:
    """A read-only copy, so that background jobs can share it with the window."""
    array = np.array(values, dtype=np.float64)
    array.flags.writeable = False
    return array
