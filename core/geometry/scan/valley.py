"""The line of the spinous processes, and its ends, read from a straightened image of the back."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage, special
from scipy.interpolate import CubicSpline

from ...model.arrays import Floats
from . import network
from .depth import DepthMap

_ACROSS, _ALONG = (
    (np.arange(count) - (count - 1) / 2) * cell
    for count, cell in zip(network.LINE_SHAPE[::-1], network.CELLS["line"], strict=True)
)
# Where the image has the path's ends, and how far from them the true ones may be, mm.
_ENDS, _END_REACH = np.array([-0.5, 0.5]) * network.LENGTH, 60.0
# Likewise, how far the line may be from the path, mm.
_REACH = 40.0
# A line is vague once its mean spread is this, mm.
_VAGUE = 4.0
# The line is smoothed over about the first length, and a given end pulls it over the second, mm.
_SMOOTHING, _PULL = 24.0, 90.0
# The waist is narrowest this far above L5, measured this far before the back, mm.
_WAIST, _FLANK = 84.0, 60.0
# The rough path's L5 goes by the whole trunk's proportions, and has this share of the say.
_ROUGH_SHARE = 0.35
# On real backs, the network's ends err about this many times more than it expects.
_OVERCONFIDENCE = 2.0
# The line's spread where it is plain to see, mm, and its shift for each mm of spread beyond that.
_SUREST, _HUMP_SHIFT = 2.2, 2.0


@dataclass(frozen=True, eq=False)
class Valley:
    """Points (x, z) from L5 to C7. Spreads are standard deviations, mm."""

    path: Floats
    # Sideways, at each point; and along the line, of L5 and of C7.
    spread: Floats
    end_spread: Floats
    # At each point, the chance that hair or clothing hides the skin, or that it is missing.
    cover: Floats


def find_valley(depth: DepthMap, guess: Floats) -> Valley:
    """The valley and its ends, from a rough path (x, z) from L5 to C7."""
    # A rough path can stray. If the line found from it is vague, plumb lines from C7 are tried too.
    length = np.linalg.norm(guess[-1] - guess[0])
    plumbs = [np.linspace(guess[-1] - (0, scale * length), guess[-1], 21) for scale in (1, 1.2)]
    valleys = []
    for path in (guess, *plumbs):
        valleys.append(_Ribbon(depth, _Ribbon(depth, path).valley().path).valley(rough=guess[0]))
        if valleys[0].spread.mean() < _VAGUE:
            break
    return min(valleys, key=lambda valley: valley.spread.mean())


def trace_valley(depth: DepthMap, l5: Floats, c7: Floats) -> Valley:
    """The valley between two ends (x, z)."""
    first = _Ribbon(depth, np.linspace(l5, c7, 21)).valley(pinned=True)
    return _Ribbon(depth, first.path).valley(pinned=True)


class _Ribbon:
    """The back, resampled along a path and across it, at the size that the network knows.

    The network favours a line down the image's middle. Once the path is the spine's, that is no
    longer a pull towards a straight spine.
    """

    def __init__(self, depth: DepthMap, path: Floats) -> None:
        self._depth = depth
        share = np.linspace(0, 1, len(path))
        chord = np.linspace(path[0], path[-1], len(path))
        # Only the path's C and S are followed, so that its wiggles do not feed on themselves.
        waves = np.sin(np.pi * np.outer(share, (1, 2)))
        path = chord + waves @ np.linalg.lstsq(waves, path - chord)[0]
        self._scale = np.linalg.norm(np.diff(path, axis=0), axis=1).sum() / network.LENGTH
        self._centre = CubicSpline((share - 0.5) * network.LENGTH, path, bc_type="natural")

    def place(self, along: Floats, across: Floats) -> Floats:
        """The (x, z) of places in the image. Beyond its ends, the path runs straight on."""
        within = along.clip(-network.LENGTH / 2, network.LENGTH / 2)
        tangent = self._centre(within, 1)
        normal = tangent[..., ::-1] * (1, -1) / np.linalg.norm(tangent, axis=-1, keepdims=True)
        centre = self._centre(within) + (along - within)[..., None] * tangent
        return np.asarray(centre + self._scale * across[..., None] * normal)

    def valley(self, *, pinned: bool = False, rough: Floats | None = None) -> Valley:
        """The valley that the image shows; if `pinned`, between the path's own ends.

        With a `rough` place (x, z) for L5, that and the waist are weighed in.
        """
        x, z = np.moveaxis(self.place(_ALONG[:, None], _ACROSS[None]), -1, 0)
        image = self._depth.sample(self._depth.y, x, z) / self._scale
        # With its mirror image too, so that neither side is favoured.
        mirrored = network.run("line", image[:, ::-1])[..., ::-1]
        outputs = np.stack([network.run("line", image), mirrored])
        chances = special.softmax(outputs[:, 0] - 0.5 * (_ACROSS / _REACH) ** 2, axis=-1).mean(
            axis=0
        )
        across, spread = _moments(chances, _ACROSS)
        across += _towards_hump(image, across, spread)
        stiffness = (_SMOOTHING / network.CELLS["line"][1]) ** 2
        bends, weights = stiffness * np.diff(np.eye(len(_ALONG)), 2, axis=0), np.diag(9 / spread**2)
        across = np.linalg.solve(weights + bends.T @ bends, weights @ across)

        # The ends are sought near the path's own, not in the hair or on the trousers.
        near = -0.5 * ((_ALONG - _ENDS[:, None]) / _END_REACH)[..., None] ** 2
        heights = special.softmax(outputs[:, 1:3] + near, axis=(-2, -1)).sum(axis=-1).mean(axis=0)
        ends, end_spread = _moments(heights, _ALONG)
        # The network was taught blurred marks, and is surer than their width.
        end_spread = _OVERCONFIDENCE * np.sqrt((end_spread**2 - network.END_BLUR**2).clip(4))
        if pinned:
            ends = _ENDS
        if rough is not None:
            l5, doubt = _with_waist(image, ends[0], end_spread[0])
            gap = (rough - self._centre(_ENDS[0])) @ self._centre(_ENDS[0], 1) / self._scale**2
            gap += _ENDS[0] - l5
            # One far out of place has strayed, as onto the trousers.
            share = _ROUGH_SHARE / (1 + (gap / _END_REACH) ** 6)
            ends[0], end_spread[0] = l5 + share * gap, np.hypot(doubt, share * gap)
        along = np.linspace(ends[0], max(ends[1], ends[0] + 100), 41)
        cover = np.where(np.isnan(image), 1, special.expit(outputs[:, 3]).mean(axis=0))
        cover = (cover * chances).sum(axis=1)
        across, spread, cover = (np.interp(along, _ALONG, each) for each in (across, spread, cover))
        if pinned:
            pull = np.exp(-0.5 * ((along[:, None] - ends) / _PULL) ** 2)
            across -= pull @ across[[0, -1]]
        return Valley(
            self.place(along, across), spread * self._scale, end_spread * self._scale, cover
        )


def _towards_hump(image: Floats, across: Floats, spread: Floats) -> Floats:
    """How far to move each row's line, mm.

    Between the shoulder blades the spine lies on the rib hump's side of the hollow. The less the
    skin shows, the more the network goes by the hollow, so the more the line is moved.
    """
    rows, share = np.arange(len(_ALONG)), _ALONG / network.LENGTH + 0.5
    left, right = (
        image[rows, np.searchsorted(_ACROSS[:-1], across + side)] for side in (43.5, -46.5)
    )
    slopes = np.nan_to_num((left - right) / 90)
    hump = (
        slopes[(share > 0.45) & (share < 0.7)].mean() - slopes[(share > 0) & (share < 0.23)].mean()
    )
    unseen = np.sqrt((spread**2 - _SUREST**2).clip(0, 25))
    return np.asarray(
        _HUMP_SHIFT
        * np.tanh(hump / 0.1)
        * unseen
        * np.interp(share, (0.35, 0.6, 0.88, 1), (0, 0.8, 1, 0))
    )


def _with_waist(image: Floats, l5: float, spread: float) -> tuple[float, float]:
    """L5's height and spread, from the network's and from the waist, each as far as it is sure.

    The network goes mostly by the dimples, which lie a vertebra higher in some people than others.
    """
    y, middle = np.nan_to_num(image, nan=-1e5), len(_ACROSS) // 2
    is_back = (
        (y - np.median(y[:, middle - 10 : middle + 10], axis=1)[:, None] + _FLANK) / 20 + 0.5
    ).clip(0, 1)
    # Counted outwards, so that an arm beyond a gap is not.
    halves = is_back[:, middle + 10 :], is_back[:, middle - 11 :: -1]
    widths = sum(np.minimum.accumulate(half, axis=1).sum(axis=1) for half in halves)
    widths = ndimage.gaussian_filter1d(ndimage.median_filter(widths, 3), 2)
    rows = np.abs(_ALONG - l5 - 105) < 85
    if not rows.any():
        return l5, spread
    # Of two places equally narrow, the waist is the lower.
    waist, breadth = _moments(special.softmax(-(widths + _ALONG / 30)[rows]), _ALONG[rows])
    guesses = np.array([l5, waist - _WAIST])
    # A long, even waist says little, and one far out of place is an arm's doing.
    vagueness = (breadth / 23) ** 4 + (np.ptp(guesses) / 60) ** 6
    weights = 1 / np.array([np.clip(spread, 11, 16) ** 2, 12**2 * (1 + vagueness)])
    mean, disagreement = _moments(weights / weights.sum(), guesses)
    return float(mean), float(np.sqrt(1 / weights.sum() + disagreement**2))


def _moments(chances: Floats, values: Floats) -> tuple[Floats, Floats]:
    """The mean and standard deviation of each row's distribution."""
    mean = chances @ values
    return mean, np.sqrt((chances @ values**2 - mean**2).clip(0.25))
