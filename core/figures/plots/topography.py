"""One back's maps, cross-sections and rotation by level, as seen from behind."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Literal

import numpy as np
from pydantic import Field

from ...geometry.topography.measures import SURFACE_MEASURES
from ...model.arrays import Floats
from ...model.curve import LEVEL_POSITIONS, LEVELS
from ...model.errors import InputError
from ...model.table import Cell, Table
from ...outcomes.topography import corrected_topography
from ..base import Context, Drawn, Options, refers_to
from ..look import LIGHT, Look
from ..text_layout import levels_that_fit

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import FigureBase

    from ...geometry.topography.topography import Topography

Part = Literal["all", "depth", "curvature", "asymmetry", "sections", "rotation"]

# The scales are fixed, so that two visits can be compared by eye.
_DEPTH_MM, _CURVATURE_PER_M, _ASYMMETRY_MM, _CONTOUR_MM = 80.0, 30.0, 20.0, 5.0
_LEAST_ROTATION = 15.0
_SECTION_LEVELS = ("L5", "L3", "L1", "T11", "T9", "T7", "T5", "T3")
# What a map shows beside, below and above the curve, in spans.
_BESIDE, _BELOW, _ABOVE = 0.52, 0.22, 0.08
_DIVERGING = "PuOr_r"


class TopographyOptions(Options):
    case: str | None = refers_to("case", "Case", "The patient shown.")
    stage: Literal["before", "after"] = Field("before", title="Visit")
    part: Part = Field("all", title="Show", description="The whole sheet, or one part of it.")


def draw_depth(axes: "Axes", back: "Topography", look: Look) -> None:
    """Depth contours, with the curve and the landmarks."""
    depth, l5 = back.relief.depth, back.relief.curve.l5
    _map(axes, back, back.depth_map, _DEPTH_MM, "Depth", "mm behind L5", look, "YlGnBu_r")
    if depth.known.any():
        low, high = np.nanmin(back.depth_map), np.nanmax(back.depth_map)
        steps = _CONTOUR_MM * np.arange(low // _CONTOUR_MM, high // _CONTOUR_MM + 2)
        across, up = l5[0] - depth.x, depth.z - l5[2]
        lines = axes.contour(across, up, back.depth_map, steps, colors=LIGHT.ink)
        lines.set(linewidth=0.15 * look.line, linestyle="solid")
    left, _, up = (np.array(list(back.landmarks.values())).reshape(-1, 3) - l5).T
    size = min(0.55 * look.text, 0.035 * axes.bbox.width * 72 / axes.figure.dpi)
    axes.plot(-left, up, "o", ms=size, mfc="white", mec=LIGHT.ink, mew=0.5 * look.line)


def draw_curvature(axes: "Axes", back: "Topography", look: Look) -> None:
    _map(axes, back, back.curvature_map, _CURVATURE_PER_M, "Curvature", "bulge, per m", look)


def draw_asymmetry(axes: "Axes", back: "Topography", look: Look) -> None:
    _map(axes, back, back.asymmetry_map, _ASYMMETRY_MM, "Asymmetry", "mm out", look)


def draw_sections(axes: "Axes", back: "Topography", look: Look) -> None:
    """Each section hangs from its own level of the curve, with what stands out drawn upwards."""
    from ...geometry.topography.rotation import OFFSETS

    curve = back.relief.curve
    left, _, up = (curve.at(LEVEL_POSITIONS) - curve.l5).T
    shown = [LEVELS.index(level) for level in _SECTION_LEVELS]
    for at in shown:
        axes.plot(-left[at] - OFFSETS, up[at] + back.sections[at], c=look.ink, lw=0.6 * look.line)
    axes.plot(-left, up, color=look.muted, linewidth=0.5 * look.line, linestyle=":")
    axes.set(title="Cross-sections", xlabel="mm from L5", aspect="equal")
    axes.set_xlim(-_BESIDE * curve.span, _BESIDE * curve.span)
    _levels(axes, up, look)
    _sides(axes, look)


def draw_rotation(axes: "Axes", back: "Topography", look: Look) -> None:
    """The ruler's tilt at each level, and the twist that the humps are measured from."""
    curve = back.relief.curve
    up = curve.at(LEVEL_POSITIONS)[:, 2] - curve.l5[2]
    axes.fill_betweenx(up, back.twist, back.rotation, color=look.grid, linewidth=0)
    axes.axvline(0, color=look.muted, linewidth=0.45 * look.line)
    axes.plot(back.twist, up, color=look.muted, linewidth=0.6 * look.line, linestyle="--")
    axes.plot(back.rotation, up, "o-", color=look.ink, markersize=1.6 * look.line)
    reach = 1.1 * np.nanmax(np.abs([*back.rotation, _LEAST_ROTATION]))
    axes.set(title="Rotation", xlabel="degrees (dashed: twist)", xlim=(-reach, reach))
    _levels(axes, up, look)
    _sides(axes, look)


