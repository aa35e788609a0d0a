"""The readers' messages name command-line options. These say the same in the window's terms."""

import re

DIRECTIONS = {
    "L": "patient's left",
    "R": "patient's right",
    "P": "back",
    "A": "front",
    "S": "head (up)",
    "I": "feet (down)",
}
UNITS = {"mm": "millimetres", "cm": "centimetres", "m": "metres", "in": "inches"}

_AXES = re.compile(r"--axes ([LRPASI]{3})\b")
_UNITS = re.compile(r"--units (mm|cm|m|in)\b")


def plain(text: str) -> str:
    text = _AXES.sub(r"the axes \1", text)
    text = _UNITS.sub(lambda found: f"the units as {UNITS[found[1]]}", text)
    text = re.sub(r", as in --stages .*", ".", text)
    return re.sub(r"--(units|axes)\b", r"the \1", text)


def question_for(cause: str, cure: str) -> str:
    caution = (
        " These are guesses from the shape. Take one only if you know it to be true of your "
        "files; otherwise choose the axes below."
    )
    return plain(f"{cause} {cure}") + (caution if named_axes(cure) else "")


def named_axes(cure: str) -> list[str]:
    return _AXES.findall(cure)


def named_units(cure: str) -> list[str]:
    return _UNITS.findall(cure)
