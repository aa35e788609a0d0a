"""What a table's column names mean."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from ...model.stages import stage_key
from ..words import CURVE_WORDS, SURFACE_WORDS, key, unit_named, words

# In order of preference: with `id` beside it, `patient` groups cases and does not name them.
ID_NAMES = (
    *("id", "caseid", "case", "caseno", "casenumber", "patientid", "subjectid", "subject"),
    *("participantid", "participant", "patient", "patientno", "patientnumber", "studyid"),
)
PATIENT_NAMES = ("patient", "patientid", "subject", "subjectid")
STAGE_NAMES = ("stage", "timepoint", "visit", "phase", "time")
ORDER_NAMES = ("point", "pointindex", "pointno", "pointnumber", "index", "order", "sequence")

LABEL_NAMES = ("label", "level", "vertebra", "landmark", "point", "name")
# What `date_column` answers for the date of surgery.
SURGERY = "surgery"
_SURGERY_NAMES = re.compile(
    r"(index|primary)?(surgery|surg|surgical|op|operations?|operative|operated|procedure|sx|dos"
    r"|fusion|chirurgie|opération|intervention|cirug[ií]a|operatie|intervento)"
)
_DATE_WORD = re.compile(r"^(date|datum|fecha)|(date|datum|fecha)$")
_BESIDE_DATE = {
    *("of", "the", "at", "on", "de", "d", "l", "la", "der", "des", "du"),
    *("dd", "mm", "yy", "yyyy", "tt", "jjjj"),
}
_VISIT_WORDS = {
    *("visit", "exam", "examination", "study", "acquisition", "measurement", "assessment"),
    *("untersuchung", "untersuchungs", "aufnahme", "mess", "visite", "examen"),
    *CURVE_WORDS,
    *SURFACE_WORDS,
}
_COORDINATE_WORDS = {"pos", "position", "coord", "coordinate", "coordinates", "point", "points"}


@dataclass(frozen=True)
class Coordinates:
    """Where x, y and z are, and what their names declare."""

    columns: tuple[int, ...]
    units: tuple[str, ...] = ()
    axes: str | None = None


def column_named(header: Sequence[str], names: Sequence[str]) -> int | None:
    """The place in `header` of the first of `names` that it has, whatever the spelling."""
    keys = [key(name) for name in header]
    return next((keys.index(name) for name in names if name in keys), None)


@lru_cache(maxsize=1024)
def axis_and_unit(name: str) -> tuple[str, str | None]:
    """('x', 'cm') for `Position X (cm)`."""
    parts = [word for word in words(name) if word not in _COORDINATE_WORDS]
    if len(parts) == 1 or (len(parts) > 1 and parts[1:-1] in ([], ["in"])):
        unit = unit_named(parts[-1]) if len(parts) > 1 else None
        if len(parts) == 1 or unit:
            return parts[0], unit
    return "", None


def coordinates_in(header: Sequence[str]) -> Coordinates | None:
    """Which columns hold x, y and z, and the units and axes that their names state."""
    named = [axis_and_unit(name) for name in header]
    letters = [letter for letter, _ in named]
    # 3D Slicer's tables name their columns after the directions.
    for axes in ("xyz", "lps", "ras"):
        if set(axes) <= set(letters):
            columns = tuple(letters.index(letter) for letter in axes)
            units = tuple(unit for column in columns if (unit := named[column][1]))
            return Coordinates(columns, units, None if axes == "xyz" else axes.upper())
    return None


@lru_cache(maxsize=1024)
def file_column(name: str) -> tuple[str, str] | None:
    """(stage, 'curve' or 'surface') if the name is like `pre_curve` or `Scan after`."""
    parts = [word for word in _parts(name) if word not in ("file", "filename", "path")]
    text = "".join(parts)
    if {"date", "datum"} & set(parts):
        return None
    for role, forms in (("curve", CURVE_WORDS), ("surface", SURFACE_WORDS)):
        for form in forms:
            rest = text.removesuffix(form) if text.endswith(form) else text.removeprefix(form)
            if rest != text and stage_key(rest) in ("pre", "post"):
                return stage_key(rest), role
            if rest and rest != text and form in parts:
                return " ".join(part for part in parts if part != form) or rest, role
    return None


def date_column(name: str, stages: Sequence[str]) -> str | None:
    """What a column such as `1yr_date` or `OP-Datum` dates: one of `stages`, or SURGERY.

    "" is a visit at no named stage, as in `Scan date`. None is anything else, such as a birth.
    """
    parts = [word for word in _parts(name) if word not in _BESIDE_DATE]
    rest = [left for word in parts if (left := _DATE_WORD.sub("", word))]
    if _SURGERY_NAMES.fullmatch("".join(rest)):
        return SURGERY
    if rest == parts:
        return None
    bare = "".join(word for word in rest if word not in _VISIT_WORDS)
    keys = stage_key("".join(rest)), stage_key(bare)
    return next((s for k in keys for s in stages if stage_key(s) == k), None if bare else "")


def _parts(name: str) -> list[str]:
    """As `words`, but the 1.5 of `1.5yr` stays whole."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()
    return re.findall(r"(?:[^\W_]|(?<=\d)[.,](?=\d))+", spaced)


def is_manifest_header(row: Sequence[str]) -> bool:
    stages = [column[0] for name in row if (column := file_column(name))]
    return bool(stages) and (column_named(row, ID_NAMES) is not None or "pre" in stages)
