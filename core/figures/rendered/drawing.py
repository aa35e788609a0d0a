"""A 3D view in a figure, with its keys beside it, where they hide nothing."""

from collections.abc import Sequence
from math import ceil

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.figure import FigureBase
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.path import Path

from ..look import Look
from ..plots.fitting_in import add_legend, room, wrapped
from ..scenes.camera import Camera, View
from ..scenes.keys import CURVE_WIDTH
from ..scenes.scene import DASHES, Arrows, Line, Scene, Skin, Tube
from ..scenes.shapes import mixed
from .framing import TILE_ASPECT, uncropped
from .picture import Picture, stroke_style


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
) -> None:
    """In the grid that makes them largest, at one scale, each under the lines of its title."""
    (width, height), count = room(figure), len(scenes)
    columns = max(
        range(1, count + 1), key=lambda n: min(width / n, height / ceil(count / n) / TILE_ASPECT)
    )
    grid = figure.add_gridspec(ceil(count / columns), columns, wspace=0, hspace=0)
    tiles = [figure.add_subplot(grid[place]) for place in range(count)]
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
