"""What `predict` writes and prints for each patient."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from backvalley.core.importing.imported import ImportedVisit
from backvalley.core.io.curves.writing import write_curve
from backvalley.core.io.declarations import UNCONFIRMED_NOTE
from backvalley.core.io.meshes.writing import write_mesh
from backvalley.core.io.tables.cells import number
from backvalley.core.model.cohort import Attribute, Case
from backvalley.core.model.errors import InputError
from backvalley.core.model.frame import Frame
from backvalley.core.model.prediction import Prediction
from backvalley.core.model.table import Table
from backvalley.core.study.forecaster import Forecaster
from backvalley.core.study.measure_sheet import measure_sheet
from backvalley.core.study.predicted_surface import predicted_surface
from backvalley.core.study.repeat_scans import limits_source
from backvalley.core.study.study import Study

from .console import out, print_table


def output_path(file: Path, folder: Path) -> Path:
    stem = file.stem[:-4] if file.name.lower().endswith(".mrk.json") else file.stem
    return folder / f"{stem}_predicted.csv"


def parse_attributes(pairs: Sequence[str], study: Study) -> dict[str, Attribute]:
    attributes: dict[str, Attribute] = {}
    for pair in pairs:
        name, equals, text = (part.strip() for part in pair.partition("="))
        if not equals or name not in study.settings.attributes:
            known = ", ".join(study.settings.attributes) or "none: name them with --inputs"
            raise InputError(f"'{pair}' sets none of the inputs.", f"The inputs are {known}.")
        if any(isinstance(value, str) for value in study.dataset.attributes[name]):
            attributes[name] = text
        elif np.isfinite(number(text)):
            attributes[name] = number(text)
        else:
            raise InputError(f"'{name}' must be a number, not '{text}'.", "Write it as in 14.5.")
    return attributes


def deliver(
    forecaster: Forecaster, reading: ImportedVisit, case: Case, prediction: Prediction, output: Path
) -> None:
    tube = f"radius: the {prediction.coverage:.0%} whole-curve tube"
    marks = {
        "synthetic": reading.synthetic or forecaster.study.cohort.synthetic,
        UNCONFIRMED_NOTE: not case.before.confirmed,
        "outlier: this back is unlike those in the cohort, so the tube may not hold": (
            prediction.unusual
        ),
        "held out: this patient is in the cohort, and was left out of the fit": prediction.held_out,
        tube: prediction.radius is not None,
    }
    notes = [
        f"predicted by {prediction.method}, for research only",
        *(mark for mark, applies in marks.items() if applies),
        *prediction.notes,
    ]
    # Turned as the patient stood, so that it starts at the input's L5 and lies over the input.
    frame = Frame(yaw=reading.frame.yaw, tilt=reading.frame.tilt)
    points = frame.from_patient(prediction.curve.points)
    radius = np.full(len(points), np.nan) if prediction.radius is None else prediction.radius
    write_curve(output, points, frame=frame, radius=radius, notes=notes)
    out.print(output, style="bold")
    if case.before.surface:
        back = predicted_surface(case, prediction).transformed(np.linalg.inv(frame.matrix))
        own = [note for note in notes if note != tube]
        write_mesh(output.with_suffix(".ply"), back, [*own, "an illustration, not a scan"])
        out.print(output.with_suffix(".ply"), style="bold")
    for line in (*reading.assumptions, *notes):
        out.print(f"  {line}")
    sheet = measure_sheet(forecaster, case, prediction)
    shown = [row for row in sheet if row.measure.repeatable]
    rows = [
        [row.measure.label, *row.words[:3], "none detectable" * row.unchanged[1]] for row in shown
    ]
    rough = (row for row in sheet if not row.measure.repeatable)
    rows += [[row.measure.label, *row.words[:3], "repeats poorly"] for row in rough]
    stage = forecaster.study.cohort.stages[0]
    print_table(Table(["", stage, "predicted", f"{prediction.coverage:.0%} range", "change"], rows))
    source = limits_source(row.measure for row in shown)
    out.print(f"A change is not detectable if a second scan might differ as much, by {source}.")
    for note in dict.fromkeys(filter(None, (row.note for row in sheet))):
        out.print(note)
