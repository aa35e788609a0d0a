"""Which way a scan stands, judged by which of its views looks most like a back."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ...model.frame import axes_matrix
from ...model.surface import Surface
from .depth import DepthMap, depth_map
from .landmarks import fit_trunk

_CELL = 6.0
# Misfits, in squared standard deviations: the most for a back, and the least for no body at all.
_BACK, _NO_BODY = 30.0, 70.0
# The lead that decides between two views, and the one that overrules a user.
_CLEAR, _FLAT = 7.0, 12.0


@dataclass(frozen=True)
class Verdict:
    misfits: dict[str, float]

    @property
    def misfit(self) -> float:
        return min(self.misfits.values())

    @property
    def is_back(self) -> bool:
        return self.misfit < _BACK

    @property
    def is_beyond_doubt(self) -> bool:
        """So like a back that no other axes could rule these out."""
        return self.misfit <= _FLAT

    @property
    def likely(self) -> list[str]:
        """The axes that the anatomy cannot tell from the best, the best first."""
        limit = min(self.misfit + _CLEAR, _NO_BODY)
        ranked = sorted(self.misfits, key=self.misfits.__getitem__)
        return [axes for axes in ranked if self.misfits[axes] < limit]

    def rules_out(self, other: "Verdict") -> bool:
        return self.is_back and self.misfit + _FLAT < other.misfit


def judge(surface: Surface, candidates: Iterable[str]) -> Verdict:
    """How unlike a standing back a surface in mm is, under each of these axes."""
    views: dict[int, DepthMap] = {}
    misfits = {}
    for axes in candidates:
        matrix = axes_matrix(axes)
        # Up to four candidates look from the same side, and share one depth map.
        across, along = np.flatnonzero(matrix[1] == 0)
        side = int(matrix[1] @ (1, 2, 3))
        if side not in views:
            seen = np.stack([np.eye(3)[across], matrix[1], np.eye(3)[along]])
            views[side] = depth_map(Surface(surface.vertices @ seen.T, surface.faces), _CELL)
        image = views[side].y if matrix[2, along] else views[side].y.T
        image = image[:: int(matrix[2].sum()), :: int(matrix[0].sum())]
        fit = fit_trunk(DepthMap(image, np.zeros(2), _CELL))
        misfits[axes] = fit.misfit if fit else np.inf
    return Verdict(misfits)
