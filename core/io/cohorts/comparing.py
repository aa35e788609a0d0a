"""Finds the curves that do not fit among a cohort's others, from their upright profiles."""

from collections.abc import Callable, Iterator

import numpy as np

from ...model.arrays import Bools, Floats
from ...model.frame import axes_matrix
from ..curves.anatomy import FLAT, WRONG_WAY
from ..curves.shapes import sway, upright

# The distances below are squared Mahalanobis distances, of which a usual curve has about 10.
_USUAL = 45.0
_FAR = 120.0
# How much better a curve must fit once turned. A flat back with a strong side bend resembles
# a quarter turn, so that needs the most.
_TURNS = {"RAS": 12.0, "RPI": 12.0, "ALS": 40.0, "PRS": 40.0}
_FEWEST_TO_JUDGE_BY = 10


def faces_backwards(profiles: Floats) -> Bools:
    return np.asarray(sway(profiles)[:, 1] > FLAT)


def turned(profiles: Floats, usual: Floats) -> Bools:
    """Which curves look like no back as they are, and like the `usual` ones once turned."""
    distance = _distance_from(usual)
    sideways, backwards, _ = sway(profiles).T
    as_they_are = distance(profiles)
    found = np.zeros(len(profiles), dtype=bool)
    for axes, gain in _TURNS.items():
        suspect = backwards < WRONG_WAY if axes[0] == "R" else backwards < np.abs(sideways) / 2
        other = upright(profiles @ axes_matrix(axes).T)
        fits = distance(other) < np.minimum(_USUAL, as_they_are - gain)
        found |= suspect & fits & faces_backwards(other)
    return found


def outlying(profiles: Floats) -> Bools:
    if len(profiles) < _FEWEST_TO_JUDGE_BY:
        return np.zeros(len(profiles), dtype=bool)
    # The farthest tenth is set aside, or an outlier would stretch its own yardstick.
    first = _distance_from(profiles)(profiles)
    return _distance_from(profiles[first <= np.quantile(first, 0.9)])(profiles) > _FAR


def copies(profiles: Floats) -> Iterator[tuple[int, int]]:
    """(a curve, the earlier one that has the very same shape)."""
    firsts: dict[bytes, int] = {}
    for index, profile in enumerate(profiles.round(7) + 0.0):
        if (first := firsts.setdefault(profile.tobytes(), index)) != index:
            yield index, first


def _distance_from(usual: Floats) -> Callable[[Floats], Floats]:
    def features(profiles: Floats) -> Floats:
        return profiles[:, 2::2, :2].reshape(len(profiles), -1)

    centre = np.median(features(usual), axis=0)
    spread = features(usual) - centre
    # A few curves show few of the ways in which backs differ, so more is allowed all round.
    slack = 0.007**2 + 0.035**2 / len(usual)
    inverse = np.linalg.inv(spread.T @ spread / len(usual) + slack * np.eye(len(centre)))

    def distance(profiles: Floats) -> Floats:
        offsets = features(profiles) - centre
        return np.asarray((offsets @ inverse * offsets).sum(axis=1))

    return distance
