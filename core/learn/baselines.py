"""The predictions that any method has to beat."""

from typing import Any

import numpy as np

from ..model.arrays import Floats, Ints
from ..model.errors import InputError
from .estimator import Classifier, Regressor


class _Baseline(Regressor):
    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.regressor_tags.poor_score = True
        return tags


class MeanRegressor(_Baseline):
    """Predicts the mean of the training outcomes."""

    def _fit(self, X: Floats, Y: Floats) -> None:
        self.intercept_ = Y.mean(axis=0)

    def _predict(self, X: Floats) -> Floats:
        return np.tile(self.intercept_, (len(X), 1))


class NoChangeRegressor(_Baseline):
    """Predicts the first columns of the input, as many as the outcomes have."""

    def _fit(self, X: Floats, Y: Floats) -> None:
        if Y.shape[1] > X.shape[1]:
            raise InputError(
                f"The outcomes have {Y.shape[1]} columns and the inputs only {X.shape[1]}.",
                "To predict no change, the inputs must start with what the outcomes measure.",
            )

    def _predict(self, X: Floats) -> Floats:
        return X[:, : int(np.prod(self.outcome_shape_))].copy()


class MajorityClassifier(Classifier):
    """Predicts the commonest training class; of several, the one that occurs first."""

    def _fit(self, X: Floats, codes: Ints) -> None:
        self.commonest_ = codes[np.bincount(codes)[codes].argmax()]

    def _predict(self, X: Floats) -> Ints:
        return np.full(len(X), self.commonest_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True
        return tags
