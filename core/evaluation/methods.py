"""A method as it stands in a comparison: its settings, name, colour and line style."""

from collections.abc import Iterable, Sequence
from itertools import count

from pydantic import BaseModel, ConfigDict, Field

from ..learn.registry import METHODS, MethodSpec, parse_method
from ..model.errors import InputError
from .dataset import require_kind

# Blue, vermilion and green are left out: they mean before, after and predicted.
# Black is drawn in the theme's text colour.
PALETTE = (
    "#B5379B",
    "#000000",
    "#E69F00",
    "#7059E0",
    "#56B4E9",
    "#999933",
    "#8C8C8C",
    "#A0632B",
    "#F08CAE",
)


class MethodEntry(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    # Never changes, so results and saved figures survive a renaming.
    key: str
    label: str
    text: str
    colour: str = Field(pattern="^#[0-9A-Fa-f]{6}$")
    # Picks the dashes and marker that double the colour.
    style: int = Field(ge=0)

    @property
    def spec(self) -> MethodSpec:
        return parse_method(self.text)


def new_entry(text: str, beside: Sequence[MethodEntry] = ()) -> MethodEntry:
    """An entry for `text`, such as "lmnn:k=5", that can be told from those `beside` it."""
    spec = parse_method(text)
    taken = {entry.style for entry in beside}
    style = list(METHODS).index(spec.method.name)
    if style in taken:
        style = next(free for free in count() if free not in taken)
    settings = ", ".join(spec.text.split(":")[1:])
    label = f"{spec.method.label} ({settings})" if settings else spec.method.label
    return MethodEntry(
        key=_unused(text.strip(), {entry.key for entry in beside}),
        label=_unused(label, {entry.label for entry in beside}),
        text=spec.text,
        colour=PALETTE[style % len(PALETTE)],
        style=style,
    )


def method_texts(texts: Iterable[str]) -> list[str]:
    """Each method once, from a list or from one text with commas."""
    listed = texts.split(",") if isinstance(texts, str) else list(texts)
    for text in listed:
        require_kind(text, str, 'Name a method as in "lmnn:k=5"')
    if not (found := [text.strip() for text in listed if text.strip()]):
        raise InputError("No method was named.", "Name one, such as lmnn or euclidean.")
    return list(dict.fromkeys(found))


def entries_for(texts: Iterable[str]) -> tuple[MethodEntry, ...]:
    entries: list[MethodEntry] = []
    for text in method_texts(texts):
        entries.append(new_entry(text, entries))
    return tuple(entries)


def _unused(name: str, taken: set[str]) -> str:
    numbered = (f"{name} {number}" for number in count(2))
    return name if name not in taken else next(n for n in numbered if n not in taken)
