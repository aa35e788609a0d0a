"""From what a user names (new files or a spreadsheet) to a preview of a study's update."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from ..evaluation.dataset import require_kind
from ..importing.attributes import add_attributes
from ..importing.inspection import VisitFiles
from ..importing.listing import Entry, Listing, refuse_too_many
from ..importing.options import ImportOptions
from ..importing.sources import inspect_source, is_cohort
from ..io.tables.cells import is_summary
from ..io.tables.headers import ID_NAMES, column_named, coordinates_in, file_column
from ..io.tables.table import TABLE_SUFFIXES, read_table
from ..io.text import MAX_TABLE_BYTES
from ..model.cohort import Cohort, Patient
from ..model.errors import InputError
from ..model.stages import stage_days, stage_key
from ..runtime.progress import Progress, silent
from .hand_edits import Field, fields_of
from .opening import DEMO, is_study_file, open_source
from .study import Study
from .updating import Update, compare_cohort, compare_sheet


def preview_update(
    study: Study, source: Cohort | Path | str, progress: Progress = silent, **options: Any
) -> Update:
    """What `source` would change in `study`. The result's `apply()` gives the new study.

    `source` is a cohort, anything that `load_cohort` reads, a folder of later visits alone, or a
    spreadsheet with an id column. The keywords are those of `load_cohort`.
    """
    require_kind(study, Study, "load_study gives one")
    if isinstance(source, Cohort):
        return compare_cohort(study, source)
    given, path = ImportOptions(**options), Path(source)
    if source == DEMO or is_study_file(source):
        return compare_cohort(study, open_source(source, given, progress).cohort)
    if path.suffix.lower() in TABLE_SUFFIXES and not is_cohort(path):
        return preview_sheet(study, path, given)
    inspection = inspect_source(path, replace(given, joins=study.cohort), progress)
    # Those who were left out at the first import need not be named again.
    known = {each.id for each in study.cohort.left_out if not each.stage}
    problems = tuple(p for p in inspection.problems if not (p.blocks and p.case_id in known))
    return compare_cohort(study, replace(inspection, problems=problems).require_cohort())


def preview_sheet(study: Study, path: Path, options: ImportOptions) -> Update:
    """From a table with a row for each patient. Any files that it names are not read."""
    table = read_table(path, MAX_TABLE_BYTES, lambda row: column_named(row, ID_NAMES) is not None)
    id_column = column_named(table.header, ID_NAMES)
    if id_column is None or coordinates_in(table.header):
        raise InputError(
            "This is not a spreadsheet of patients.",
            "Give one with a column named id and a row for each patient, or a folder of visits.",
            path,
        )
    refuse_too_many(len(set(table.coded(id_column)[0])), path)
    rows: dict[str, list[str]] = {}
    for index in range(len(table)):
        row = table.row(index)
        name = row[id_column]
        if not name or table.is_filler(index) or is_summary(name) or name in options.leave_out:
            continue
        if name in rows or row[-1]:
            fault = "repeats an ID" if name in rows else "has more cells than there are columns"
            raise InputError(f"{table.line(index)} {fault}.", "Correct that row.", path)
        rows[name] = row
    if not rows:
        raise InputError("It lists no patients.", "Add a row for each.", path)

    stages = study.cohort.all_stages
    keys, files = set(map(stage_key, stages)), dict.fromkeys(stages, VisitFiles())
    listing = Listing("sheet", path.stem, [Entry(name, files) for name in rows])
    listing.stages = {stage: stage for stage in stages}
    columns = [
        (title, [row[place] for row in rows.values()])
        for place, title in enumerate(table.header)
        if place != id_column
        and not ((n := file_column(title)) and (stage_key(n[0]) in keys or stage_days(n[0])))
    ]
    add_attributes(listing, columns, replace(options, joins=study.cohort))

    def fields(entry: Entry) -> dict[Field, Any]:
        own = Patient(entry.id, {}, entry.attributes, entry.patient, entry.exclusion, entry.surgery)
        return fields_of(own) | {("date", stage): day for stage, day in entry.dates.items()}

    notes = [*listing.assumptions, *(problem.cause for problem in listing.problems)]
    notes += [f"{each.id}: {p.cause}" for each in listing.entries for p in each.problems]
    return compare_sheet(study, {each.id: fields(each) for each in listing.entries}, notes)
