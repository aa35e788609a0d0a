"""Any drawing as a file of exactly the size that a journal asks for."""

import io
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

import matplotlib
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure, FigureBase
from matplotlib.patheffects import Normal
from matplotlib.text import Text
from PIL import Image

from ..model.files import replacing
from ..study.saved_figures import Format, Width
from .flattening import flatten
from .fonts import can_embed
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
_WARNINGS = {
    "constrained_layout not applied": _TOO_SMALL,
    "Glyph": "No installed font has some of the letters: install one that does, such as Noto Sans.",
}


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
    with _printing(drawing.page) as notes:
        figure, result = _drawn(drawing, inches, dpi)
        pixels, size = FigureCanvasAgg(figure).print_to_buffer()  # type: ignore[no-untyped-call]
        notes += [_TOO_SMALL] * is_cut_off(figure)
    image = Image.frombuffer("RGBA", size, pixels).convert("RGB")
    return image, Made(result, tuple(dict.fromkeys(notes)))


def _vectors(drawing: Drawing[Result], kind: Format, content: io.BytesIO) -> Made[Result]:
    page = drawing.page
    inches = page.width_mm / MM_PER_INCH, page.height_mm / MM_PER_INCH
    with _printing(page) as notes:
        figure, result = _drawn(drawing, inches, page.dpi)
        FigureCanvasAgg(figure)
        figure.draw_without_rendering()
        figure.set_layout_engine(None)
        notes += [_TOO_SMALL] * is_cut_off(figure)
        if kind == "eps":
            flatten(figure)
        if kind != "svg":
            for text in figure.findobj(Text):
                # Embedding a font of 50,000 letters in EPS takes ten seconds.
                if not can_embed(text.get_text(), with_fallbacks=kind == "pdf"):
                    # Any path effect turns text into outlines.
                    text.set_path_effects(text.get_path_effects() or [Normal()])
        figure.savefig(content, format=kind, dpi=page.dpi, metadata=_METADATA[kind])
    return Made(result, tuple(dict.fromkeys(notes)))


def _drawn(
    drawing: Drawing[Result], inches: tuple[float, float], dpi: float
) -> tuple[Figure, Result]:
    figure = blank_sheet(drawing.page, inches, dpi, drawing.synthetic)
    result = drawing.draw(figure.subfigs[0])
    finish(figure, drawing.page.journal)
    return figure, result


@contextmanager
def _printing(page: Page) -> Iterator[list[str]]:
    """The journal's style. Warnings that the user can act on join the list, in plain words."""
    notes: list[str] = []
    recording = warnings.catch_warnings(record=True)
    with styled(page.journal.look), matplotlib.rc_context(_ON_PAPER), recording as caught:
        for start in _WARNINGS:
            warnings.filterwarnings("always", start)
        yield notes
    for each in caught:
        known = [note for start, note in _WARNINGS.items() if str(each.message).startswith(start)]
        notes += known
        if not known:
            warnings.warn_explicit(each.message, each.category, each.filename, each.lineno)
