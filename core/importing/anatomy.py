"""A back's size and shape, and what they say about its file's units and axes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..model.arrays import Floats, Ints
from ..model.errors import Cure, Option
from ..model.frame import MM_PER_UNIT, ROTATIONS, axes_matrix, axes_meaning

SAMPLES = 21
# Which samples, from L5 up, lie in the lumbar hollow and on the thoracic bulge.
_LUMBAR = slice(1, 7)
_THORACIC = slice(10, 18)

# From L5 to C7 in mm: a small child to a tall adult whose line runs on past L5.
SHORTEST, LONGEST = 150.0, 900.0
# A back leans less than about 40° from the vertical.
LEAST_UPRIGHT = 0.75
# Sway, as a share of the span, is about 0.07 on a back. Below this it faces the wrong way.
WRONG_WAY = -0.01
# Below this a back is too flat to show which way it faces.
FLAT = 0.015
# Sway and the mean bulge together: above this a back is rounded the right way.
_ROUNDED = 0.025
# Backs seldom sway to the side more than this many times as far as backwards.
_SIDE_BEND = 1.7
# Among fewer curves than this, side bends do not cancel out.
_FEW = 6

# Spans for which only one unit gives a likely trunk. 19 to 27 could be cm or inches.
_SPANS = {"mm": (SHORTEST, LONGEST), "cm": (27.0, 90.0), "in": (10.0, 19.0), "m": (0.15, 0.9)}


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
    """(curves, SAMPLES, 3): each point's offset from the line between its curve's ends."""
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


def likely_units(span: float) -> list[str]:
    """One unit, two where the span fits both, or none where it is no trunk's."""
    sure = [unit for unit, (least, most) in _SPANS.items() if least <= span <= most]
    return sure or [unit for unit, mm in MM_PER_UNIT.items() if SHORTEST <= span * mm <= LONGEST]


def faces_wrong_way(profiles: Floats) -> bool:
    """Whether upright LPS curves, taken together, clearly do not face as LPS says."""
    sideways, backwards, _ = np.median(sway(profiles), axis=0)
    behind = off_chord(profiles)[..., 1]
    # Drawn on a frontal image, a curve has no depth that could contradict anything.
    if np.abs(behind).max() < FLAT / 10:
        return False
    # Flat backs that bend to the right at the chest are the commonest scoliosis, not a turn.
    if (
        len(profiles) >= _FEW
        and sideways < 0 < backwards
        and backwards + np.median(behind.mean(axis=1)) > _ROUNDED
    ):
        return False
    # One severe curve can bend more to the side than front to back; most of a cohort cannot.
    least_backwards = FLAT if len(profiles) < _FEW else abs(sideways) / _SIDE_BEND
    most_sideways = 0.05 if len(profiles) < 20 else 0.025
    return bool(
        backwards < WRONG_WAY or (abs(sideways) > most_sideways and backwards < least_backwards)
    )


def lies_down(profiles: Floats) -> bool:
    """Whether most of these (curves, SAMPLES, 3) profiles run across, and not up."""
    return bool(np.median(profiles[:, -1, 2]) < LEAST_UPRIGHT)


def contradicts(profiles: Floats) -> bool:
    """Whether LPS curves rule out a declaration. A lone side bend like a quarter turn does not."""
    is_clear = len(profiles) >= _FEW or bool(np.median(sway(profiles)[:, 1]) < WRONG_WAY)
    return lies_down(profiles) or (is_clear and faces_wrong_way(profiles))


def confirms_facing(profiles: Floats) -> bool:
    """Whether these (curves, SAMPLES, 3) profiles plainly sway as a back does."""
    sideways, backwards, _ = np.median(sway(profiles), axis=0)
    return bool(backwards > max(FLAT, abs(sideways) / _SIDE_BEND))


def likely_axes(samples: Floats) -> list[str]:
    """The right-handed axes under which these curves look like backs, likeliest first.

    A back turned over and upside down sways the same way, so unless z is up there are two.
    """
    fits: dict[str, tuple[float, float]] = {}
    for axes in ROTATIONS:
        profiles = upright(samples[:200] @ axes_matrix(axes).T)
        if not lies_down(profiles):
            backwards = float(np.median(sway(profiles)[:, 1]))
            # Of the two, the true one usually has more of the curve behind its chord.
            behind = float(np.median(off_chord(profiles)[..., 1].mean(axis=1)))
            # RAS is common enough to win against a side bend that is a little larger.
            fits[axes] = backwards * (_SIDE_BEND if axes == "RAS" else 1), behind
    ranked = sorted(fits, key=lambda axes: -fits[axes][0] - fits[axes][1] / 2)
    ranked = [axes for axes in ranked if axes[2] == "S"] or ranked
    best = max((fits[axes][0] for axes in ranked), default=0.0)
    # One curve's side bend can pass for its sway, which is then the lesser of the two.
    least = best if len(samples) >= _FEW else min(best, max(best / 4, FLAT / 2))
    likely = [axes for axes in ranked if fits[axes][0] >= least - 1e-9]
    return sorted(likely, key=lambda axes: -round(fits[axes][0], 9))


def axes_advice(likely: list[str]) -> Cure:
    """What to do about unclear axes, given those that fit the shape."""
    if not likely:
        return Cure("Give ", Option("axes"), ", for where +x, +y and +z point.")
    choices = Cure.either([Cure(Option("axes", a), f" ({axes_meaning(a)})") for a in likely])
    if len(likely) == 1:
        return Cure("The likely cure is ", choices, ".")
    return Cure("The shape fits ", choices, ": give the one in which it was measured.")
