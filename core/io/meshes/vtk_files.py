"""VTP and legacy VTK, read by VTK in a child process, where a crash ends nothing else."""

import re
import threading
from concurrent.futures import BrokenExecutor
from pathlib import Path
from typing import Any

import numpy as np

from ...model.errors import InputError
from ...runtime.pool import ProcessPool
from .parsing import RawMesh, damaged, refuse_too_many, strip_triangles, triangles

# Kept between files, as starting it costs more than reading one.
_POOL = ProcessPool(idle_seconds=10, most=1, quiet=True)
# One file at a time, so that a crash is blamed on the file that caused it.
_turn = threading.Lock()


def read_vtk(path: Path) -> RawMesh:
    with path.open("rb") as file:
        head = file.read(4096)
    for count in re.findall(rb'NumberOfPolys="\s*(\d+)', head):
        refuse_too_many(int(count))
    for count in re.findall(rb'(?:NumberOfPoints="|\nPOINTS)\s*(\d+)', head):
        refuse_too_many(int(count), "points")
    with _turn:
        try:
            return _POOL.submit(_read, path.resolve()).result()
        except BrokenExecutor:
            raise damaged("VTK cannot read it") from None


def _read(path: Path) -> RawMesh:
    from vtkmodules.util.numpy_support import vtk_to_numpy
    from vtkmodules.vtkCommonCore import vtkOutputWindow, vtkStringOutputWindow
    from vtkmodules.vtkIOLegacy import vtkDataSetReader
    from vtkmodules.vtkIOXML import vtkXMLPolyDataReader

    # The readers raise nothing: they report here, and return what they have.
    complaints = vtkStringOutputWindow()
    vtkOutputWindow.SetInstance(complaints)
    is_xml = path.suffix.lower() == ".vtp"
    reader = vtkXMLPolyDataReader() if is_xml else vtkDataSetReader()
    reader.SetFileName(str(path))
    reader.Update()
    data = reader.GetOutput()
    if complaints.GetOutput() or data is None:
        raise damaged("it is cut short, or is not a VTK surface")
    if data.IsA("vtkUnstructuredGrid"):
        from vtkmodules.vtkFiltersGeometry import vtkGeometryFilter

        data = vtkGeometryFilter().execute(data)
    if not data.IsA("vtkPolyData"):
        raise InputError("This is a volume, not a surface.", "Export the skin as a surface.")
    if not data.GetNumberOfPoints():
        return RawMesh(np.empty((0, 3)))

    def cells(array: Any) -> tuple[Any, Any]:
        return vtk_to_numpy(array.GetConnectivityArray()), vtk_to_numpy(array.GetOffsetsArray())

    corners, offsets = cells(data.GetPolys())
    faces = [triangles(corners, np.diff(offsets))]
    corners, offsets = cells(data.GetStrips())
    faces.append(strip_triangles(np.insert(corners, offsets[1:-1], -1)))
    corners, offsets = cells(data.GetLines())
    return RawMesh(
        vtk_to_numpy(data.GetPoints().GetData()),
        # Half the bytes to hand over, which holds up the window.
        np.concatenate(faces).clip(-1, 2**31 - 1).astype(np.int32),
        "\n".join([*_text_fields(data), "" if is_xml else reader.GetHeader() or ""]),
        tuple(np.split(corners, offsets[1:-1])) if len(corners) else (),
    )


def _text_fields(data: Any) -> list[str]:
    """3D Slicer declares a VTP's axes in a text array named SPACE."""
    fields = data.GetFieldData()
    arrays = [fields.GetAbstractArray(index) for index in range(fields.GetNumberOfArrays())]
    return [
        f"{array.GetName()}={array.GetValue(index)}"
        for array in arrays
        if array.IsA("vtkStringArray")
        for index in range(array.GetNumberOfValues())
    ]
