"""The line of the spinous processes between two ends."""

import numpy as np

from ...model.arrays import Floats
from .depth import DepthMap
from .signs import spine_evidence

# The path is sought this far to either side of the chord, in steps of 1 mm.
_REACH = 80
# It is made of straight pieces about this tall, each moving at most as far sideways, mm.
_PIECE = 20
_ROWS_A_PIECE = 5
# How much one piece's sideways step differs from the next's, and a spine from its chord, mm.
# Both have heavy tails, so that a clear furrow is followed however severe the curve.
_USUAL_BEND, _USUAL_OFFSET = 3.0, 30.0


def trace_valley(depth: DepthMap, l5: Floats, c7: Floats, doubt: float = 0.1) -> Floats:
    """Points (x, z) between two ends (x, z), which may be wrong sideways by about `doubt` mm."""
    pieces = max(round((c7[1] - l5[1]) / _PIECE), 2)
    shares = (np.arange(pieces * _ROWS_A_PIECE) + 0.5) / (pieces * _ROWS_A_PIECE)
    offsets = np.arange(-_REACH, _REACH + 1)
    evidence = spine_evidence(depth, l5 + shares[:, None] * (c7 - l5), _REACH)
    evidence -= 0.7 * np.log1p((offsets / _USUAL_OFFSET) ** 2)
    path = np.linspace(l5, c7, pieces + 1)
    path[:, 0] += _chances(evidence, np.exp(-0.5 * (offsets / doubt) ** 2)) @ offsets
    return path


def _chances(evidence: Floats, at_ends: Floats) -> Floats:
    """Each offset's probability at each joint, over all paths: the forward-backward algorithm.

    Where the skin shows little, the mean of the paths errs less than the single best one.
    """
    starts, steps = np.arange(evidence.shape[1])[:, None], np.arange(-_PIECE, _PIECE + 1)
    # A state is one piece: the offset where it starts, and its step sideways.
    stops = (starts + steps).clip(0, len(starts) - 1)
    each_row, each_step = np.arange(_ROWS_A_PIECE)[:, None, None], np.arange(len(steps))
    crossed = np.rint(starts + (each_row + 0.5) / _ROWS_A_PIECE * (stops - starts)).astype(int)
    support = evidence.reshape(-1, _ROWS_A_PIECE, len(starts))[:, each_row, crossed].mean(axis=1)
    weights = np.exp(support) * (stops == starts + steps)
    bends = np.exp(-np.abs(steps[:, None] - steps) / _USUAL_BEND)

    forward = [weights[0] * at_ends[:, None]]
    for weight in weights[1:]:
        arrived = np.zeros_like(weight)
        np.add.at(arrived, (stops, each_step), forward[-1] / forward[-1].sum())
        forward.append(arrived @ bends * weight)
    backward = at_ends[stops]
    joints = [np.bincount(stops.ravel(), (forward[-1] * backward).ravel())]
    for ahead, weight in zip(forward[::-1], weights[::-1], strict=True):
        joints.append((ahead * backward).sum(axis=1))
        backward = (backward * weight @ bends)[stops, each_step]
        backward /= backward.max()
    chances = np.array(joints[::-1])
    return np.asarray(chances / chances.sum(axis=1, keepdims=True))
