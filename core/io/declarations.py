"""What a file says about itself in its leading lines, read and written."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from ..model.frame import Frame
from .words import unit_named

UNCONFIRMED_NOTE = "unconfirmed landmarks"

_AXES = re.compile(
    r"(?:^\W*|[,;]\s*)(?:axes|frame|space|coordinate[ _]?system)\W+([LRPASI]{3})\b", re.I | re.M
)
_UNITS = re.compile(r"(?:^\W*|[,;]\s*)(?:coordinate[ _]?)?units?\W+([^\W\d]+)", re.I | re.M)
_SYNTHETIC = re.compile(r"(?<!not )(?<!non-)\bsynthetic\b", re.I)


@dataclass(frozen=True)
class Declared:
    axes: str | None = None
    units: str | None = None
    synthetic: bool = False
    confirmed: bool = True


def declared_in(lines: Iterable[str]) -> Declared:
    text = "\n".join(lines)
    axes, units = _AXES.search(text), _UNITS.search(text)
    declared = Declared(
        axes=axes[1].upper() if axes else None,
        units=(unit_named(units[1]) or units[1]) if units else None,
        synthetic=bool(_SYNTHETIC.search(text)),
        confirmed=UNCONFIRMED_NOTE not in text.casefold(),
    )
    Frame(declared.axes or "LPS", declared.units or "mm")
    return declared


def comment_lines(notes: Iterable[str]) -> str:
    """Each note on one `#` line, in which a spreadsheet finds no formula."""
    lines = (re.sub(r'([,;])(?=["=+\-@])', r"\1 ", " ".join(note.split())) for note in notes)
    return "".join(f"# {line}\n" for line in lines)
