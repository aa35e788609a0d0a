"""Synthetic patients, drawn from published figures for adolescents who have scoliosis surgery."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from typing import Any, Literal

import numpy as np

from ..model.arrays import Bools, Floats, Ints
from ..model.curve import LEVELS, position_of

# "after" is the visit at six weeks.
Timepoint = Literal["before", "after", "1yr", "2yr"]

# Where a curve's points lie, as shares of the height from L5 to C7.
HEIGHTS = np.linspace(0.0, 1.0, 81)

# Rows are Lenke types 1 to 6. Columns are the lumbar, main thoracic and upper thoracic curves.
_TYPE_SHARES = np.array([0.51, 0.20, 0.11, 0.03, 0.12, 0.03])
_MEAN_COBB = np.array(
    [[30, 52, 24], [28, 60, 40], [52, 63, 22], [60, 78, 42], [46, 24, 8], [59, 45, 14]]
)
_FUSED = np.array([[0, 1, 0], [0, 1, 1], [1, 1, 0], [1, 1, 1], [1, 0, 0], [1, 1, 0]], dtype=bool)
_FUSION_ENDS = np.array(
    [
        [LEVELS.index(level) for level in ends.split()]
        for ends in ("L1 T4", "L1 T2", "L3 T4", "L3 T2", "L3 T10", "L3 T5")
    ]
)
_CORRECTION_FUSED = np.array([0.69, 0.73, 0.51])
_CORRECTION_UNFUSED = np.array([0.47, 0.40, 0.51])
_CORRECTION_SD = np.array([0.21, 0.12, 0.17])
_APEXES = np.array([position_of("L2") + 0.02, position_of("T8") - 0.02, position_of("T3")])
# In types 5 and 6 the lumbar curve is the major one, and lies higher.
_THORACOLUMBAR_RISE = (0.08, 0.12, 0.03)
_WIDTHS = np.array([0.125, 0.155, 0.09])
_USUAL_SIDES = np.array([-1.0, 1.0, -1.0])

# Set so that the cohort's means are the published ones.
_SKIN_MM_PER_COBB = np.array([0.38, 0.37, 0.15])
_ROTATION_PER_COBB = np.array([0.265, 0.29, 0.16])
_ROTATION_CORRECTED = 0.42
_BULGE_MM_PER_DEGREE = 1.35

# The share of all later change that has happened by each follow-up.
FOLLOW_UPS: dict[Timepoint, float] = {"1yr": 0.7, "2yr": 1.0}
# Degrees of correction lost by two years.
_LOSS_FUSED, _LOSS_UNFUSED = 2.5, 3.5
# Days from surgery: when each visit is due, the most by which it is off, and the share who miss it.
_SCHEDULE: dict[Timepoint, tuple[int, int, float]] = {
    "before": (-21, 18, 0.0),
    "after": (42, 7, 0.0),
    "1yr": (365, 30, 0.08),
    "2yr": (730, 45, 0.12),
}
_FIRST_SURGERY, _LAST_SURGERY, _RECORDS_END = np.array(
    ["2014-01-06", "2023-09-29", "2024-06-28"], dtype="datetime64[D]"
)
# Saved studies rebuild their trunks from these draws, so a new draw goes after all the others.
_NORMALS, _UNIFORMS = 80, 4


@dataclass(frozen=True, eq=False)
class Backs:
    """One visit of every patient."""

    # (patients, heights, 3), with L5 at the origin.
    curves: Floats
    # (patients, heights) degrees, positive where the right side stands out.
    rotation: Floats
    # (patients, 3) degrees for the lumbar, main and upper curves, positive if convex to the right.
    cobb: Floats
    # Degrees, positive where the right shoulder is higher.
    shoulder_tilt: Floats


@dataclass(frozen=True, eq=False)
class Patients:
    age: Floats
    female: Bools
    lenke: Ints
    levels_fused: Ints
    # (patients, 4) factors on the mean shoulder, waist and hip breadths and on the depth.
    build: Floats
    # (patients, 2) factors on the relief of the back muscles and of the shoulder blades.
    relief: Floats
    backs: dict[Timepoint, Backs]
    surgery: list[date]
    # None for a visit that was missed, or is not due yet.
    dates: dict[Timepoint, list[date | None]]


class _Draws:
    """Random numbers for many patients at once, each from a stream of the patient's own."""

    def __init__(self, seed: int, indices: Iterable[int]) -> None:
        streams = [np.random.default_rng([seed, index]) for index in indices]
        self.uniforms = np.reshape([s.random(_UNIFORMS) for s in streams], (-1, _UNIFORMS)).T
        normals = np.reshape([s.standard_normal(_NORMALS) for s in streams], (-1, _NORMALS))
        self._normals = iter(np.clip(normals.T, -2.6, 2.6))
        count = 1 + 2 * len(_SCHEDULE)
        self.for_dates = np.reshape([s.random(count) for s in streams], (-1, count)).T

    def normal(self) -> Floats:
        return np.asarray(next(self._normals))

    def normals(self, count: int) -> Floats:
        return np.stack([self.normal() for _ in range(count)], axis=1)


