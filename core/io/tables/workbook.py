"""A workbook's sheets as rows of text."""

import io
import re
import zipfile
import zlib
from pathlib import Path

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from ...model.errors import InputError
from ..text import read_bytes

# A sheet is read as one rectangle, out to its farthest cell.
MAX_CELLS = 30_000_000


def read_sheets(path: Path, limit: int) -> dict[str, list[list[str]]]:
    """Each visible sheet's rows of text. `limit` is in bytes, packed or unpacked."""
    data = io.BytesIO(read_bytes(path, limit))
    try:
        if zipfile.is_zipfile(data):
            with zipfile.ZipFile(data) as archive:
                _refuse_oversized(archive, limit, path)
        data.seek(0)
        workbook = CalamineWorkbook.from_filelike(data)
        # The reader knows no merged cells in OpenDocument files.
        merged = path.suffix.lower() != ".ods"
        return {
            sheet.name: _rows(workbook.get_sheet_by_name(sheet.name, load_merged_cells=merged))
            for sheet in workbook.sheets_metadata
            if sheet.visible == SheetVisibleEnum.Visible and sheet.typ == SheetTypeEnum.WorkSheet
        }
    except (CalamineError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(
            "This workbook is damaged, or locked with a password.",
            "Save it again without one, or as CSV.",
            path,
        ) from error


def _refuse_oversized(archive: zipfile.ZipFile, limit: int, path: Path) -> None:
    if sum(member.file_size for member in archive.infolist()) > limit:
        raise InputError(
            f"Unpacked, it is over the limit of {limit // 1024**2:,} MB.",
            "Save the sheet as CSV.",
            path,
        )
    for name in archive.namelist():
        if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
            with archive.open(name) as sheet:
                stated = re.findall(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', sheet.read(4096))
            if stated and _area(stated) <= MAX_CELLS:
                continue
            # The stated size also counts cells that are only formatted.
            filled = re.findall(rb'<c r="([A-Z]+)(\d+)"[^>]*(?<!/)>', archive.read(name))
            if filled and _area(filled) > MAX_CELLS:
                raise InputError(
                    f"A sheet spreads over more than {MAX_CELLS:,} cells.",
                    "Delete the stray cells far from the table, or save it as CSV.",
                    path,
                )


def _area(cells: list[tuple[bytes, bytes]]) -> int:
    letters = max((column for column, _ in cells), key=lambda column: (len(column), column))
    width = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))
    return int(width * max(int(row) for _, row in cells))


def _rows(sheet: CalamineSheet) -> list[list[str]]:
    rows = [[_text(cell) for cell in row] for row in sheet.to_python(skip_empty_area=False)]
    # An ID merged down beside its points belongs to each of their rows.
    for (top, column), (bottom, _) in sheet.merged_cell_ranges or ():
        for row in rows[top + 1 : bottom + 1]:
            row[column : column + 1] = rows[top][column : column + 1]
    return rows


def _text(cell: object) -> str:
    # A workbook has no whole numbers: the ID 12 comes as 12.0.
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell).replace("\0", "")
