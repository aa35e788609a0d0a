"""From a scan file to a visit: its curve found, or a given curve placed on it."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from ..geometry.scan.back import Back
from ..geometry.scan.depth import depth_gaps
from ..geometry.scan.yaw import squaring
from ..io.declarations import yaw_sentence
from ..io.meshes.reading import MeshFile, SurfaceFile, read_mesh
from ..model.arrays import Floats
from ..model.cohort import Visit
from ..model.curve import Curve
from ..model.errors import InputError, blaming
from ..model.frame import Frame
from ..model.surface import Surface
from .options import ImportOptions
from .scan_frames import likely_units, settle_frame

# How far from the skin a given end, and nine tenths of a given curve, may lie, mm.
_END_GAP, _CURVE_GAP = 25.0, 10.0


@dataclass(frozen=True, eq=False)
class ImportedScan:
    visit: Visit
    frame: Frame
    assumptions: tuple[str, ...]
    synthetic: bool
    # The visit's surface, and the same ready to be drawn on.
    source: SurfaceFile
    back: Back

    @property
    def matrix(self) -> Floats:
        """Takes the file's column vectors to the patient frame, with the yaw removed."""
        return np.array(self.source.matrix)

    @property
    def turned_frame(self) -> Frame:
        """The file's frame, with the yaw that was found."""
        return replace(self.frame, yaw=_degrees(self.matrix @ np.linalg.inv(self.frame.matrix)))


def read_scan(
    path: Path,
    *,
    units: str | None = None,
    axes: str | None = None,
    c7: ArrayLike | None = None,
    l5: ArrayLike | None = None,
) -> ImportedScan:
    """Find the curve on a scan. `c7` and `l5` are in the scan's own frame and units."""
    options = ImportOptions(units, axes)
    given = {name: _point(name, end) for name, end in (("L5", l5), ("C7", c7)) if end is not None}
    with blaming(path):
        mesh = _read_surface(path)
        upwards = given["C7"] - given["L5"] if len(given) == 2 else None
        frame, assumptions = settle_frame(mesh, options.units, options.axes, upwards)
        surface = mesh.surface.transformed(frame.matrix)
        ends = {name: frame.to_patient(end) for name, end in given.items()}
        if len(ends) < 2:
            ends = _proposed_ends(surface) | ends
        turn = squaring(surface, ends["L5"])
        back = Back(surface.transformed(turn))
        ends = {name: turn @ end for name, end in ends.items()}
        for name, end in ends.items():
            if (gap := np.linalg.norm(back.snap(end[0], end[2]) - end)) > _END_GAP:
                raise InputError(
                    f"The given {name} is {gap:.0f} mm from the back.",
                    f"Give it in the scan's own coordinates ({frame.axes}, {frame.units}).",
                )
        curve = back.trace(ends["L5"], ends["C7"])
    source = SurfaceFile.of(path, turn @ frame.matrix)
    visit = Visit(curve, source, confirmed=len(given) == 2)
    notes = (*assumptions, yaw_sentence(_degrees(turn)), _ends_sentence(given))
    return ImportedScan(visit, frame, notes, mesh.synthetic, source, back)


def confirm_curve(scan: ImportedScan, curve: Curve) -> Visit:
    """The visit for a curve drawn on `scan.back`, with the yaw judged anew at its L5."""
    turn = squaring(scan.back.skin, curve.l5)
    matrix = tuple(map(tuple, (turn @ scan.matrix).tolist()))
    return Visit(Curve(curve.points @ turn.T), replace(scan.source, matrix=matrix))


def pair_with_scan(
    curve: Curve,
    curve_frame: Frame,
    path: Path,
    *,
    units: str | None = None,
    axes: str | None = None,
) -> Visit:
    """Place a surface with its curve, whose file was in `curve_frame`, and remove their yaw."""
    options = ImportOptions(units, axes)
    with blaming(path):
        mesh = _read_surface(path)
        curve = Curve(curve_frame.as_it_stood(curve.points))
        points = curve.resampled(40)
        sizes = likely_units(mesh.surface)
        all_units = [mesh.units] if mesh.units else [options.units, curve_frame.units, *sizes]
        # 3D Slicer may save curves as RAS beside surfaces that are LPS without saying so.
        all_axes = [mesh.axes] if mesh.axes else [options.axes, curve_frame.axes, "LPS"]
        nearest = np.inf
        for frame in dict.fromkeys(Frame(a, u) for a in all_axes for u in all_units if a and u):
            surface = mesh.surface.transformed(frame.matrix)
            gap = float(np.quantile(depth_gaps(surface, points), 0.9, method="lower"))
            if gap <= _CURVE_GAP:
                turn = squaring(surface, curve.l5)
                source = SurfaceFile.of(path, turn @ frame.matrix)
                return Visit(Curve(curve.points @ turn.T), source)
            nearest = min(nearest, gap)
        distance = f": it is {nearest:.0f} mm off" if np.isfinite(nearest) else ""
        raise InputError(
            f"The curve does not lie on this surface{distance}.",
            "Check that both are of the same patient and visit, in the same units and axes.",
        )


def _proposed_ends(surface: Surface) -> dict[str, Floats]:
    """The midline shows best from straight behind, so a first guess serves to square the back."""
    turn = squaring(surface, Back(surface).propose_ends()[0])
    l5, c7 = Back(surface.transformed(turn)).propose_ends()
    return {"L5": l5 @ turn, "C7": c7 @ turn}


def _point(name: str, values: ArrayLike) -> Floats:
    point = np.asarray(values, dtype=float)
    if point.shape != (3,) or not np.isfinite(point).all():
        raise InputError(f"{name} is not a point.", "Give three numbers: its x, y and z.")
    return point


def _read_surface(path: Path) -> MeshFile:
    mesh = read_mesh(path)
    if mesh.surface.is_cloud and mesh.polylines:
        raise InputError("This file holds a curve, not a surface.", "Give the scan itself.")
    return mesh


def _degrees(turn: Floats) -> float:
    return float(np.degrees(np.arctan2(turn[1, 0], turn[0, 0])))


def _ends_sentence(given: dict[str, Floats]) -> str:
    proposed = [name for name in ("C7", "L5") if name not in given]
    if not proposed:
        return "C7 and L5 are as given."
    verb = "are" if len(proposed) == 2 else "is"
    return f"{' and '.join(proposed)} {verb} proposed from the anatomy, and unconfirmed."
