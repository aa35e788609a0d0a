"""A list of triplets, stated through the pairs of cases that they share."""

from dataclasses import dataclass

import numpy as np

from ...model.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Triplets:
    """Triplet t asks that pair `far[t]` be longer than pair `near[t]` by the margin.

    A triplet's key is (anchor * cases + impostor) * targets + its target's rank.
    """

    keys: Ints
    near: Ints
    far: Ints
    starts: Ints  # of each pair: the anchor
    ends: Ints  # and the target or impostor

    @classmethod
    def of(cls, keys: Ints, targets: Ints) -> "Triplets":
        """From keys in rising order."""
        cases, count = targets.shape
        pair = keys // count
        is_new = np.ones(len(keys), dtype=bool)
        is_new[1:] = pair[1:] != pair[:-1]
        anchors, impostors = np.divmod(pair[is_new], cases)
        first, stop = (anchors[0], anchors[-1] + 1) if len(keys) else (0, 0)
        pulled = targets[first:stop].ravel()
        return cls(
            keys,
            near=(pair // cases - first) * count + keys - pair * count,
            far=is_new.cumsum() + (len(pulled) - 1),
            starts=np.concatenate([np.arange(first, stop).repeat(count), anchors]),
            ends=np.concatenate([pulled, impostors]),
        )

    def steps(self, points: Floats, pairs: Ints | slice = slice(None)) -> Floats:
        """The difference across each pair, as a row."""
        return points.take(self.starts[pairs], axis=0) - points.take(self.ends[pairs], axis=0)

    def on_pairs(self, values: Floats | Bools) -> tuple[Floats, Floats]:
        """The triplets' values summed on their near pairs, and on their far pairs."""
        count = len(self.starts)
        on_near, on_far = (np.bincount(pairs, values, count) for pairs in (self.near, self.far))
        return np.asarray(on_near, float), np.asarray(on_far, float)

    def scatter(self, points: Floats, weights: Floats) -> Floats:
        """The sum of each pair's outer product times its weight."""
        pairs = np.flatnonzero(weights != 0)
        steps = self.steps(points, pairs)
        return (steps.T * weights[pairs]) @ steps
