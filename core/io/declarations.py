"""What a file says about itself in its leading lines, read and written."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from ..model.cohort import Uncertainty, Visit
from ..model.frame import LEVEL, Frame, Tilt, axes_matrix
from .words import unit_named

UNCONFIRMED_NOTE = "unconfirmed landmarks"
UNACCEPTED_NOTE = "not yet accepted"
_WAITING_NOTE = "waits for a person"

_AXES = re.compile(r"\b(?:axes|frame|space|coordinate[ _]?system)[^\w\n]+([LRPASI]{3})\b", re.I)
_UNITS = re.compile(r"\b(?:coordinate[ _]?)?units?[^\w\n]+(?:in +(?=[a-z]))?([a-z]+)", re.I)
_YAW = re.compile(r"\byaw: (\d{1,3}(?:\.\d+)?) degrees to the (left|right)\b")
_TILT = re.compile(r"\btilt: pitch (-?\d\d?\.\d+) and roll (-?\d\d?\.\d+) degrees\b")
_TASK = re.compile(r"\btask: (.+?) -> (.+?)[,;\s]*$", re.M)
_SYNTHETIC = re.compile(r"(?<!not )(?<!non-)\bsynthetic\b", re.I)

# Where this column says yes, the cohort is labelled as synthetic.
SYNTHETIC_COLUMN = "synthetic"
# Any text here keeps the patient out of training.
EXCLUSION_COLUMN = "exclusion_reason"


@dataclass(frozen=True)
class Declared:
    axes: str | None = None
    units: str | None = None
    synthetic: bool = False
    confirmed: bool = True
    yaw: float = 0.0
    tilt: Tilt | None = None
    accepted: bool = True
    # A manifest's stages to predict from and to predict.
    task: tuple[str, str] | None = None
    doubt: Uncertainty | None = None


def declared_in(lines: Iterable[str]) -> Declared:
    """The units, axes, yaw and tilt in degrees, and marks that a file's leading `lines` state."""
    text = "\n".join(lines)
    axes = next((name.upper() for name in _AXES.findall(text)), None)
    if axes:
        axes_matrix(axes)
    # A title may also name a hospital's unit.
    units = next(filter(None, map(unit_named, _UNITS.findall(text))), None)
    turned = _YAW.search(text)
    yaw = float(turned[1]) * (1 if turned[2] == "right" else -1) if turned else 0.0
    tilted = _TILT.search(text)
    tilt = (float(tilted[1]), float(tilted[2])) if tilted else None
    confirmed = UNCONFIRMED_NOTE not in text.lower()
    synthetic, accepted = bool(_SYNTHETIC.search(text)), UNACCEPTED_NOTE not in text.lower()
    task = next(iter(_TASK.findall(text)), None)
    reasons = tuple(re.findall(r"Unsure: [^.\n]+\.", text))
    doubt = Uncertainty(1.0, reasons) if _WAITING_NOTE in text.lower() else None
    return Declared(axes, units, synthetic, confirmed, yaw, tilt, accepted, task, doubt)


def task_note(first: str, second: str) -> str:
    """The line by which a manifest declares its task."""
    return f"task: {first} -> {second}"


def landmark_notes(visit: Visit) -> list[str]:
    """The lines by which a curve's file says that nobody has checked it, and if someone must."""
    waiting = [" ".join([f"{_WAITING_NOTE}.", *visit.doubt.reasons])] if visit.doubt else []
    return [UNCONFIRMED_NOTE] * (not visit.confirmed) + waiting * visit.waits


def stance_notes(frame: Frame) -> list[str]:
    """The lines by which a file declares its frame's yaw and tilt, if it has any."""
    yaw = f"yaw: {abs(frame.yaw):.6f} degrees to the {'right' if frame.yaw > 0 else 'left'}"
    return [yaw] * bool(frame.yaw) + [tilt_note(frame.tilt)] * (frame.tilt != LEVEL)


def tilt_note(tilt: Tilt) -> str:
    return "tilt: pitch {:.6f} and roll {:.6f} degrees".format(*tilt)


def tilt_sentence(tilt: Tilt, origin: str) -> str:
    pitch, roll = (round(angle, 1) + 0.0 for angle in tilt)
    return f"Levelled {origin}: pitch {pitch:.1f}°, roll {roll:.1f}°."


def yaw_sentence(yaw: float) -> str:
    if abs(yaw) < 0.05:
        return "The pelvis stood square."
    side = "right" if yaw > 0 else "left"
    return f"The pelvis stood turned {abs(yaw):.1f}° to the patient's {side}, which is allowed for."


def comment_lines(notes: Iterable[str]) -> str:
    """Each note on one `#` line, in which a spreadsheet finds no formula."""
    lines = (re.sub(r'([,;])(?=["=+\-@])', r"\1 ", " ".join(note.split())) for note in notes)
    return "".join(f"# {line}\n" for line in lines)
