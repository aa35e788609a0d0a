"""One visit as it was read, before the user has checked it."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..geometry.scan.back import Back
from ..geometry.scan.orientation import judge
from ..io.curves.reading import read_raw_curve
from ..io.meshes.reading import SurfaceFile, read_mesh
from ..model.arrays import Floats
from ..model.cohort import Cohort, Visit
from ..model.curve import Curve
from ..model.errors import InputError
from ..model.frame import MM_PER_UNIT, ROTATIONS, Frame, axes_matrix, axes_name
from ..model.surface import SurfaceSource
from .options import ImportOptions
from .scan_frames import likely_units
from .scans import ImportedScan, confirm_curve, pair_with_scan, read_scan
from .sources import Dropped
from .visits import place_visit


@dataclass(frozen=True, eq=False)
class ImportedVisit:
    # None until the question is answered, or the ends are clicked.
    visit: Visit | None = None
    source: SurfaceSource | None = None
    back: Back | None = None
    assumptions: tuple[str, ...] = ()
    synthetic: bool = False
    # What keeps a readable file from being a back as it stands.
    question: InputError | None = None
    # The scan stands the likeliest way, which is too unsure to go on without the user's word.
    guessed: bool = False

    @property
    def scan_frame(self) -> Frame | None:
        """The units and axes in which the surface's file is being read, without its yaw."""
        if not isinstance(self.source, SurfaceFile):
            return None
        matrix = np.array(self.source.matrix)
        scale = np.linalg.norm(matrix[:, 0])
        units = min(MM_PER_UNIT, key=lambda name: abs(MM_PER_UNIT[name] - scale))
        return Frame(axes_name(matrix), units)

    def confirmed(self, curve: Curve) -> Visit:
        """The visit with this curve. One that was not changed keeps its results current."""
        if self.visit and curve is self.visit.curve:
            return self.visit if self.visit.confirmed else replace(self.visit, confirmed=True)
        visit, frame = Visit(curve, self.source), self.scan_frame
        if frame and self.back and isinstance(self.source, SurfaceFile):
            return confirm_curve(
                ImportedScan(visit, frame, (), False, self.source, self.back), curve
            )
        return visit


def import_visit(files: Dropped, options: ImportOptions) -> ImportedVisit:
    """Raises only where no choice of units or axes could help."""
    if files.curve is None:
        assert files.scan
        return read_scanned(files.scan, options)
    raw = read_raw_curve(files.curve)
    try:
        reading = place_visit(raw, files.curve, options)
    except InputError as error:
        # The scan's anatomy settles the axes, and the curve must then lie on the scan.
        scanned = read_scanned(files.scan, options) if files.scan and not options.axes else None
        if scanned and scanned.visit and (frame := scanned.scan_frame):
            paired = import_visit(files, ImportOptions(options.units or frame.units, frame.axes))
            if paired.visit:
                note = f"Both files are read as the scan suggests: {frame.axes}, {frame.units}."
                return replace(paired, assumptions=(note,))
        return ImportedVisit(question=error)
    imported = ImportedVisit(reading.visit)
    if files.scan:
        try:
            paired_visit = pair_with_scan(reading.visit.curve, reading.frame, files.scan)
            imported = reopened(replace(paired_visit, confirmed=reading.visit.confirmed))
        except InputError as error:
            return ImportedVisit(question=error)
    return replace(imported, assumptions=reading.assumptions, synthetic=reading.synthetic)


def read_scanned(path: Path, options: ImportOptions) -> ImportedVisit:
    """With a proposed curve if there can be one, and otherwise the bare surface to turn."""
    try:
        scan = read_scan(path, units=options.units, axes=options.axes)
    except InputError as error:
        return _bare(path, options, error)
    if options.axes not in (None, scan.frame.axes):
        cause = (
            f"Turned so, the scan contradicts the axes {scan.frame.axes} that its file declares."
        )
        return _bare(path, options, InputError(cause))
    return ImportedVisit(scan.visit, scan.source, scan.back, scan.assumptions, scan.synthetic)


def reopened(visit: Visit) -> ImportedVisit:
    assert visit.surface
    return ImportedVisit(visit, visit.surface, Back(visit.surface.load()))


def turned(axes: str, turn: Floats) -> str:
    """The axes of a scan after a quarter turn in the patient frame."""
    return axes_name(turn @ axes_matrix(axes))


def mirrored_axes(cohort: Cohort) -> str | None:
    """The left-handed axes that the cohort's files were in, if they were: no shape shows that."""
    return next((frame.axes for frame in cohort.frames if is_mirrored(frame.axes)), None)


def is_mirrored(axes: str) -> bool:
    return bool(np.linalg.det(axes_matrix(axes)) < 0)


def _bare(path: Path, options: ImportOptions, question: InputError) -> ImportedVisit:
    mesh = read_mesh(path)
    sizes = likely_units(mesh.surface)
    if not sizes:
        raise question
    if options.units not in (None, *sizes):
        return ImportedVisit(question=question)
    units = next(name for name in (mesh.units, options.units, *sizes) if name in sizes)
    axes = options.axes
    if axes is None:
        verdict = judge(mesh.surface.transformed(Frame(units=units).matrix), ROTATIONS)
        axes = next(iter(verdict.likely), mesh.axes or "LPS")
    frame, back = Frame(axes, units), None
    with suppress(InputError):
        back = Back(mesh.surface.transformed(frame.matrix))
    shown = f"Shown in {units}, with the axes {axes}."
    source = SurfaceFile.of(path, frame.matrix)
    return ImportedVisit(
        None, source, back, (shown,), mesh.synthetic, question, options.axes is None
    )
