"""A workbook's sheets as rows of text."""

import io
import zipfile
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from ...model.errors import InputError
from ..text import read_bytes


def read_sheets(path: Path, limit: int) -> dict[str, list[list[str]]]:
    data = io.BytesIO(read_bytes(path, limit))
    try:
        if zipfile.is_zipfile(data):
            with zipfile.ZipFile(data) as archive:
                if sum(member.file_size for member in archive.infolist()) > limit:
                    raise InputError(
                        f"Unpacked, it is over the limit of {limit // 1024**2:,} MB.",
                        "Save the sheet as CSV.",
                        path,
                    )
        data.seek(0)
        workbook = CalamineWorkbook.from_filelike(data)
        return {
            sheet.name: [
                [_text(cell) for cell in row]
                for row in workbook.get_sheet_by_name(sheet.name).to_python(skip_empty_area=False)
            ]
            for sheet in workbook.sheets_metadata
            if sheet.visible == SheetVisibleEnum.Visible
        }
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(
            "This workbook is damaged, or locked with a password.",
            "Save it again without one, or as CSV.",
            path,
        ) from error


def _text(cell: object) -> str:
    # A workbook has no whole numbers: the ID 12 comes as 12.0.
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
