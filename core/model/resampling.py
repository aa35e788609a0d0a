"""Even spacing along many polylines at once."""

import numpy as np

from .arrays import Floats


def resample(lines: Floats, count: int) -> Floats:
    """From (lines, any, 3) to (lines, count, 3), evenly spaced along each arc."""
    rows = np.arange(len(lines))[:, None]
    steps = np.diff(lines, axis=1)
    lengths = np.linalg.norm(steps, axis=2)
    ends = lengths.cumsum(axis=1)
    wanted = np.linspace(0.0, 1.0, count) * ends[:, -1:]
    # Each inner corner moves the points past it on by one segment.
    first_past = np.ceil(ends[:, :-1] / ends[:, -1:] * (count - 1)).astype(np.intp)
    passed = np.bincount((rows * count + first_past).ravel(), minlength=wanted.size)
    at = rows, passed.reshape(wanted.shape).cumsum(axis=1)
    left = np.divide(ends[at] - wanted, lengths[at], np.zeros_like(wanted), where=lengths[at] > 0)
    points = lines[:, 1:][at] - left[..., None] * steps[at]
    points[:, -1], points[:, 0] = lines[:, -1], lines[:, 0]
    return np.asarray(points)
