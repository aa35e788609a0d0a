"""A method as it stands in a comparison: its settings, name, colour and line style."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import count, islice

from pydantic import BaseModel, ConfigDict, Field

from ..learn.method import Method, split_text
from ..learn.registry import DEFAULT_METHODS, METHODS, parse_method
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
_MOST_COPIES = 100


class MethodEntry(BaseModel):
    """What a study stores of a method: only text, so that opening one never runs code."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    # Never changes, so results and saved figures survive a renaming.
    key: str
    label: str
    text: str
    colour: str = Field(pattern="^#[0-9A-Fa-f]{6}$")
    # Picks the dashes and marker that double the colour.
    style: int = Field(ge=0)

    @property
    def name(self) -> str:
        return split_text(self.text)[0]

    @property
    def spec(self) -> Method:
        """The registered method with this entry's settings. Raises InputError if there is none."""
        if self.name not in METHODS:
            raise InputError(
                f"The method '{self.name}' is not registered here. Its results are kept, but it "
                "cannot be trained or predict a new patient.",
                "Run the code that registers it, or use another method.",
            )
        return parse_method(self.text)

    @property
    def unavailable(self) -> str:
        """Why `spec` cannot be had, or nothing if it can."""
        try:
            _ = self.spec
        except InputError as error:
            return str(error)
        return ""


def new_entry(text: str, beside: Sequence[MethodEntry] = ()) -> MethodEntry:
    """An entry for `text`, such as "lmnn:k=5", that can be told from those `beside` it."""
    spec = parse_method(text)
    taken = {entry.style for entry in beside}
    style = list(METHODS).index(spec.name)
    if style in taken or style >= len(PALETTE):
        # A user's method leaves the default methods their colours.
        first = len(DEFAULT_METHODS) if style >= len(PALETTE) else 0
        style = next(free for free in count(first) if free not in taken)
    settings = ", ".join(spec.changes)
    label = f"{spec.label} ({settings})" if settings else spec.label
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


def entries_for(texts: Iterable[str], own: Sequence[MethodEntry] = ()) -> tuple[MethodEntry, ...]:
    """An entry for each text: the one of `own` that has it as its key, or else a new one."""
    known = {entry.key: entry for entry in own}
    entries: list[MethodEntry] = []
    for text in method_texts(texts):
        entries.append(known.get(text) or new_entry(text, entries))
    return tuple(entries)


def renamed(entry: MethodEntry, name: str, beside: Sequence[MethodEntry]) -> MethodEntry:
    """With a label that none of the other entries `beside` it has."""
    name = " ".join(name.split())
    if not name:
        raise InputError("A method needs a name.")
    if any(other.label == name for other in beside):
        raise InputError(f"Another method is called '{name}'.", "Give each its own name.")
    return entry.model_copy(update={"label": name})


def reconfigured(entry: MethodEntry, text: str, beside: Sequence[MethodEntry]) -> MethodEntry:
    """With the settings in `text`. A label that the user never chose follows them."""
    automatic = islice(_numbered(new_entry(entry.text).label), _MOST_COPIES)
    label = new_entry(text, beside).label if entry.label in automatic else entry.label
    return entry.model_copy(update={"text": text, "label": label})


def _unused(name: str, taken: set[str]) -> str:
    return next(each for each in _numbered(name) if each not in taken)


def _numbered(name: str) -> Iterator[str]:
    yield name
    yield from (f"{name} {number}" for number in count(2))
