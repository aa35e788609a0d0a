"""A cohort as a table with a row for each patient, which names their files."""

import os
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path, PureWindowsPath

from ..io.tables.cells import folded, is_missing, is_summary
from ..io.tables.headers import ID_NAMES, column_named, file_column
from ..io.tables.table import RawTable
from ..model.errors import InputError
from ..model.stages import stage_days, stage_key
from .attributes import add_attributes
from .inspection import VisitFiles
from .listing import Entry, Listing, refuse_too_many
from .options import ImportOptions
from .problems import ImportProblem


def list_manifest(table: RawTable, options: ImportOptions) -> Listing:
    """The patients of a table with a row for each, and the files that it names."""
    id_column = column_named(table.header, ID_NAMES)
    if id_column is None:
        raise InputError("It has no id column.", "Add one, named id.", table.path)
    refuse_too_many(len(set(table.coded(id_column)[0]) - {""}), table.path)
    rows = {index: table.row(index) for index in range(len(table)) if not table.is_filler(index)}
    if not rows:
        raise InputError("It lists no patients.", "Add a row for each.", table.path)
    name = table.path.resolve().parent.name if is_default_name(table.path) else table.path.stem
    declared = table.declared()
    listing = Listing("manifest", name, synthetic=declared.synthetic, declared=declared)
    file_columns = _file_columns(table, list(rows.values()), options)
    locate = _locator(table.path.parent)
    paths = {
        index: {
            column: locate(row[place])
            for column, place in file_columns.items()
            if not is_missing(row[place])
        }
        for index, row in rows.items()
    }
    listing.files = [path for named in paths.values() for path in named.values()]
    labels = listing.add_stages([stage for stage, _ in file_columns], options)

    entries: dict[str, Entry] = {}
    kept_rows = []
    for index, row in rows.items():
        case_id, line = row[id_column], table.line(index)
        if row[-1]:
            raise InputError(
                f"{line} has more cells than there are columns.",
                "Put quotation marks around a cell that holds the separator.",
                table.path,
            )
        if not case_id or (is_summary(case_id) and not paths[index]):
            if paths[index]:
                raise InputError(f"{line} has no id.", "Give the patient one.", table.path)
        elif case_id in entries:
            cause, cure = f"{line} repeats this ID.", "Give each row its own."
            entries[case_id].problems.append(ImportProblem("duplicate", cause, cure, table.path))
        else:
            entry = entries[case_id] = Entry(case_id)
            kept_rows.append(row)
            for stage, label in labels.items():
                files = [paths[index].get((stage, role)) for role in ("curve", "surface")]
                if any(files):
                    entry.files[label] = VisitFiles(*files)
    listing.entries = list(entries.values())

    columns = [
        (name, [row[place] for row in kept_rows])
        for place, name in enumerate(table.header)
        if place not in (id_column, *file_columns.values())
    ]
    add_attributes(listing, columns, options)
    return listing


def is_default_name(path: Path) -> bool:
    return path.stem.casefold() == "cohort"


def _file_columns(
    table: RawTable, rows: list[list[str]], options: ImportOptions
) -> dict[tuple[str, str], int]:
    """The place of each (stage, role). `curve_type` and `major_curve` hold no file names."""
    columns: dict[tuple[str, str], int] = {}
    spellings: dict[str, str] = {}
    sure = set(map(stage_key, ("pre", "post", *options.known_stages)))
    for place, name in enumerate(table.header):
        if (found := file_column(name)) is None:
            continue
        stage, role = found
        cells = [row[place] for row in rows if not is_missing(row[place])]
        if (
            stage_key(stage) in sure
            or any(re.search(r'[^\\/]\.[^\W\d_]+"?$', cell) for cell in cells[:100])
            # A follow-up that nobody has had yet.
            or (not cells and stage_days(stage) is not None)
        ):
            column = spellings.setdefault(stage_key(stage), stage), role
            if column in columns:
                raise InputError(
                    f"The columns {table.header[columns[column]]} and {name} mean the same.",
                    "Keep one of them.",
                    table.path,
                )
            columns[column] = place
    return columns


def _locator(folder: Path) -> Callable[[str], Path]:
    """Finds the file that a cell names, as the computer on which it was typed would have."""

    @cache
    def contents(parent: Path) -> dict[str, Path]:
        try:
            return {folded(child.name): child for child in parent.iterdir()}
        except OSError:
            return {}

    def follow(parts: tuple[str, ...]) -> Path | None:
        path: Path | None = folder
        for part in parts:
            if path is not None:
                path = path / part if part == ".." else contents(path).get(folded(part))
        return path

    def locate(cell: str) -> Path:
        # Explorer's "Copy as path" adds the quotation marks.
        written = PureWindowsPath(cell.strip('"'))
        path = folder / written.as_posix()
        # Even asking whether a network path exists would connect to its host.
        if written.drive.startswith("\\\\") and written.drive != folder.resolve().drive:
            path = folder.joinpath(*written.parts[1:])
        if os.path.exists(path):  # noqa: PTH110, as Path.exists raises on an overlong name
            return path
        if not written.anchor:
            return follow(written.parts) or path
        # A path from another computer: its longest tail that lies beside the manifest.
        tails = (written.parts[start:] for start in range(1, len(written.parts)))
        return next((found for tail in tails if (found := follow(tail))), path)

    return locate
