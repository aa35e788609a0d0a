"""What a file says about itself in its leading lines, read and written."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from ..model.frame import axes_matrix
from .words import unit_named

UNCONFIRMED_NOTE = "unconfirmed landmarks"

_AXES = re.compile(r"\b(?:axes|frame|space|coordinate[ _]?system)[^\w\n]+([LRPASI]{3})\b", re.I)
_UNITS = re.compile(r"\b(?:coordinate[ _]?)?units?[^\w\n]+(?:in +(?=[a-z]))?([a-z]+)", re.I)
_SYNTHETIC = re.compile(r"(?<!not )(?<!non-)\bsynthetic\b", re.I)


@dataclass(frozen=True)
class Declared:
    axes: str | None = None
    units: str | None = None
    synthetic: bool = False
    confirmed: bool = True


def declared_in(lines: Iterable[str]) -> Declared:
    text = "\n".join(lines)
    axes = next((name.upper() for name in _AXES.findall(text)), None)
    if axes:
        axes_matrix(axes)
    # A title may also name a hospital's unit.
    units = next(filter(None, map(unit_named, _UNITS.findall(text))), None)
    return Declared(
        axes, units, bool(_SYNTHETIC.search(text)), UNCONFIRMED_NOTE not in text.lower()
    )


def comment_lines(notes: Iterable[str]) -> str:
    """Each note on one `#` line, in which a spreadsheet finds no formula."""
    lines = (re.sub(r'([,;])(?=["=+\-@])', r"\1 ", " ".join(note.split())) for note in notes)
    return "".join(f"# {line}\n" for line in lines)
