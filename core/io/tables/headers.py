"""What a table's column names mean."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from ..words import CURVE_WORDS, SURFACE_WORDS, key, stage_key, unit_named, words

# In order of preference: with `id` beside it, `patient` groups cases and does not name them.
ID_NAMES = (
    *("id", "caseid", "case", "caseno", "casenumber", "patientid", "subjectid", "subject"),
    *("participantid", "participant", "patient", "patientno", "patientnumber", "studyid"),
)
PATIENT_NAMES = ("patient", "patientid", "subject", "subjectid")
STAGE_NAMES = ("stage", "timepoint", "visit", "phase", "time")
ORDER_NAMES = ("point", "pointindex", "pointno", "pointnumber", "index", "order", "sequence")

LABEL_NAMES = ("label", "level", "vertebra", "landmark", "point", "name")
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
    parts = [word for word in words(name) if word not in ("file", "filename", "path")]
    text = "".join(parts)
    for role, forms in (("curve", CURVE_WORDS), ("surface", SURFACE_WORDS)):
        for form in forms:
            rest = text.removesuffix(form) if text.endswith(form) else text.removeprefix(form)
            if rest and rest != text and (form in parts or stage_key(rest) in ("pre", "post")):
                return stage_key(rest), role
    return None


def is_manifest_header(row: Sequence[str]) -> bool:
    stages = [column[0] for name in row if (column := file_column(name))]
    return bool(stages) and (column_named(row, ID_NAMES) is not None or "pre" in stages)
