"""Stages, such as "before" or "6wk": their spellings, their times and their order."""

import math
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from functools import cmp_to_key, lru_cache

from .errors import InputError

# The stage that is predicted from, and the one that is predicted.
Task = tuple[str, str]

_PRE = ("pre", "preop", "preoperative", "presurgery", "before", "beforesurgery")
_POST = ("post", "postop", "postoperative", "postsurgery", "after", "aftersurgery")
_FIRST = ("baseline", "initial")
_DAYS = {"day": 1.0, "week": 7.0, "month": 365.25 / 12, "year": 365.25}
_UNITS = {"day": "d|days?", "week": "w|wks?|weeks?", "month": "m|mos?|mths?|months?"}
_UNITS["year"] = "y|yrs?|years?"
_COUNTS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_COUNT, _AROUND = (
    rf"(\d+(?:\.\d+)?|{'|'.join(_COUNTS)})",
    "(?:postoperative|postop|post|fu|followup)?",
)
_GAP, _UNIT = r"[\s_.\-]?", "|".join(_UNITS.values())
_FOLLOW_UP = rf"post{_GAP}op(?:erative)?|post|fu|follow{_GAP}up"
# A time after surgery as it is written inside a longer name.
PERIOD = (
    rf"(?:(?:{_FOLLOW_UP}){_GAP})?(?P<period>{_COUNT}{_GAP}(?:{_UNIT})|(?:{_UNIT}){_GAP}{_COUNT})"
    rf"(?:{_GAP}(?:{_FOLLOW_UP}))?"
)


def _plain(name: str) -> str:
    folded = unicodedata.normalize("NFKC", name).casefold()
    return re.sub(r"(?<!\d)\.|\.(?!\d)|[^\w.]|_", "", re.sub(r"(?<=\d),(?=\d)", ".", folded))


@lru_cache(maxsize=1024)
def _period(name: str) -> tuple[float, str] | None:
    for unit, forms in _UNITS.items():
        forms = f"{_AROUND}(?:{_COUNT}(?:{forms})|(?:{forms}){_COUNT}){_AROUND}"
        if found := re.fullmatch(forms, _plain(name)):
            count = found[1] or found[2]
            return _COUNTS.index(count) + 1.0 if count in _COUNTS else float(count), unit
    return None


def stage_days(name: str) -> float | None:
    """The days after surgery that a name such as "6wk" or "2 years" stands for, if it does."""
    period = _period(name)
    return period[0] * _DAYS[period[1]] if period else None


@lru_cache(maxsize=1024)
def stage_key(name: str) -> str:
    """What all spellings of a stage share: "Pre-op" with "before", and "1yr" with "12 months"."""
    if (days := stage_days(name)) is not None:
        return f"{days:.0f}d"
    plain = _plain(name).replace(".", "")
    return "pre" if plain in _PRE else "post" if plain in _POST else plain


def stage_words(name: str) -> str:
    """As people say it: "6 weeks" for "6wk". Any other name stays as it is."""
    period = _period(name)
    return f"{period[0]:g} {period[1]}{'s' * (period[0] != 1)}" if period else name


def stage_title(name: str) -> str:
    """Its words, as a heading: "Before" for "before"."""
    words = stage_words(name)
    return words[:1].upper() + words[1:]


def is_surgical(task: Task) -> bool:
    """Whether the task's names say that it goes from before surgery to after it."""
    first, second = task
    return stage_key(first) == "pre" and (stage_key(second) == "post" or bool(_period(second)))


def stage_named(name: str, stages: Sequence[str]) -> str:
    """The one of `stages` that `name` spells."""
    found = [stage for stage in stages if stage == name or stage_key(stage) == stage_key(name)]
    if not found:
        raise InputError(f"There is no stage '{name}'.", f"There are: {', '.join(stages)}.")
    return name if name in found else found[0]


def in_order(stages: Iterable[str], dates: Sequence[Mapping[str, date]] = ()) -> tuple[str, ...]:
    """Earliest first: by most patients' `dates`, or else by name, or else as they are given."""

    def time(name: str) -> float | None:
        times = {**dict.fromkeys(("pre", *_FIRST), -math.inf), "post": -1.0}
        return times.get(stage_key(name), stage_days(name))

    def compare(first: str, second: str) -> int:
        both = [(own[first], own[second]) for own in dates if first in own and second in own]
        if votes := sum((a > b) - (a < b) for a, b in both):
            return votes
        a, b = time(first), time(second)
        if a is not None and b is not None:
            return (a > b) - (a < b)
        # "Visit 2" comes before "visit 10".
        numbered = [re.fullmatch(r"(\D*)(\d+)", _plain(name)) for name in (first, second)]
        if numbered[0] and numbered[1] and numbered[0][1] == numbered[1][1]:
            return int(numbered[0][2]) - int(numbered[1][2])
        # Whatever else they are called, stages without a time follow those with one.
        return (a is None) - (b is None)

    return tuple(sorted(dict.fromkeys(stages), key=cmp_to_key(compare)))
