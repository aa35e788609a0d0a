"""Reading any surface file, whole and checked: at once, or on demand through a reference."""

import hashlib
import re
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

import numpy as np

from ...geometry.scan.winding import facing_outwards
from ...model.arrays import Floats, Ints
from ...model.errors import InputError
from ...model.frame import MM_PER_UNIT, Frame
from ...model.surface import Surface
from ..declarations import declared_in
from ..text import reading
from .clouds import SHARED_SUFFIXES, holds_cloud, read_pcd, read_point_table
from .gltf import GLTF_SUFFIXES, buffer_files, read_gltf
from .obj import read_obj, read_off
from .parsing import EXPORT_AGAIN, MAX_BYTES, RawMesh, damaged, refuse_too_large, refuse_too_many
from .ply import read_ply
from .stl import read_stl
from .textures import Texture
from .vtk_files import read_vtk

if TYPE_CHECKING:
    from ...geometry.scan.isolation import Isolated

# Two opposite corners, in a file's own coordinates.
Box = tuple[tuple[float, ...], ...]
_MOST_PACKED_FILES = 1000


def _read_zip(path: Path) -> RawMesh:
    try:
        with zipfile.ZipFile(path) as archive, tempfile.TemporaryDirectory() as folder:
            members, scans = archive.infolist(), _scans_in(archive)
            refuse_too_large(sum(member.file_size for member in members))
            if not scans or len(members) > _MOST_PACKED_FILES:
                raise InputError("This zip does not hold just one scan.", "Unpack it first.")
            # Names are stripped of whatever would lead out of the folder.
            unpacked = {member.filename: archive.extract(member, folder) for member in members}
            scan = Path(unpacked[scans[0]])
            with reading(scan):
                return _READERS[scan.suffix.lower()](scan)
    except (zipfile.BadZipFile, zlib.error, EOFError, UnicodeError):
        raise damaged("it is cut short, or is not a zip") from None
    except RuntimeError:
        cause = "The zip has a password, or an unusual compression."
        raise InputError(cause, "Unpack it first.") from None


def _scans_in(archive: zipfile.ZipFile) -> list[str]:
    """The files of its one scan, the likeliest to have colours first; none if it has several."""
    suffixes = [suffix for suffix in _READERS if suffix not in (".zip", *SHARED_SUFFIXES)]
    paths = {name: PurePosixPath(name.lower()) for name in archive.namelist()}
    scans = [n for n, path in paths.items() if path.suffix in suffixes and path.name[0] != "."]
    if len({paths[name].with_suffix("") for name in scans}) > 1:
        return []
    return sorted(scans, key=lambda name: suffixes.index(paths[name].suffix))


_READERS: dict[str, Callable[[Path], RawMesh]] = {
    ".obj": read_obj,
    **dict.fromkeys(GLTF_SUFFIXES, read_gltf),
    ".ply": read_ply,
    ".stl": read_stl,
    ".off": read_off,
    ".vtp": read_vtk,
    ".vtk": read_vtk,
    ".pcd": read_pcd,
    **dict.fromkeys((".xyz", ".asc", *SHARED_SUFFIXES), read_point_table),
    ".zip": _read_zip,
}
MESH_SUFFIXES = tuple(_READERS)
SCAN_FORMATS = f"Scans are read from {', '.join(MESH_SUFFIXES[:-1])}, or a .zip of one scan."


def may_be_scan(path: Path) -> bool:
    """By its ending, and for a table or a zip by a quick look inside."""
    suffix = path.suffix.lower()
    if suffix in SHARED_SUFFIXES:
        return holds_cloud(path)
    if suffix == ".zip":
        # Whoever reads a broken one reports it.
        broken = zipfile.BadZipFile, OSError, ValueError, RuntimeError
        with suppress(*broken), zipfile.ZipFile(path) as archive:
            return bool(_scans_in(archive))
    return suffix in _READERS


@dataclass(frozen=True, eq=False)
class MeshFile:
    """A file's content, in its own coordinates, and what it declares about them."""

    surface: Surface
    polylines: list[Floats]
    axes: str | None
    units: str | None
    synthetic: bool
    texture: Texture | None = None
    lost_texture: bool = False
    # Which way is up by the format's rule: a hint, since not every scanner keeps it.
    upwards: tuple[int, int, int] | None = None


def read_mesh(path: Path) -> MeshFile:
    """A surface file's (n, 3) vertices and (m, 3) faces, in its own frame."""
    path = Path(path)
    reader = _READERS.get(path.suffix.lower())
    if reader is None:
        raise InputError("This is not a surface file.", SCAN_FORMATS, path)
    with reading(path, MAX_BYTES):
        return _checked(reader(path))


