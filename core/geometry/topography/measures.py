"""What a clinician reads from the back's surface. Right is positive."""

import math
from functools import partial

from ..measures import Measure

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
    key: str, label: str, levels: str, changes: tuple[float, float, float], level_repeats: bool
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
            repeatable=level_repeats,
            detail=True,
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
    *_rotation("thoracic", "Rib hump", "T12 to T6", (6, 0.26, 13), level_repeats=False),
    *_rotation("lumbar", "Lumbar hump", "L4 to L1", (3, 0.06, 4), level_repeats=True),
    *_height("shoulder", "shoulder", "shoulder", (17, 4)),
    *_height("axilla", "axilla", "axillary fold", (66, 13), repeatable=False),
    *_height("waist", "waist", "side of the waist", (25, 6)),
    _sided(
        "waist_shift",
        "Waist shift",
        "mm",
        "How far the middle of the waist stands to one side of a vertical line through L5.",
        smallest_change=10,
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
