"""3D views in a matplotlib figure: rendered once their size is known, with keys beside them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import ceil
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.figure import FigureBase
from matplotlib.image import BboxImage
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, Polygon
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.transforms import Affine2D, Bbox, Transform, TransformedBbox

from ..look import Look
from ..text_layout import add_legend, room, shortened, wrapped
from . import marks, shapes
from .camera import TILE_ASPECT, Camera, Projection, View, panes, uncropped
from .marks import CURVE_WIDTH, pane_marks
from .offscreen import MAX_SIDE, render
from .scene import DASHES, Arrows, Line, Scene, Skin, Tube
from .shapes import mixed

# In text sizes.
_STRIP = 1.5
_SCALE_MM = (1, 2, 5, 10, 20, 50, 100, 200)
_USUAL_POINTS_PER_MM = 0.4


def draw_scene(
    axes: Axes,
    scene: Scene | Sequence[Scene],
    view: Camera | View,
    look: Look,
    *,
    keyed: bool = True,
    marked: bool = True,
) -> None:
    """Fill `axes` with a scene, or several side by side. Any thread may call this.

    The render is made when the figure is drawn, at that resolution. `keyed` adds the legend and
    colour bars to the axes' figure: for several axes, call `add_keys` once instead. `marked` adds
    the scale bar and the letters R and L.
    """
    scenes = [scene] if isinstance(scene, Scene) else scene
    axes.set_axis_off()
    camera = Camera(view=view) if isinstance(view, str) else view
    Picture(axes, scenes, camera, look, marked=marked)
    if keyed:
        add_keys(axes.figure, [axes], scenes, look)


def draw_tiles(
    figure: FigureBase,
    scenes: Sequence[Scene],
    titles: Sequence[Sequence[str]],
    camera: Camera,
    look: Look,
    aspect: float | None = None,
) -> None:
    """In the grid that makes them largest, at one scale, each under the lines of its title.

    `aspect` is a tile's height over its width, for scenes that are not a whole upright trunk.
    """
    (width, height), count = room(figure), len(scenes)
    width *= 1 - 0.2 * any(scene.bars for scene in scenes)
    tall = aspect + 0.25 if aspect else TILE_ASPECT
    columns = max(
        range(1, count + 1), key=lambda n: min(width / n, height / ceil(count / n) / tall)
    )
    grid = figure.add_gridspec(ceil(count / columns), columns, wspace=0, hspace=0)
    tiles = [figure.add_subplot(grid[place], box_aspect=aspect) for place in range(count)]
    for place, (scene, lines) in enumerate(zip(uncropped(scenes, camera), titles, strict=True)):
        axes = tiles[place]
        fitted = (wrapped(line, width / columns - 6, look.small_text) for line in lines)
        axes.set_title("\n".join(fitted), size=look.small_text, pad=1)
        bottom_left = place == (grid.nrows - 1) * columns
        draw_scene(axes, scene, camera, look, keyed=False, marked=bottom_left)
    add_keys(figure, tiles, scenes, look)


def add_keys(figure: FigureBase, axes: Sequence[Axes], scenes: Sequence[Scene], look: Look) -> None:
    """Colour bars on the right; the legend and the scenes' notes below."""
    for bar in dict.fromkeys(bar for scene in scenes for bar in scene.bars):
        colours = LinearSegmentedColormap.from_list("", bar.colours, 48)
        scale = ScalarMappable(Normalize(bar.low, bar.high), colours)
        drawn = figure.colorbar(scale, ax=list(axes), shrink=0.55, aspect=16, pad=0.01)
        drawn.set_label(bar.title, size=look.small_text)
        drawn.outline.set_visible(False)
    notes = dict.fromkeys(note for scene in scenes for note in scene.notes)
    if entries := legend_entries(scenes, look):
        add_legend(figure, entries, look, ". ".join(notes), may_stand_beside=False)
        figure.legends[-1].get_title().set(color=look.muted, multialignment="center")
    elif notes:
        text = wrapped(". ".join(notes), room(figure)[0], look.small_text, most_lines=4)
        figure.supxlabel(text, size=look.small_text, color=look.muted)


