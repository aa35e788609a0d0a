"""A table's other columns as dates and attributes, without those that identify people."""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import date
from math import isnan

from ..io.declarations import EXCLUSION_COLUMN, SYNTHETIC_COLUMN
from ..io.tables.cells import date_readings, folded, is_missing, number, uses_decimal_comma
from ..io.tables.headers import PATIENT_NAMES, SURGERY, column_named, date_column
from ..io.words import key, listed
from ..model.cohort import Attribute
from ..model.privacy import identifies
from .listing import Entry, Listing
from .options import DATES_ADVICE, ImportOptions
from .problems import Caution, ImportProblem

# A patient's label in a study, such as P12 or B, which is no name and no record number.
_LABEL = re.compile(r"[A-Za-z]|[^\d\s]*\s?\d{1,4}[A-Za-z]?")
# Such digits are a code, and as a number would lose their zeros.
_CODE = re.compile(r"0\d+")


def add_attributes(
    listing: Listing,
    columns: Sequence[tuple[str, Sequence[str]]],
    options: ImportOptions,
) -> None:
    """Each column is a name, and a cell for each of the listing's patients."""
    entries = listing.entries
    kept = {key(name) for name in options.keep_columns}
    joined = {key(name) for name in options.joins.attribute_names} if options.joins else set()
    taken: set[str] = set()
    withheld = []
    patient_column = column_named([name for name, _ in columns], PATIENT_NAMES)
    if patient_column is not None:
        _set_patients(entries, *columns[patient_column])
    people = [entry.patient or entry.id for entry in entries]
    for place, (name, cells) in enumerate(columns):
        if place == patient_column:
            continue
        if key(name) == SYNTHETIC_COLUMN:
            listing.synthetic |= any(key(cell) in ("yes", "true", "1") for cell in cells)
        if key(name) == SYNTHETIC_COLUMN or not name:
            continue
        if key(name) == key(EXCLUSION_COLUMN):
            for entry, cell in zip(entries, cells, strict=True):
                entry.exclusion = None if is_missing(cell) or key(cell) in ("none", "no") else cell
            continue
        if _add_dates(listing, name, cells, options) and key(name) not in kept:
            continue
        values = _typed(cells)
        if key(name) not in joined and identifies(name, values, people):
            listing.identifying_columns.append(name)
            if key(name) not in kept:
                withheld.append(name)
                continue
        label, repeat = name, 1
        while label in taken:
            repeat += 1
            label = f"{name} ({repeat})"
        taken.add(label)
        for entry, value in zip(entries, values, strict=True):
            entry.attributes[label] = value
        _note_stray_text(entries, label)
    if withheld:
        listing.assumptions.append(
            f"Columns that could identify people are left out: {listed(withheld, most=20)}."
        )
    known = {key(name) for name, _ in columns}
    listing.problems += [
        ImportProblem(
            "option", f"There is no column '{name}' to keep.", "Check its name.", blocks=False
        )
        for name in options.keep_columns
        if key(name) not in known
    ]


def holds_dates(cells: Sequence[str]) -> bool:
    """Whether a fair share of the different things that a column says are dates."""
    present = [cell for cell in dict.fromkeys(cells) if not is_missing(cell)][:200]
    return 3 * sum(bool(date_readings(cell)) for cell in present) >= max(len(present), 1)


def read_dates(
    listing: Listing, name: str, cells: Sequence[tuple[Entry, str]], options: ImportOptions
) -> dict[str, date]:
    """The date in each text of the column `name`. What is unclear is a problem, and no date."""
    texts = dict.fromkeys(cell for _, cell in cells)
    readings = {text: date_readings(text) for text in texts if not is_missing(text)}
    shown = {order for found in readings.values() if len(found) == 1 for order in found}
    order = next(iter(shown)) if len(shown) == 1 else options.dates or ""
    dates, unclear = {}, []
    for text, found in readings.items():
        if len(set(found.values())) == 1 or order in found:
            dates[text] = found.get(order) or next(iter(found.values()))
        elif found:
            unclear.append(text)
    if unclear:
        cause = (
            f"In the {name} column, '{unclear[0]}' could have the day or the month first, "
            "so such dates are left out."
        )
        listing.problems.append(ImportProblem("dates", cause, DATES_ADVICE, blocks=False))
        note = f"Dates in the {name} column are left out where day or month could come first."
        listing.assumptions.append(Caution(note))
    else:
        listing.date_columns.append(name)
    for entry, cell in cells:
        if readings.get(cell) == {}:
            cause = f"'{cell[:40]}' in the {name} column is no date, and is left out."
            cure = "Write it like 2024-03-31."
            entry.problems.append(ImportProblem("dates", cause, cure, blocks=False))
    return dates


def _add_dates(listing: Listing, name: str, cells: Sequence[str], options: ImportOptions) -> bool:
    """Take the column if it dates the surgery or one stage's visits, and say whether it does."""
    stages = list(listing.stages)
    dated = date_column(name, stages)
    if dated == "" and len(stages) == 1:
        dated = stages[0]
    if not dated or not holds_dates(cells):
        return False
    owned = list(zip(listing.entries, cells, strict=True))
    dates = read_dates(listing, name, owned, options)
    for entry, cell in owned:
        if dated == SURGERY:
            entry.surgery = entry.surgery or dates.get(cell)
        elif cell in dates and dated in entry.files:
            entry.dates.setdefault(dated, dates[cell])
    return True


def _set_patients(entries: Sequence[Entry], name: str, cells: Sequence[str]) -> None:
    """Group each patient's cases. A name or record number gives way to their first case's ID."""
    private = identifies(name, ())
    labels: dict[str, str] = {}
    for entry, cell in zip(entries, cells, strict=True):
        if not is_missing(cell):
            label = entry.id if private or not _LABEL.fullmatch(cell) else cell
            entry.patient = labels.setdefault(folded(cell), label)


def _note_stray_text(entries: Sequence[Entry], name: str) -> None:
    """One mistyped age makes the whole column text, which a method would take for categories."""
    texts = [(entry, text) for entry in entries if isinstance(text := entry.attributes[name], str)]
    no_number = {text for text in {text for _, text in texts} if isnan(number(text))}
    strays = [(entry, text) for entry, text in texts if text in no_number]
    if 0 < len(strays) <= len(texts) / 3:
        entry, text = strays[0]
        cause = f"'{text[:40]}' is not a number, so the whole {name} column is read as text."
        cure = "If the column is a measurement, correct or empty such cells."
        entry.problems.append(ImportProblem("unreadable", cause, cure, blocks=False))


def _typed(cells: Sequence[str]) -> list[Attribute]:
    """Numbers if every cell that has a value is one, and otherwise text."""
    present = [cell for cell in dict.fromkeys(cells) if not is_missing(cell)]
    comma = uses_decimal_comma(present)
    numbers = {cell: number(cell, comma) for cell in present}
    if any(isnan(value) or _CODE.fullmatch(cell) for cell, value in numbers.items()):
        spellings: dict[str, str] = {}
        for cell, _ in Counter(cells).most_common():
            spellings.setdefault(folded(cell), cell)
        return [spellings[folded(cell)] if cell in numbers else None for cell in cells]
    return [numbers.get(cell) for cell in cells]
