"""Smooth functions of height, tabulated once and then read at every vertex of a trunk."""

import numpy as np

from ..model.arrays import Floats


def smoothstep(values: Floats, start: float, end: float) -> Floats:
    """0 at `start` and 1 at `end`, level at both."""
    share = np.clip((values - start) / (end - start), 0.0, 1.0)
    return np.asarray(share * share * (3 - 2 * share))


def blurred(profile: Floats, width: float) -> Floats:
    """Under a Gaussian whose SD is `width` samples."""
    reach = int(3 * width) + 1
    kernel = np.exp(-0.5 * (np.arange(-reach, reach + 1) / width) ** 2)
    return np.convolve(np.pad(profile, reach, mode="edge"), kernel / kernel.sum(), mode="valid")


def continued(heights: Floats, known: Floats, values: Floats, ease: float) -> Floats:
    """`values`, given at rising `known` heights, at `heights`.

    Past each end they keep their slope and level off over about `ease`, which leaves no crease.
    """
    profile = np.interp(heights, known, values)
    for end, outwards in ((0, -1.0), (-1, 1.0)):
        inner = np.interp(known[end] - outwards * ease / 3, known, values)
        beyond = np.maximum(outwards * (heights - known[end]), 0.0)
        profile += 3 * (values[end] - inner) * np.tanh(beyond / ease)
    return np.asarray(profile)


class HeightLookup:
    """Interpolates profiles, each given at the evenly spaced `heights`, at the heights `z`."""

    def __init__(self, heights: Floats, z: Floats) -> None:
        place = (z - float(heights[0])) / float(heights[1] - heights[0])
        place = np.clip(place, 0, len(heights) - 1)
        self._row = place.astype(np.intp)
        self._share = place - np.floor(place)

    def __call__(self, profile: Floats) -> Floats:
        table = profile.astype(self._share.dtype)
        steps = np.diff(table, append=table[-1:])
        return np.asarray(table.take(self._row) + steps.take(self._row) * self._share)