def legend_entries(scenes: Sequence[Scene], look: Look) -> list[tuple[Artist, str]]:
    parts = {
        part.label: part
        for scene in scenes
        for part in (*scene.lines, scene.tube, *scene.arrows, *scene.skins)
        if part and part.label
    }
    return [(_sample(part, look), label) for label, part in parts.items()]


def _sample(part: Line | Tube | Arrows | Skin, look: Look) -> Artist:
    if isinstance(part, Line):
        width = CURVE_WIDTH * look.line * part.width
        return Line2D([], [], **stroke_style(part.colour or look.muted, width, DASHES[part.style]))
    if isinstance(part, Arrows):
        colour = look.muted if part.bar else part.colour
        arrow = Path([(-2, 0), (1, 0), (1, 0.4), (2, 0), (1, -0.4), (1, 0), (-2, 0)], closed=True)
        size = 2.1 * look.small_text
        return Line2D([], [], ls="none", color=colour, marker=arrow, ms=size, mew=look.line)
    colour = part.colour if isinstance(part, Skin) else mixed(part.colour, look.background, 0.7)
    return Patch(facecolor=colour, linewidth=0)


class _Render(BboxImage):
    def __init__(self, axes: Axes, scenes: Sequence[Scene], camera: Camera, look: Look) -> None:
        super().__init__(axes.bbox, interpolation="nearest", origin="upper")
        self._subject = scenes, camera, look
        self.set_data([[[0, 0, 0]]])

    def draw(self, renderer: Any) -> None:
        # matplotlib measures a figure by drawing it with stubs in place of the renderer's methods.
        if getattr(renderer.draw_image, "__wrapped__", None) is RendererBase.draw_image:
            return
        wanted = self.get_window_extent().size * renderer.get_image_magnification()
        width, height = (wanted * min(1, MAX_SIDE / wanted.max())).round().clip(2).astype(int)
        if self.get_size() != (height, width):
            self.set_data(render(*self._subject, int(width), int(height)))
        super().draw(renderer)


class Picture(Artist):
    """Fills its axes. The curves and all text are vectors."""

    def __init__(
        self, axes: Axes, scenes: Sequence[Scene], camera: Camera, look: Look, *, marked: bool
    ) -> None:
        super().__init__()
        self._axes, self._scenes, self._camera, self._look = axes, scenes, camera, look
        self._marked = marked
        self._size = (0.0, 0.0)
        self._marks: list[Artist] = []
        # From points below and right of the axes' top left corner to the canvas.
        self._from_points = Affine2D()
        axes.add_artist(self).set_clip_on(False)
        if any(scene.skins or scene.tube or scene.arrows for scene in scenes):
            axes.add_artist(_Render(axes, scenes, camera, look)).set(in_layout=False, zorder=-1)

    def get_children(self) -> list[Artist]:
        return list(self._marks)

    def draw(self, renderer: Any) -> None:
        box, point = self._axes.bbox, renderer.points_to_pixels(1.0)
        self._from_points.clear().scale(point, -point).translate(box.x0, box.y1)
        size = round(box.width / point, 3), round(box.height / point, 3)
        if size != self._size:
            self._size, self._marks = size, list(self._artists(*size))
        for mark in self._marks:
            mark.draw(renderer)

    def get_window_extent(self, renderer: Any = None) -> Bbox:
        """With strips for the scale bar and titles, which the figure's layout then keeps free."""
        strip = _STRIP * self._look.text * self._axes.figure.dpi / 72
        titled = any(scene.title for scene in self._scenes)
        x0, y0, x1, y1 = self._axes.bbox.extents
        return Bbox([[x0, y0 - strip * self._marked], [x1, y1 + strip * titled]])

    def _artists(self, width: float, height: float) -> Iterator[Artist]:
        scenes, camera, look = self._scenes, self._camera, self._look
        projections = panes(camera, [scene.framing for scene in scenes], width, height)
        # Curves at their usual width would hide one another on a small trunk.
        thinning = min(max(projections[0].per_mm / _USUAL_POINTS_PER_MM, 0.7), 1)
        thinner = replace(look, line=look.line * thinning)
        found: list[shapes.Shape] = []
        for scene, pane in zip(scenes, projections, strict=True):
            found += pane_marks(replace(scene, title=""), pane, thinner)
            if title := shortened(scene.title, pane.width, look.text):
                x, y = pane.middle[0], -_STRIP * look.text / 2
                found.append(shapes.Text(title, x, y, look.ink, look.text, "center", bold=True))
        # One pair of sides is enough, and between panes it would be read the wrong way round.
        if self._marked:
            found += _sides(scenes[0], projections[0], look)
            found += _scale_bar(projections[0], look)
        for shape in found:
            artist = _artist(shape, self._from_points)
            artist.set_figure(self._axes.figure)
            if isinstance(shape, shapes.Stroke) and shape.between:
                left, right = shape.between
                within = Bbox([[left, height], [right, 0]])
                artist.set_clip_box(TransformedBbox(within, self._from_points))
            yield artist


