"""A patient's trunk as predicted, and how far it lies from the true one."""

from ..geometry.deformation import deform
from ..geometry.surface_distance import back_distance
from ..model.cohort import Case, Visit
from ..model.curve import Curve
from ..model.errors import InputError
from ..model.prediction import Prediction
from ..model.surface import Surface


def bent(surface: Surface, curve: Curve, prediction: Prediction) -> Surface:
    """`surface`, whose back-valley is `curve`, bent to follow the prediction. L5 stays put."""
    return deform(
        surface, curve, prediction.curve.starting_at(curve.l5), prediction.rotation_change
    )


def visit_surface(case: Case, visit: Visit | None) -> Surface:
    """Every triangle of one of the case's visits, in mm, with L5 where it was before surgery."""
    if visit is None or visit.surface is None:
        raise InputError("This case has no surface at that stage.")
    return visit.surface.load().shifted(case.before.curve.l5 - visit.curve.l5)


def predicted_surface(case: Case, prediction: Prediction) -> Surface:
    """The whole surface before surgery, bent to follow the prediction."""
    return bent(visit_surface(case, case.before), case.before.curve, prediction)


def surface_error(case: Case, prediction: Prediction) -> float:
    """RMS mm from the predicted back to the true one, or NaN if no part of them is opposite."""
    curve = prediction.curve.starting_at(case.before.curve.l5)
    return back_distance(
        predicted_surface(case, prediction), visit_surface(case, case.after), curve
    )
