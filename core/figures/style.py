"""A look as matplotlib settings, with the fonts that journals ask for and their fallbacks."""

import logging
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import matplotlib
from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

from .look import Look

# Held while a figure is drawn: matplotlib's settings and fonts belong to the whole process.
_DRAWING_LOCK = threading.RLock()

_SANS = ("Arial", "Liberation Sans", "Arimo")
_BUNDLED = "DejaVu Sans"
_SCRIPTS = "Arabic Bengali Devanagari Ethiopic Gujarati Gurmukhi Kannada Khmer Malayalam Myanmar"
_OTHER_SCRIPTS = (
    *("Microsoft YaHei", "Yu Gothic", "Malgun Gothic", "Nirmala UI", "Leelawadee UI", "Ebrima"),
    *("Arial Unicode MS", "PingFang SC", "Hiragino Sans", "Apple SD Gothic Neo", "Thonburi"),
    *(f"Noto Sans {name}" for name in f"{_SCRIPTS} Sinhala Tamil Telugu Thai SC TC JP KR".split()),
    *("WenQuanYi Micro Hei", "WenQuanYi Zen Hei", "Droid Sans Fallback", "NanumGothic"),
    *("Noto Sans CJK JP", "Noto Sans CJK SC", "IPAGothic", "Loma", "FreeSans", "FreeSerif"),
)

# Most fallback fonts have no bold, which matplotlib would report for every heading.
logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)


@contextmanager
def styled(look: Look) -> Iterator[None]:
    """Create, draw and save every figure inside this."""
    with _DRAWING_LOCK, matplotlib.rc_context(_settings(look)):
        yield


def _settings(look: Look) -> dict[Any, Any]:
    hairline = look.line * 0.45
    return {
        # Users' text is never mathematics.
        "text.parse_math": False,
        "text.usetex": False,
        "text.color": look.ink,
        "font.family": [*families(), "sans-serif"],
        "font.size": look.text,
        "figure.facecolor": look.background,
        "figure.titlesize": look.text,
        "figure.labelsize": look.text,
        "savefig.facecolor": look.background,
        "axes.facecolor": look.background,
        "axes.edgecolor": look.muted,
        "axes.labelcolor": look.ink,
        "axes.labelsize": look.text,
        "axes.titlesize": look.text,
        "axes.linewidth": hairline,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.axisbelow": True,
        "grid.color": look.grid,
        "grid.linewidth": hairline,
        "lines.linewidth": look.line,
        "legend.frameon": False,
        "legend.fontsize": look.small_text,
        "legend.title_fontsize": look.small_text,
        **{f"{axis}tick.color": look.muted for axis in "xy"},
        **{f"{axis}tick.labelcolor": look.ink for axis in "xy"},
        **{f"{axis}tick.labelsize": look.small_text for axis in "xy"},
        **{f"{axis}tick.major.width": hairline for axis in "xy"},
        "pdf.fonttype": 42,
        "ps.fonttype": 42,
        "svg.fonttype": "none",
    }


@cache
def families() -> tuple[str, ...]:
    """Those that are installed, in the order in which matplotlib looks for each letter."""
    installed = font_manager.get_font_names()
    sans = [name for name in _SANS if name in installed][:1]
    return *sans, _BUNDLED, *(name for name in _OTHER_SCRIPTS if name in installed)


def can_draw(text: str) -> bool:
    return all(_fonts_for(text))


def can_embed(text: str, *, with_fallbacks: bool) -> bool:
    """Whether TrueType fonts, the only kind that PDF and EPS files get, draw all its letters."""
    # Only TrueType outlines come with the full "maximum profile" table.
    return all(
        font
        and (with_fallbacks or font.family_name in (*_SANS, _BUNDLED))
        and (profile := font.get_sfnt_table("maxp"))
        and profile["version"] == (1, 0)
        for font in _fonts_for(text)
    )


def _fonts_for(text: str) -> Iterable[FT2Font | None]:
    """The font that draws each letter beyond ASCII, if any does."""
    for code in {ord(letter) for letter in text if not letter.isascii()}:
        fonts = (font_manager.get_font(font_manager.findfont(name)) for name in families())
        yield next((font for font in fonts if font.get_char_index(code)), None)
