"""Any drawing as a file of exactly the size that a journal asks for."""

import io
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

import matplotlib
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure, FigureBase
from matplotlib.patheffects import Normal
from matplotlib.text import Text
from PIL import Image

from ..runtime.files import replacing
from ..study.saved_figures import Format, Width
from .flattening import flatten
from .fonts import can_draw, can_embed
from .journals import MM_PER_INCH, Page, journal_named, page_for
from .outputs import format_of
from .sheet import blank_sheet, finish, is_cut_off
from .style import styled

Result = TypeVar("Result")

# With no dates, the same figure is the same file.
_METADATA: dict[str, dict[str, Any]] = {
    "pdf": {"Creator": "backvalley", "CreationDate": None},
    "svg": {"Creator": "backvalley", "Date": None},
    "eps": {"Creator": "backvalley"},
}
_ON_PAPER: dict[Any, Any] = {
    # Unhinted text takes the same room at every resolution, so a preview is true to the export.
    "text.hinting": "no_hinting",
    "svg.hashsalt": "backvalley",
    # A user's own matplotlibrc may ask for a tight box, which would change the width.
    "savefig.bbox": None,
}
_TOO_SMALL = "Some text does not fit: make the figure larger, or show less in it."
_NO_FONT = (
    "No installed font has some of the letters: install Noto Sans for that script, and clear "
    "matplotlib's font cache."
)
# `_notes` finds both faults in the figure itself, and says them in plain words.
warnings.filterwarnings("ignore", "constrained_layout not applied|Glyph .* missing from font")


@dataclass(frozen=True)
class Drawing(Generic[Result]):
    page: Page
    # Given a subfigure with constrained layout, inside `styled(page.journal.look)`.
    draw: Callable[[FigureBase], Result]
    synthetic: bool


@dataclass(frozen=True)
class Made(Generic[Result]):
    # What the drawing returned.
    result: Result
    # Sentences on whatever the journal would object to.
    notes: tuple[str, ...]


def save_drawing(
    draw: Callable[[FigureBase], Result],
    path: Path | str,
    *,
    synthetic: bool,
    journal: str = "nature",
    width: Width | str = "single",
    aspect: float = 0.8,
) -> Result:
    """The format follows from the ending. `JOURNALS[journal].look` is the look to draw with."""
    page = page_for(journal_named(journal), width, aspect)
    return write_drawing(Drawing(page, draw, synthetic), Path(path)).result


def write_drawing(drawing: Drawing[Result], path: Path) -> Made[Result]:
    kind, page, content = format_of(path), drawing.page, io.BytesIO()
    if kind in _METADATA:
        made = _vectors(drawing, kind, content)
    else:
        image, made = picture(drawing, page.dpi)
        packing = {"compression": "tiff_lzw"} if kind == "tiff" else {"compress_level": 3}
        image.save(content, kind, dpi=(page.dpi, page.dpi), **packing)
    with replacing(path) as scratch:
        scratch.write_bytes(content.getbuffer())
    limit = page.journal.max_megabytes
    if limit and content.getbuffer().nbytes > limit * 1e6:
        note = f"{page.journal.label} takes files under {limit:g} MB: lower the resolution."
        return Made(made.result, (*made.notes, note))
    return made


def picture(drawing: Drawing[Result], dpi: float) -> tuple[Image.Image, Made[Result]]:
    """The drawing in RGB pixels, for a file, a preview or the clipboard."""
    width, height = drawing.page.pixels(dpi)
    # matplotlib rounds the size down.
    inches = (width + 0.01) / dpi, (height + 0.01) / dpi
    with styled(drawing.page.journal.look), matplotlib.rc_context(_ON_PAPER):
        figure, result = _drawn(drawing, inches, dpi)
        pixels, size = FigureCanvasAgg(figure).print_to_buffer()  # type: ignore[no-untyped-call]
        notes = _notes(figure)
    image = Image.frombuffer("RGBA", size, pixels).convert("RGB")
    return image, Made(result, notes)


def _vectors(drawing: Drawing[Result], kind: Format, content: io.BytesIO) -> Made[Result]:
    page = drawing.page
    inches = page.width_mm / MM_PER_INCH, page.height_mm / MM_PER_INCH
    with styled(page.journal.look), matplotlib.rc_context(_ON_PAPER):
        figure, result = _drawn(drawing, inches, page.dpi)
        FigureCanvasAgg(figure)
        figure.draw_without_rendering()
        figure.set_layout_engine(None)
        notes = _notes(figure)
        if kind == "eps":
            flatten(figure)
        if kind != "svg":
            for text in figure.findobj(Text):
                # Embedding a font of 50,000 letters in EPS takes ten seconds.
                if not can_embed(text.get_text(), with_fallbacks=kind == "pdf"):
                    # Any path effect turns text into outlines.
                    text.set_path_effects(text.get_path_effects() or [Normal()])
        figure.savefig(content, format=kind, dpi=page.dpi, metadata=_METADATA[kind])
    return Made(result, notes)


def _drawn(
    drawing: Drawing[Result], inches: tuple[float, float], dpi: float
) -> tuple[Figure, Result]:
    figure = blank_sheet(drawing.page, inches, dpi, drawing.synthetic)
    result = drawing.draw(figure.subfigs[0])
    finish(figure, drawing.page.journal)
    return figure, result


def _notes(figure: Figure) -> tuple[str, ...]:
    """What the user can mend in a figure that has been drawn."""
    # A layout that finds no room leaves the axes where their grid put them.
    crowded = any(
        (cell := axes.get_subplotspec())
        and axes.get_position(original=True).bounds == cell.get_position(figure).bounds
        for axes in figure.axes
    )
    boxes = not can_draw("".join(text.get_text() for text in figure.findobj(Text)))
    return (_TOO_SMALL,) * (crowded or is_cut_off(figure)) + (_NO_FONT,) * boxes
