"""The Matérn 3/2 kernel, as features that a linear fit can use."""

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from ..model.arrays import Floats
from .search import quick_squared_distances, row_blocks


def matern(points: Floats, landmarks: Floats) -> Floats:
    """The kernel between two sets of points, which are in units of its length."""
    centre = landmarks.mean(axis=0)
    landmarks = landmarks - centre
    kernel = np.empty((len(points), len(landmarks)))
    for rows in row_blocks(*kernel.shape):
        distances = np.sqrt(quick_squared_distances(points[rows] - centre, landmarks))
        kernel[rows] = (1 + distances) * np.exp(-distances)
    return kernel


class MaternFeatures:
    """Features whose products give the kernel: exactly up to 500 cases, and at low rank above.

    This is Nyström's approximation, on landmarks taken evenly from the cases.
    """

    def __init__(self, points: Floats) -> None:
        count = min(len(points), int(np.clip(len(points) // 10, 500, 1000)))
        chosen = np.linspace(0, len(points) - 1, count).round().astype(int)
        self.landmarks = points[chosen]
        kernel = matern(points, self.landmarks)
        # The jitter lets landmarks coincide.
        self._factor = cholesky(kernel[chosen] + 1e-8 * np.eye(count), lower=True)
        self.values: Floats = solve_triangular(self._factor, kernel.T, lower=True).T

    def landmark_weights(self, coefficients: Floats) -> Floats:
        """Coefficients of the features, as coefficients of the kernel at the landmarks."""
        return np.asarray(solve_triangular(self._factor, coefficients, lower=True, trans="T"))
