"""Everything drawn as vectors over a render: curves, labels, the level ruler and the keys."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ...model.arrays import Floats
from ...model.curve import position_of
from ..look import LIGHT, Look
from .camera import Camera, Projection, panes
from .scene import DASHES, Arrows, Line, Scene, Skin, Tube
from .shapes import Patch, Shape, Stroke, Text, hexadecimal, mixed, text_width

_GRID_MM = 50.0
_CIRCLE = np.exp(2j * np.pi * np.linspace(0, 1, 25)).view(float).reshape(-1, 2)

# In units of the look's line width.
CURVE_WIDTH = 1.35
_SCALE_MM = (1, 2, 5, 10, 20, 50, 100, 200, 500)
_BAR_STEPS = 48
# The letters for the positive and the negative end of x, y and z.
_FACES = ("LR", "PA", "SI")

TAG = "#F4F0EB"
_LEADER = "#8A93A0"
_LED = ("L5", "T12", "T6", "C7")
_OUTLINE_POINTS = 1500


def marks(
    scenes: Sequence[Scene],
    camera: Camera,
    width: float,
    height: float,
    look: Look,
    *,
    keyed: bool = True,
) -> list[Shape]:
    """In drawing order, for a picture of this size in points. Unkeyed ones suit a montage."""
    projections = panes(camera, [scene.framing for scene in scenes], width, height)
    shapes: list[Shape] = []
    for scene, project in zip(scenes, projections, strict=True):
        shapes += pane_marks(scene, project, look)
        shapes += sides(scene, project, look)
    if keyed and scenes:
        shapes += legend(scenes, width, look)
        shapes += colour_bars(scenes, width, height, look)
        shapes += footer(scenes, projections[0].per_mm, width, height, look)
        shapes += cube(camera, width, height, look)
    return shapes


def level_marks(scene: Scene, project: Projection, level: str, look: Look) -> list[Shape]:
    """A ring and a rule where the scene's spine passes a level."""
    if scene.spine is None:
        return []
    colour = LIGHT.accent if scene.skins else look.accent
    between = project.left, project.left + project.width
    x, y = project(scene.spine.at(np.array(position_of(level))))
    reach = 70 * project.per_mm
    rule = np.array([[x - reach, y], [x + reach, y]])
    return [
        Stroke(rule, colour, 0.5 * look.line, between=between),
        Stroke(np.array([x, y]) + 2.6 * look.line * _CIRCLE, colour, look.line, between=between),
        *tagged(Text(level, x + reach, y, "", look.text, "center", True), LIGHT.accent),
    ]


def pane_marks(scene: Scene, project: Projection, look: Look) -> Iterator[Shape]:
    between = project.left, project.left + project.width
    # The skin is light in both themes.
    ground = LIGHT if scene.skins else look
    if scene.lines and not scene.skins:
        for points in _floor(scene):
            yield Stroke(project(points), look.grid, 0.45 * look.line, between=between)
    yield from level_ruler(scene, project, look)
    lines = sorted(scene.lines, key=lambda line: (line.width, line.style != "solid"))
    if any(skin.bar for skin in scene.skins):
        for line in (each for each in lines if each.colour):
            width = look.line * (CURVE_WIDTH * line.width + 0.9)
            yield Stroke(project(line.points), TAG, width, between=between)
    for line in lines:
        colour, width = line.colour or ground.muted, CURVE_WIDTH * look.line * line.width
        yield Stroke(project(line.points), colour, width, DASHES[line.style], between)
    for handle in scene.handles:
        place = project(handle.point)
        yield Patch(place + 3.6 * look.line * _CIRCLE, "#FFFFFF")
        yield Patch(place + 2.6 * look.line * _CIRCLE, handle.colour)
        if handle.text:
            x = place[0] + 1.3 * look.text + text_width(handle.text, look.text) / 2
            yield from tagged(Text(handle.text, x, place[1], "", look.text, "center"), LIGHT.ink)
    if scene.title:
        yield Text(scene.title, project.middle[0], look.text, look.ink, look.text, "center", True)


def _floor(scene: Scene) -> Iterator[Floats]:
    """A grid under L5, which gives bare curves something to stand on as the camera turns."""
    origin = scene.spine.l5 if scene.spine else np.zeros(3)
    for offset in _GRID_MM * np.arange(-2, 3):
        ends = np.array([[offset, -2 * _GRID_MM, 0], [offset, 2 * _GRID_MM, 0]])
        yield origin + ends
        yield origin + ends[:, [1, 0, 2]]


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


def level_ruler(scene: Scene, project: Projection, look: Look) -> Iterator[Shape]:
    if not scene.labels:
        return
    size, edge = look.small_text, project.left + project.width
    anchors = project(np.array([label.anchor for label in scene.labels]))
    curves = np.concatenate([anchors, *(project(line.points) for line in scene.lines)])[:, 0]
    x = _clear_of(scene, project, float(curves.max())) + 2 * size
    keys = max((text_width(bar.title, size) for bar in scene.bars), default=size)
    beside = x + 3.5 * size + keys < edge
    if not beside:
        x = float(curves.min()) - 2.8 * size
    if not project.left + size < x < edge:
        return
    for place in _with_room(anchors[:, 1], size * (1.3 if beside else 2.8)):
        name, (start, y) = scene.labels[place].text, anchors[place].tolist()
        if not size < y < project.height - size:
            continue
        if beside:
            led = name in _LED
            ends = np.array([[max(start, project.left) if led else x - size, y], [x - size / 2, y]])
            yield Stroke(ends, _LEADER, 0.35 * look.line, (1.0, 4.0) if led else ())
            yield Text(name, x, y, look.muted, size)
        else:
            yield from tagged(Text(name, x, y, "", size, "center"), LIGHT.ink)


def tagged(text: Text, colour: str, height: float = 1.15) -> tuple[Shape, Shape]:
    """Centred text on a pale tag, which reads on skin of any shade and on either background."""
    half = max(text_width(text.text, text.size) / 2 - 0.2 * text.size, 0.1)
    ends = np.array([[text.x - half, text.y], [text.x + half, text.y]])
    return Stroke(ends, TAG, height * text.size), replace(text, colour=colour)


def _clear_of(scene: Scene, project: Projection, curves: float) -> float:
    """The x past which nothing is drawn."""
    reaches = [curves]
    for skin in scene.skins:
        vertices = skin.mesh.surface.vertices
        reaches.append(project(vertices[:: len(vertices) // _OUTLINE_POINTS + 1])[:, 0].max())
    if tube := scene.tube:
        reaches.append((project(tube.points)[:, 0] + tube.radius * project.per_mm).max())
    for arrows in scene.arrows:
        reaches.append(project(arrows.starts + arrows.magnification * arrows.vectors)[:, 0].max())
    return float(max(reaches))


def _with_room(heights: Floats, spacing: float) -> list[int]:
    """Both ends and evenly picked levels between, or none if the spine is seen end on."""
    last = len(heights) - 1
    step = int(np.ceil(spacing * len(heights) / max(abs(heights[-1] - heights[0]), 1e-6)))
    return [] if step > last else [0, *range(last % step + step, last + 1, step)]
