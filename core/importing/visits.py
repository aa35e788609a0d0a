"""One patient's back from one file: a curve or a scan."""

import re
from dataclasses import dataclass
from pathlib import Path

from ..io.curves.reading import CURVE_SUFFIXES, POLYLINE_SUFFIXES, RawCurve, read_raw_curve
from ..model.cohort import Visit
from ..model.errors import InputError
from ..model.frame import Frame
from .options import DEFAULTS, ImportOptions
from .placing import place

# No line down a back fills a file this large, so it need not be read to tell what it holds.
_LARGEST_POLYLINE_BYTES = 1024**2
_HAS_FACES = re.compile(rb'NumberOfPolys="\s*[1-9]|\nPOLYGONS [1-9]')


@dataclass(frozen=True, eq=False)
class LoadedVisit:
    visit: Visit
    # The file's own units and axes, and the yaw that the visit has had removed.
    frame: Frame
    assumptions: tuple[str, ...]
    synthetic: bool


def is_scan(path: Path) -> bool:
    """Whether the file is a surface or point cloud. VTK's formats can also hold a curve."""
    suffix = path.suffix.lower()
    if suffix in CURVE_SUFFIXES and suffix not in POLYLINE_SUFFIXES:
        return False
    from ..io.meshes.reading import MESH_SUFFIXES, read_mesh

    if suffix not in POLYLINE_SUFFIXES:
        return suffix in MESH_SUFFIXES
    try:
        if path.stat().st_size > _LARGEST_POLYLINE_BYTES or _HAS_FACES.search(path.read_bytes()):
            return True
        mesh = read_mesh(path)
    except (InputError, OSError):
        # Whoever reads it next reports why it is broken.
        return True
    return not (len(mesh.polylines) and mesh.surface.is_cloud)


def read_visit(path: Path, options: ImportOptions = DEFAULTS) -> LoadedVisit:
    if is_scan(path):
        return read_scan_visit(path, options)
    return place_visit(read_raw_curve(path), path, options)


def read_scan_visit(path: Path, options: ImportOptions) -> LoadedVisit:
    from .scans import read_scan

    scan = read_scan(path, units=options.units, axes=options.axes)
    return LoadedVisit(scan.visit, scan.turned_frame, scan.assumptions, scan.synthetic)


def place_visit(raw: RawCurve, path: Path, options: ImportOptions) -> LoadedVisit:
    placing = place([raw], options)
    for problem in (*placing.faults.values(), *placing.questions):
        raise problem.as_error(path)
    visit = Visit(placing.curves[0], confirmed=raw.declared.confirmed)
    return LoadedVisit(visit, placing.frames[0], tuple(placing.assumptions), raw.declared.synthetic)