def draw_patients(seed: int, indices: Iterable[int]) -> Patients:
    """Each patient depends on the seed and on their own index alone."""
    draws = _Draws(seed, indices)
    for_sex, for_type, for_side, for_fusion = draws.uniforms
    female = for_sex < 0.8
    kind = np.searchsorted(_TYPE_SHARES.cumsum()[:-1], for_type)
    maturity = draws.normal()
    size = 0.45 * maturity + np.where(female, -0.2, 0.8) + 0.8 * draws.normal()

    severity = draws.normal()
    mirrored = for_side < np.where(_FUSED[kind, 1], 0.02, 0.12)
    sides = np.where(mirrored, -1.0, 1.0)[:, None] * _USUAL_SIDES
    cobb = sides * _MEAN_COBB[kind] * np.exp(0.13 * severity[:, None] + 0.09 * draws.normals(3))
    flexibility = 0.7 * draws.normal()[:, None] + 0.71 * draws.normals(3)
    correction = np.where(_FUSED[kind], _CORRECTION_FUSED, _CORRECTION_UNFUSED)
    correction = np.clip(correction + _CORRECTION_SD * flexibility, 0.05, 0.98)
    cobb_after = cobb * (1 - correction)

    straightened = np.abs(cobb - cobb_after).sum(axis=1)
    gain = np.maximum(0.305 * straightened - 5.2 * size + 2 * draws.normal(), 2.0)
    length_after = 422 + 26 * size

    apexes = _APEXES + np.outer(kind >= 4, _THORACOLUMBAR_RISE) + 0.03 * draws.normals(3)
    widths = _WIDTHS * np.exp(0.1 * draws.normals(3))
    bends = np.exp(-0.5 * ((HEIGHTS - apexes[..., None]) / widths[..., None]) ** 2)
    skin = _SKIN_MM_PER_COBB * np.exp(0.15 * draws.normal())[:, None]
    rotation = cobb * _ROTATION_PER_COBB * np.exp(0.16 * draws.normals(3))
    derotation = _ROTATION_CORRECTED * correction + 0.1 * draws.normals(3)

    roundness = draws.normal()
    bulge = np.maximum(30 + 17.5 * roundness + 1.5 * roundness**2, 2.0)
    kyphosis_change = np.interp(roundness, (-1.5, -0.6, 0.7, 1.7), (10.5, 0.0, -2.0, -17.0))
    rounding = _BULGE_MM_PER_DEGREE * (kyphosis_change + 3 * draws.normal())
    hollow = np.maximum(9 + 8.5 * draws.normal(), -2.0)
    sagittal = _sagittal_profile(bulge, hollow)
    # The hollow gives way as the bulge grows, which keeps the lordosis.
    sagittal_after = _sagittal_profile(bulge + rounding, hollow - 0.45 * rounding)
    habit = (0.0, -12.0) + (6.0, 8.0) * draws.normals(2)
    shoulder_habit = draws.normal()

    def visit(cobb: Floats, rotation: Floats, sagittal: Floats, length: Floats) -> Backs:
        top = habit + (5.0, 11.0) * draws.normals(2)
        top[:, 0] -= (cobb * (0.3, 0.22, 0.0)).sum(axis=1)
        left = -_pinned(((cobb * skin)[..., None] * bends).sum(axis=1))
        left += top[:, :1] * HEIGHTS + _smooth_noise(draws)
        back = sagittal + top[:, 1:] * HEIGHTS + _smooth_noise(draws)
        up = np.sqrt(length**2 - (top**2).sum(axis=1))[:, None] * HEIGHTS
        return Backs(
            np.stack([left, back, up], axis=-1),
            _pinned((rotation[..., None] * bends).sum(axis=1)),
            cobb,
            (cobb * (0.0, 0.11, 0.13)).sum(axis=1) + 0.8 * shoulder_habit + 0.5 * draws.normal(),
        )

    lowest, highest = _FUSION_ENDS[kind].T
    girth = 0.062 * size + 0.038 * draws.normal()
    of_sex = np.where(female[:, None], (-0.012, -0.005, 0.012, 0.0), (0.048, 0.02, -0.048, 0.0))
    age = np.clip(14.6 + 1.8 * maturity, 11.0, 18.0).round(1)
    build = 1 + girth[:, None] + of_sex + 0.025 * draws.normals(4)
    relief = np.exp(0.15 * draws.normals(2))
    rotation_after = rotation * (1 - derotation)
    backs: dict[Timepoint, Backs] = {
        "before": visit(cobb, rotation, sagittal, length_after - gain),
        "after": visit(cobb_after, rotation_after, sagittal_after, length_after),
    }

    # The young grow most, boys for longer, and those who grow lose more of their correction.
    growth = 2.5 * np.maximum(np.where(female, 16.5, 18.5) - age, 0) * np.exp(0.25 * draws.normal())
    loss = np.where(_FUSED[kind], _LOSS_FUSED, _LOSS_UNFUSED) * (0.7 + 0.05 * growth[:, None])
    loss = np.minimum(loss * np.exp(0.4 * draws.normals(3)), np.abs(cobb - cobb_after)) * sides
    settling = _BULGE_MM_PER_DEGREE * (2 + 2 * draws.normal())
    for stage, share in FOLLOW_UPS.items():
        backs[stage] = visit(
            cobb_after + share * loss,
            rotation_after + share * loss * _ROTATION_PER_COBB,
            _sagittal_profile(bulge + rounding + share * settling, hollow - 0.45 * rounding),
            length_after + share * growth,
        )
    return Patients(
        age,
        female,
        np.asarray(kind + 1),
        highest - lowest + np.searchsorted((0.3, 0.75), for_fusion),
        build,
        relief,
        backs,
        *_calendar(draws.for_dates),
    )