def _checked(raw: RawMesh) -> MeshFile:
    refuse_too_many(len(raw.faces))
    with np.errstate(invalid="ignore"):
        vertices = np.asarray(raw.vertices, dtype=np.float64)
    for indices in (raw.faces, *raw.lines):
        if indices.size and not 0 <= indices.min() <= indices.max() < len(vertices):
            raise damaged("a face or line names a point that is not there")
    faces, colours = raw.faces.astype(np.int32), raw.colours
    if (faces != raw.faces).any():
        raise damaged("a face names a point by a fraction")
    polylines: list[Floats] = [vertices[line] for line in _joined(raw.lines)]
    if not np.isfinite(vertices).all():
        # Depth cameras write NaN where they saw nothing. That is harmless where nothing uses it.
        is_known = np.asarray(np.isfinite(vertices).all(axis=1))
        if polylines or not is_known[faces].all():
            raise damaged("a coordinate is not a number")
        vertices, faces = vertices[is_known], (is_known.cumsum(dtype=np.int32) - 1)[faces]
        colours = None if colours is None else colours[is_known]
    if not len(vertices):
        raise InputError("The file holds no points.", EXPORT_AGAIN)
    axes = next(iter(re.findall(r"\bSPACE=([LRPASI]{3})\b", raw.comments)), None)
    declared = declared_in([raw.comments])
    units = declared.units
    # Mimics and 3-matic state the size of their unit.
    if size := re.search(r"\b1 unit = (\d+\.?\d*) mm", raw.comments):
        units = next((unit for unit, mm in MM_PER_UNIT.items() if mm == float(size[1])), None)
        if units is None:
            vertices, units = vertices * float(size[1]), "mm"
    if raw.texture:
        colours = raw.texture.at_vertices(faces, len(vertices))
    surface = Surface(vertices, faces, colours)
    return MeshFile(
        surface,
        polylines,
        axes,
        units,
        declared.synthetic,
        raw.texture,
        raw.lost_texture,
        raw.upwards,
    )


def _joined(lines: Sequence[Ints]) -> list[list[int]]:
    """Many programs store one curve as a run of two-point lines."""
    joined: list[list[int]] = []
    for line in lines:
        if joined and len(line) and joined[-1][-1] == line[0]:
            joined[-1] += line[1:].tolist()
        elif len(line):
            joined.append(line.tolist())
    return joined


def file_checksum(path: Path) -> str:
    """The file's SHA-256, in hexadecimal, taken on through any files that hold its geometry."""
    path, digest = Path(path), hashlib.sha256()
    with reading(path, MAX_BYTES):
        for part in (path, *(buffer_files(path) if path.suffix.lower() in GLTF_SUFFIXES else ())):
            with part.open("rb") as file:
                hashlib.file_digest(file, lambda: digest)
    return digest.hexdigest()


@lru_cache(maxsize=2)
def recent_mesh(path: Path, checksum: str) -> MeshFile:
    """As `read_mesh`, but a scan that is checked, shown and confirmed is parsed only once."""
    return read_mesh(path)


def patient_in(surface: Surface, units: str) -> "Isolated | None":
    """The patient's part of a scan: in mm, and still in the file's axes."""
    from ...geometry.scan.isolation import find_patient

    return find_patient(replace(surface, vertices=surface.vertices * MM_PER_UNIT[units]))


@dataclass(frozen=True)
class SurfaceFile:
    path: Path
    checksum: str
    # Takes the file's column vectors to LPS mm, with the scan's tilt and yaw removed.
    matrix: tuple[tuple[float, ...], ...]
    # The file's units and axes, where they are known apart from the matrix.
    frame: Frame | None = field(default=None, compare=False)
    # The part of the file that counts, and whether only the patient in that part does.
    crop: Box | None = None
    isolated: bool = False

    @classmethod
    def of(
        cls,
        path: Path,
        matrix: Floats,
        frame: Frame | None = None,
        crop: Box | None = None,
        *,
        isolated: bool = False,
    ) -> "SurfaceFile":
        rows = tuple(tuple(float(value) for value in row) for row in matrix)
        return cls(Path(path).resolve(), file_checksum(path), rows, frame, crop, isolated)

    def load(self) -> Surface:
        """Triangles in the patient frame, facing outwards; a point cloud is meshed."""
        surface = self.unmeshed()
        if not surface.is_cloud:
            return replace(surface, faces=facing_outwards(surface).faces)
        from scipy.spatial import KDTree

        from ...geometry.scan.meshing import mesh_cloud

        mesh = mesh_cloud(surface.vertices)
        if surface.colours is None:
            return mesh
        tree = KDTree(surface.vertices, balanced_tree=False, compact_nodes=False)
        return replace(mesh, colours=surface.colours[tree.query(mesh.vertices)[1]])

    def painted(self) -> Surface:
        """As `load`, but a textured mesh is divided until its vertices show a pen mark."""
        from scipy.spatial import KDTree

        surface, file = self.load(), recent_mesh(self.path, self.checksum)
        if file.texture is None or file.surface.is_cloud:
            return surface
        # The texture follows the file's own triangles, of which some may have been cropped.
        points = file.surface.vertices @ np.array(self.matrix).T
        tree = KDTree(surface.vertices, balanced_tree=False, compact_nodes=False)
        is_kept = np.isfinite(tree.query(points, distance_upper_bound=1e-3)[0])
        kept = is_kept[file.surface.faces].all(axis=1)
        texture = Texture(file.texture.places[kept], file.texture.owners[kept], file.texture.images)
        fine = texture.painted(Surface(points, file.surface.faces[kept]))
        return surface if fine is None else replace(fine, faces=facing_outwards(fine).faces)

    def unmeshed(self) -> Surface:
        """The file's own points and triangles, in the patient frame."""
        from ...geometry.scan.isolation import cropped

        if not self.path.is_file():
            raise InputError(
                "The surface is no longer there.", "Put it back, or find its new place.", self.path
            )
        if file_checksum(self.path) != self.checksum:
            raise InputError(
                "The surface has changed since it was imported.",
                "Put the original back, or import it again.",
                self.path,
            )
        surface, matrix = recent_mesh(self.path, self.checksum).surface, np.array(self.matrix)
        if self.crop:
            surface = cropped(surface, self.crop)
        if self.isolated and self.frame and (patient := patient_in(surface, self.frame.units)):
            return patient.surface.transformed(matrix / MM_PER_UNIT[self.frame.units])
        return surface.transformed(matrix)
