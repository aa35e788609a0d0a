"""From a command's arguments to a study."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from backvalley.core.io.options import ImportOptions, parse_stages
from backvalley.core.model.cohort import Cohort
from backvalley.core.model.files import refuse_collisions
from backvalley.core.study.opening import DEMO, is_study_file, open_with_files
from backvalley.core.study.study import Study

from .console import err, progress_bar


def open_for(
    source: str,
    units: str | None = None,
    axes: str | None = None,
    stages: str | None = None,
    keep_columns: Sequence[str] | None = None,
    leave_out: Sequence[str] | None = None,
    outputs: Iterable[Path] = (),
) -> Study:
    """Open SOURCE, and refuse at once if one of `outputs` would overwrite any of its files."""
    options = ImportOptions(
        units, axes, parse_stages(stages), tuple(keep_columns or ()), tuple(leave_out or ())
    )
    with progress_bar() as progress:
        opened = open_with_files(source, options, progress)
    refuse_collisions(outputs, opened.files)
    return opened.study


def open_beside(
    source: str,
    units: str | None,
    axes: str | None,
    stages: str | None,
    keep_columns: Sequence[str] | None,
    outputs: Iterable[Path],
) -> Cohort:
    """A second cohort, whose files are described by the same options as the first's."""
    if source == DEMO or is_study_file(source):
        return open_for(source, outputs=outputs).cohort
    return open_for(source, units, axes, stages, keep_columns, outputs=outputs).cohort


def with_choices(
    study: Study, methods: str | None = None, inputs: str | None = None, **settings: object
) -> Study:
    """What was not given on the command line stays as the study has it."""
    if inputs is not None:
        settings["attributes"] = split(inputs)
    study = study.with_settings(**{name: v for name, v in settings.items() if v is not None})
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
