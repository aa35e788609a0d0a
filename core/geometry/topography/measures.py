"""What a clinician reads from the back's surface. Right is positive."""

import math
from functools import partial

import numpy as np

from ...model.arrays import Floats
from ..measures import Measure
from .landmarks import SIDE_NAMES, Landmarks

_sided = partial(Measure, bounds=(-math.inf, math.inf), directions=("left", "right"))


def _height(
    key: str, label: str, pair: str, changes: tuple[float, float], repeatable: bool = True
) -> tuple[Measure, Measure]:
    """A difference in height, in mm and as an angle."""
    higher = partial(_sided, repeatable=repeatable)
    mm = f"How much higher one {pair} is than the other, and which."
    angle = f"The tilt of the line from one {pair} to the other, and its higher side."
    return (
        higher(f"{key}_height", f"Higher {label}", "mm", mm, smallest_change=changes[0]),
        higher(
            f"{key}_height_angle",
            f"{label.title()} tilt",
            "°",
            angle,
            smallest_change=changes[1],
            detail=True,
        ),
    )


def _rotation(
    key: str, label: str, levels: str, changes: tuple[float, float, float]
) -> tuple[Measure, Measure, Measure]:
    """A region's largest rotation, its level, and its hump."""
    return (
        _sided(
            f"{key}_rotation",
            label,
            "°",
            f"The {key} rotation: the largest tilt from {levels} of a ruler laid across the back, "
            "less the twist of the shoulders on the pelvis, and the side that stands out.",
            smallest_change=changes[0],
        ),
        Measure(
            f"{key}_rotation_level",
            f"{label} level",
            "level",
            f"The approximate level of the largest {key} rotation.",
            (0.0, 1.0),
            smallest_change=changes[1],
            repeatable=False,
        ),
        _sided(
            f"{key}_hump",
            f"{label} height",
            "mm",
            f"At the largest {key} rotation, how far one end of the ruler rests behind the other.",
            smallest_change=changes[2],
            detail=True,
        ),
    )


SURFACE_MEASURES = (
    *_rotation("thoracic", "Rib hump", "T12 to T6", (6, 0.22, 13)),
    *_rotation("lumbar", "Lumbar hump", "L4 to L1", (3, 0.06, 4)),
    *_height("shoulder", "shoulder", "shoulder", (16, 4)),
    *_height("axilla", "axilla", "axillary fold", (66, 13), repeatable=False),
    *_height("waist", "waist", "side of the waist", (19, 5)),
    _sided(
        "waist_shift",
        "Waist shift",
        "mm",
        "How far the middle of the waist stands to one side of a vertical line through L5.",
        smallest_change=8,
    ),
    _sided(
        "waist_angle",
        "Flatter waist",
        "°",
        "How much wider the waist's angle, from the axilla to the hip, is on one side, and which.",
        smallest_change=17,
    ),
    _sided(
        "scapular_prominence",
        "Shoulder blade",
        "mm",
        "How far one shoulder blade stands out behind the other, and which.",
        smallest_change=12,
        repeatable=False,
    ),
    _sided(
        "pelvic_tilt",
        "Higher dimple",
        "mm",
        "How much higher one dimple of the pelvis is than the other, and which.",
        smallest_change=5,
        repeatable=False,
    ),
    Measure(
        "potsi",
        "POTSI",
        "%",
        "The posterior trunk symmetry index: the sum of three sideways and three vertical "
        "asymmetries of the outline, each as a share of the trunk's size.",
        smallest_change=8,
        repeatable=False,
    ),
    Measure(
        "hump_sum",
        "Hump sum",
        "%",
        "The sum of the lumbar, thoracic and upper thoracic humps' heights, each as a share of the "
        "back's width.",
        smallest_change=5,
        detail=True,
    ),
    Measure(
        "asymmetry",
        "Asymmetry",
        "mm",
        "The root mean square distance between the back and its best-fitting mirror image.",
        smallest_change=2,
    ),
)


def landmark_measures(landmarks: Landmarks) -> dict[str, float]:
    """The measures that follow from the landmarks alone. NaN where one is missing."""
    unseen = np.full(3, np.nan)
    c7, l5, cleft = (landmarks.get(key, unseen) for key in ("c7", "l5", "cleft"))

    def pair(name: str) -> Floats:
        return np.array([landmarks.get(f"{name}_{side}", unseen) for side in SIDE_NAMES])

    found = {}
    for name in ("shoulder", "axilla", "waist"):
        across, _, rise = np.subtract(*pair(name))
        found[f"{name}_height"] = rise
        found[f"{name}_height_angle"] = np.degrees(np.arctan2(rise, abs(across)))
    waist, axilla = pair("waist"), pair("axilla")
    # Each from the horizontal that points away from the trunk.
    up, down = (
        np.degrees(np.arctan2(np.abs(way[:, 2]), way[:, 0] * (-1, 1)))
        for way in (axilla - waist, pair("hip") - waist)
    )
    sideways = sum(abs(np.sum(p[:, 0] - cleft[0])) / np.ptp(p[:, 0]) for p in (axilla, waist))
    sideways += abs(c7[0] - cleft[0]) / np.ptp(axilla[:, 0])
    uneven = sum(abs(found[f"{name}_height"]) for name in ("shoulder", "axilla", "waist"))
    return found | {
        "waist_shift": l5[0] - waist[:, 0].mean(),
        "waist_angle": np.subtract(*(up + down)),
        "scapular_prominence": np.subtract(*pair("scapula"))[1],
        "pelvic_tilt": np.subtract(*pair("dimple"))[2],
        "potsi": 100 * (sideways + uneven / (c7[2] - cleft[2])),
    }
