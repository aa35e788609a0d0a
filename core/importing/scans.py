"""From a scan file to a visit: its curve found, or a given curve placed on it."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from ..geometry.scan.back import Back
from ..geometry.scan.depth import depth_gaps, is_mirror_image, thinned
from ..geometry.scan.doubt import Doubt
from ..geometry.scan.isolation import Isolated, cropped
from ..geometry.scan.orientation import judge
from ..geometry.scan.posture import refuse_stoop, squaring, tilt_of
from ..geometry.scan.trunk import rough_spine
from ..io.declarations import tilt_sentence, yaw_sentence
from ..io.meshes.reading import Box, MeshFile, SurfaceFile, file_checksum, patient_in, recent_mesh
from ..model.arrays import Floats
from ..model.cohort import Uncertainty, Visit
from ..model.curve import Curve
from ..model.errors import InputError, blaming
from ..model.frame import LEVEL, MM_PER_UNIT, ROTATIONS, Frame, Tilt, axes_matrix, axes_name
from ..model.surface import Surface
from .imported import ImportedVisit
from .options import ImportOptions
from .problems import Caution, ImportProblem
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
    tilt: Tilt | None = None,
    crop: Box | None = None,
) -> ImportedVisit:
    """Find the curve on a scan.

    `c7` and `l5`, (3,), and `crop`, two opposite corners of a box, are in the scan's own frame and
    units. `tilt` is the scanner's pitch and roll in degrees. Without it, a scan that shows the
    floor is levelled by that.
    """
    options = ImportOptions(units, axes, tilt=tilt)
    given = {name: _point(name, end) for name, end in (("L5", l5), ("C7", c7)) if end is not None}
    with blaming(path):
        mesh = _read_surface(path, crop)
        upwards = given["C7"] - given["L5"] if len(given) == 2 else None
        plain, patient, assumptions = settle_frame(mesh, options.units, options.axes, upwards)
        frame, surface, vertical = _levelled(plain, patient, options.tilt)
        ends = {name: frame.to_patient(end) for name, end in given.items()}
        ends, doubt = _proposed_ends(surface, ends) if len(ends) < 2 else (ends, None)
        turn = squaring(surface, ends["L5"])
        back = Back(surface.transformed(turn))
        ends = {name: turn @ end for name, end in ends.items()}
        for name, end in ends.items():
            if (gap := np.linalg.norm(back.snap(end[0], end[2]) - end)) > _END_GAP:
                raise InputError(
                    f"The given {name} is {gap:.0f} mm from the back.",
                    f"Give it in the scan's own coordinates ({frame.axes}, {frame.units}).",
                )
        proposal = back.propose(ends["L5"], ends["C7"])
        refuse_stoop(surface.transformed(turn), ends["L5"], ends["C7"])
    doubt = doubt or proposal.doubt
    source = SurfaceFile.of(path, turn @ frame.matrix, plain, _box(crop), isolated=True)
    visit = Visit(proposal.curve, source, confirmed=len(given) == 2, doubt=uncertainty(doubt))
    frame = replace(frame, yaw=float(np.degrees(np.arctan2(turn[1, 0], turn[0, 0]))))
    notes = [*assumptions, yaw_sentence(frame.yaw), vertical, _ends_sentence(given)]
    if mesh.lost_texture:
        notes.append("Its texture is missing or damaged. To see it, put its files beside the scan.")
    if patient.removed >= 0.01:
        notes.append(f"{patient.removed:.0%} of the scan is not the patient, and was left out.")
    notes += map(Caution, doubt.reasons)
    return ImportedVisit(visit, frame, tuple(notes), mesh.synthetic, source, back)


def uncertainty(doubt: Doubt) -> Uncertainty:
    """A proposal's doubt, as its visit keeps it."""
    line, covered = tuple(doubt.line.round(1).tolist()), tuple(doubt.covered.tolist())
    return Uncertainty(doubt.overall, doubt.reasons, doubt.l5, doubt.c7, line, covered)


