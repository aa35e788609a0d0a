"""Scenes as one matplotlib artist, rendered only when their size in pixels is known."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.image import BboxImage
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon
from matplotlib.text import Text
from matplotlib.transforms import Affine2D, Bbox, Transform, TransformedBbox

from ..look import Look
from ..scenes import keys, shapes
from ..scenes.camera import Camera, panes
from ..scenes.marks import marks
from ..scenes.scene import Scene
from .offscreen import MAX_SIDE, render


class _Render(BboxImage):
    def __init__(self, axes: Axes, scenes: Sequence[Scene], camera: Camera, look: Look) -> None:
        super().__init__(axes.bbox, interpolation="nearest", origin="upper")
        self._subject = scenes, camera, look
        self.set_data([[[0, 0, 0]]])

    def draw(self, renderer: Any) -> None:
        # matplotlib measures a figure by drawing it with stubs wrapped round the renderer.
        if hasattr(renderer.draw_image, "__wrapped__"):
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
        self.set_in_layout(False)
        axes.add_artist(self)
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

    def _artists(self, width: float, height: float) -> Iterator[Artist]:
        scenes, camera, look = self._scenes, self._camera, self._look
        found = marks(scenes, camera, width, height, look, keyed=False)
        projections = panes(camera, [scene.framing for scene in scenes], width, height)
        # One pair of sides is enough, and between panes it would be read the wrong way round.
        repeated = [keys.sides(pane, look) for pane in projections[int(self._marked) :]]
        unwanted = {side for sides in repeated for side in sides}
        found = [shape for shape in found if shape not in unwanted]
        if self._marked:
            bare = [replace(scenes[0], notes=())]
            found += keys.footer(bare, projections[0].per_mm, width, height, look)
        for shape in found:
            artist = _artist(shape, self._from_points)
            artist.set_figure(self._axes.figure)
            if isinstance(shape, shapes.Stroke):
                left, right = shape.between or (0, width)
                within = Bbox([[left, height], [right, 0]])
                artist.set_clip_box(TransformedBbox(within, self._from_points))
            yield artist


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
