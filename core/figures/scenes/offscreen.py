"""Rendering in a process of its own: safe beside the window's viewport, and if OpenGL crashes."""

from collections.abc import Sequence
from concurrent.futures import BrokenExecutor
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...model.errors import BackvalleyError
from ...runtime.pool import ProcessPool
from ..look import Look
from .camera import Camera
from .scene import Scene

Pixels = NDArray[np.uint8]

# The largest picture that nearly every graphics driver can make.
MAX_SIDE = 8192
# Quiet, as VTK and the drivers complain about each way of starting that they try before one works.
_POOL = ProcessPool(idle_seconds=300, most=1, quiet=True)


def render(scenes: Sequence[Scene], camera: Camera, look: Look, width: int, height: int) -> Pixels:
    """The scenes' solids side by side, as (rows from the top, columns, RGB)."""
    # A process that was killed while it stood idle deserves a second start.
    for _ in range(2):
        with suppress(BrokenExecutor):
            pixels = _POOL.submit(_render_here, scenes, camera, look, width, height).result()
            if pixels is not None:
                return pixels
    raise BackvalleyError(
        "The 3D view could not be drawn: OpenGL did not start, or ran out of memory.",
        "Install or update the graphics driver (on Debian and Ubuntu: "
        "apt install libegl1 libgl1 libgl1-mesa-dri), or lower the resolution.",
    )


def start_renderer() -> None:
    """Let the process load its libraries while the caller prepares the scene."""
    _POOL.submit(_load)


def _load() -> None:
    from .offscreen_window import offscreen_window

    offscreen_window()


def _render_here(*arguments: Any) -> Pixels | None:
    from .offscreen_window import offscreen_window

    return offscreen_window().render(*arguments)
