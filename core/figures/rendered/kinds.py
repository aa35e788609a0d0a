"""Every 3D figure. Importing this loads neither matplotlib nor VTK."""

from ..kind import FigureKind, Needs
from ..scenes.options import SceneOptions
from . import montage, views
from .options import DisplacementOptions, DistanceOptions, MontageOptions, PredictedBackOptions

_ONE_TRUNK, _THREE_TRUNKS = 1.35, 0.7

KINDS: tuple[FigureKind, ...] = (
    FigureKind(
        "overlay",
        "Curves on the trunk",
        "One patient's curves on the trunk, with any of the 3D view's layers.",
        SceneOptions,
        views.draw_overlay,
        aspect_for=lambda layers: _THREE_TRUNKS if layers.surface == "side by side" else _ONE_TRUNK,
        needs=lambda layers: Needs("recommended", layers.shows_predicted_trunk),
        of_one_patient=True,
    ),
    FigureKind(
        "displacement",
        "Displacement",
        "Arrows from each level of the curve to where it went, or is predicted to go.",
        DisplacementOptions,
        views.draw_displacement,
        _ONE_TRUNK,
        needs=lambda o: Needs(
            "recommended" if o.surface == "predicted" or o.towards != "actual" else "none",
            o.surface == "predicted",
        ),
        of_one_patient=True,
    ),
    FigureKind(
        "distance",
        "Surface distance",
        "One trunk coloured by its signed distance from another.",
        DistanceOptions,
        views.draw_distance,
        1.2,
        needs=lambda o: Needs("recommended", True) if "predicted" in o.pair else Needs("none"),
        of_one_patient=True,
    ),
    FigureKind(
        "predicted-back",
        "Predicted back",
        "The trunk as it was, as predicted and as it turned out, side by side.",
        PredictedBackOptions,
        views.draw_predicted_back,
        _THREE_TRUNKS,
        needs=Needs("recommended", predicted_trunk=True),
        of_one_patient=True,
    ),
    FigureKind(
        "montage",
        "Montage of cases",
        "Several patients at one scale, by default from the best prediction to the worst.",
        MontageOptions,
        montage.draw,
        aspect_for=montage.aspect,
        needs=lambda options: Needs("recommended", options.surface == "predicted"),
    ),
)
