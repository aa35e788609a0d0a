"""Which columns identify people, and the gate that decides what an audience may see."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from weakref import WeakKeyDictionary

from .cohort import Attribute, Cohort
from .errors import InputError
from .stages import stage_words

HIDDEN = "Hidden in presentation mode"

# The cells decide. These headings add what cells cannot show, such as a short record number.
_HEADING = re.compile(
    r"(sur|fore|first|last|full|given|family|middle|maiden|nick|patient|patienten|vor|nach)name"
    r"|birth(?!weight)|phone|telefon|email|addres|adress|postcode|postal|zipcode|passport"
    r"|socialsecurity|medicalrecord|accession|geburts(?!gewicht)|naissance|nacimiento|apellido"
    r"|(record|hosp|hospital|chart|nhs|national|health|insurance|file|patient|pat)"
    r"(id|no|nr|num|number)$|姓名|氏名|生年月日|电话"
    r"|^(names?|initials|dob|born|mrn|urn|nhs|nhi|ssn|tel|mobile|fax|zip|street|city|town"
    r"|nom|pr[eé]nom|nombre|nome|naam|parent|guardian)$"
)
_EMAIL = re.compile(r"[^@\s]@[^@\s]+\.\w")
_DAY, _MONTH, _YEAR = r"(0?[1-9]|[12]\d|3[01])", r"(0?[1-9]|1[0-2])", r"(19|20)\d\d"
_MONTH_NAME = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE = re.compile(
    rf"(?<![\d.])({_YEAR} ?([-/年년] ?{_MONTH}|\. ?{_MONTH}\. ?{_DAY})"
    rf"|({_DAY}[-/. ]+{_MONTH}|{_MONTH}[-/. ]+{_DAY})[-/. ]+(19|20)?\d\d|{_MONTH}[-/]{_YEAR}"
    # A month's name in any language, before a whole year.
    rf"|{_DAY}[-/. ]*(de )?[^\W\d_]{{3,}}[-/., ]*(de )?{_YEAR}"
    rf"|{_DAY}[-/. ]*{_MONTH_NAME}|\b{_MONTH_NAME}[-/. ]+(\d\d?|{_YEAR})"
    # As 20210304, or as Excel's count of days, from 1982 to 2036.
    rf"|^{_YEAR}[01]\d[0-3]\d$|^[34]\d{{4}}(\.\d+)?$)(?!\d)"
)
# A number with its unit, a range, or a class such as 1AN. Leading zeros mark a code.
_MEASUREMENT = re.compile(
    r"[-+<>≤≥~ ]*((?!0\d)\d{1,4}|\d+[.,]\d+(e-?\d+)?|\de-\d+|\d\d?[-–/ a-z]{1,8}\d\d?)"
    r" ?[^\d\s]{0,7}"
)
# Vertebrae and the words of the clinic: they name nobody, however few patients share them.
_CLINICAL = re.compile(
    r"[a-z]|((c[1-7]|th?(1[0-2]|[1-9])|l[1-6]|s[12]|[1-6][abc]?[n+-]?|i{1,3}|iv|vi?|(fe)?male"
    r"|girl|boy|yes|no|none|true|false|unknown|other|left|right|thoracic|(thoraco)?lumbar|main"
    r"|double|triple|major|lenke|king|type|to|anterior|posterior|mild|moderate|severe|idiopathic"
    r"|congenital|neuromuscular|(outside the )?synthetic( cohort)?)(\W+|$)){1,6}"
)
_MOST_CATEGORIES = 50
_FILE = re.compile(r"\S\.[A-Za-z][A-Za-z\d]{1,9}\b|\\|(^|\s)~?/\S|\w/\w+/\w")
_QUOTED = re.compile(r"(?<!\w)['\"“‘](.+?)['\"”’](?!\w)")
# A cohort never changes, so its columns are judged once.
_PUBLIC: WeakKeyDictionary[Cohort, tuple[str, ...]] = WeakKeyDictionary()


def identifies(name: str, values: Sequence[Attribute], people: Sequence[str] = ()) -> bool:
    """Whether a column holds dates, or text or long integers that few patients share.

    `name` is its heading, and `values` has one for each case. `people` says whose each case is,
    so that a person's several cases count once.
    """
    owned = set(zip(people or range(len(values)), values, strict=True))
    # All small numbers are measurements, so one stands for them and spares the patterns.
    counts = Counter(
        _text(value).casefold() if isinstance(value, str) or abs(value) >= 10_000 else "0"
        for _, value in owned
        if value is not None
    )
    total = counts.total()
    if _HEADING.search(re.sub(r"[\W_]", "", name.casefold())) or any(map(_EMAIL.search, counts)):
        return True
    if 3 * sum(count for text, count in counts.items() if _DATE.search(text)) > total:
        return True
    measured = {text for text in counts if _MEASUREMENT.fullmatch(text)}
    # The rest are slips in a column of measurements.
    if 3 * sum(counts[text] for text in measured) >= 2 * total:
        return False
    words = [n for text, n in counts.items() if not (text in measured or _CLINICAL.fullmatch(text))]
    # Categories stay few as a cohort grows. Names do not, even where many patients share one.
    most = min(total / 2, 2 * total**0.5, _MOST_CATEGORIES) if total > 2 else 0
    if len(words) > most:
        return True
    # Remarks on a few patients, with one filler for everybody else.
    return words.count(1) >= max(3, 0.75 * len(words))


def public_attributes(cohort: Cohort) -> tuple[str, ...]:
    """The attributes that identify nobody: those that may appear in figures and tables."""
    if cohort not in _PUBLIC:
        people = [case.patient or case.id for case in cohort.cases]
        _PUBLIC[cohort] = tuple(
            name
            for name in cohort.attribute_names
            if not identifies(name, [case.attributes.get(name) for case in cohort.cases], people)
        )
    return _PUBLIC[cohort]


def refuse_identifying(cohort: Cohort, name: str) -> None:
    """Raise if the values of the attribute `name` must stay out of figures and tables."""
    if name in cohort.attribute_names and name not in public_attributes(cohort):
        raise InputError(
            f"'{name}' holds dates or values that few patients share, so it could identify them.",
            f"Choose another attribute: {', '.join(public_attributes(cohort)) or 'there is none'}.",
        )


@dataclass(frozen=True)
class Gate:
    """What may be shown of a cohort. Unless `presenting`, everything passes as it is."""

    cohort: Cohort
    presenting: bool = False

    @property
    def attributes(self) -> tuple[str, ...]:
        """The attributes whose values may be shown."""
        return public_attributes(self.cohort) if self.presenting else self.cohort.attribute_names

    def case_name(self, case_id: str) -> str:
        """The ID, or the case's number. Patients who are no case are counted apart."""
        if self.presenting and case_id not in self.cohort:
            return f"Unlisted patient {self._absent_numbers[case_id]}"
        return f"Case {self.cohort.number(case_id)}" if self.presenting else case_id

    @property
    def case_names(self) -> list[str]:
        return [self.case_name(case.id) for case in self.cohort.cases]

    def text(self, private: str, instead: str = "") -> str:
        """For what may be anything: a reason, a caption, a date, a cohort's or a file's name."""
        return instead if self.presenting else private

    def file(self, path: Path) -> str:
        return self.text(path.name, "the file")

    def message(self, text: str) -> str:
        """For the product's own sentences, which lose whatever they quote of people and files."""
        if not self.presenting:
            return text
        lines = (f"{HIDDEN}." if _FILE.search(line) else line for line in text.split("\n"))
        text = "\n".join(lines)
        for name in sorted((name for name in self._names if name in text), key=len, reverse=True):
            text = re.sub(rf"(?<![^\W_]){re.escape(name)}(?![^\W_])", "…", text)
        stages = self.cohort.all_stages
        harmless = {*self.cohort.attribute_names, *stages, *map(stage_words, stages)}
        return _QUOTED.sub(lambda quoted: quoted[0] if quoted[1] in harmless else "“…”", text)

    @cached_property
    def _absent_numbers(self) -> dict[str, int]:
        return {each.id: number for number, each in enumerate(self.cohort.absent.values(), 1)}

    @cached_property
    def _names(self) -> set[str]:
        cohort = self.cohort
        private = set(cohort.attribute_names) - set(self.attributes)
        found: list[Attribute] = [cohort.name, *(each.id for each in cohort.left_out)]
        for each in cohort.patients:
            found += [each.id, each.person, each.exclusion, *map(each.attributes.get, private)]
        return set(_telling(found))


def _telling(values: Iterable[Attribute]) -> Iterable[str]:
    """Without those that any sentence may hold by chance."""
    texts = (_text(value) for value in values if value)
    return (text for text in texts if not re.fullmatch(r"[A-Za-z]|\d\d?|[Cc]ohort", text))


def _text(value: str | float) -> str:
    return value if isinstance(value, str) else f"{value:.0f}" if value % 1 == 0 else str(value)
