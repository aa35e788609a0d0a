"""A table's other columns as patients' attributes, without those that identify people."""

import re
from collections import Counter
from collections.abc import Sequence
from math import isnan

from ...model.cohort import Attribute
from ..options import ImportOptions
from ..problems import Problem
from ..tables.cells import folded, is_missing, number, uses_decimal_comma
from ..tables.headers import PATIENT_NAMES, column_named
from ..words import key, listed, words
from .listing import Entry, Listing

# Where this column says yes, the cohort is labelled as synthetic.
SYNTHETIC_COLUMN = "synthetic"

# Whole words, and parts of words, in the names of columns that identify a person.
_WORDS = {"name", "names", "initials", "dob", "bday", "born", "mrn", "urn", "nhs", "nhi", "ssn"}
_WORDS |= {"tel", "mobile", "cell", "fax", "mail", "zip", "street", "city", "town", "contact"}
_WORDS |= {"nom", "prenom", "prénom", "nombre", "nome", "naam", "parent", "guardian", "kin"}
_PARTS = re.compile(
    r"(sur|fore|first|last|full|given|family|middle|maiden|nick|patient|patienten|vor|nach)name"
    r"|birth(?!weight)|phone|telefon|email|addres|adress|postcode|postal|zipcode|insurance"
    r"|passport|socialsecurity|medicalrecord|accession|geburt|naissance|nacimiento|apellido"
    r"|(record|hospital|chart|national|health|file|patient|pat)(id|no|nr|num|number)$"
    r"|^dob$|姓名|氏名|生年月日|出生|电话"
)
_EMAIL = re.compile(r"[^@\s]+@[^@\s]+\.\w+")
_PERSON = re.compile(r"[^\W\d_]{2,},? [^\W\d_]{2,}\D*")
# Such digits are a code, and as a number would lose their zeros.
_CODE = re.compile(r"0\d+")


def identifies(name: str, cells: Sequence[str]) -> bool:
    return bool(
        _WORDS.intersection(words(name))
        or _PARTS.search(key(name))
        or any("@" in cell and _EMAIL.search(cell) for cell in cells)
    )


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
    for place, (name, cells) in enumerate(columns):
        if place == patient_column:
            _set_patients(entries, name, cells)
            continue
        if key(name) == SYNTHETIC_COLUMN:
            listing.synthetic |= any(key(cell) in ("yes", "true", "1") for cell in cells)
        if key(name) == SYNTHETIC_COLUMN or not name:
            continue
        if identifies(name, cells):
            listing.identifying_columns.append(name)
            if key(name) not in kept:
                withheld.append(name)
                continue
        label, repeat = name, 1
        while label in taken:
            repeat += 1
            label = f"{name} ({repeat})"
        taken.add(label)
        for entry, value in zip(entries, _typed(cells), strict=True):
            entry.attributes[label] = value
        _note_stray_text(entries, label)
    if withheld:
        listing.assumptions.append(
            f"Columns that identify people are left out: {listed(withheld, most=20)}."
        )
    known = {key(name) for name, _ in columns}
    listing.problems += [
        Problem("option", f"There is no column '{name}' to keep.", "Check its name.", blocks=False)
        for name in options.keep_columns
        if key(name) not in known
    ]


def _set_patients(entries: Sequence[Entry], name: str, cells: Sequence[str]) -> None:
    """Group each patient's cases. A name or record number gives way to their first case's ID."""
    private = identifies(name, cells)
    labels: dict[str, str] = {}
    for entry, cell in zip(entries, cells, strict=True):
        if not is_missing(cell):
            label = entry.id if private or _PERSON.fullmatch(cell) else cell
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
        entry.problems.append(Problem("unreadable", cause, cure, blocks=False))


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
