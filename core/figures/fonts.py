"""The fonts of figures: the sans that journals ask for, then others for scripts that it lacks."""

import logging
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from matplotlib import font_manager
from matplotlib.ft2font import FT2Font, StyleFlags

_SANS = ("Arial", "Liberation Sans", "Arimo")
_BUNDLED = "DejaVu Sans"
# A letter of each widely used script that the fonts above may lack.
_SAMPLES = "背们體あ한कবਕકକதతಕമකกကកሀ"

# Most fallback fonts have no bold, which matplotlib would report for every heading.
logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)


@dataclass(frozen=True, eq=False)
class _Font:
    path: str
    family: str
    samples: frozenset[str]
    truetype: bool


def families() -> list[str]:
    """In the order in which each letter is looked for."""
    return [*(font.family for font in _sans()), _BUNDLED, *(font.family for font in _fallbacks())]


def can_embed(text: str, *, with_fallbacks: bool) -> bool:
    """Whether TrueType fonts, the only kind that PDF and EPS files get, hold all its letters."""
    if text.isascii():
        return True
    fonts = (*_sans(), *_fallbacks()) if with_fallbacks else _sans()
    paths = [font.path for font in fonts if font.truetype]
    faces = [font_manager.get_font(path) for path in (*paths, font_manager.findfont(_BUNDLED))]
    letters = set(text) - {"\n"}
    return all(any(face.get_char_index(ord(letter)) for face in faces) for letter in letters)


@cache
def _sans() -> tuple[_Font, ...]:
    found = [font for name in _SANS for font in _installed() if font.family == name][:1]
    known = {entry.fname for entry in font_manager.fontManager.ttflist}
    # matplotlib's own list misses fonts that were installed after its first run.
    for font in _installed():
        if found and font.family == found[0].family and font.path not in known:
            font_manager.fontManager.addfont(font.path)
    return tuple(found)


@cache
def _fallbacks() -> tuple[_Font, ...]:
    wanted, chosen = set(_SAMPLES), []
    for font in _installed():
        if wanted & font.samples:
            wanted -= font.samples
            chosen.append(font)
            font_manager.fontManager.addfont(font.path)
    return tuple(chosen)


@cache
def _installed() -> list[_Font]:
    """The best first: TrueType, upright, sans."""
    ranked = []
    for path in font_manager.findSystemFonts():
        with suppress(OSError, RuntimeError):
            face = FT2Font(path)
            if not face.scalable:
                continue
            samples = frozenset(letter for letter in _SAMPLES if face.get_char_index(ord(letter)))
            # Only TrueType outlines come with the full "maximum profile" table.
            profile = face.get_sfnt_table("maxp")
            truetype = profile is not None and profile["version"] == (1, 0)
            rank = not truetype, face.style_flags != StyleFlags.NORMAL, "Serif" in face.family_name
            ranked.append((rank, Path(path).name, _Font(path, face.family_name, samples, truetype)))
    return [font for *_, font in sorted(ranked, key=lambda each: each[:2])]
