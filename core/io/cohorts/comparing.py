"""Finds the curves that do not fit among a cohort's others, from their upright profiles."""

from collections.abc import Callable, Iterator

import numpy as np

from ...model.arrays import Bools, Floats
from ...model.frame import axes_matrix
from ..curves.anatomy import FLAT, WRONG_WAY
from ..curves.shapes import off_chord, sway, upright

# The distances below are squared Mahalanobis distances, of which a usual curve has about 10.
_USUAL = 45.0
_FAR = 120.0
# How much better a curve must fit once turned. A flat back with a strong side bend resembles
# a quarter turn, so that needs the most.
_TURNS = {"RAS": 12.0, "RPI": 12.0, "ALS": 40.0, "PRS": 40.0}
_FEWEST_TO_JUDGE_BY = 10
# How much likelier a change must be in reverse, as a natural logarithm: about seven times.
_REVERSED = 2.0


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


def changes(profiles: Floats, spans: Floats) -> Floats:
    """A row for each patient: the gain in log length, in side bend, and then in depth and lean.

    `profiles` is (patients, 2, samples, 3) and `spans` (patients, 2), the earlier visit first.
    """
    offsets = off_chord(profiles)
    bend = np.sqrt((offsets[..., 0] ** 2).mean(axis=-1))
    measures = np.dstack([np.log(spans), bend, offsets[..., 2:-1:4, 1], profiles[..., -1, 1]])
    return np.asarray(measures[:, 1] - measures[:, 0])


def shortens_and_bends(change: Floats) -> bool:
    """Whether most backs do the opposite of what surgery does, by more than a millimetre or so."""
    return bool(((change[:, 0] < -0.002) & (change[:, 1] > 0.002)).mean() > 0.5)


def reversed_changes(change: Floats) -> Bools:
    """Which patients' changes are far more like the cohort's when they are read backwards."""
    if len(change) < _FEWEST_TO_JUDGE_BY:
        # Too few to learn the spread from: both length and bend must clearly go the other way.
        gains = change[:, :2] * np.sign(np.median(change[:, :2], axis=0))
        return np.asarray((gains < [-0.02, -0.005]).all(axis=1))
    usual = np.median(change, axis=0)
    slack = 0.002**2 + 0.02**2 / len(change)
    # Those that look swapped are turned round, or they would stretch their own yardstick.
    is_suspect = change @ (usual / (change.var(axis=0) + slack)) < 0
    spread = np.cov(np.where(is_suspect[:, None], -change, change).T) + slack * np.eye(len(usual))
    return np.asarray(2 * change @ np.linalg.solve(spread, usual) < -_REVERSED)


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
