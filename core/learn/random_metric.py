"""A metric drawn at random: what a learned one has to beat."""

from functools import lru_cache
from numbers import Integral
from typing import Any, Self

from numpy.typing import ArrayLike
from sklearn.utils.validation import check_random_state

from ..model.arrays import Floats, frozen_floats
from .estimator import validated
from .mahalanobis import MahalanobisLearner


class RandomMetric(MahalanobisLearner):
    """The metric A'A, where A is square and standard normal. It depends on the seed alone."""

    def __init__(self, random_state: Any = 0) -> None:
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        inputs = validated(self, X)
        draw = _repeated_draw if isinstance(self.random_state, Integral) else _draw
        self.mean_ = inputs.mean(axis=0)
        self.components_ = draw(self.random_state, inputs.shape[1])
        return self


def _draw(random_state: Any, width: int) -> Floats:
    return frozen_floats(check_random_state(random_state).standard_normal((width, width)))


# Every fold asks for the same matrix, and drawing it costs more than the rest of a fit.
_repeated_draw = lru_cache(maxsize=1)(_draw)