def try_scan(path: Path, options: ImportOptions, crop: Box | None = None) -> ImportedVisit:
    """With a proposed curve if there can be one, and otherwise the bare surface to turn or crop."""
    try:
        scan = read_scan(path, units=options.units, axes=options.axes, tilt=options.tilt, crop=crop)
    except InputError as error:
        return _bare(path, options, crop, error)
    if options.axes in (None, scan.frame.axes):
        return scan
    cause = f"Turned so, the scan contradicts the axes {scan.frame.axes} that its file declares."
    return _bare(path, options, crop, InputError(cause))


def _bare(path: Path, options: ImportOptions, crop: Box | None, error: InputError) -> ImportedVisit:
    mesh, problem = _read_surface(path, crop), ImportProblem.of(error, "surface")
    sizes = likely_units(mesh.surface)
    if not sizes:
        raise error
    if options.units not in (None, *sizes):
        return ImportedVisit(problem=problem)
    units = next(name for name in (mesh.units, options.units, *sizes) if name in sizes)
    whole = Isolated(mesh.surface.transformed(np.eye(3) * MM_PER_UNIT[units]), np.empty((0, 3)), 0)
    patient = patient_in(mesh.surface, units) or whole
    axes = options.axes or next(iter(judge(patient.surface, ROTATIONS).likely), mesh.axes or "LPS")
    frame, surface, vertical = _levelled(Frame(axes, units), patient, options.tilt)
    back = None
    with suppress(InputError):
        back = Back(surface)
    shown = (f"Shown in {units}, with the axes {axes}.", vertical)
    source = SurfaceFile.of(path, frame.matrix, Frame(axes, units), _box(crop), isolated=True)
    return ImportedVisit(
        None, frame, shown, mesh.synthetic, source, back, problem=problem, guessed=not options.axes
    )


def turned(scan: ImportedVisit, axes: str, tilt: Tilt | None = None) -> ImportedVisit:
    """The scan's file read anew, with what now shows as LPS taken for `axes`."""
    assert isinstance(scan.surface, SurfaceFile) and scan.scan_frame
    frame = scan.scan_frame.turned(axes)
    options = ImportOptions(frame.units, frame.axes, tilt=tilt)
    return try_scan(scan.surface.path, options, scan.surface.crop)


def recropped(scan: ImportedVisit, crop: Box | None, tilt: Tilt | None = None) -> ImportedVisit:
    """The scan's file read anew within a box. Its units and axes may have been misjudged."""
    assert isinstance(scan.surface, SurfaceFile) and scan.scan_frame
    frame = scan.scan_frame
    options = (
        ImportOptions(tilt=tilt)
        if scan.guessed
        else ImportOptions(frame.units, frame.axes, tilt=tilt)
    )
    return try_scan(scan.surface.path, options, crop)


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


def unconfirmed_edit(scan: ImportedVisit) -> Visit:
    """The visit with a curve that the user moved, and then left. It is as unsure as it was."""
    assert scan.found
    if scan.curve is scan.found.curve:
        return scan.found
    was = scan.found.doubt
    doubt = replace(was, l5=0.0, c7=0.0, line=(), covered=()) if was else Uncertainty(0.0)
    return replace(confirm_curve(scan), confirmed=False, doubt=doubt)


def pair_with_scan(
    curve: Curve,
    curve_frame: Frame,
    path: Path,
    *,
    units: str | None = None,
    axes: str | None = None,
    levelled: bool = False,
) -> Visit:
    """Place a surface with its curve, whose file was in `curve_frame`; level both, and remove
    their yaw. Unless the frame has a tilt or is known to be `levelled`, a floor levels them."""
    options = ImportOptions(units, axes)
    tilt = curve_frame.tilt if levelled or curve_frame.tilt != LEVEL else None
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
            if frame.units not in sizes or not (patient := patient_in(mesh.surface, frame.units)):
                continue
            surface = patient.surface.transformed(axes_matrix(frame.axes))
            if is_mirror_image(surface, points):
                mirrored = axes_name(np.diag([-1, 1, 1]) @ axes_matrix(frame.axes))
                raise InputError(
                    "The curve fits only the mirror image of this surface.",
                    "One of the two has right and left swapped. If it is the surface, its axes "
                    f"are {mirrored}, not {frame.axes}.",
                )
            gap = float(np.quantile(depth_gaps(surface, points), 0.9, method="lower"))
            if gap <= _CURVE_GAP:
                level, surface, _ = _levelled(frame, patient, tilt)
                upright = level.to_patient(frame.from_patient(curve.points))
                turn = squaring(surface, upright[0])
                source = SurfaceFile.of(path, turn @ level.matrix, frame, isolated=True)
                return Visit(Curve(upright @ turn.T), source)
            nearest = min(nearest, gap)
        distance = f": it is {nearest:.0f} mm off" if np.isfinite(nearest) else ""
        raise InputError(
            f"The curve does not lie on this surface{distance}.",
            "Check that both are of the same patient and visit, in the same units and axes.",
        )


