"""A back to draw on: built once from a surface, then quick to ask."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import ndimage
from scipy.interpolate import CubicSpline

from ...model.arrays import Floats
from ...model.curve import Curve
from ...model.errors import InputError
from ...model.surface import Surface
from .depth import DepthMap, blurred, depth_map, no_back
from .doubt import Doubt
from .trunk import rough_spine
from .valley import Valley, find_valley, trace_valley

_CELL = 2.0
_CURVE_POINTS = 100
_WIDEST_HOLE = 60.0
# No trunk is shorter than this from L5 up to C7, mm.
_SHORTEST_TRUNK = 100.0
# A scan stops short of L5, and of C7, if it lies this far beyond the edge, mm. L5 is the less sure.
_OVERHANG = (45.0, 30.0)
# This much of the sacrum should show below L5, mm.
_SACRUM = 12.0
# Just below C7 the body's breadth is at most this share of the trunk's height, and it widens by
# this many mm for each mm down. That is asked of a scan that ends this near above C7, mm.
_NECK, _SHOULDERS, _NAPE = 0.35, 5.0, 15.0


@dataclass(frozen=True, eq=False)
class Proposal:
    """A curve that no person has seen yet, and how far to trust it."""

    curve: Curve
    doubt: Doubt


class Back:
    """All points are in the patient frame, as the surface is; pairs of ends are (L5, C7)."""

    def __init__(self, surface: Surface) -> None:
        self._depth = _without_chest(depth_map(surface, _CELL))
        if not self._depth.known.any():
            raise no_back()
        y = self._depth.y
        is_hole = ndimage.binary_fill_holes(self._depth.known) & np.isnan(y)
        if is_hole.any():
            y = np.where(is_hole, blurred(y, _WIDEST_HOLE / _CELL / 6), y)
        self._is_skin = np.isfinite(y)
        self._nearest_skin = ndimage.distance_transform_edt(
            ~self._is_skin, return_distances=False, return_indices=True
        )
        self._skin = blurred(y[tuple(self._nearest_skin)], 1.0)

    @property
    def skin(self) -> Surface:
        """The back alone, as an even cloud."""
        return Surface(self._depth.points)

    def snap(self, x: float, z: float) -> Floats:
        """The point of the back at (x, z) as seen from behind, or the nearest one to it."""
        depth = self._depth
        row, column = np.abs(depth.z - z).argmin(), np.abs(depth.x - x).argmin()
        if not self._is_skin[row, column]:
            row, column = self._nearest_skin[:, row, column]
            x, z = depth.x[column], depth.z[row]
        return np.asarray(self._on_skin(np.array([x]), np.array([z]))[0])

    @cached_property
    def depth(self) -> DepthMap:
        """The skin, lightly smoothed. Its holes are left open: some are gaps at the waist."""
        return replace(self._depth, y=np.where(self._depth.known, self._skin, np.nan))

    def propose(self, l5: Floats | None = None, c7: Floats | None = None) -> Proposal:
        """The curve between these ends, (3,) mm; one that is not given is proposed.

        Refuses a scan that stops short of an end that it must propose.
        """
        end_spread: Floats = np.zeros(2)
        if l5 is None or c7 is None:
            # An end that had to be moved onto the scan is that much more doubtful.
            end_spread = np.hypot(self._found.end_spread, 2 * self._overhangs)
            end_spread *= (l5 is None, c7 is None)
            l5 = self._proposed_end("L5") if l5 is None else l5
            c7 = self._proposed_end("C7") if c7 is None else c7
        _refuse_short(c7[2] - l5[2])
        valley = trace_valley(self.depth, l5[[0, 2]], c7[[0, 2]])
        curve = self.through(self._on_skin(*valley.path.T))
        return Proposal(curve, Doubt.of(replace(valley, end_spread=end_spread), curve))

    def propose_ends(self) -> tuple[Floats, Floats]:
        return self._proposed_end("L5"), self._proposed_end("C7")

    def trace(self, l5: Floats, c7: Floats) -> Curve:
        """The valley between two ends."""
        return self.propose(l5, c7).curve

    def control_points(self, curve: Curve, count: int = 9) -> Floats:
        """Points on a curve, ends included, through which `through` nearly redraws it."""
        return curve.resampled(count)

    def through(self, points: Floats) -> Curve:
        """A smooth curve on the skin through two or more points, in any order."""
        z, first = np.unique(np.round(np.asarray(points)[:, 2], 6), return_index=True)
        _refuse_short(z[-1] - z[0])
        heights = np.linspace(z[0], z[-1], _CURVE_POINTS)
        x = CubicSpline(z, np.asarray(points)[first, 0], bc_type="natural")(heights)
        return Curve(self._on_skin(x, heights))

    @cached_property
    def _found(self) -> Valley:
        return find_valley(self.depth, rough_spine(Surface(self._depth.points)))

    @cached_property
    def _overhangs(self) -> Floats:
        """How far beyond the skin the top of the sacrum and C7 lie, mm."""
        ends, depth = self._found.path[[0, -1]], self._depth
        overhangs = np.array([self._off_skin(*at) for at in ends - [(0, _SACRUM), (0, 0)]])
        x, _, z = self.snap(*ends[1])
        if self._off_skin(x, z + _NAPE):
            # The network can take a cut edge for the nape, so the breadth there has an equal say.
            breadth = _CELL * self._is_skin[np.abs(depth.z - z + 6).argmin()].sum()
            missing = (breadth - _NECK * (ends[1, 1] - ends[0, 1])) / _SHOULDERS
            overhangs[1] = (overhangs[1] + max(missing, 0)) / 2
        return overhangs

    def _proposed_end(self, name: str) -> Floats:
        index, reach = {"L5": (0, "the top of the buttocks"), "C7": (-1, "the nape")}[name]
        if self._overhangs[index] > _OVERHANG[index]:
            raise InputError(
                f"The scan stops short of {name}.", f"Scan or crop it again, to take in {reach}."
            )
        return self.snap(*self._found.path[index])

    def _off_skin(self, x: float, z: float) -> float:
        return float(np.hypot(*(self.snap(x, z)[[0, 2]] - (x, z))))

    def _on_skin(self, x: Floats, z: Floats) -> Floats:
        return np.stack([x, self._depth.sample(self._skin, x, z), z], axis=1)


def _without_chest(depth: DepthMap) -> DepthMap:
    """The front of a closed body shows through the holes in its back."""
    around = ndimage.grey_closing(np.nan_to_num(depth.y, nan=-np.inf), round(_WIDEST_HOLE / _CELL))
    return replace(depth, y=np.where(depth.y > around - _WIDEST_HOLE, depth.y, np.nan))


def _refuse_short(height: float) -> None:
    if height < _SHORTEST_TRUNK:
        raise InputError(
            f"C7 must be at least {_SHORTEST_TRUNK:.0f} mm above L5.",
            "Put C7 at the base of the neck and L5 just above the sacrum.",
        )
