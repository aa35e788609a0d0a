"""What a file says about itself in its leading lines, read and written."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from ..model.frame import axes_matrix
from .words import unit_named

UNCONFIRMED_NOTE = "unconfirmed landmarks"

_AXES = re.compile(r"\b(?:axes|frame|space|coordinate[ _]?system)[^\w\n]+([LRPASI]{3})\b", re.I)
_UNITS = re.compile(r"\b(?:coordinate[ _]?)?units?[^\w\n]+(?:in +(?=[a-z]))?([a-z]+)", re.I)
_YAW = re.compile(r"\byaw: (\d{1,3}(?:\.\d+)?) degrees to the (left|right)\b")
_SYNTHETIC = re.compile(r"(?<!not )(?<!non-)\bsynthetic\b", re.I)

# Where this column says yes, the cohort is labelled as synthetic.
SYNTHETIC_COLUMN = "synthetic"


@dataclass(frozen=True)
class Declared:
    axes: str | None = None
    units: str | None = None
    synthetic: bool = False
    confirmed: bool = True
    yaw: float = 0.0


def declared_in(lines: Iterable[str]) -> Declared:
    """The units, axes, yaw in degrees and marks that a file's leading `lines` state."""
    text = "\n".join(lines)
    axes = next((name.upper() for name in _AXES.findall(text)), None)
    if axes:
        axes_matrix(axes)
    # A title may also name a hospital's unit.
    units = next(filter(None, map(unit_named, _UNITS.findall(text))), None)
    turned = _YAW.search(text)
    yaw = float(turned[1]) * (1 if turned[2] == "right" else -1) if turned else 0.0
    return Declared(
        axes, units, bool(_SYNTHETIC.search(text)), UNCONFIRMED_NOTE not in text.lower(), yaw
    )


def yaw_note(yaw: float) -> str:
    """The line by which a file declares `yaw`, in degrees to the patient's right."""
    return f"yaw: {abs(yaw):.6f} degrees to the {'right' if yaw > 0 else 'left'}"


def yaw_sentence(yaw: float) -> str:
    if abs(yaw) < 0.05:
        return "The pelvis stood square."
    side = "right" if yaw > 0 else "left"
    return f"The pelvis stood turned {abs(yaw):.1f}° to the patient's {side}, which is allowed for."


def comment_lines(notes: Iterable[str]) -> str:
    """Each note on one `#` line, in which a spreadsheet finds no formula."""
    lines = (re.sub(r'([,;])(?=["=+\-@])', r"\1 ", " ".join(note.split())) for note in notes)
    return "".join(f"# {line}\n" for line in lines)
