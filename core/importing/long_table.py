"""A cohort in one table, with a row for each point: id, stage, x, y, z."""

from itertools import pairwise

import numpy as np

from ..io.curves.reading import curve_maker
from ..io.tables.cells import folded, is_missing
from ..io.tables.headers import ID_NAMES, STAGE_NAMES, column_named
from ..io.tables.points import Points, read_points
from ..io.tables.table import RawTable
from ..io.words import listed, stage_key
from ..model.arrays import Bools, Ints
from ..model.errors import InputError
from .attributes import add_attributes
from .inspection import VisitFiles
from .listing import Entry, Listing, refuse_too_many
from .options import ImportOptions
from .placing import FEWEST_POINTS
from .problems import ImportProblem


def is_long_table(table: RawTable) -> bool:
    return all(column_named(table.header, names) is not None for names in (ID_NAMES, STAGE_NAMES))


def list_long_table(table: RawTable, options: ImportOptions) -> Listing:
    """The table's patients, each with attributes and curves in the table's own frame."""
    id_column = column_named(table.header, ID_NAMES)
    stage_column = column_named(table.header, STAGE_NAMES)
    if id_column is None or stage_column is None:
        raise InputError(
            f"It has no {'id' if id_column is None else 'stage'} column, so it is not a cohort.",
            "A long table needs the columns id, stage, x, y, z.",
            table.path,
        )
    ids, id_codes = table.coded(id_column)
    points = read_points(table)
    used = points.is_point.copy()
    used[list(points.faults)] = True
    if not used.any():
        raise InputError("It has no rows of points.", "Export it again.", table.path)
    stages, stage_codes = table.coded(stage_column)
    _refuse_blanks(table, "id", ids, id_codes, used)
    _refuse_blanks(table, "stage", stages, stage_codes, used)
    entries = {code: Entry(ids[code]) for code in _present(id_codes, used)}
    refuse_too_many(len(entries), table.path)

    listing = Listing("long table", table.path.stem, synthetic=points.declared.synthetic)
    if not listing.choose_stages([stages[code] for code in _present(stage_codes, used)], options):
        return listing
    wanted = {key: visit for visit, key in enumerate(options.stage_keys)}
    visits = np.array([wanted.get(stage_key(stage), -1) for stage in stages])[stage_codes]
    _add_curves(entries, table, points, id_codes, visits)
    listing.entries = list(entries.values())

    # A stage mistyped on a row or two would otherwise drop those points unseen.
    unused = np.flatnonzero(used & (visits < 0))
    groups = id_codes[unused] * len(stages) + stage_codes[unused]
    _, firsts, counts = np.unique(groups, return_index=True, return_counts=True)
    for row, count in zip(unused[firsts].tolist(), counts.tolist(), strict=True):
        entry, stray = entries[id_codes[row]], count < FEWEST_POINTS
        if stray or 1 not in entry.files:
            cause = (
                f"{table.line(row)} has the stage {stages[stage_codes[row]]!r}, which is not used."
            )
            cure = "Correct it if it is mistyped." + " Otherwise delete the row." * stray
            entry.problems.append(ImportProblem("unpaired", cause, cure, blocks=stray))

    columns, varying = [], []
    for place, name in enumerate(table.header):
        if name and place not in (id_column, stage_column, *points.columns):
            cells = _per_patient(table, place, id_codes, used, list(entries))
            if cells is None:
                varying.append(name)
            else:
                columns.append((name, cells))
    add_attributes(listing, columns, options)
    if varying:
        listing.assumptions.append(
            f"Columns that vary within a patient are not attributes: {listed(varying)}."
        )
    return listing


def _add_curves(
    entries: dict[int, Entry], table: RawTable, points: Points, id_codes: Ints, visits: Ints
) -> None:
    files = VisitFiles(table.path)
    for row, error in points.faults.items():
        entry = entries[id_codes[row]]
        if visits[row] >= 0 and not entry.problems:
            entry.files[int(visits[row])] = files
            entry.problems.append(ImportProblem.of(error))
    rows = np.flatnonzero(points.is_point & (visits >= 0))
    groups = id_codes[rows] * 2 + visits[rows]
    order = np.argsort(groups, kind="stable")
    rows, groups = rows[order], groups[order]
    curve_of = curve_maker(table, points)
    starts = np.flatnonzero(np.diff(groups, prepend=-1)).tolist()
    for start, end in pairwise([*starts, len(rows)]):
        code, visit = divmod(int(groups[start]), 2)
        entries[code].files[visit] = files
        entries[code].curves[visit] = curve_of(rows[start:end])


def _present(codes: Ints, used: Bools) -> list[int]:
    return [int(code) for code in np.flatnonzero(np.bincount(codes[used]))]


def _refuse_blanks(table: RawTable, name: str, texts: list[str], codes: Ints, used: Bools) -> None:
    if "" in texts and (blank := used & (codes == texts.index(""))).any():
        line = table.line(int(blank.argmax()))
        raise InputError(f"{line} has no {name}.", f"Fill in the {name} on every row.", table.path)


def _per_patient(
    table: RawTable, column: int, id_codes: Ints, used: Bools, wanted: list[int]
) -> list[str] | None:
    """Each patient's one value in this column, or None if some patient has two."""
    texts, codes = table.coded(column)
    filled = used & ~np.array([is_missing(text) for text in texts])[codes]
    firsts: dict[str, int] = {}
    codes = np.array([firsts.setdefault(folded(text), n) for n, text in enumerate(texts)])[codes]
    values = np.full(id_codes.max() + 1, -1)
    values[id_codes[filled]] = codes[filled]
    if (values[id_codes[filled]] != codes[filled]).any():
        return None
    return [texts[code] if code >= 0 else "" for code in values[wanted].tolist()]
