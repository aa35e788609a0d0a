"""`backvalley predict`: new patients' curves after surgery."""

import dataclasses
from pathlib import Path
from typing import Annotated

import typer

from . import options


def run(
    source: options.Source,
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Curves or scans.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write the predictions.")],
    training: options.Training,
    reading: options.Reading,
    method: Annotated[str, typer.Option(help="A method, with any settings.")] = "kriging",
    attribute: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", help="The FILEs' value of an input. May be repeated."),
    ] = None,
    patient: Annotated[
        str,
        typer.Option(metavar="ID", help="The FILEs show this member: learn from the others only."),
    ] = "",
    source_units: Annotated[str | None, typer.Option(help="As --units, for SOURCE.")] = None,
    source_axes: Annotated[str | None, typer.Option(help="As --axes, for SOURCE.")] = None,
    source_tilt: Annotated[str | None, typer.Option(help="As --tilt, for SOURCE.")] = None,
    replace: options.Replace = False,
) -> None:
    """Predict each FILE's curve, measures and back. --units, --axes, --tilt describe FILEs."""
    from backvalley.core.importing.visits import is_scan, read_visit
    from backvalley.core.io.curves.writing import refuse_edited
    from backvalley.core.model.cohort import Case
    from backvalley.core.model.errors import Cure, InputError
    from backvalley.core.runtime.files import refuse_collisions
    from backvalley.core.study.forecaster import Forecaster
    from backvalley.core.study.opening import is_study_file
    from backvalley.core.study.running import train
    from backvalley.core.study.study import Study

    from . import predictions
    from .console import progress_bar, worded
    from .source import open_for, state_assumptions, with_choices

    outputs = [predictions.output_path(file, out) for file in files]
    scans = (output for output, file in zip(outputs, files, strict=True) if is_scan(file))
    written = [*outputs, *(output.with_suffix(".ply") for output in scans)]
    refuse_collisions(written, files)
    refuse_edited(() if replace else outputs, only_proven=True)
    of_source = dataclasses.replace(reading, units=source_units, axes=source_axes, tilt=source_tilt)

    def open_source() -> Study:
        try:
            return open_for(source, of_source, written)
        except InputError as error:
            raise InputError(error.cause, worded(error.cure, "source-"), error.file) from error

    # A saved study knows the scanner's tilt. A cohort is slow to read, so the files come first.
    study = open_source() if is_study_file(source) else None
    of_files = reading.import_options()
    tilt = of_files.tilt or (study.cohort.tilt if study else options.angles(source_tilt))
    visits = [read_visit(file, dataclasses.replace(of_files, tilt=tilt)) for file in files]
    for file, read in zip(files, visits, strict=True):
        if waiting := read.visit.refusal():
            given = Cure(waiting.cure, " Or give `extract` its ends, and predict from that curve.")
            raise InputError(waiting.cause, given, file)
    study = with_choices(study or open_source(), training).with_only([method])
    attributes = predictions.parse_attributes(attribute or [], study)
    person = (study.cohort[patient].patient or patient) if patient else ""
    with progress_bar() as progress:
        scanned = any(read.visit.surface for read in visits)
        forecaster = Forecaster(train(study, progress, surfaces=scanned))
    # By its whole path, a file is never taken for the cohort member whose ID it happens to bear.
    cases = [
        Case(str(file.resolve()), read.visit, attributes=attributes, patient=person)
        for file, read in zip(files, visits, strict=True)
    ]
    predicted = [forecaster.predict(case) for case in cases]
    for read, case, prediction, output in zip(visits, cases, predicted, outputs, strict=True):
        predictions.deliver(forecaster, read, case, prediction, output)
    state_assumptions(study, "Cohort: ")