def _calendar(uniforms: Floats) -> tuple[list[date], dict[Timepoint, list[date | None]]]:
    """The weekdays of surgery and of each visit."""

    def weekday(start: Any, days: Floats) -> Any:
        return np.busday_offset(start + days.round().astype(int), 0, roll="backward")

    surgery = weekday(_FIRST_SURGERY, uniforms[0] * (_LAST_SURGERY - _FIRST_SURGERY).astype(int))
    dates = {}
    for stage, for_day, for_missing in zip(_SCHEDULE, uniforms[1::2], uniforms[2::2], strict=True):
        due, leeway, missed = _SCHEDULE[stage]
        days = weekday(surgery, due + leeway * (2 * for_day - 1))
        days[(for_missing < missed) | (days > _RECORDS_END)] = None
        dates[stage] = days.tolist()
    return surgery.tolist(), dates


def _pinned(profiles: Floats) -> Floats:
    """Less the straight line between their ends."""
    return profiles - profiles[:, :1] * (1 - HEIGHTS) - profiles[:, -1:] * HEIGHTS


def _smooth_noise(draws: _Draws) -> Floats:
    """2 mm RMS, and none at the ends."""
    waves = np.sin(np.pi * np.arange(1, 4)[:, None] * HEIGHTS)
    return np.asarray(((draws.normals(3) * (2.3, 1.4, 0.85))[..., None] * waves).sum(axis=1))


def _sagittal_profile(bulge: Floats, hollow: Floats) -> Floats:
    """Distance behind the chord: `bulge` 35% of the way down, and minus `hollow` at 85%."""
    heights = np.r_[0.65, 0.15, HEIGHTS]
    shapes = np.stack([np.sin(np.pi * heights**1.35), heights * (1 - heights) ** 3])
    thoracic, lumbar = np.linalg.solve(shapes[:, :2], shapes[:, 2:])
    return np.asarray(bulge[:, None] * thoracic - hollow[:, None] * lumbar)
