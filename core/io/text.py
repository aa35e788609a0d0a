"""A file's bytes and text, or a plain reason why not."""

from pathlib import Path

import chardet

from ..model.errors import InputError

MAX_TABLE_BYTES = 1024**3
MAX_CURVE_BYTES = 16 * 1024**2


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        size = path.stat().st_size
        if not path.is_file():
            raise InputError("This is not a file.", "Name the file itself.", path)
        if size > limit:
            raise InputError(
                f"At {size / 1024**2:,.0f} MB it is over the limit of {limit // 1024**2:,} MB.",
                "Check that it is the right file, or save fewer points.",
                path,
            )
        if size == 0:
            raise InputError("The file is empty.", "Export it again.", path)
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        raise InputError("There is no such file.", "Check its name and folder.", path) from None
    except OSError as error:
        raise InputError(
            f"Could not be read: {error.strerror}.",
            "Close any program that has it open, and check that you may read it.",
            path,
        ) from error


def read_text(path: Path, limit: int = MAX_CURVE_BYTES) -> str:
    data = read_bytes(path, limit)
    # Left to choose among all encodings, chardet takes a table's lone "Zürich" for Chinese.
    usual = [
        "utf-8",
        "utf-8-sig",
        "utf-16",
        "utf-16-le",
        "cp1252",
        "cp1251",
        "gb18030",
        "cp932",
        "cp949",
    ]
    found = chardet.detect(data, max_bytes=len(data), include_encodings=usual)
    try:
        return data.decode(found["encoding"] or "utf-8")
    except UnicodeDecodeError:
        raise InputError(
            "It is not text, or is damaged or cut short.", "Save it again as UTF-8 text.", path
        ) from None
