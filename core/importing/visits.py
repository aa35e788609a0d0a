"""One patient's back from one file: a curve or a scan."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from ..io.curves.reading import POLYLINE_SUFFIXES, RawCurve, read_raw_curve
from ..model.cohort import Visit
from ..model.errors import InputError
from .imported import ImportedVisit
from .options import DEFAULTS, ImportOptions
from .placing import place
from .problems import ImportProblem

# No line down a back fills a file this large, so it need not be read to tell what it holds.
_LARGEST_POLYLINE_BYTES = 1024**2
_HAS_FACES = re.compile(rb'NumberOfPolys="\s*[1-9]|\nPOLYGONS [1-9]')


@dataclass(frozen=True)
class Dropped:
    """One visit's files: a curve, a scan, or a scan with its curve."""

    curve: Path | None
    scan: Path | None
    # The patient, and any stage, as the file's name has them: "pre", "post" or the like of "1yr".
    name: str
    stage: str | None

    @property
    def paths(self) -> list[Path]:
        return [path for path in (self.scan, self.curve) if path]


def is_scan(path: Path) -> bool:
    """Whether the file is a surface or point cloud. Tables and VTK can also hold a curve."""
    from ..io.meshes.reading import may_be_scan, read_mesh

    if path.suffix.lower() not in POLYLINE_SUFFIXES:
        return may_be_scan(path)
    try:
        if path.stat().st_size > _LARGEST_POLYLINE_BYTES or _HAS_FACES.search(path.read_bytes()):
            return True
        mesh = read_mesh(path)
    except (InputError, OSError):
        # Whoever reads it next reports why it is broken.
        return True
    return not (len(mesh.polylines) and mesh.surface.is_cloud)


def read_visit(path: Path, options: ImportOptions = DEFAULTS) -> ImportedVisit:
    """The back in a curve's or a scan's file. Raises an InputError for any problem."""
    if is_scan(path):
        from .scans import read_scan

        read = read_scan(path, units=options.units, axes=options.axes, tilt=options.tilt)
    else:
        read = place_visit(read_raw_curve(path), path, options)
    return replace(read, found=read.visit.waived()) if options.accept_unsure else read


def place_visit(raw: RawCurve, path: Path, options: ImportOptions) -> ImportedVisit:
    """As `read_visit`, for a curve that has been read from `path`."""
    placing = place([raw], options)
    for problem in (*placing.faults.values(), *placing.questions):
        raise problem.as_error(path)
    declared = raw.declared
    visit = Visit(placing.curves[0], confirmed=declared.confirmed, doubt=declared.doubt)
    return ImportedVisit(visit, placing.frames[0], tuple(placing.assumptions), declared.synthetic)


def import_visit(files: Dropped, options: ImportOptions) -> ImportedVisit:
    """Raises only where no choice of units or axes could help. Other problems are returned."""
    from .scans import pair_with_scan, reopened, try_scan

    if files.curve is None:
        assert files.scan
        return try_scan(files.scan, options)
    raw = read_raw_curve(files.curve)
    try:
        imported = place_visit(raw, files.curve, options)
    except InputError as error:
        # The scan's anatomy settles the axes, and the curve must then lie on the scan.
        if files.scan and not options.axes and (scan := try_scan(files.scan, options)).found:
            axes, units = scan.frame.axes, scan.frame.units
            paired = import_visit(files, replace(options, units=options.units or units, axes=axes))
            if paired.found:
                note = f"Both files are read as the scan suggests: {axes}, {units}."
                return replace(paired, assumptions=(note,))
        return ImportedVisit(problem=ImportProblem.of(error))
    if files.scan is None:
        return imported
    try:
        visit = pair_with_scan(
            imported.visit.curve, imported.frame, files.scan, levelled=bool(options.tilt)
        )
        scan = reopened(replace(visit, confirmed=raw.declared.confirmed, doubt=raw.declared.doubt))
    except InputError as error:
        return ImportedVisit(problem=ImportProblem.of(error, "surface"))
    return replace(imported, found=scan.found, surface=scan.surface, back=scan.back)
