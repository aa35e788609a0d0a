"""Predicting how the back surface rotation, and so the rib hump, changes at each level."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..model.arrays import Floats, Ints
from ..model.curve import Curve
from ..model.levels import LEVEL_POSITIONS, LEVELS
from .folds import others

MIN_SURFACE_PAIRS = 10


@dataclass(frozen=True, eq=False)
class RotationModel:
    """A ridge regression from the rotations and the curve before surgery."""

    centre: Floats
    weights: Floats
    mean_change: Floats

    @staticmethod
    def fit(inputs: Floats, changes: Floats, groups: Ints) -> "RotationModel":
        from ..learn.ridge import TunedRidge

        centre, mean_change = _known_mean(inputs), _known_mean(changes)
        ridge = TunedRidge().fit(
            np.nan_to_num(inputs - centre), np.nan_to_num(changes - mean_change), groups
        )
        return RotationModel(centre, ridge.coef_.T, mean_change + ridge.intercept_)

    def predict(self, inputs: Floats) -> Floats:
        return np.asarray(self.mean_change + np.nan_to_num(inputs - self.centre) @ self.weights)


def rotation_inputs(curve: Curve, rotation: Floats) -> Floats:
    # In hundredths of the span, the curve's offsets spread about as far as the degrees do.
    offsets = (curve.at(LEVEL_POSITIONS) - curve.l5)[:, :2] * (100 / curve.span)
    return np.concatenate([rotation, offsets.ravel()])


def learn_rotation(
    inputs: Floats, changes: Floats, groups: Ints, folds: Sequence[Ints]
) -> tuple[RotationModel | None, Floats]:
    """The model on all rows, and each row's held-out change. Rows without surfaces are NaN."""
    paired = np.asarray(~np.isnan(changes).all(axis=1))
    held_out = np.full((len(inputs), len(LEVELS)), np.nan)
    if len(np.unique(groups[paired])) < MIN_SURFACE_PAIRS:
        return None, held_out
    for held in folds:
        kept = others(held, len(inputs))
        kept = kept[paired[kept]]
        if len(kept) > 1:
            model = RotationModel.fit(inputs[kept], changes[kept], groups[kept])
            held_out[held] = model.predict(inputs[held])
    return RotationModel.fit(inputs[paired], changes[paired], groups[paired]), held_out


def _known_mean(values: Floats) -> Floats:
    known = np.maximum((~np.isnan(values)).sum(axis=0), 1)
    return np.asarray(np.nansum(values, axis=0) / known)
