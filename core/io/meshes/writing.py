"""Writing a surface in the patient frame, with that frame declared."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import BinaryIO

import numpy as np

from ...model.errors import InputError
from ...model.surface import Surface
from ...runtime.files import replacing
from .stl import STL_FACET, STL_HEADER_BYTES

# 3D Slicer reads the first of these.
_DECLARATION = "SPACE=LPS UNITS=mm"


def write_mesh(path: Path, surface: Surface, notes: Sequence[str] = ()) -> None:
    """The ending picks the format. STL has room for only the first 60 characters of notes."""
    path = Path(path)
    writer = _WRITERS.get(path.suffix.lower())
    if writer is None:
        raise InputError("A surface cannot have this ending.", f"Use {', '.join(_WRITERS)}.", path)
    if writer is _write_stl and surface.is_cloud:
        raise InputError("STL cannot hold a point cloud.", "Use .ply.", path)
    # That data is synthetic is the note that must never be cut off.
    lines = sorted((" ".join(note.split()) for note in notes), key=lambda n: n != "synthetic")
    with replacing(path) as scratch, scratch.open("wb") as file:
        writer(file, surface, lines)


def _write_ply(file: BinaryIO, surface: Surface, notes: list[str]) -> None:
    channels = () if surface.colours is None else ("red", "green", "blue")
    header = [
        "ply",
        "format binary_little_endian 1.0",
        *(f"comment {line}" for line in (_DECLARATION, *notes)),
        f"element vertex {len(surface.vertices)}",
        *(f"property float {axis}" for axis in "xyz"),
        *(f"property uchar {channel}" for channel in channels),
        f"element face {len(surface.faces)}",
        "property list uchar int vertex_indices",
        "end_header\n",
    ]
    points = np.empty(len(surface.vertices), [("at", "<f4", 3), ("colour", "u1", (len(channels),))])
    points["at"], points["colour"] = surface.vertices, surface.colours if channels else 0
    faces = np.empty(len(surface.faces), [("count", "u1"), ("corners", "<i4", 3)])
    faces["count"], faces["corners"] = 3, surface.faces
    file.write("\n".join(header).encode())
    file.write(points.tobytes())
    file.write(faces.tobytes())


def _write_stl(file: BinaryIO, surface: Surface, notes: list[str]) -> None:
    file.write(" ".join([_DECLARATION, *notes]).encode().ljust(STL_HEADER_BYTES)[:STL_HEADER_BYTES])
    file.write(len(surface.faces).to_bytes(4, "little"))
    # In blocks, since one copy of all facets would hold up the window.
    for faces in np.array_split(surface.faces, len(surface.faces) // 50_000 + 1):
        corners = surface.vertices[faces]
        normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        facets = np.zeros(len(corners), STL_FACET)
        facets["corners"] = corners
        facets["normal"] = normals / np.linalg.norm(normals, axis=1, keepdims=True).clip(1e-30)
        file.write(facets.tobytes())


def _write_obj(file: BinaryIO, surface: Surface, notes: list[str]) -> None:
    # The count, worded as MeshLab does, lets a reader see that a copy was cut short.
    for line in (_DECLARATION, *notes, f"Faces: {len(surface.faces)}"):
        file.write(f"# {line}\n".encode())
    for form, rows in (
        (b"v %.4f %.4f %.4f\n", surface.vertices),
        (b"f %d %d %d\n", surface.faces + 1),
    ):
        for part in np.array_split(rows, len(rows) // 10_000 + 1):
            file.write(form * len(part) % tuple(part.ravel().tolist()))


def _write_vtp(file: BinaryIO, surface: Surface, notes: list[str]) -> None:
    import pyvista
    from vtkmodules.vtkIOXML import vtkXMLPolyDataWriter

    mesh = (
        pyvista.PolyData(surface.vertices)
        if surface.is_cloud
        else pyvista.PolyData.from_regular_faces(surface.vertices, surface.faces)
    )
    mesh.field_data["SPACE"], mesh.field_data["UNITS"] = ["LPS"], ["mm"]
    if notes:
        mesh.field_data["notes"] = [note.encode("ascii", "replace").decode() for note in notes]
    writer = vtkXMLPolyDataWriter()
    writer.SetInputData(mesh)
    # By name, as copying its whole text into Python would hold up the window.
    writer.SetFileName(file.name)
    if not writer.Write() or writer.GetErrorCode():
        raise OSError("VTK could not finish it")


_WRITERS: dict[str, Callable[[BinaryIO, Surface, list[str]], None]] = {
    ".ply": _write_ply,
    ".stl": _write_stl,
    ".obj": _write_obj,
    ".vtp": _write_vtp,
}