def _sides(scene: Scene, pane: Projection, look: Look) -> Iterator[shapes.Text]:
    """Close by, where there is room: at a trunk's waist, or else below the level labels."""
    at_waist = scene.skins and not scene.labels
    overhang = 1.8 * look.text if at_waist else 0.0
    near = min(pane.width + overhang, pane.framing.width * pane.per_mm + 3 * look.text)
    foot = min(pane.height, (pane.height + pane.framing.height * pane.per_mm) / 2)
    # Without the tags that the window gives them over a trunk.
    for side in marks.sides(Scene(), replace(pane, width=near, left=(pane.width - near) / 2), look):
        if isinstance(side, shapes.Text):
            yield side if at_waist else replace(side, y=foot - 0.7 * look.text)


def _scale_bar(pane: Projection, look: Look) -> Iterator[shapes.Shape]:
    """Below the picture, where it covers nothing."""
    size = look.small_text
    longest = min(8 * size, 0.35 * pane.width)
    mm = max((mm for mm in _SCALE_MM if mm * pane.per_mm <= longest), default=_SCALE_MM[0])
    start, y = 0.5 * size, pane.height + _STRIP * look.text / 2
    end, top, bottom = start + mm * pane.per_mm, y - 0.2 * size, y + 0.2 * size
    bracket = np.array([[start, top], [start, bottom], [end, bottom], [end, top]])
    yield shapes.Stroke(bracket, look.ink, 0.6 * look.line)
    yield shapes.Text(f"{mm} mm", end + 0.5 * size, y, look.ink, size)


def stroke_style(colour: str, width: float, dashes: Sequence[float]) -> dict[str, Any]:
    return {
        "color": colour,
        "linewidth": width,
        "linestyle": (0, tuple(dashes)) if dashes else "solid",
        "solid_capstyle": "round",
        "dash_capstyle": "round",
    }


def _artist(shape: shapes.Shape, transform: Transform) -> Artist:
    if isinstance(shape, shapes.Stroke):
        style = stroke_style(shape.colour, shape.width, shape.dashes)
        return Line2D(shape.points[:, 0], shape.points[:, 1], transform=transform, **style)
    if isinstance(shape, shapes.Patch):
        return Polygon(shape.points, facecolor=shape.colour, linewidth=0, transform=transform)
    return Text(
        *(shape.x, shape.y, shape.text),
        color=shape.colour,
        size=shape.size,
        weight="bold" if shape.bold else "normal",
        horizontalalignment=shape.align,
        verticalalignment="center",
        transform=transform,
    )
