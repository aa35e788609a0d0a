"""The line of the spinous processes between two given ends."""

import numpy as np

from ...model.arrays import Floats
from .depth import DepthMap, blurred

# The path is sought this far to either side of the chord, in steps of 1 mm.
_REACH = 70
# It is made of straight pieces about this tall, each moving at most as far sideways, mm.
_PIECE = 20
_ROWS_A_PIECE = 5

P = dict(sx=4.0, sz=6.0, win=25.0, sym=1.0, conc=1.0, bend=2.5, floor=0.004, sc=6.0, cap=0.02)


def trace_valley(depth: DepthMap, l5: Floats, c7: Floats) -> Floats:
    """Points (x, z) from one end to the other, which are (x, z) too."""
    pieces = max(round((c7[1] - l5[1]) / _PIECE), 2)
    shares = (np.arange(pieces * _ROWS_A_PIECE) + 0.5) / (pieces * _ROWS_A_PIECE)
    offsets = _likeliest_offsets(_evidence(depth, l5 + shares[:, None] * (c7 - l5)))
    path = np.linspace(l5, c7, pieces + 1)
    path[:, 0] += offsets
    return path


def _evidence(depth: DepthMap, chord: Floats) -> Floats:
    half = int(2 * P["win"])
    across = np.arange(-_REACH - half, _REACH + half + 1)

    def curvature(sx):
        y = blurred(depth.y, (P["sz"] / depth.cell, sx / depth.cell))
        k = np.gradient(np.gradient(y, depth.cell, axis=1), depth.cell, axis=1)
        return depth.sample(np.nan_to_num(k), chord[:, :1] + across, chord[:, 1:])

    k = P["cap"] * np.tanh(curvature(P["sx"]) / P["cap"])
    w = np.lib.stride_tricks.sliding_window_view(k, 2 * half + 1, axis=1)
    g = np.exp(-0.5 * (np.arange(-half, half + 1) / P["win"]) ** 2)
    g /= g.sum()
    w = w - (w @ g)[..., None]
    sym = (w * w[..., ::-1]) @ g / (w**2 @ g + P["floor"] ** 2)
    conc = np.tanh(curvature(P["sc"])[:, half:-half] / P["cap"])
    return P["sym"] * sym + P["conc"] * conc


def _likeliest_offsets(evidence: Floats) -> Floats:
    """The mean of all paths, each weighted by its evidence and by how little it bends."""
    offsets, steps = np.arange(2 * _REACH + 1), np.arange(-_PIECE, _PIECE + 1)
    rows = evidence.reshape(-1, _ROWS_A_PIECE, len(offsets))
    # A state is a piece: the offset where it starts, and its step sideways.
    ends = offsets[:, None] + steps
    allowed = (ends >= 0) & (ends < len(offsets))
    ends = ends.clip(0, len(offsets) - 1)
    along = (np.arange(_ROWS_A_PIECE) + 0.5) / _ROWS_A_PIECE
    crossed = np.rint(offsets[:, None] + along[:, None, None] * (ends - offsets[:, None]))
    support = rows[:, np.arange(_ROWS_A_PIECE)[:, None, None], crossed.astype(int)].mean(axis=1)
    weights = np.exp(support) * allowed
    bends = np.exp(-0.5 * ((steps[:, None] - steps) / P["bend"]) ** 2)
    each_step = np.arange(len(steps))

    forward = [weights[0] * (offsets == _REACH)[:, None]]
    for weight in weights[1:]:
        arrived = np.zeros_like(weight)
        np.add.at(arrived, (ends, each_step), forward[-1] / forward[-1].sum())
        forward.append(arrived @ bends * weight)
    means = np.zeros(len(weights) + 1)
    backward = (ends == _REACH).astype(float)
    for piece in range(len(weights) - 1, 0, -1):
        chance = (forward[piece] * backward).sum(axis=1)
        means[piece] = chance @ offsets / chance.sum() - _REACH
        backward = (backward * weights[piece] @ bends)[ends, each_step]
        backward /= backward.max()
    return means
