"""The many ways in which people spell a column or a unit."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

CURVE_WORDS = ("curve", "curves", "line", "lines", "valley")
SURFACE_WORDS = ("surface", "surfaces", "scan", "scans", "mesh", "meshes")

_UNITS = {
    "mm": r"mm|millimet(er|re)s?",
    "cm": r"cm|centimet(er|re)s?",
    "m": r"m|met(er|re)s?",
    "in": r"in|inch(es)?",
}


@lru_cache(maxsize=4096)
def words(text: str) -> tuple[str, ...]:
    """The words of `PreCurve`, `pre_curve` or `Pre curve`, in lower case."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", text))
    return tuple(re.findall(r"[^\W_]+", spaced.casefold()))


def key(text: str) -> str:
    """What is left of a name without its case, spaces and punctuation."""
    return "".join(words(text))


@lru_cache(maxsize=256)
def unit_named(text: str) -> str | None:
    """ "mm", "cm", "m" or "in" for any spelling of that unit, and otherwise None."""
    name = key(text)
    return next((unit for unit, forms in _UNITS.items() if re.fullmatch(forms, name)), None)


def listed(items: Iterable[object], most: int = 5) -> str:
    """The first few items, for a message."""
    names = [str(item) for item in items]
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
