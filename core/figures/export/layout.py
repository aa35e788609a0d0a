"""Where a saved figure's panels go, and how large its page is."""

import math
from dataclasses import dataclass

from ...model.errors import InputError
from ...study.saved_figures import SavedFigure
from ..registry import aspect_of
from .journals import Page, fitted_height, journal_named

# The narrowest panel that is still comfortable, in mm for each point of text size.
_PANEL_WIDTH = 8.5
# Below this, a panel's labels leave no room for anything else.
_LEAST_SIDE = 2.8


@dataclass(frozen=True)
class Layout:
    page: Page
    # Each row's number of panels, and the height that suits it in mm.
    rows: tuple[tuple[int, float], ...]


def layout_of(saved: SavedFigure, synthetic: bool) -> Layout:
    journal, count = journal_named(saved.journal), len(saved.panels)
    width = journal.width_mm(saved.width)
    fitting = max(int(width / (_PANEL_WIDTH * journal.look.text)), 1)
    columns = min(saved.columns or math.ceil(count / math.ceil(count / fitting)), count)
    aspects = [aspect_of(panel) for panel in saved.panels]
    in_rows = [aspects[start : start + columns] for start in range(0, count, columns)]
    rows = tuple((len(row), max(row) * width / columns) for row in in_rows)
    height = sum(each for _, each in rows) + synthetic * journal.mark_height_mm
    height += (count > 1) * len(rows) * journal.letter_height_mm
    height = fitted_height(journal, width, height) if saved.height_mm is None else saved.height_mm
    dpi = journal.dpi if saved.dpi is None else saved.dpi
    page, least = Page(journal, width, height, dpi), _LEAST_SIDE * journal.look.text
    if min(width / columns, height / len(rows)) < least:
        raise InputError(
            f"With this preset's text, each panel needs at least {math.ceil(least)} mm a side.",
            "Make the figure larger, or give it fewer panels.",
        )
    return Layout(page, rows)
