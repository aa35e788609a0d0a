"""What each journal asks of a figure, and the page and the files that follow from it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from string import ascii_lowercase
from typing import get_args

from ...model.errors import InputError
from ...study.saved_figures import Format, SavedFigure, Width
from ..look import Look

MM_PER_INCH = 25.4
FORMATS: tuple[Format, ...] = get_args(Format)
SIDE_LIMITS_MM = (20, 1000)
# Below the lowest, one pixel more or less would change the width by over 0.1 mm.
DPI_LIMITS = (150, 1200)
_MAX_PIXELS = 120_000_000

_MAX_NAME = 60


@dataclass(frozen=True)
class Journal:
    name: str
    label: str
    widths: dict[str, float]
    # The smallest and the largest text, and the panel letters, in points.
    text: tuple[float, float]
    letter_size: float
    # How the first panel is lettered.
    first_letter: str
    dpi: int
    # The first is the default.
    formats: tuple[Format, ...]
    # Figures are fitted to this height unless the user sets one.
    tallest_mm: float
    coloured_text: bool = True
    max_megabytes: float | None = None

    @property
    def look(self) -> Look:
        small, text = self.text
        return Look(
            background="#FFFFFF",
            ink="#000000",
            muted="#595959",
            grid="#DDDDDD",
            accent="#4756C4",
            text=text,
            small_text=small,
            line=round(0.35 + text * 0.11, 2),
            shows_ids=False,
        )

    @property
    def mark_height_mm(self) -> float:
        """The strip that marks synthetic data."""
        return 1.5 * self.text[0] * MM_PER_INCH / 72

    @property
    def letter_height_mm(self) -> float:
        return 1.3 * self.letter_size * MM_PER_INCH / 72

    def letter(self, index: int) -> str:
        return "".join(chr(ord(c) + index) if c.isalpha() else c for c in self.first_letter)

    def width_mm(self, width: Width | str) -> float:
        if isinstance(width, str) and width.lower() in self.widths:
            return self.widths[width.lower()]
        try:
            mm = float(str(width).lower().removesuffix("mm"))
        except ValueError:
            raise InputError(
                f"The preset {self.name} has no width '{width}'.",
                f"Give {', '.join(self.widths)}, or a number of mm.",
            ) from None
        return _checked_side(mm, "wide")


def _checked_side(mm: float, way: str) -> float:
    low, high = SIDE_LIMITS_MM
    if not low <= mm <= high:
        raise InputError(f"A figure cannot be {mm:g} mm {way}.", f"Give {low} to {high} mm.")
    return mm


_PRESETS = (
    Journal(
        name="nature",
        label="Nature",
        widths={"single": 89, "double": 183},
        text=(6, 7),
        letter_size=8,
        first_letter="a",
        dpi=450,
        formats=("pdf", "eps"),
        tallest_mm=170,
        coloured_text=False,
    ),
    Journal(
        name="ieee",
        label="IEEE",
        widths={"single": 88.9, "double": 182},
        text=(9, 9),
        letter_size=10,
        first_letter="(a)",
        dpi=600,
        formats=("pdf", "eps", "png", "tiff"),
        tallest_mm=220,
    ),
    Journal(
        name="elsevier",
        label="Elsevier",
        widths={"single": 90, "middle": 140, "double": 190},
        text=(7, 7),
        letter_size=7,
        first_letter="(a)",
        dpi=500,
        formats=("pdf", "eps", "tiff"),
        tallest_mm=240,
    ),
    Journal(
        name="plos",
        label="PLOS",
        widths={"single": 132, "double": 190.5},
        text=(8, 9),
        letter_size=12,
        first_letter="A",
        dpi=300,
        formats=("tiff", "eps"),
        tallest_mm=222,
        max_megabytes=10,
    ),
    Journal(
        name="slides",
        label="Slides",
        widths={"single": 160, "double": 320},
        text=(13, 15),
        letter_size=18,
        first_letter="a",
        dpi=200,
        formats=("png", "svg", "pdf"),
        tallest_mm=160,
    ),
)
JOURNALS = {journal.name: journal for journal in _PRESETS}


def journal_named(name: str) -> Journal:
    if name.lower() not in JOURNALS:
        raise InputError(f"There is no preset '{name}'.", f"Choose from {', '.join(JOURNALS)}.")
    return JOURNALS[name.lower()]


@dataclass(frozen=True)
class Page:
    journal: Journal
    width_mm: float
    height_mm: float
    dpi: int

    def __post_init__(self) -> None:
        _checked_side(self.width_mm, "wide")
        _checked_side(self.height_mm, "tall")
        low, high = DPI_LIMITS
        if not low <= self.dpi <= high:
            raise InputError(f"A figure cannot have {self.dpi} dpi.", f"Give {low} to {high}.")
        width, height = self.pixels(self.dpi)
        if width * height > _MAX_PIXELS:
            raise InputError(
                f"The figure would have {width} × {height} pixels.",
                "Make it smaller, or lower its resolution.",
            )

    def pixels(self, dpi: float) -> tuple[int, int]:
        return round(self.width_mm / MM_PER_INCH * dpi), round(self.height_mm / MM_PER_INCH * dpi)


def page_for(journal: Journal, width: Width | str, aspect: float) -> Page:
    """A page of about `aspect`, height over width, that the journal can print."""
    width_mm = journal.width_mm(width)
    height = fitted_height(journal, width_mm, width_mm * aspect)
    return Page(journal, width_mm, height, journal.dpi)


def fitted_height(journal: Journal, width_mm: float, wanted_mm: float) -> float:
    low, high = SIDE_LIMITS_MM
    tallest = journal.tallest_mm * max(1, width_mm / journal.widths["double"])
    return round(min(max(wanted_mm, low), tallest, high), 1)


@dataclass(frozen=True)
class Outputs:
    figure: Path
    # One for each panel, or none.
    tables: tuple[Path, ...]
    caption: Path | None

    @property
    def paths(self) -> list[Path]:
        return [self.figure, *self.tables, *filter(None, [self.caption])]


def outputs_of(saved: SavedFigure, path: Path) -> Outputs:
    """The companions' names end in words, so that none is taken for a curve's file."""
    format_of(path)
    count = len(saved.panels)
    parts = [f"_{letter}" for letter in ascii_lowercase[:count]] if count > 1 else [""]
    numbers = (path.with_name(f"{path.stem}{part}_numbers.csv") for part in parts)
    caption = path.with_name(f"{path.stem}_caption.txt") if saved.with_caption else None
    return Outputs(path, tuple(numbers) if saved.with_numbers else (), caption)


def format_of(path: Path) -> Format:
    ending = path.suffix.lower().removeprefix(".")
    for known in FORMATS:
        if ending == known or (ending, known) == ("tif", "tiff"):
            return known
    endings = ", ".join(f".{known}" for known in FORMATS)
    raise InputError("This name does not end in a figure format.", f"Use {endings}.", path)


def file_name(saved: SavedFigure, number: int = 1) -> str:
    """Plain on every system, and never a way out of its folder."""
    stem = re.sub(r"[^\w-]+", "_", saved.name).strip("_-")[:_MAX_NAME] or "figure"
    ending = saved.format or journal_named(saved.journal).formats[0]
    return f"{stem}{f'_{number}' if number > 1 else ''}.{ending}"


def paths_in(folder: Path, figures: Sequence[SavedFigure]) -> list[Path]:
    """One for each figure, numbered where two names would come out alike."""
    paths: dict[str, Path] = {}
    for saved in figures:
        options = (folder / file_name(saved, number) for number in range(1, len(figures) + 1))
        path = next(each for each in options if each.stem.casefold() not in paths)
        paths[path.stem.casefold()] = path
    return list(paths.values())
