"""Which way a scan stands, judged by which of its views looks most like a back."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from ...model.errors import InputError
from ...model.frame import axes_matrix
from ...model.surface import Surface
from .depth import DepthMap, depth_map, no_back
from .trunk import CELL, PLAIN, TrunkFit, fit_trunk, sizes

# Shares of a whole back: the least for a back, and for a guess.
_BACK, _TRACE = 0.4, 0.15
# The lead that decides between two views, and the one that overrules a user.
_CLEAR, _FLAT = 0.2, 0.4


@dataclass(frozen=True)
class Verdict:
    fits: dict[str, TrunkFit]

    @property
    def likeness(self) -> float:
        """The share of a whole back that the best view shows."""
        return max(fit.back for fit in self.fits.values())

    @property
    def is_back(self) -> bool:
        return self.likeness > _BACK

    @property
    def is_chest(self) -> bool:
        return not self.is_back and max(fit.chest for fit in self.fits.values()) > _BACK

    @property
    def is_beyond_doubt(self) -> bool:
        """So like a back that no other axes could rule these out."""
        return self.likeness > PLAIN

    @property
    def likely(self) -> list[str]:
        """The axes that the anatomy cannot tell from the best, the best first."""
        limit = max(self.likeness - _CLEAR, _TRACE)
        ranked = sorted(self.fits, key=lambda axes: -self.fits[axes].back)
        return [axes for axes in ranked if self.fits[axes].back > limit]

    def among(self, candidates: Iterable[str]) -> "Verdict":
        return Verdict({axes: self.fits[axes] for axes in candidates})

    def contradicts(self, axes: str) -> str | None:
        """The axes under which this is plainly a back, if under these it is not."""
        return self.likely[0] if self.rules_out(self.among([axes])) else None

    def refuse_unless_back(self) -> None:
        if self.is_chest:
            raise InputError(
                "This is not a back: it shows the front of the body.",
                "Give a scan from behind. If this is one, give its C7 and L5.",
            )
        if not self.is_back:
            raise no_back()

    def rules_out(self, other: "Verdict") -> bool:
        return self.is_back and self.likeness > other.likeness + _FLAT


def judge(surface: Surface, candidates: Iterable[str], first: str | None = None) -> Verdict:
    """How like a standing back a surface in mm is, under each of these axes.

    If the axes `first` make it one beyond doubt, no others are tried.
    """
    candidates = list(dict.fromkeys([first, *candidates] if first else candidates))
    verdicts = []
    for scale, sized in sizes(surface):
        fits = _fits(sized, candidates, first)
        if scale > 1:
            # Never beyond doubt: an adult in inches has the numbers of a child in centimetres.
            fits = {axes: replace(fit, back=min(fit.back, PLAIN)) for axes, fit in fits.items()}
        verdicts.append(Verdict(fits))
        if verdicts[0].is_beyond_doubt:
            break
    return max(verdicts, key=lambda it: max(max(fit.back, fit.chest) for fit in it.fits.values()))


def _fits(surface: Surface, candidates: list[str], first: str | None) -> dict[str, TrunkFit]:
    views: dict[int, DepthMap] = {}
    fits = {}
    for axes in candidates:
        matrix = axes_matrix(axes)
        # Up to four candidates look from the same side, and share one depth map.
        across, along = np.flatnonzero(matrix[1] == 0)
        side = int(matrix[1] @ (1, 2, 3))
        if side not in views:
            seen = np.stack([np.eye(3)[across], matrix[1], np.eye(3)[along]])
            views[side] = depth_map(Surface(surface.vertices @ seen.T, surface.faces), CELL)
        image = views[side].y if matrix[2, along] else views[side].y.T
        image = image[:: int(matrix[2].sum()), :: int(matrix[0].sum())]
        fits[axes] = fit_trunk(DepthMap(image, np.zeros(2), CELL))
        if axes == first and fits[axes].back > PLAIN:
            break
    return fits
