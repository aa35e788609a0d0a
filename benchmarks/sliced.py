"""The baseline for predicted backs: horizontal slices slid sideways, as earlier versions did."""

import numpy as np

from backvalley.core.geometry.profiles import HeightLookup, blurred, continued, smoothstep
from backvalley.core.model.arrays import Floats
from backvalley.core.model.curve import LEVEL_POSITIONS, Curve
from backvalley.core.model.surface import Surface

# Lengths are in spans, so that they suit a trunk of any size.
_STEP = 1 / 400
_MARGIN = 0.4
_EASE = 0.06
_BLUR = 0.035
_VALLEY = 0.12
_FLANK, _ARM = 0.42, 0.7


def deform(
    surface: Surface, before: Curve, predicted: Curve, rotation_change: Floats | None = None
) -> Surface:
    """The same faces, with each horizontal slice carried along by its point of the curve.

    `rotation_change` turns the back about the curve: degrees at each of LEVELS, NaN for none.
    """
    span = before.span
    start, end = before.resampled(400), predicted.resampled(400)
    known = np.maximum.accumulate(start[:, 2])
    heights = np.arange(known[0] - _MARGIN * span, known[-1] + _MARGIN * span, _STEP * span)

    vertices = surface.vertices.astype(np.result_type(surface.vertices, np.float32), order="F")
    x, y, z = vertices.T
    at = HeightLookup(heights, z)
    left, behind = (
        vertices[:, axis] - at(continued(heights, known, start[:, axis], _EASE * span))
        for axis in (0, 1)
    )
    aside = np.abs(left) / span

    if rotation_change is not None:
        angle = at(_turns(heights, before, rotation_change))
        # The back turns in full, and the chest and the arms stay.
        angle *= smoothstep(behind / span, -0.45, -0.12) * smoothstep(aside, 0.6, 0.28)
        sine, versine = np.sin(angle), 1 - np.cos(angle)
        x += behind * sine - left * versine
        y -= left * sine + behind * versine

    # Only the valley follows the curves' small wiggles, which would otherwise ring the trunk.
    in_valley = smoothstep(np.hypot(left, behind) / span, _VALLEY, 0.0)
    # Hanging arms do not bend with the spine.
    in_arm = smoothstep(aside, _FLANK, _ARM)
    for coordinate, shifts in zip((x, y, z), (end - start).T, strict=True):
        exact = continued(heights, known, shifts, _EASE * span)
        smooth = blurred(exact, _BLUR / _STEP)
        straight = blurred(np.interp(heights, known[[0, -1]], shifts[[0, -1]]), _BLUR / _STEP)
        coordinate += at(smooth) + in_valley * at(exact - smooth) + in_arm * at(straight - smooth)
    return Surface(np.ascontiguousarray(vertices), surface.faces, surface.colours)


def _turns(heights: Floats, curve: Curve, degrees: Floats) -> Floats:
    """Radians at each height, dying away above C7 and below L5."""
    levels = np.maximum.accumulate(curve.at(LEVEL_POSITIONS)[:, 2])
    turns = np.interp(heights, levels, np.radians(np.nan_to_num(degrees)))
    beyond = np.maximum(levels[0] - heights, heights - levels[-1]) / curve.span
    return blurred(turns * smoothstep(beyond, 0.25, 0.0), 0.025 / _STEP)
