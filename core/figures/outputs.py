"""The files that a figure is exported as. Naming them loads no drawing library."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from string import ascii_lowercase

from ..model.errors import InputError
from ..study.saved_figures import Format, SavedFigure
from .journals import FORMATS, journal_named

_MAX_NAME = 60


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
