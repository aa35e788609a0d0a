"""From a method's settings to its estimator. Each builder imports only what its method needs."""

from typing import Any

from .baselines import MajorityClassifier, MeanRegressor, NoChangeRegressor
from .neighbors import NeighborsClassifier, NeighborsRegressor
from .random_metric import RandomMetric
from .ridge import TunedRidge
from .settings import Average, Vote


def neighbors(n_points: int, **settings: Any) -> NeighborsRegressor:
    return NeighborsRegressor(**settings)


def random(n_points: int, seed: int, **settings: Any) -> NeighborsRegressor:
    return NeighborsRegressor(metric=RandomMetric(seed), **settings)


def lmnn(n_points: int, k: int, average: Average, seed: int, **metric: Any) -> NeighborsRegressor:
    from .lmnn import RegressionLMNN

    return NeighborsRegressor(k, average, RegressionLMNN(random_state=seed, **metric))


def mlkr(n_points: int, **metric: Any) -> Any:
    from .mlkr import MLKR, KernelRegressor

    return KernelRegressor(MLKR(**metric))


def kriging(n_points: int) -> Any:
    from .kriging import Kriging

    return Kriging(n_points=n_points)


def ridge(n_points: int) -> TunedRidge:
    return TunedRidge()


def mean(n_points: int) -> MeanRegressor:
    return MeanRegressor()


def no_change(n_points: int) -> NoChangeRegressor:
    return NoChangeRegressor()


def vote(n_points: int, **settings: Any) -> NeighborsClassifier:
    return NeighborsClassifier(**settings)


def random_vote(n_points: int, seed: int, **settings: Any) -> NeighborsClassifier:
    return NeighborsClassifier(metric=RandomMetric(seed), **settings)


def lmnn_vote(
    n_points: int, k: int, average: Vote, seed: int, **metric: Any
) -> NeighborsClassifier:
    from .lmnn import LMNN

    return NeighborsClassifier(k, average, LMNN(random_state=seed, **metric))


def majority(n_points: int) -> MajorityClassifier:
    return MajorityClassifier()
