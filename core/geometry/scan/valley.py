"""The line of the spinous processes, and its ends, read from a straightened image of the back."""

from dataclasses import dataclass

import numpy as np
from scipy import special
from scipy.interpolate import CubicSpline

from ...model.arrays import Floats
from . import network
from .depth import DepthMap

_ACROSS, _ALONG = (
    (np.arange(count) - (count - 1) / 2) * cell
    for count, cell in zip(network.LINE_SHAPE[::-1], network.CELLS["line"], strict=True)
)
# The line is smoothed over about the first length, and a given end pulls it over the second, mm.
SMOOTHING, PULL = 18.0, 50.0
# How often the back is straightened along the line found so far, and read again.
PASSES = 3
WAVES = 2
STRAIGHT = 1.0


@dataclass(frozen=True, eq=False)
class Valley:
    """Points (x, z) from L5 to C7. Spreads are standard deviations in mm, by the network."""

    path: Floats
    # Sideways, at each point; and along the line, of L5 and of C7.
    spread: Floats
    end_spread: Floats
    # At each point, the chance that hair or clothing hides the skin, or that it is missing.
    cover: Floats


def find_valley(depth: DepthMap, guess: Floats) -> Valley:
    """The valley and its ends, from a rough path (x, z) from L5 to C7."""
    for _ in range(PASSES):
        valley = _Ribbon(depth, guess).valley()
        guess = valley.path
    return valley


def trace_valley(depth: DepthMap, l5: Floats, c7: Floats) -> Valley:
    """The valley between two ends (x, z)."""
    guess = np.linspace(l5, c7, 21)
    for _ in range(PASSES):
        valley = _Ribbon(depth, guess).valley(pinned=True)
        guess = valley.path
    return valley


class _Ribbon:
    """The back, resampled along a path and across it, at the size that the network knows.

    The network favours a line down the image's middle. Once the path is the spine's, that is no
    longer a pull towards a straight spine.
    """

    def __init__(self, depth: DepthMap, path: Floats) -> None:
        self._depth = depth
        share = np.linspace(0, 1, len(path))
        chord = np.linspace(path[0], path[-1], len(path))
        waves = np.sin(np.pi * np.outer(share, np.arange(1, WAVES + 1)))
        path = chord + STRAIGHT * waves @ np.linalg.lstsq(waves, path - chord)[0]
        self._scale = np.linalg.norm(np.diff(path, axis=0), axis=1).sum() / network.LENGTH
        self._centre = CubicSpline((share - 0.5) * network.LENGTH, path, bc_type="natural")

    def place(self, along: Floats, across: Floats) -> Floats:
        """The (x, z) of places in the image. Beyond its ends, the path runs straight on."""
        within = along.clip(-network.LENGTH / 2, network.LENGTH / 2)
        tangent = self._centre(within, 1)
        normal = tangent[..., ::-1] * (1, -1) / np.linalg.norm(tangent, axis=-1, keepdims=True)
        centre = self._centre(within) + (along - within)[..., None] * tangent
        return np.asarray(centre + self._scale * across[..., None] * normal)

    def valley(self, pinned: bool = False) -> Valley:
        """The valley that the image shows; if `pinned`, between the path's own ends."""
        x, z = np.moveaxis(self.place(_ALONG[:, None], _ACROSS[None]), -1, 0)
        image = self._depth.sample(self._depth.y, x, z) / self._scale
        # With its mirror image too, so that neither side is favoured.
        mirrored = network.run("line", image[:, ::-1])[..., ::-1]
        outputs = np.stack([network.run("line", image), mirrored])
        chances = special.softmax(outputs[:, 0], axis=-1).mean(axis=0)
        across, spread = _moments(chances, _ACROSS)
        bends = (
            np.diff(np.eye(len(_ALONG)), 2, axis=0) * (SMOOTHING / network.CELLS["line"][1]) ** 2
        )
        weights = np.diag(9 / spread**2)
        across = np.linalg.solve(weights + bends.T @ bends, weights @ across)

        heights = special.softmax(outputs[:, 1:3], axis=(-2, -1)).sum(axis=-1).mean(axis=0)
        ends, end_spread = _moments(heights, _ALONG)
        if pinned:
            ends = np.array([-0.5, 0.5]) * network.LENGTH
        along = np.linspace(ends[0], max(ends[1], ends[0] + 100), 41)
        cover = np.where(np.isnan(image), 1, special.expit(outputs[:, 3]).mean(axis=0))
        cover = (cover * chances).sum(axis=1)
        across, spread, cover = (np.interp(along, _ALONG, each) for each in (across, spread, cover))
        if pinned:
            pull = np.exp(-0.5 * ((along[:, None] - ends) / PULL) ** 2)
            across -= pull @ across[[0, -1]]
        return Valley(
            self.place(along, across), spread * self._scale, end_spread * self._scale, cover
        )


def _moments(chances: Floats, values: Floats) -> tuple[Floats, Floats]:
    """The mean and standard deviation of each row's distribution."""
    mean = chances @ values
    return mean, np.sqrt((chances @ values**2 - mean**2).clip(0.25))
