"""A cohort in one table, with a row for each point: id, stage, x, y, z."""

from collections import defaultdict
from itertools import pairwise

import numpy as np

from ..io.curves.reading import curve_maker
from ..io.tables.cells import folded, is_missing
from ..io.tables.headers import ID_NAMES, STAGE_NAMES, column_named, date_column
from ..io.tables.points import Points, read_points
from ..io.tables.table import RawTable
from ..io.words import key, listed
from ..model.arrays import Bools, Ints
from ..model.errors import InputError
from ..model.stages import stage_key
from .attributes import add_attributes, holds_dates, read_dates
from .inspection import VisitFiles
from .listing import Entry, Listing, Slot, refuse_too_many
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
    listing.entries = list(entries.values())
    keys = list(dict.fromkeys(map(stage_key, stages)))
    key_codes = np.array([keys.index(stage_key(stage)) for stage in stages])[stage_codes]
    # A visit is known by one number, for its patient and its stage.
    visits = id_codes * len(keys) + key_codes
    numbers, sizes = np.unique(visits[used], return_counts=True)
    real = {keys[n] for n in np.unique(numbers[sizes >= FEWEST_POINTS] % len(keys))}
    real |= set(map(stage_key, ("pre", "post", *options.known_stages)))
    found = [stages[code] for code in _present(stage_codes, used)]
    labels = listing.add_stages([stage for stage in found if stage_key(stage) in real], options)
    by_key = {stage_key(stage): label for stage, label in labels.items()}
    slots = {
        number: (entries[number // len(keys)], label)
        for number in numbers.tolist()
        if (label := by_key.get(keys[number % len(keys)]))
    }
    is_real = np.array([each in real for each in keys])[key_codes]
    _add_curves(slots, table, points, np.where(is_real, visits, -1))
    # A stage mistyped on a row or two would otherwise drop those points unseen.
    strays = np.flatnonzero(used & ~is_real)
    for row in strays[np.unique(visits[strays], return_index=True)[1]].tolist():
        cause = f"{table.line(row)} has the stage {stages[stage_codes[row]]!r}, which is not used."
        cure = "Correct it if it is mistyped. Otherwise delete the row."
        entries[id_codes[row]].problems.append(ImportProblem("unpaired", cause, cure))

    columns, varying = [], []
    for place, name in enumerate(table.header):
        if name and place not in (id_column, stage_column, *points.columns):
            if date_column(name, ()) == "" and holds_dates(table.coded(place)[0]):
                _add_dates(listing, slots, table, place, np.where(used, visits, -1), options)
                if column_named(options.keep_columns, [key(name)]) is None:
                    continue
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


def _add_curves(slots: dict[int, Slot], table: RawTable, points: Points, visits: Ints) -> None:
    """`visits` has each row's key in `slots`, or -1."""
    files = VisitFiles(table.path)
    for entry, stage in slots.values():
        entry.files[stage] = files
    for row, error in points.faults.items():
        if visits[row] >= 0:
            entry, stage = slots[visits[row]]
            if entry.can_use(stage):
                entry.problems.append(ImportProblem.of(error, stage=stage))
    rows = np.flatnonzero(points.is_point & (visits >= 0))
    rows = rows[np.argsort(visits[rows], kind="stable")]
    curve_of = curve_maker(table, points)
    starts = np.flatnonzero(np.diff(visits[rows], prepend=-1))
    spans = pairwise([*starts.tolist(), len(rows)])
    for number, (start, end) in zip(visits[rows[starts]].tolist(), spans, strict=True):
        entry, stage = slots[number]
        entry.curves[stage] = curve_of(rows[start:end])


def _add_dates(
    listing: Listing,
    slots: dict[int, Slot],
    table: RawTable,
    column: int,
    visits: Ints,
    options: ImportOptions,
) -> None:
    """Give each visit the date on its rows, of which one is enough."""
    texts, codes = table.coded(column)
    pairs = (divmod(pair, len(texts)) for pair in np.unique(visits * len(texts) + codes).tolist())
    cells = [(slots[number], texts[code]) for number, code in pairs if number in slots]
    name = table.header[column]
    dates = read_dates(listing, name, [(entry, text) for (entry, _), text in cells], options)
    found = defaultdict(set)
    for slot, text in cells:
        if text in dates:
            found[slot].add(dates[text])
    for (entry, stage), own in found.items():
        if len(own) == 1:
            entry.dates.setdefault(stage, *own)
        else:
            cause = f"The rows have {len(own)} different dates, so the visit has none."
            cure = "Give all its rows the same date."
            entry.add_problem(ImportProblem("dates", cause, cure, blocks=False), stage)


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