def vertical_axis(visit: Visit) -> str:
    """Which of its scan file's axes is vertical: "x", "y" or "z", or "" if it was levelled."""
    assert isinstance(visit.surface, SurfaceFile)
    (axes,) = np.abs(visit.surface.matrix[2]).round(9).nonzero()
    return "xyz"[axes[0]] if len(axes) == 1 else ""


def _levelled(frame: Frame, patient: Isolated, tilt: Tilt | None) -> tuple[Frame, Surface, str]:
    """The frame with its tilt, the patient in it, and a sentence on what is taken as vertical."""
    axes = axes_matrix(frame.axes)
    if tilt is not None:
        sentence = tilt_sentence(tilt, "as given")
    elif (floor := patient.floor(axes)) is not None:
        sentence = tilt_sentence(tilt := tilt_of(floor), "by the floor")
    else:
        up = "xyz"[np.abs(axes[2]).argmax()]
        sentence = (
            f"The scan's {up} axis is taken as vertical: it shows no floor, and no tilt was given."
        )
    frame = replace(frame, tilt=tilt or LEVEL)
    return frame, patient.surface.transformed(replace(frame, units="mm").matrix), sentence


def _proposed_ends(surface: Surface, given: dict[str, Floats]) -> tuple[dict[str, Floats], Doubt]:
    """The midline shows best from straight behind, so a first guess serves to square the back."""
    x, z = rough_spine(surface)[0]
    points = thinned(surface).vertices
    near = points[np.argsort(np.hypot(points[:, 0] - x, points[:, 2] - z))[:10]]
    turn = squaring(surface, given.get("L5", near[near[:, 1].argmax()]))
    ends = {name.lower(): turn @ end for name, end in given.items()}
    proposal = Back(surface.transformed(turn)).propose(**ends)
    return {"L5": proposal.curve.l5 @ turn, "C7": proposal.curve.c7 @ turn} | given, proposal.doubt


def _box(crop: Box | None) -> Box | None:
    return None if crop is None else tuple(map(tuple, np.asarray(crop, dtype=float).tolist()))


def _point(name: str, values: ArrayLike) -> Floats:
    point = np.asarray(values, dtype=float)
    if point.shape != (3,) or not np.isfinite(point).all():
        raise InputError(f"{name} is not a point.", "Give three numbers: its x, y and z.")
    return point


def scan_mesh(path: Path) -> MeshFile:
    """What a surface file holds, in its own coordinates. Do not change it: it is shared."""
    with blaming(path):
        return recent_mesh(Path(path).resolve(), file_checksum(path))


def _read_surface(path: Path, crop: Box | None = None) -> MeshFile:
    mesh = scan_mesh(path)
    if mesh.surface.is_cloud and mesh.polylines:
        raise InputError("This file holds a curve, not a surface.", "Give the scan itself.", path)
    return mesh if crop is None else replace(mesh, surface=cropped(mesh.surface, crop))


def _ends_sentence(given: dict[str, Floats]) -> str:
    proposed = [name for name in ("C7", "L5") if name not in given]
    if not proposed:
        return "C7 and L5 are as given."
    verb = "are" if len(proposed) == 2 else "is"
    return f"{' and '.join(proposed)} {verb} proposed from the anatomy, and unconfirmed."
