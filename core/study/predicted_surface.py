"""A patient's back as predicted, and how far it lies from the true one."""

import numpy as np

from ..geometry.skin import COLUMNS, ROWS, carried, radii_of, skin_errors, skin_points, skin_rms
from ..model.arrays import Floats
from ..model.cohort import Case, Visit
from ..model.curve import Curve
from ..model.errors import InputError
from ..model.prediction import Prediction
from ..model.surface import Surface
from ..outcomes.surface import SURFACE

_ORIGIN = np.zeros(3)


def bent(
    surface: Surface, before: Curve, prediction: Prediction, curve: Curve | None = None
) -> Surface:
    """`surface`, whose back-valley is `before`, as predicted. L5 stays put.

    Another `curve` gets as much of the skin's change as it has of the predicted curve's.
    """
    after, change = prediction.curve.starting_at(before.l5), prediction.vectors.get(SURFACE.key)
    share = 1.0
    if curve is not None:
        curve, count = curve.starting_at(before.l5), len(after.points)
        expected, given = (
            (c.resampled(count) - before.resampled(count)).ravel() for c in (after, curve)
        )
        share, after = float(np.clip(given @ expected / (expected @ expected + 1e-9), 0, 1)), curve
    return carried(
        surface, before, after, None if change is None else share * change.reshape(ROWS, COLUMNS)
    )


def visit_surface(case: Case, visit: Visit | None) -> Surface:
    """Every triangle of one of the case's visits, in mm, with L5 where it was before surgery."""
    return _scan(visit).shifted(case.before.curve.l5 - (visit or case.before).curve.l5)


def predicted_surface(case: Case, prediction: Prediction, curve: Curve | None = None) -> Surface:
    """The whole surface before surgery, `bent` as predicted, in the scan's own colours."""
    return bent(_scan(case.before), case.before.curve, prediction, curve)


def skin_of(visit: Visit, prediction: Prediction | None = None) -> Floats:
    """A visit's `skin_points` in mm from L5, or where a prediction from that visit puts them."""
    radii = radii_of(_scan(visit), visit.curve)
    if prediction and SURFACE.key in prediction.vectors:
        radii = SURFACE.decode(prediction.vectors[SURFACE.key], radii[None])[0]
    return skin_points(radii, (prediction or visit).curve.starting_at(_ORIGIN))


def surface_error(case: Case, prediction: Prediction) -> float:
    """RMS mm between the predicted back and the true one, or NaN if they share no skin."""
    assert case.after
    return float(skin_rms(skin_errors(skin_of(case.before, prediction), skin_of(case.after))))


def _scan(visit: Visit | None) -> Surface:
    if visit is None or visit.surface is None:
        raise InputError("This case has no surface at that stage.")
    return visit.surface.load()
