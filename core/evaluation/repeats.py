"""Recognising one patient, or one recorded curve, in two places."""

from collections.abc import Sequence
from itertools import count

import numpy as np
from numpy.typing import NDArray

from ..model.arrays import Bools, Floats, Ints
from ..model.cohort import Case

# Curves this close (RMS, from a shared L5) are one recording saved twice: a second scan of the
# same back differs by several mm through posture alone.
SAME_CURVE_MM = 0.5

# (..., 2, 8): x + iy, and z, of a few points, scaled so that a norm is an RMS in mm.
Outlines = NDArray[np.complex128]


def outlines_of(curves: Floats) -> Outlines:
    picks = np.linspace(0, curves.shape[1] - 1, 9).round().astype(int)[1:]
    x, y, z = np.moveaxis(curves[:, picks] - curves[:, :1], -1, 0)
    return np.asarray(np.stack([x + 1j * y, z], axis=1) / np.sqrt(len(picks)))


def are_repeats(first: Outlines, second: Outlines) -> Bools:
    """After the best turn about the vertical, since import turns a curve that has a scan."""
    squares = (np.abs(first) ** 2 + np.abs(second) ** 2).sum(axis=(-1, -2))
    overlap = np.abs((first * second.conj()).sum(axis=-1)).sum(axis=-1)
    return np.asarray(squares - 2 * overlap <= SAME_CURVE_MM**2)


def turned_like(points: Floats, original: Outlines, repeat: Outlines) -> Floats:
    """`points` under the turn about the vertical that takes `original` to `repeat`."""
    flat = (points[:, 0] + 1j * points[:, 1]) * np.exp(
        1j * np.angle(np.vdot(original[0], repeat[0]))
    )
    return np.column_stack([flat.real, flat.imag, points[:, 2]])


def recordings_of(case: Case) -> tuple[str, ...]:
    """Digests of its curves and scan files. Two cases that share one show the same person."""
    visits = filter(None, (case.before, case.after, *case.others.values()))
    return tuple(digest for visit in visits for digest in visit.recordings)


def group_rows(outlines: Outlines, identifiers: Sequence[Sequence[str]]) -> Ints:
    """A number for each row, shared by rows with a common identifier and by repeats of a curve."""
    groups = np.arange(len(identifiers))

    def join(first: int, second: int) -> None:
        low, high = sorted((groups[first], groups[second]))
        if low != high:
            groups[groups == high] = low

    first_row: dict[str, int] = {}
    for row, own in enumerate(identifiers):
        for name in own:
            if first_row.setdefault(name, row) != row:
                join(first_row[name], row)
    # Repeats have nearly the same height and lean, so only neighbours in that order are compared.
    heights, leans = (np.linalg.norm(outlines[:, part], axis=1) for part in (1, 0))
    order = np.argsort(heights)
    for step in count(1):
        lower, upper = order[:-step], order[step:]
        near = heights[upper] - heights[lower] <= SAME_CURVE_MM
        if not near.any():
            break
        near &= (np.abs(leans[upper] - leans[lower]) <= SAME_CURVE_MM) & (
            groups[lower] != groups[upper]
        )
        pairs = np.column_stack([lower[near], upper[near]])
        for first, second in pairs[are_repeats(*outlines[pairs.T])]:
            join(first, second)
    return groups
