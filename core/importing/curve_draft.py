"""A curve being drawn on a back. Every edit makes a new draft, so any can be undone."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from ..geometry.scan.back import Back
from ..geometry.scan.carrying import carry_ends
from ..model.arrays import Floats
from ..model.cohort import Visit
from ..model.curve import Curve
from ..model.errors import InputError

# Control points stay this far apart in height, or the spline through them would swing, mm.
_LEAST_GAP = 12.0


@dataclass(frozen=True, eq=False)
class Draft:
    back: Back
    curve: Curve
    # From L5 up to C7.
    controls: Floats
    # The user has moved a point between the ends, so the valley is not sought anew unasked.
    shaped: bool = False

    @staticmethod
    def of(back: Back, curve: Curve, *, shaped: bool = False) -> "Draft":
        return Draft(back, curve, back.control_points(curve), shaped)

    @staticmethod
    def first(back: Back, visit: Visit, confirmed: tuple[Curve, Back] | None = None) -> "Draft":
        """A visit's curve, or with its ends carried from the patient's `confirmed` other visit."""
        if confirmed:
            # A scan on which no ends can be proposed has none to correct.
            with suppress(InputError):
                return Draft.between(back, *carry_ends(*confirmed, back))
        return Draft.of(back, visit.curve, shaped=not visit.is_proposal)

    @staticmethod
    def between(back: Back, l5: Floats, c7: Floats) -> "Draft":
        return Draft.of(back, back.trace(back.snap(l5[0], l5[2]), back.snap(c7[0], c7[2])))

    def with_end(self, index: int, point: Floats) -> "Draft":
        """With L5 (0) or C7 (-1) at `point`, LPS mm. A curve shaped by hand keeps its shape."""
        l5, c7 = (self.curve.l5, point) if index else (point, self.curve.c7)
        # Traced in either case, as that refuses ends that cannot be.
        traced = Draft.between(self.back, l5, c7)
        return self.with_control(index, point) if self.shaped else traced

    def retraced(self) -> "Draft":
        return Draft.between(self.back, self.curve.l5, self.curve.c7)

    def settled(self) -> "Draft":
        """Once a point is let go."""
        return self if self.shaped else self.retraced()

    def with_control(self, index: int, point: Floats) -> "Draft":
        """With a control point as near to `point` as the others allow."""
        controls = self.controls.copy()
        index, last = index % len(controls), len(controls) - 1
        heights = controls[:, 2]
        if index in (0, last):
            shortest = _LEAST_GAP * (last + 2)
            limits = (heights[0] + shortest, np.inf) if index else (-np.inf, heights[-1] - shortest)
        else:
            limits = heights[index - 1] + _LEAST_GAP, heights[index + 1] - _LEAST_GAP
        controls[index] = self.back.snap(point[0], float(np.clip(point[2], *limits)))
        if np.diff(heights).min() < _LEAST_GAP / 2:
            # An end has passed its neighbour: the others spread out along the curve as it was.
            x, _, z = self.curve.points.T
            for inner, height in enumerate(np.linspace(heights[0], heights[-1], last + 1)[1:-1], 1):
                controls[inner] = self.back.snap(np.interp(height, z, x), height)
        # Off the skin, the nearest point of it can lie beyond the limits.
        if np.diff(heights).min() <= 0 or heights[-1] - heights[0] < _LEAST_GAP * (last + 1):
            return self
        shaped = self.shaped or 0 < index < last
        return Draft(self.back, self.back.through(controls), controls, shaped)
