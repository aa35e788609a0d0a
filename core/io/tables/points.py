"""The x, y and z columns of a table, as numbers."""

import re
from dataclasses import dataclass, replace

import numpy as np

from ...model.arrays import Bools, Floats
from ...model.errors import InputError
from ..declarations import Declared
from ..words import key, unit_named
from .cells import cleaned, is_summary, number, uses_decimal_comma
from .headers import Coordinates, axis_and_unit, column_named, coordinates_in
from .table import RawTable

# With more bad rows than this the table as a whole is at fault.
_MOST_FAULTS = 1000
_GAP = re.compile(r"\W*(?:nan|inf)", re.I)


@dataclass(frozen=True, eq=False)
class Points:
    # A row for each of the table's, whether or not it holds a point.
    values: Floats
    is_point: Bools
    # The rows that should hold a point and do not.
    faults: dict[int, InputError]
    declared: Declared
    columns: tuple[int, ...]


def read_points(table: RawTable, *, has_gaps: bool = False) -> Points:
    """The table's (rows, 3) coordinates in its own units, and the rows that fail to hold one.

    With `has_gaps`, NaN is no fault: depth cameras write it where they saw nothing.
    """
    found = coordinates_in(table.header) if any(table.header) else _unnamed_coordinates(table)
    if found is None:
        raise InputError("It has no x, y and z columns.", "Name them in a header.", table.path)
    _refuse_repeats(table, found)
    columns = [table.columns[place] for place in found.columns]
    sample = range(0, len(table), len(table) // 30 + 1)
    comma = uses_decimal_comma([column[row] for column in columns for row in sample])
    values = np.column_stack([column.numbers(comma) for column in columns])
    spills, spill_codes = table.coded(len(table.header))
    spilled = np.array([bool(text) for text in spills], dtype=bool)[spill_codes]
    is_point = np.isfinite(values).all(axis=1) & ~spilled
    is_placed = np.ones(len(table), dtype=bool)
    # 3D Slicer's tables keep the points that were never placed.
    if (place := column_named(table.header, ("defined",))) is not None:
        texts, codes = table.coded(place)
        is_placed = ~np.isin([key(text) for text in texts], ("0", "false"))[codes]
    if has_gaps:
        rows = np.flatnonzero(~is_point).tolist()
        is_placed[rows] = [not any(_GAP.match(each[row]) for each in columns) for row in rows]
    is_point &= is_placed
    units = set(found.units)
    faults: dict[int, InputError] = {}
    for row in np.flatnonzero(is_placed & ~is_point).tolist():
        cells = [cleaned(column[row]) for column in columns]
        if not any(cells) or table.is_filler(row):
            continue
        if row == 0 and all(unit_named(cell) or not key(cell) for cell in cells):
            units |= {unit for cell in cells if (unit := unit_named(cell))}
            continue
        values[row] = [_length(cell, comma, units) for cell in cells]
        is_point[row] = np.isfinite(values[row]).all() and not spilled[row]
        if not is_point[row]:
            faults[row] = _fault(table, row, cells, values[row])
            if len(faults) > _MOST_FAULTS:
                raise next(iter(faults.values()))
    for row in np.flatnonzero(is_point)[-2:].tolist():
        is_point[row] = not is_summary(table.row(row)[0])
    if (place := column_named(table.header, ("unit", "units"))) is not None:
        units |= {unit for text in table.coded(place)[0] if (unit := unit_named(text))}
    return Points(values, is_point, faults, _declared(table, found, units), found.columns)


def _length(cell: str, decimal_comma: bool, units: set[str]) -> float:
    """The cell's number. A unit typed after it is added to `units`."""
    typed = re.fullmatch(r"(.*\d)\s*([a-zA-Z]+)", cell)
    if typed and (unit := unit_named(typed[2])):
        units.add(unit)
        cell = typed[1]
    return number(cell, decimal_comma)


def _declared(table: RawTable, found: Coordinates, units: set[str]) -> Declared:
    declared = table.declared()
    units = units | {declared.units} if declared.units else units
    if len(units) > 1:
        raise InputError(
            f"It names more than one unit: {', '.join(sorted(units))}.",
            "Give x, y and z in the same unit throughout.",
            table.path,
        )
    return replace(declared, axes=found.axes or declared.axes, units=next(iter(units), None))


def _fault(table: RawTable, row: int, cells: list[str], values: Floats) -> InputError:
    if table.row(row)[-1]:
        return InputError(
            f"{table.line(row)} has more cells than there are columns.",
            "If commas mark the decimals, separate the columns with semicolons.",
            table.path,
        )
    axis = int(np.isnan(values).argmax())
    held = f"'{cells[axis][:40]}', which is not a number" if cells[axis] else "empty"
    return InputError(
        f"{table.line(row)}: {'xyz'[axis]} is {held}.", "Correct it, or delete the row.", table.path
    )


def _refuse_repeats(table: RawTable, found: Coordinates) -> None:
    letters = [axis_and_unit(name)[0] for name in table.header]
    for place in found.columns:
        if letters[place] and letters.count(letters[place]) > 1:
            raise InputError(
                f"More than one column is named {letters[place]}.",
                "Keep one set of x, y and z columns.",
                table.path,
            )


def _unnamed_coordinates(table: RawTable) -> Coordinates:
    """The three columns of numbers, after any that labels or counts the points."""
    rows = [row for row in range(min(len(table), 20)) if not table.is_filler(row)]
    grid = np.array([[number(cell) for cell in table.row(row)[:-1]] for row in rows])
    numeric = np.flatnonzero(np.isfinite(grid).mean(axis=0) > 0.5).tolist()
    if len(numeric) == 4 and (np.abs(np.diff(grid[:, numeric[0]])) == 1).all():
        numeric = numeric[1:]
    if len(numeric) != 3:
        raise InputError(
            f"It has {len(numeric)} columns of numbers, and no header that names x, y and z.",
            "Give three coordinates a point, under the header x, y, z.",
            table.path,
        )
    return Coordinates(tuple(numeric))
