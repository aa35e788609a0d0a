"""A table's other columns as patients' attributes, without those that identify people."""

import re
from collections import Counter
from collections.abc import Sequence
from math import isnan

from ..io.declarations import SYNTHETIC_COLUMN
from ..io.tables.cells import folded, is_missing, number, uses_decimal_comma
from ..io.tables.headers import PATIENT_NAMES, column_named
from ..io.words import key, listed
from ..model.cohort import Attribute
from ..model.privacy import identifies
from .listing import Entry, Listing
from .options import ImportOptions
from .problems import ImportProblem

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
        values = _typed(cells)
        if identifies(name, values, people):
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
