"""One back's topography: its landmarks, measures, maps and cross-sections."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...model.arrays import Floats
from ...model.curve import LEVEL_POSITIONS, Curve
from ...model.errors import InputError
from ...model.surface import Surface
from .asymmetry import mirror_distances
from .landmarks import LANDMARKS, SIDE_NAMES, Landmarks, find_landmarks
from .measures import SURFACE_MEASURES
from .relief import Relief
from .rotation import LUMBAR, SHOULDERS, THORACIC, cross_sections, ruler, twist

# Smoothing for the map of curvature, which hides markers and keeps the furrow, mm.
_CURVATURE_SMOOTHING = 8.0


@dataclass(frozen=True, eq=False)
class Topography:
    """All is in the patient frame, LPS mm, and is worked out when it is first asked for.

    A map is an image on the grid of `relief.depth`, with NaN where it has no value.
    """

    relief: Relief
    # By a landmark's key: where a person has put it, or None if they say that it does not show.
    corrections: Mapping[str, Floats | None]

    @staticmethod
    def of(surface: Surface, curve: Curve) -> "Topography":
        """`curve` lies on `surface`, a mesh or a cloud whose pelvis faces straight back."""
        return Topography(Relief.of(surface, curve), {})

    def corrected(self, corrections: Mapping[str, Floats | None]) -> "Topography":
        """With these landmarks moved to (3,) points or, for None, removed."""
        for key, point in corrections.items():
            if key not in LANDMARKS:
                raise InputError(f"There is no landmark '{key}'.", f"Use {', '.join(LANDMARKS)}.")
            if point is not None and (np.shape(point) != (3,) or not np.isfinite(point).all()):
                raise InputError(f"{key} is not a point.", "Give three numbers: its x, y and z.")
        return replace(self, corrections={**self.corrections, **corrections})

    @cached_property
    def landmarks(self) -> Landmarks:
        points = {**find_landmarks(self.relief), **self.corrections}
        return {key: np.asarray(p, dtype=float) for key, p in points.items() if p is not None}

    @cached_property
    def sections(self) -> Floats:
        """(LEVELS, OFFSETS): mm by which the skin lies behind the curve."""
        return cross_sections(self.relief)

    @property
    def rotation(self) -> Floats:
        """Degrees at each of LEVELS, positive where the right side stands out, or NaN."""
        return self._rulers[0]

    @property
    def twist(self) -> Floats:
        """The part of `rotation` that is put down to posture. Its measures leave this out."""
        return twist(self.rotation)

    @cached_property
    def depth_map(self) -> Floats:
        """Mm behind L5."""
        return np.asarray(self.relief.depth.y - self.relief.curve.l5[1])

    @cached_property
    def curvature_map(self) -> Floats:
        """Mean curvature per metre, positive where the skin bulges."""
        x, z, xx, xz, zz = self.relief.bends(_CURVATURE_SMOOTHING)
        bend = (1 + z**2) * xx - 2 * x * z * xz + (1 + x**2) * zz
        return np.where(self.relief.trunk, -500 * bend / (1 + x**2 + z**2) ** 1.5, np.nan)

    @cached_property
    def asymmetry_map(self) -> Floats:
        """Mm by which the skin stands out from the back's mirror image."""
        return mirror_distances(self.relief)

    @cached_property
    def measures(self) -> dict[str, float]:
        """Each of SURFACE_MEASURES by its key. NaN where the scan lacks what it needs."""
        found = _landmark_measures(self.landmarks)
        angles, widths = self.rotation - self.twist, self._rulers[1]
        humps = widths * np.tan(np.radians(angles))
        for name, region in (("thoracic", THORACIC), ("lumbar", LUMBAR)):
            values = np.stack([angles, LEVEL_POSITIONS, humps])[:, region]
            keys = (f"{name}_rotation", f"{name}_rotation_level", f"{name}_hump")
            found |= dict(zip(keys, _at_largest(values), strict=True))
        # The upper hump is taken as it stands, since the twist is judged there.
        humps[SHOULDERS] = (widths * np.tan(np.radians(self.rotation)))[SHOULDERS]
        heights = self.relief.curve.at(LEVEL_POSITIONS)[:, 2]
        breadths = np.interp(heights, self.relief.depth.z, np.ptp(self.relief.flanks, axis=0))
        shares = np.abs(100 * humps / breadths)[None]
        found["hump_sum"] = sum(_at_largest(shares[:, r])[0] for r in (LUMBAR, THORACIC, SHOULDERS))
        gaps = self.asymmetry_map[np.isfinite(self.asymmetry_map)]
        found["asymmetry"] = np.sqrt(np.mean(gaps**2)) if len(gaps) else math.nan
        return {measure.key: float(found[measure.key]) for measure in SURFACE_MEASURES}

    @cached_property
    def _rulers(self) -> tuple[Floats, Floats]:
        angles, widths = np.array([ruler(section) for section in self.sections]).T
        return angles, widths


def _landmark_measures(landmarks: Landmarks) -> dict[str, float]:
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


def _at_largest(values: Floats) -> Floats:
    """The column whose first row is largest in size, or NaNs if it has no value."""
    if np.isnan(values[0]).all():
        return np.full(len(values), np.nan)
    return np.asarray(values[:, np.nanargmax(np.abs(values[0]))])
