"""From a command's arguments to a study."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

from backvalley.core.evaluation.folds import MIN_PATIENTS
from backvalley.core.model.cohort import CHECK_OR_ACCEPT, Cohort
from backvalley.core.model.errors import InputError
from backvalley.core.runtime.files import refuse_collisions
from backvalley.core.study.opening import DEMO, is_study_file, open_with_files
from backvalley.core.study.study import Study

from .console import err, progress_bar, worded
from .options import Reading, Training


def open_for(source: str, reading: Reading, outputs: Sequence[Path] = ()) -> Study:
    """Open SOURCE, and refuse at once if one of `outputs` would overwrite its files or a study."""
    with progress_bar() as progress:
        opened = open_with_files(source, reading.import_options(), progress)
    refuse_collisions(outputs, opened.files)
    for output in filter(is_study_file, outputs):
        raise InputError("Only a study's name ends in .backvalley.", "Rename the output.", output)
    return opened.study


def open_beside(source: str, reading: Reading, outputs: Sequence[Path]) -> Cohort:
    """A second cohort, whose files are described by the same options as the first's."""
    settled = source == DEMO or is_study_file(source)
    return open_for(
        source,
        Reading(accept_unsure=reading.accept_unsure)
        if settled
        else replace(reading, leave_out=None),
        outputs,
    ).cohort


def with_choices(study: Study, training: Training, methods: str | None = None) -> Study:
    """What was not given on the command line stays as the study has it."""
    if study.cohort.waiting_note and len(study.cohort.training) < MIN_PATIENTS:
        cause = f"Too few patients can be learned from. {study.cohort.waiting_note}"
        raise InputError(cause, CHECK_OR_ACCEPT)
    settings = {name: value for name, value in asdict(training).items() if value is not None}
    if training.attributes is not None:
        settings["attributes"] = split(training.attributes)
    study = study.with_settings(**settings)
    return study if methods is None else study.with_only(split(methods))


def split(text: str) -> list[str]:
    return [part.strip() for part in text.split(",") if part.strip()]


def state_assumptions(study: Study, prefix: str = "") -> None:
    """On standard error, once the command has worked: a failure prints one message only."""
    cohort = study.cohort
    excluded = [(c.id, c.exclusion) for c in cohort.cases if c.exclusion]
    absent = [*((each.id, each.reason) for each in cohort.left_out), *excluded]
    for line in (*cohort.assumptions, *(f"Left out {name}: {why}" for name, why in absent)):
        err.print(prefix + line)
    if cohort.waiting_note:
        err.print(f"{prefix}{cohort.waiting_note} {worded(CHECK_OR_ACCEPT)}")
