"""Any drawing as a file of exactly the size that a journal asks for."""

import io
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import Collection, PolyCollection
from matplotlib.colors import to_rgb, to_rgba_array
from matplotlib.figure import Figure, FigureBase, SubFigure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, PathPatch, Polygon
from matplotlib.path import Path as DrawnPath
from matplotlib.patheffects import Normal
from matplotlib.text import Text
from PIL import Image

from ...model.arrays import Floats
from ...runtime.files import replacing
from ...study.saved_figures import Format, Width
from ..style import can_draw, can_embed, styled
from .journals import MM_PER_INCH, Journal, Page, format_of, journal_named, page_for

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

SYNTHETIC_MARK = "synthetic data"
# Text may touch the edge by this share of the width before it counts as cut off.
_SLACK = 0.002

_WHITE = np.ones(4)
# Below the grid, which an opaque band would otherwise hide.
_BAND_ORDER = 0.1
_MAX_BANDS = 24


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


def cells(body: FigureBase, page: Page, rows: Sequence[tuple[int, float]]) -> list[FigureBase]:
    """`rows` holds each row's number of panels and its share of the height."""
    journal, found = page.journal, list[FigureBase]()
    if [count for count, _ in rows] == [1]:
        return [body]
    letters = journal.letter_height_mm / page.height_mm
    total = sum(share for _, share in rows)
    room = max(1 - letters * len(rows), 0.1)
    heights = [height for _, share in rows for height in (letters, room * share / total)]
    across = max(count for count, _ in rows)
    # One flat grid: with nested or very thin cells, the layout's solver takes minutes.
    grid = body.add_gridspec(len(heights), across, height_ratios=heights, wspace=0, hspace=0)
    for row, (count, _) in enumerate(rows):
        y = 1 - (sum(heights[: 2 * row]) + 0.8 * letters) / sum(heights)
        for column in range(count):
            x, letter = column / across + 1 / page.width_mm, journal.letter(len(found))
            body.text(x, y, letter, size=journal.letter_size, weight="bold")
            found.append(body.add_subfigure(grid[2 * row + 1, column]))
    return found


def blank_sheet(page: Page, inches: tuple[float, float], dpi: float, synthetic: bool) -> Figure:
    """Its first subfigure is the body. A legend outside an axes stays clear of the mark."""
    figure = Figure(inches, dpi, layout="constrained")
    if not synthetic:
        figure.subfigures(1, 1)
        return figure
    look, mark = page.journal.look, page.journal.mark_height_mm
    figure.subfigures(2, 1, height_ratios=[page.height_mm - mark, mark], hspace=0)
    figure.subfigs[1].text(
        *(1 - 1 / page.width_mm, 0.55, SYNTHETIC_MARK),
        size=look.small_text,
        color=look.muted,
        style="italic",
        ha="right",
        va="center",
    )
    return figure


def finish(figure: Figure, journal: Journal) -> None:
    for subfigure in figure.findobj(SubFigure):
        # A cell's own background would cover a neighbour's label that reaches into it.
        subfigure.set_frameon(False)
    if not journal.coloured_text:
        for text in figure.findobj(Text):
            if len(set(to_rgb(text.get_color()))) > 1:
                text.set_color(journal.look.ink)


def is_cut_off(figure: Figure) -> bool:
    """Whether anything on a drawn figure reaches past its edge."""
    used, (width, height) = figure.get_tightbbox(), figure.get_size_inches()
    return bool(max(-used.x0, -used.y0, used.x1 - width, used.y1 - height) > _SLACK * width)


def flatten(figure: Figure) -> None:
    """For a figure on white that has been drawn once."""
    for axes in figure.axes:
        _mix_bands(axes)
    for artist in figure.findobj():
        alpha = artist.get_alpha()
        if isinstance(artist, Collection):
            face, edge = _over(artist.get_facecolor()), _over(artist.get_edgecolor())
            if artist.get_array() is None:
                artist.set(alpha=None, facecolor=face, edgecolor=edge)
        elif isinstance(artist, Patch):
            face, edge = _over(artist.get_facecolor()), _over(artist.get_edgecolor())
            artist.set(alpha=None, facecolor=face[0], edgecolor=edge[0])
        elif isinstance(artist, Line2D):
            colours = {
                name: _one(getattr(artist, f"get_{name}")(), alpha)
                for name in ("color", "markerfacecolor", "markeredgecolor")
            }
            artist.set(alpha=None, **colours)
        elif isinstance(artist, Text):
            artist.set(alpha=None, color=_one(artist.get_color(), alpha))


def _mix_bands(axes: Axes) -> None:
    """Where two bands cross, paint the colour that the two would make."""
    bands: list[tuple[DrawnPath, Any, Floats]] = []
    for artist in axes.get_children():
        if isinstance(artist, PolyCollection | Polygon) and artist.get_visible():
            colours = to_rgba_array(artist.get_facecolor())
            if len(colours) == 1 and 0 < colours[0, 3] < 1:
                paths = [artist.get_path()] if isinstance(artist, Polygon) else artist.get_paths()
                bands.append(
                    (DrawnPath.make_compound_path(*paths), artist.get_transform(), colours[0])
                )
                artist.set_zorder(_BAND_ORDER)
    if len(bands) > _MAX_BANDS:
        return
    for index, (path, transform, colour) in enumerate(bands):
        for under_path, under_transform, under_colour in bands[:index]:
            mixed = _over(colour, _over(under_colour)[0])[0]
            crossing = PathPatch(path, transform=transform, facecolor=mixed, linewidth=0)
            axes.add_artist(crossing)
            crossing.set(zorder=2 * _BAND_ORDER, in_layout=False, clip_box=axes.bbox)
            crossing.set_clip_path(under_path, under_transform)


def _one(colour: Any, alpha: float | None) -> Any:
    colours = _over(to_rgba_array(colour, alpha))
    return tuple(colours[0]) if len(colours) else "none"


def _over(colours: Any, under: Floats = _WHITE) -> Floats:
    """What shows when `colours` lie on `under`. What is wholly clear stays so."""
    rgba = to_rgba_array(colours)
    alpha = rgba[:, 3:]
    return np.column_stack([rgba[:, :3] * alpha + under[:3] * (1 - alpha), alpha > 0])
