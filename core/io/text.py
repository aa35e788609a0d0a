"""A file's bytes and text, or a plain reason why not."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import chardet

from ..model.errors import InputError, blaming

MAX_TABLE_BYTES = 1024**3
MAX_CURVE_BYTES = 16 * 1024**2


@contextmanager
def reading(path: Path, limit: float = float("inf")) -> Iterator[None]:
    """Refuses a file that is empty or over `limit` bytes, and names it in any error inside."""
    with blaming(path):
        try:
            size = path.stat().st_size
            if not path.is_file():
                raise InputError("This is not a file.", "Name the file itself.")
            if size > limit:
                sizes = f"{size / 1024**2:,.0f} MB it is over the limit of {limit // 1024**2:,} MB"
                raise InputError(f"At {sizes}.", "Check that it is right, or save fewer points.")
            if size == 0:
                raise InputError("The file is empty.", "Export it again.")
            yield
        except (FileNotFoundError, NotADirectoryError):
            raise InputError("There is no such file.", "Check its name and folder.") from None
        except OSError as error:
            cure = "Close any program that has it open, and check that you may read it."
            raise InputError(f"Could not be read: {error.strerror or error}.", cure) from error


def read_bytes(path: Path, limit: int) -> bytes:
    with reading(path, limit):
        return path.read_bytes()


def read_text(path: Path, limit: int = MAX_CURVE_BYTES) -> str:
    """The text of a file of at most `limit` bytes, in whichever usual encoding it has."""
    return decoded(read_bytes(path, limit), path)


def decoded(data: bytes, path: Path) -> str:
    # Left to choose among all encodings, chardet takes a table's lone "Zürich" for Chinese.
    usual = "ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be cp1252 cp1251 gb18030 cp932 cp949"
    found = chardet.detect(data, max_bytes=len(data), include_encodings=usual.split())
    try:
        return data.decode(found["encoding"] or "utf-8")
    except UnicodeDecodeError:
        cause = "It is not text, or is damaged or cut short."
        raise InputError(cause, "Save it again as UTF-8 text.", path) from None
