"""What explains a picture: its legend, colour bars, scale bar, sides and orientation cube."""

from collections.abc import Iterator, Sequence

import numpy as np

from ...model.arrays import Floats
from ..look import LIGHT, Look
from .camera import Camera, Projection
from .ruler import tagged
from .scene import DASHES, Arrows, Line, Scene, Skin, Tube
from .shapes import Patch, Shape, Stroke, Text, hexadecimal, mixed, text_width

# In units of the look's line width.
CURVE_WIDTH = 1.35
_SCALE_MM = (1, 2, 5, 10, 20, 50, 100, 200, 500)
_BAR_STEPS = 48
# The letters for the positive and the negative end of x, y and z.
_FACES = ("LR", "PA", "SI")


def legend(scenes: Sequence[Scene], width: float, look: Look) -> Iterator[Shape]:
    size = look.small_text
    listed = [
        part
        for scene in scenes
        for part in (*scene.lines, scene.tube, *scene.arrows, *scene.skins)
        if part and part.label
    ]
    # The curves come first, whichever pane each is in, and the plumb line last.
    listed.sort(key=lambda part: (part.colour is None, not isinstance(part, Line)))
    parts = {part.label: part for part in listed}
    top = size * (2.8 if scenes[0].title else 1.3)
    x, y = size, top
    for label, part in parts.items():
        length = 4.4 * size + text_width(label, size)
        # Several panes leave no margin for a column, so there the entries run on in a line.
        if x > size and (len(scenes) == 1 or x + length > width - 6 * size * scenes[0].synthetic):
            x, y = size, y + 1.5 * size
        yield from _sample(part, x, x + 2.4 * size, y, look)
        yield Text(label, x + 3 * size, y, look.ink, size)
        x += length
    if scenes[0].synthetic:
        yield Text("synthetic", width - size, top, look.muted, size, "right")


def _sample(
    part: Line | Tube | Arrows | Skin, left: float, right: float, y: float, look: Look
) -> Iterator[Shape]:
    ends, half = np.array([[left, y], [right, y]]), 0.45 * look.small_text
    if isinstance(part, Line):
        width = CURVE_WIDTH * look.line * part.width
        yield Stroke(ends, part.colour or look.muted, width, DASHES[part.style])
    elif isinstance(part, Arrows):
        colour, neck = look.muted if part.bar else part.colour, right - 2 * half
        yield Stroke(np.array([[left, y], [neck, y]]), colour, look.line)
        yield Patch(np.array([[neck, y - half], [right, y], [neck, y + half]]), colour)
    else:
        colour = part.colour if isinstance(part, Skin) else mixed(part.colour, look.background, 0.7)
        yield Patch(_box(left, y - half, right, y + half), colour)


def colour_bars(
    scenes: Sequence[Scene], width: float, height: float, look: Look
) -> Iterator[Shape]:
    size = look.small_text
    bars = list(dict.fromkeys(bar for scene in scenes for bar in scene.bars))
    # Beside several panes, a long bar would reach the last one's shoulder.
    longest = (11 if len(scenes) == 1 else 6) * size
    length = min(longest, 0.5 * height / max(len(bars), 1) - 2 * size)
    right, left = width - size, width - 2 * size
    for place, bar in enumerate(bars):
        top = 5.6 * size + place * (length + 3.2 * size)
        yield Text(bar.title, right, top - 1.3 * size, look.ink, size, "right")
        values = bar.high + (bar.low - bar.high) * (np.arange(_BAR_STEPS) + 0.5) / _BAR_STEPS
        for step, rgb in enumerate(bar.rgb(values)):
            # Each runs to the bottom and the next covers it, which leaves no seams.
            box = _box(left, top + length * step / _BAR_STEPS, right, top + length)
            yield Patch(box, hexadecimal(rgb))
        for share in (0.0, 0.5, 1.0):
            tick = f"{bar.high + share * (bar.low - bar.high):g}".replace("-", "−")
            yield Text(tick, left - 0.4 * size, top + share * length, look.ink, size, "right")


def footer(
    scenes: Sequence[Scene], per_mm: float, width: float, height: float, look: Look
) -> Iterator[Shape]:
    """The scale bar, and the scenes' notes."""
    size = look.small_text
    notes = list(dict.fromkeys(note for scene in scenes for note in scene.notes))
    if notes:
        top = height - size * (0.2 + 1.4 * len(notes))
        yield Patch(_box(0, top, width, height), look.background)
    for row, note in enumerate(reversed(notes)):
        yield Text(note, size, height - size * (0.8 + 1.4 * row), look.ink, size)
    fitting = [mm for mm in _SCALE_MM if mm * per_mm <= min(8 * size, width / 5)] or [1]
    y, end = height - size * (1.2 + 1.4 * len(notes)), size + fitting[-1] * per_mm
    tick = y - 0.4 * size
    bracket = np.array([[size, tick], [size, y], [end, y], [end, tick]])
    length = f"{fitting[-1]} mm"
    # In a crowded view the scale lies over skin.
    right = max(end, size + text_width(length, size)) + 0.4 * size
    yield Patch(_box(0.6 * size, y - 1.9 * size, right, y + 0.4 * size), look.background)
    yield Stroke(bracket, look.ink, 0.6 * look.line)
    yield Text(length, size, y - 1.2 * size, look.ink, size)


def sides(scene: Scene, project: Projection, look: Look) -> Iterator[Shape]:
    """The patient's directions that lie nearest to the picture's left and right."""
    right = project.axes[0]
    # R and L are kept until the view is nearly from the side.
    axis = 0 if abs(right[0]) > 0.35 else 1
    names = ("L", "R") if axis == 0 else ("Back", "Front")
    on_right, on_left = names if right[axis] > 0 else names[::-1]
    size, y = look.text, 0.68 * project.height
    for name, edge, inwards in ((on_left, 0.0, 1), (on_right, project.width, -1)):
        x = project.left + edge + inwards * (size + text_width(name, size) / 2)
        text = Text(name, x, y, look.ink, size, "center", True)
        yield from tagged(text, LIGHT.ink, 1.6) if scene.skins else (text,)


def cube(camera: Camera, width: float, height: float, look: Look) -> Iterator[Shape]:
    half = 1.35 * look.small_text
    centre = np.array([width, height]) - 2.1 * half
    axes = camera.axes
    flat = axes[:2].T * (half, -half)
    for axis, letters in enumerate(_FACES):
        facing = float(axes[2, axis])
        if abs(facing) < 0.02:
            continue
        middle = centre + np.sign(facing) * flat[axis]
        corners = middle + _box(-1, -1, 1, 1) @ np.delete(flat, axis, axis=0)
        yield Patch(corners, mixed(look.grid, look.background, 0.7 * abs(facing)))
        yield Stroke(corners[[0, 1, 2, 3, 0]], look.muted, 0.45 * look.line)
        if abs(facing) > 0.4:
            x, y = middle.tolist()
            yield Text(letters[facing < 0], x, y, look.ink, look.small_text, "center")


def _box(left: float, top: float, right: float, bottom: float) -> Floats:
    return np.array([[left, top], [right, top], [right, bottom], [left, bottom]], dtype=float)
