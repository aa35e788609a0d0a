"""A case's attributes as they are shown, and as they are typed."""

from collections.abc import Iterable
from math import isnan

from backvalley.core.geometry.measures import MISSING
from backvalley.core.model.cohort import Attribute, Case
from backvalley.core.model.errors import InputError


def plain_title(name: str) -> str:
    spaced = name.replace("_", " ")
    return spaced[:1].upper() + spaced[1:]


def attribute_text(value: Attribute) -> str:
    return MISSING if value is None else value if isinstance(value, str) else f"{value:.10g}"


class TypedAttribute:
    """A column holds numbers or text, never both: the other cases decide which."""

    def __init__(self, name: str, others: Iterable[Case]) -> None:
        from backvalley.core.io.tables.cells import folded

        values = {case.attributes.get(name) for case in others} - {None}
        self.words = sorted(value for value in values if isinstance(value, str))
        self._name = name
        self._is_numeric = bool(values) and not self.words
        self._spellings = {folded(word): word for word in self.words}

    def read(self, typed: str) -> Attribute:
        from backvalley.core.io.tables.cells import cleaned, folded, is_missing, number

        text = cleaned(typed)
        if is_missing(text):
            return None
        if self.words:
            return self._spellings.get(folded(text), text)
        if not isnan(value := number(text, decimal_comma="," in text)):
            return value
        if self._is_numeric:
            raise InputError(
                f"{plain_title(self._name)} is a number in the other cases, and “{text}” is not.",
                "Write it like 14.5, or leave it empty.",
            )
        return text
