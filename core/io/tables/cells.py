"""The text or number that one cell holds."""

import math
import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, timedelta

# A spreadsheet would run such text. An apostrophe before it keeps it text.
_FORMULA = re.compile(r"'*\s*[=+\-@]")
_PLAIN = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(?P<mark>[,. '’])\d{3}((?P=mark)\d{3})*([.,]\d*)?")
_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\0-\x08\x0b-\x1f\x7f\u200b\ufeff]")
_ERRORS = {"#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
_MISSING = {"", "-", "–", "—", "?", "na", "n/a", "n.a.", "nan", "null", *_ERRORS}
_TIME = re.compile(r"[t ,]+\d\d?:\d\d.*")
# How the months' names start in English, German, French and Spanish.
_MONTHS = (
    *("jan|jän|ene", "feb|f[eé]v", "m[aä]r|mrz", "a[pvb]r", "ma[yi]", "jun|juin", "jul|juil"),
    *("aug|ao[uû]|ago", "sep", "o[ck]t", "nov", "d[eéi][cz]"),
)
_SUMMARIES = {"total", "totals", "sum", "mean", "average"}


def guarded(text: str) -> str:
    """The text, marked so that a spreadsheet does not run it as a formula."""
    return f"'{text}" if _FORMULA.match(text) and not _PLAIN.fullmatch(text) else text


def cleaned(cell: str) -> str:
    """The text that was meant: no padding, no guard, and accents in one form."""
    text = _INVISIBLE.sub("", unicodedata.normalize("NFC", cell)).replace("\xa0", " ").strip()
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def is_missing(text: str) -> bool:
    return text.casefold() in _MISSING


def is_comment(text: str) -> bool:
    """`#12` is an ID, and `#N/A` a spreadsheet's error."""
    return bool(re.match(r"#(?!\d)|```", text)) and text.casefold() not in _ERRORS


def is_summary(text: str) -> bool:
    return text.casefold().rstrip(":") in _SUMMARIES


def folded(text: str) -> str:
    """The same for `Male`, `male` and `male.`"""
    return unicodedata.normalize("NFKC", text).casefold().removesuffix(".")


def uses_decimal_comma(cells: Sequence[str]) -> bool:
    """Whether a comma is the last mark in more of these numbers than a point is."""
    if "," not in "".join(cells):
        return False
    lasts = [cell.rfind(",") - cell.rfind(".") for cell in cells]
    return sum(last > 0 for last in lasts) > sum(last < 0 for last in lasts)


def number(cell: str, decimal_comma: bool = False) -> float:
    """NaN if the cell holds none. `decimal_comma` settles only what 1,234 and 1.234 mean."""
    text = unicodedata.normalize("NFKC", cleaned(cell)).replace("−", "-").replace("–", "-")
    grouped = _GROUPED.fullmatch(text)
    if grouped:
        mark = grouped["mark"]
        if len(re.findall(r"[,. '’]", text)) > 1 or mark != ("," if decimal_comma else "."):
            if grouped[3] and grouped[3][0] == mark:
                return math.nan
            text = text.replace(mark, "")
    text = text.replace(",", ".")
    value = float(text) if _PLAIN.fullmatch(text) else math.nan
    return value if math.isfinite(value) else math.nan


def date_readings(cell: str) -> dict[str, date]:
    """The cell's date when read as "dmy" and as "mdy". An order that gives no date is absent."""
    text = _TIME.sub("", unicodedata.normalize("NFKC", cell).casefold())
    if re.fullmatch(r"[2-6]\d{4}([.,]\d+)?", text):
        # Excel's count of days.
        return dict.fromkeys(("dmy", "mdy"), date(1899, 12, 30) + timedelta(int(text[:5])))
    parts = re.findall(r"\d+", re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", text))
    months = [
        str(n) for n, name in enumerate(_MONTHS, 1) if re.search(rf"(?<![a-z])({name})", text)
    ]
    if len(parts) + len(months) != 3 or len(months) > 1:
        return {}
    if len(parts[0]) == 4:
        orders = [(parts[0], *months, *parts[1:])] * 2
    elif months:
        orders = [(parts[1], months[0], parts[0])] * 2
    else:
        orders = [(parts[2], parts[1], parts[0]), (parts[2], parts[0], parts[1])]
    found = {}
    for order, (year, month, day) in zip(("dmy", "mdy"), orders, strict=True):
        if len(year) == 2:
            year = ("20" if year < "69" else "19") + year
        with suppress(ValueError, OverflowError):
            if 1900 < int(year) < 2200:
                found[order] = date(int(year), int(month), int(day))
    return found
