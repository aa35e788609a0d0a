"""From a scan file to a visit: its curve found, or a given curve placed on it."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from ..geometry.scan.back import Back
from ..geometry.scan.depth import depth_gaps
from ..geometry.scan.orientation import judge
from ..geometry.scan.yaw import squaring
from ..io.declarations import yaw_sentence
from ..io.meshes.reading import MeshFile, SurfaceFile, file_checksum, recent_mesh
from ..model.arrays import Floats
from ..model.cohort import Visit
from ..model.curve import Curve
from ..model.errors import InputError, blaming
from ..model.frame import ROTATIONS, Frame
from ..model.surface import Surface
from .imported import ImportedVisit
from .options import ImportOptions
from .problems import ImportProblem
from .scan_frames import likely_units, settle_frame

# How far from the skin a given end, and nine tenths of a given curve, may lie, mm.
_END_GAP, _CURVE_GAP = 25.0, 10.0


def read_scan(
    path: Path,
    *,
    units: str | None = None,
    axes: str | None = None,
    c7: ArrayLike | None = None,
    l5: ArrayLike | None = None,
) -> ImportedVisit:
    """Find the curve on a scan. `c7` and `l5` are (3,), in the scan's own frame and units."""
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
    source = SurfaceFile.of(path, turn @ frame.matrix, frame)
    visit = Visit(curve, source, confirmed=len(given) == 2)
    frame = replace(frame, yaw=float(np.degrees(np.arctan2(turn[1, 0], turn[0, 0]))))
    notes = (*assumptions, yaw_sentence(frame.yaw), _ends_sentence(given))
    return ImportedVisit(visit, frame, notes, mesh.synthetic, source, back)


def try_scan(path: Path, options: ImportOptions) -> ImportedVisit:
    """With a proposed curve if there can be one, and otherwise the bare surface to turn."""
    try:
        scan = read_scan(path, units=options.units, axes=options.axes)
    except InputError as error:
        return _bare(path, options, error)
    if options.axes in (None, scan.frame.axes):
        return scan
    cause = f"Turned so, the scan contradicts the axes {scan.frame.axes} that its file declares."
    return _bare(path, options, InputError(cause))


def _bare(path: Path, options: ImportOptions, error: InputError) -> ImportedVisit:
    mesh, problem = scan_mesh(path), ImportProblem.of(error, "surface")
    sizes = likely_units(mesh.surface)
    if not sizes:
        raise error
    if options.units not in (None, *sizes):
        return ImportedVisit(problem=problem)
    units = next(name for name in (mesh.units, options.units, *sizes) if name in sizes)
    axes = options.axes
    if axes is None:
        verdict = judge(mesh.surface.transformed(Frame(units=units).matrix), ROTATIONS)
        axes = next(iter(verdict.likely), mesh.axes or "LPS")
    frame, back = Frame(axes, units), None
    with suppress(InputError):
        back = Back(mesh.surface.transformed(frame.matrix))
    shown = (f"Shown in {units}, with the axes {axes}.",)
    source = SurfaceFile.of(path, frame.matrix, frame)
    return ImportedVisit(
        None, frame, shown, mesh.synthetic, source, back, problem=problem, guessed=not options.axes
    )


def turned(scan: ImportedVisit, axes: str) -> ImportedVisit:
    """The scan's file read anew, with what now shows as LPS taken for `axes`."""
    assert isinstance(scan.surface, SurfaceFile) and scan.scan_frame
    frame = scan.scan_frame.turned(axes)
    return try_scan(scan.surface.path, ImportOptions(frame.units, frame.axes))


def reopened(visit: Visit) -> ImportedVisit:
    """A visit that has a surface, ready for its curve to be edited."""
    surface = visit.surface
    assert surface
    if isinstance(surface, SurfaceFile) and surface.frame is None:
        surface = replace(surface, frame=Frame.nearest(np.array(surface.matrix)))
    return ImportedVisit(visit, surface=surface, back=Back(surface.load()))


def confirm_curve(scan: ImportedVisit) -> Visit:
    """The visit with the user's curve, and the yaw judged anew at its L5 if that was edited."""
    found, curve, source = scan.found, scan.curve, scan.surface
    assert curve
    if found and curve is found.curve:
        # The same curve keeps its results current.
        return found if found.confirmed else replace(found, confirmed=True)
    if not (scan.back and isinstance(source, SurfaceFile)):
        return Visit(curve, source)
    turn = squaring(scan.back.skin, curve.l5)
    matrix = tuple(map(tuple, (turn @ np.array(source.matrix)).tolist()))
    return Visit(Curve(curve.points @ turn.T), replace(source, matrix=matrix))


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
                source = SurfaceFile.of(path, turn @ frame.matrix, frame)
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


def scan_mesh(path: Path) -> MeshFile:
    """What a surface file holds, in its own coordinates. Do not change it: it is shared."""
    with blaming(path):
        return recent_mesh(Path(path).resolve(), file_checksum(path))


def _read_surface(path: Path) -> MeshFile:
    mesh = scan_mesh(path)
    if mesh.surface.is_cloud and mesh.polylines:
        raise InputError("This file holds a curve, not a surface.", "Give the scan itself.")
    return mesh


def _ends_sentence(given: dict[str, Floats]) -> str:
    proposed = [name for name in ("C7", "L5") if name not in given]
    if not proposed:
        return "C7 and L5 are as given."
    verb = "are" if len(proposed) == 2 else "is"
    return f"{' and '.join(proposed)} {verb} proposed from the anatomy, and unconfirmed."
