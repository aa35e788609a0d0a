"""A file's bytes and text, or a plain reason why not."""

from pathlib import Path

import chardet

from ..model.errors import InputError

MAX_TABLE_BYTES = 1024**3
MAX_CURVE_BYTES = 16 * 1024**2

# Unicode, and what Excel saves on Windows. A table of numbers has too few letters to tell more
# encodings apart.
_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
_ENCODINGS = (*_UNICODE, "cp1252", "cp1251", "gb18030", "cp932", "cp949")
_AS_UTF8 = "Save it again as UTF-8 text."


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
    return read_text_and_encoding(path, limit)[0]


def read_text_and_encoding(path: Path, limit: int) -> tuple[str, str | None]:
    """The encoding is named only where it is not Unicode, and so is a guess."""
    data = read_bytes(path, limit)
    encoding = chardet.detect(
        data, max_bytes=len(data), include_encodings=_ENCODINGS, no_match_encoding=None
    )["encoding"]
    if encoding is None:
        raise InputError("This is not a text file.", _AS_UTF8, path)
    try:
        return data.decode(encoding), None if encoding.lower() in _UNICODE else encoding
    except UnicodeDecodeError:
        raise InputError("Its text is damaged or cut short.", _AS_UTF8, path) from None