_PARTS: dict[str, tuple[Callable[["Axes", "Topography", Look], None], str]] = {
    "depth": (draw_depth, f"Depth has contours {_CONTOUR_MM:g} mm apart, and dots for landmarks."),
    "curvature": (draw_curvature, "Curvature is the mean of the two principal ones."),
    "asymmetry": (draw_asymmetry, "Asymmetry is the distance from the back's own mirror image."),
    "sections": (draw_sections, "In the cross-sections, skin that stands out is drawn upwards."),
    "rotation": (
        draw_rotation,
        "Rotation is the tilt of a ruler laid across the back, towards the side that stands out; "
        "the humps are measured from the dashed twist of the shoulders on the pelvis.",
    ),
}


def draw_sheet(figure: "FigureBase", back: "Topography", look: Look, part: Part = "all") -> Drawn:
    """The three maps over the cross-sections and the rotation, or one of these alone."""
    rows: list[list[str]] = [[part]]
    if part == "all":
        rows = [["depth"] * 2 + ["curvature"] * 2 + ["asymmetry"] * 2]
        rows += [["sections"] * 3 + ["rotation"] * 3]
    places = figure.subplot_mosaic(rows)  # type: ignore[arg-type]
    for name, axes in places.items():
        _PARTS[name][0](axes, back, look)
    values: list[list[Cell]] = [
        [m.key, None, back.measures[m.key], m.unit] for m in SURFACE_MEASURES
    ]
    values += [
        ["rotation", *pair, "°"] for pair in zip(LEVELS, back.rotation.tolist(), strict=True)
    ]
    caption = ["The back from behind; levels are approximate.", *(_PARTS[n][1] for n in places)]
    return Drawn(Table(["measure", "level", "value", "unit"], values), " ".join(caption))


def draw_topography(figure: "FigureBase", context: Context, options: TopographyOptions) -> Drawn:
    cohort, later = context.study.cohort, options.stage == "after"
    for case in cohort.cases if options.case is None else [cohort[options.case]]:
        if (visit := case.after if later else case.before) and visit.surface:
            drawn = draw_sheet(figure, corrected_topography(visit), context.look, options.part)
            name = f"{context.case_name(case.id)}, {cohort.stages[later]}"
            return Drawn(drawn.table, f"{name}. {drawn.caption}")
    raise InputError("There is no surface at that visit.", "Choose a case that has a scan.")


def _map(
    axes: "Axes",
    back: "Topography",
    values: Floats,
    reach: float,
    title: str,
    unit: str,
    look: Look,
    colours: str = _DIVERGING,
) -> None:
    depth, curve = back.relief.depth, back.relief.curve
    across, up = curve.l5[0] - depth.x[[0, -1]], depth.z[[0, -1]] - curve.l5[2]
    half = depth.cell / 2
    extent = (across[0] + half, across[1] - half, up[0] - half, up[1] + half)
    skin = np.where(depth.known, 0.25, np.nan)
    axes.imshow(skin, "Greys", vmin=0, vmax=1, origin="lower", extent=extent)
    image = axes.imshow(values, colours, vmin=-reach, vmax=reach, origin="lower", extent=extent)
    left, _, height = (curve.points - curve.l5).T
    axes.plot(-left, height, color=LIGHT.ink, linewidth=0.6 * look.line)
    middle, span = -left[-1] / 2, curve.span
    axes.set_xlim(middle - _BESIDE * span, middle + _BESIDE * span)
    axes.set(title=title, ylim=(-_BELOW * span, height[-1] + _ABOVE * span))
    axes.set_axis_off()
    _sides(axes, look)
    bar = axes.inset_axes((0.15, -0.07, 0.7, 0.035))
    axes.figure.colorbar(image, bar, orientation="horizontal", ticks=[-reach, 0, reach])
    bar.set_xlabel(unit, size=look.small_text, labelpad=1)


def _levels(axes: "Axes", up: Floats, look: Look) -> None:
    height = 0.6 * axes.bbox.height * 72 / axes.figure.dpi
    names = levels_that_fit(height, 1.5 * look.small_text)
    axes.set_yticks([up[LEVELS.index(name)] for name in names], names)
    axes.set_ylim(-_BELOW * up[-1], (1 + _ABOVE) * up[-1])
    axes.xaxis.set_major_formatter(lambda value, _: f"{abs(value):g}")


def _sides(axes: "Axes", look: Look) -> None:
    for word, x, side in (("L", 0.03, "left"), ("R", 0.97, "right")):
        style = {"ha": side, "va": "top", "size": look.small_text, "weight": "bold"}
        axes.text(x, 0.99, word, style, transform=axes.transAxes)
