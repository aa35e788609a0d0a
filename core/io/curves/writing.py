"""Curves as CSV or as 3D Slicer markups, each declaring its frame."""

import json
import re
import zlib
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from ...model.arrays import Floats
from ...model.errors import Cure, InputError, Option
from ...model.frame import MM_PER_UNIT, Frame
from ...runtime.files import replacing
from ..declarations import comment_lines, stance_notes

WRITTEN_SUFFIXES = (".csv", ".json", ".fcsv")

# Tells a curve as it was written from one that somebody has corrected since.
_BLANK_CHECKSUM = "checksum: 00000000"
_CHECKSUM = re.compile(rb"checksum: [0-9a-f]{8}")
_PATIENT_FRAME = Frame()
_MARKUPS_SCHEMA = (
    "https://raw.githubusercontent.com/slicer/slicer/master/Modules/Loadable/Markups/"
    "Resources/Schema/markups-schema-v1.0.3.json#"
)


def write_curve(
    path: Path,
    points: Floats,
    *,
    frame: Frame = _PATIENT_FRAME,
    radius: Floats | None = None,
    notes: Sequence[str] = (),
) -> None:
    """Write `points` and `radius`, which are already in `frame`, in the format of the ending.

    Slicer knows only LPS and RAS in mm, so its formats get any other frame as LPS mm.
    """
    suffix = path.suffix.lower()
    if suffix not in WRITTEN_SUFFIXES:
        raise InputError(
            "A curve cannot be written with this ending.", "Use .csv, .mrk.json or .fcsv.", path
        )
    notes = [*stance_notes(frame), *notes, _BLANK_CHECKSUM]
    if suffix == ".csv":
        text = _csv(points, frame, radius, notes)
    else:
        slicer = Frame("RAS" if frame.axes == "RAS" else "LPS", "mm", frame.yaw, frame.tilt)
        placed = slicer.from_patient(frame.to_patient(points)).round(6) + 0.0
        remarks = [""] * len(points)
        if radius is not None:
            remarks = [f"radius {value * MM_PER_UNIT[frame.units]:.2f} mm" for value in radius]
        write = _markups if suffix == ".json" else _fiducials
        text = write(placed, slicer.axes, remarks, notes)
    with replacing(path) as scratch:
        scratch.write_bytes(_with_checksum(text.encode()))


def is_written_here(path: Path) -> bool:
    """Whether a file is just as `write_curve` left it, so that replacing it loses no edit."""
    content = path.read_bytes()
    blank, found = _CHECKSUM.subn(_BLANK_CHECKSUM.encode(), content, count=1)
    return bool(found) and _with_checksum(blank) == content


def refuse_edited(paths: Iterable[Path], *, only_proven: bool = False) -> None:
    """Raise if one of these files holds a curve that somebody drew or corrected.

    With `only_proven`, a file that has no checksum note passes, as version 0.1 wrote none.
    """
    for path in paths:
        if not path.is_file() or (only_proven and not _CHECKSUM.search(path.read_bytes())):
            continue
        if path.stat().st_size and not is_written_here(path):
            raise InputError(
                "This file was edited or made elsewhere, and would be lost.",
                Cure("Choose another output, or add ", Option("replace"), "."),
                path,
            )


def _with_checksum(content: bytes) -> bytes:
    return content.replace(_BLANK_CHECKSUM.encode(), b"checksum: %08x" % zlib.crc32(content), 1)


def _csv(points: Floats, frame: Frame, radius: Floats | None, notes: Sequence[str]) -> str:
    header, rows = "x,y,z", np.asarray(points)
    if radius is not None:
        header, rows = "x,y,z,radius", np.column_stack([points, radius])
    digits = 6 if frame.units == "mm" else 9
    lines = (
        ",".join(f"{value:.{digits}f}" for value in row)
        for row in (rows.round(digits) + 0.0).tolist()
    )
    declaration = comment_lines([f"axes: {frame.axes}", f"units: {frame.units}", *notes])
    return declaration + "\n".join([header, *lines, ""])


def _markups(points: Floats, axes: str, remarks: list[str], notes: Sequence[str]) -> str:
    control_points = [
        {
            "id": str(place),
            "label": str(place),
            "description": remark,
            "position": position,
            "positionStatus": "defined",
        }
        for place, (position, remark) in enumerate(zip(points.tolist(), remarks, strict=True), 1)
    ]
    markup = {
        "type": "Curve",
        "coordinateSystem": axes,
        "coordinateUnits": "mm",
        "description": "\n".join(notes),
        "controlPoints": control_points,
    }
    return json.dumps({"@schema": _MARKUPS_SCHEMA, "markups": [markup]}, indent=2) + "\n"


def _fiducials(points: Floats, axes: str, remarks: list[str], notes: Sequence[str]) -> str:
    head = [
        "Markups fiducial file version = 4.11",
        f"CoordinateSystem = {axes}",
        "columns = id,x,y,z,ow,ox,oy,oz,vis,sel,lock,label,desc,associatedNodeID",
    ]
    rows = (
        f"{place},{x},{y},{z},0,0,0,1,1,1,0,{place},{remark},\n"
        for place, ((x, y, z), remark) in enumerate(zip(points.tolist(), remarks, strict=True), 1)
    )
    return comment_lines([*head, *notes]) + "".join(rows)
