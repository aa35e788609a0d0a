"""3D Slicer's markups: `.mrk.json`, and `.fcsv` of every age."""

import csv
import json
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ...model.errors import InputError
from ...model.frame import Frame
from ..declarations import declared_in
from ..tables.cells import number
from ..text import read_text
from ..words import unit_named
from .raw import CurveFile, RawCurve

_SAVE_AGAIN = "Save it again from 3D Slicer."
_SYSTEMS = {"0": "RAS", "RAS": "RAS", "1": "LPS", "LPS": "LPS"}
_COLUMNS = "id,x,y,z,ow,ox,oy,oz,vis,sel,lock,label,desc,associatedNodeID"
# An unplaced point keeps its old coordinates. Only a 15th field, which no header names, tells.
_UNPLACED = ("0", "1", "3")


def read_markups(path: Path) -> CurveFile:
    text = read_text(path)
    try:
        markups = [markup for markup in json.loads(text)["markups"] if markup.get("controlPoints")]
        # A scene's ruler or plane may be saved beside the curve.
        curves = [markup for markup in markups if markup.get("type") == "Curve"] or markups
        return CurveFile("3D Slicer markups", [_markup(markup) for markup in curves])
    except json.JSONDecodeError as error:
        raise InputError(f"Its JSON breaks at line {error.lineno}.", _SAVE_AGAIN) from error
    except InputError:
        raise
    except (LookupError, TypeError, AttributeError, ValueError, RecursionError) as error:
        raise InputError("It is not a 3D Slicer markups file.", _SAVE_AGAIN) from error


def _markup(markup: dict[str, Any]) -> RawCurve:
    placed = [
        point
        for point in markup["controlPoints"]
        if point.get("positionStatus") not in ("undefined", "preview", "missing")
    ]
    units = markup.get("coordinateUnits", "mm")
    # Units may also be a coded term: [code, scheme, meaning].
    units = units if isinstance(units, str) else units[0]
    frame = Frame(_system(markup.get("coordinateSystem", "LPS")), unit_named(units) or units)
    notes = declared_in([markup.get("description", "")])
    return RawCurve.labelled(
        np.array([point["position"] for point in placed], dtype=float).reshape(len(placed), 3),
        replace(notes, axes=frame.axes, units=frame.units),
        [str(point.get("label", "")) for point in placed],
    )


def read_fiducials(path: Path) -> CurveFile:
    text = read_text(path)
    # Some files have a stray carriage return inside each row.
    lines = text.replace("\r", "").split("\n") if "\n" in text.strip() else text.split("\r")
    comments = [line for line in lines if line.lstrip().startswith("#")]
    settings = {
        found[1].lower(): found[2].strip(" ,")
        for line in comments
        if (found := re.match(r"\s*#\s*(\w+)\s*=(.*)", line))
    }
    names = [name.strip().lower() for name in settings.get("columns", _COLUMNS).split(",")]
    if not {"x", "y", "z"} <= set(names):
        raise InputError("Its list of columns has no x, y and z.", _SAVE_AGAIN)
    points, labels = [], []
    for place, line in enumerate(lines, 1):
        if line.strip(" \t\n,") and not line.lstrip().startswith("#"):
            row = next(csv.reader([line[:100_000]]))
            if len(row) > 14 and row[14].strip() in _UNPLACED:
                continue
            cells = dict(zip(names, row, strict=False))
            labels.append(cells.get("label", row[0]))
            points.append([number(cells.get(axis, "")) for axis in "xyz"])
            if np.isnan(points[-1]).any():
                raise InputError(f"Line {place} has no numbers for x, y and z.", _SAVE_AGAIN)
    # Slicer wrote RAS before it began to say so.
    axes = _system(settings.get("coordinatesystem", "RAS"))
    declared = replace(declared_in(comments), axes=axes, units="mm")
    return CurveFile(
        "3D Slicer fiducials", [RawCurve.labelled(np.reshape(points, (-1, 3)), declared, labels)]
    )


def _system(name: object) -> str:
    if (axes := _SYSTEMS.get(str(name).strip().upper())) is None:
        raise InputError(f"Its coordinate system, '{name}', is neither LPS nor RAS.", _SAVE_AGAIN)
    return axes
