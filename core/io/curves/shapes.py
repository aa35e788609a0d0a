"""The measures that tell whether points are a back, taken on many curves at once."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...model.arrays import Floats, Ints

SAMPLES = 21
# Which samples, from L5 up, lie in the lumbar hollow and on the thoracic bulge.
_LUMBAR = slice(1, 7)
_THORACIC = slice(10, 18)


@dataclass(frozen=True, eq=False)
class Shapes:
    """A row for each curve, in its file's own units, axes and order."""

    # (curves, SAMPLES, 3), evenly spaced along each arc.
    samples: Floats
    # End to end, or across the whole curve where its points are out of order.
    spans: Floats
    # The place, from 1, of a point that doubles back or leaps aside; 0 where none does.
    doubles_back: Ints
    leaps: Ints


def measure(curves: Sequence[Floats]) -> Shapes:
    """Each curve needs at least two points."""
    counts = np.array([len(curve) for curve in curves])
    ends = counts.cumsum() - 1
    starts = ends - counts + 1
    owner = np.repeat(np.arange(len(curves)), counts)
    # A garbled exponent must not overflow when it is squared.
    points = np.concatenate(curves).clip(-1e30, 1e30)
    origins = points[starts]
    points -= origins[owner]
    extents = np.maximum.reduceat(points, starts) - np.minimum.reduceat(points, starts)
    # Scaled to their own size, one wild curve cannot swamp the running sums of the others.
    sizes = np.maximum(extents.max(axis=1), 1e-30)
    points /= sizes[owner, None]
    chords = points[ends]
    spans = np.maximum(np.linalg.norm(chords, axis=1), 1.0) * sizes

    steps = np.diff(points, axis=0)
    lengths = np.sqrt(np.einsum("ij,ij->i", steps, steps))
    lengths[ends[:-1]] = 1.0
    arc = np.r_[0.0, lengths.cumsum()]
    wanted = np.linspace(arc[starts], arc[ends], SAMPLES, axis=1)
    samples = np.stack([np.interp(wanted, arc, axis) for axis in points.T], axis=-1)

    longest = extents.argmax(axis=1)
    signs = np.where(chords[np.arange(len(curves)), longest] < 0, -1.0, 1.0)
    heights = points[np.arange(len(points)), longest[owner]] * signs[owner] + 4.0 * owner
    fallen = np.maximum.accumulate(heights) - heights > 0.025

    # A mistyped coordinate makes a long step out and a long step back.
    hairpin = np.einsum("ij,ij->i", steps[:-1], steps[1:]) < -0.2 * lengths[:-1] * lengths[1:]
    leapt = np.r_[False, hairpin & (np.minimum(lengths[:-1], lengths[1:]) > 0.05), False]
    leapt[starts] = leapt[ends] = False

    def first(flags: Floats) -> Ints:
        found = np.flatnonzero(flags)[::-1]
        places = np.zeros(len(curves), dtype=np.int64)
        places[owner[found]] = found - starts[owner[found]] + 1
        return places

    return Shapes(samples * sizes[:, None, None], spans, first(fallen), first(leapt))


def upright(samples: Floats) -> Floats:
    """LPS samples from the lower end up, starting at the origin, with a span of one."""
    falling = samples[:, -1, 2] < samples[:, 0, 2]
    ordered = np.where(falling[:, None, None], samples[:, ::-1], samples)
    placed = ordered - ordered[:, :1]
    spans = np.maximum(np.linalg.norm(placed[:, -1], axis=1), 1e-30)
    return np.asarray(placed / spans[:, None, None])


def off_chord(profiles: Floats) -> Floats:
    return np.asarray(profiles - np.linspace(0, 1, SAMPLES)[:, None] * profiles[..., -1:, :])


def sway(profiles: Floats) -> Floats:
    """The thoracic bulge less the lumbar hollow, as (x, y, z): on a back it points backwards."""
    offsets = off_chord(profiles)
    return np.asarray(offsets[..., _THORACIC, :].mean(-2) - offsets[..., _LUMBAR, :].mean(-2))


def zigzags(points: Floats) -> bool:
    """Whether (points, 3) alternate between two lines side by side, as left and right pairs do."""
    if len(points) % 2 or len(points) < 8:
        return False
    across = points[1::2] - points[::2]
    along = (points[-2:] - points[:2]).mean(axis=0)
    lengths = np.linalg.norm(across, axis=1) * np.linalg.norm(along)
    return bool((np.abs(across @ along) < lengths / 2).all())
