"""What a back's size and shape say about its file's units and axes."""

from itertools import permutations, product

import numpy as np

from ...model.arrays import Floats
from ...model.frame import MM_PER_UNIT, axes_matrix
from .shapes import off_chord, sway, upright

# From L5 to C7 in mm: a small child to a tall adult whose line runs on past L5.
SHORTEST, LONGEST = 150.0, 900.0
# A back leans less than about 40° from the vertical.
LEAST_UPRIGHT = 0.75
# Sway, as a share of the span, is about 0.07 on a back. Below this it faces the wrong way.
WRONG_WAY = -0.01
# Below this a back is too flat to show which way it faces.
FLAT = 0.015
# Backs seldom sway to the side more than this many times as far as backwards.
_SIDE_BEND = 1.7

# Spans for which only one unit gives a likely trunk. 19 to 27 could be cm or inches.
_SPANS = {"mm": (SHORTEST, LONGEST), "cm": (27.0, 90.0), "in": (10.0, 19.0), "m": (0.15, 0.9)}

_ROTATIONS = [
    axes
    for pairs in permutations(("LR", "PA", "SI"))
    for axes in map("".join, product(*pairs))
    if np.linalg.det(axes_matrix(axes)) > 0
]


def likely_units(span: float) -> list[str]:
    """One unit, two where the span fits both, or none where it is no trunk's."""
    sure = [unit for unit, (least, most) in _SPANS.items() if least <= span <= most]
    return sure or [unit for unit, mm in MM_PER_UNIT.items() if SHORTEST <= span * mm <= LONGEST]


def faces_wrong_way(profiles: Floats) -> bool:
    """Whether upright LPS curves, taken together, clearly do not face as LPS says."""
    sideways, backwards, _ = np.median(sway(profiles), axis=0)
    # One severe curve can bend more to the side than front to back; most of a cohort cannot.
    least_backwards = FLAT if len(profiles) < 6 else abs(sideways) / _SIDE_BEND
    most_sideways = 0.05 if len(profiles) < 20 else 0.025
    return bool(
        backwards < WRONG_WAY or (abs(sideways) > most_sideways and backwards < least_backwards)
    )


def confirms_facing(profiles: Floats) -> bool:
    sideways, backwards, _ = np.median(sway(profiles), axis=0)
    return bool(backwards > max(FLAT, abs(sideways) / _SIDE_BEND))


def likely_axes(samples: Floats) -> list[str]:
    """The right-handed axes under which these curves look most like backs, likeliest first.

    A back turned over and upside down sways the same way, so unless z is up there are two.
    """
    best: dict[bool, tuple[float, float, str]] = {}
    for axes in _ROTATIONS:
        profiles = upright(samples[:200] @ axes_matrix(axes).T)
        if np.median(profiles[:, -1, 2]) >= LEAST_UPRIGHT:
            backwards = float(np.median(sway(profiles)[:, 1]))
            # Of the two, the true one usually has more of the curve behind its chord.
            behind = float(np.median(off_chord(profiles)[..., 1].mean(axis=1)))
            # RAS is common enough to win against a side bend that is a little larger.
            fit = (backwards * (_SIDE_BEND if axes == "RAS" else 1), backwards + behind / 2, axes)
            best["S" in axes] = max(best.get("S" in axes, fit), fit)
    likely = [axes for _, _, axes in sorted(best.values(), key=lambda fit: -fit[1])]
    return [axes for axes in likely if axes[2] == "S"] or likely


def axes_advice(likely: list[str]) -> str:
    if len(likely) < 2:
        return f"--axes {likely[0]}" if likely else "--axes, for where +x, +y and +z point"
    return " or ".join(
        f"--axes {axes} if +{'xyz'[axes.index(letter)]} points {way}"
        for axes in likely
        for letter, way in (("S", "up"), ("I", "down"))
        if letter in axes
    )
