"""Where a saved figure's panels go, and how large its page is."""

import math
from dataclasses import dataclass, replace

from ..study.saved_figures import SavedFigure
from .journals import Page, journal_named, page_for
from .kinds import aspect_of

# The narrowest panel that is still comfortable, in mm for each point of text size.
_PANEL_WIDTH = 8.5


@dataclass(frozen=True)
class Layout:
    page: Page
    # Each row's number of panels, and the height that suits it in mm.
    rows: tuple[tuple[int, float], ...]


def layout_of(saved: SavedFigure, synthetic: bool) -> Layout:
    journal, count = journal_named(saved.journal), len(saved.panels)
    width = journal.width_mm(saved.width)
    page = page_for(journal, width, 1)
    fitting = max(int(width / (_PANEL_WIDTH * journal.look.text)), 1)
    columns = min(saved.columns or math.ceil(count / math.ceil(count / fitting)), count)
    aspects = [aspect_of(panel) for panel in saved.panels]
    in_rows = [aspects[start : start + columns] for start in range(0, count, columns)]
    rows = tuple((len(row), max(row) * width / columns) for row in in_rows)
    height = sum(each for _, each in rows) + synthetic * journal.mark_height_mm
    height += (count > 1) * len(rows) * journal.letter_height_mm
    page = replace(
        page,
        height_mm=saved.height_mm or page_for(journal, width, height / width).height_mm,
        dpi=saved.dpi or journal.dpi,
    )
    return Layout(page, rows)
