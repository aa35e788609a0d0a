"""Rendering in a process of its own: safe beside the window's viewport, and if OpenGL crashes."""

import os
import threading
from collections.abc import Sequence
from concurrent.futures import BrokenExecutor
from functools import cache
from typing import Any

import loky
import numpy as np
from numpy.typing import NDArray

from ...model.errors import BackvalleyError
from ...model.processes import follow_parent
from ..look import Look
from ..scenes.camera import Camera
from ..scenes.scene import Scene

Pixels = NDArray[np.uint8]

# The largest picture that nearly every graphics driver can make.
MAX_SIDE = 8192
_IDLE_SECONDS = 300
_turn = threading.Lock()


def render(scenes: Sequence[Scene], camera: Camera, look: Look, width: int, height: int) -> Pixels:
    """The scenes' solids side by side, as (rows from the top, columns, RGB)."""
    with _turn:
        # A process that was killed while it stood idle deserves a second start.
        for _ in range(2):
            try:
                job = _process().submit(_photograph, scenes, camera, look, width, height)
                pixels: Pixels | None = job.result()
            except BrokenExecutor:
                _process.cache_clear()
                continue
            if pixels is not None:
                return pixels
    raise BackvalleyError(
        "The 3D view could not be drawn: OpenGL did not start, or ran out of memory.",
        "Install or update the graphics driver (on Debian and Ubuntu: "
        "apt install libegl1 libgl1 libgl1-mesa-dri), or lower the resolution.",
    )


def start_renderer() -> None:
    """Let the process load its libraries while the caller prepares the scene."""
    with _turn:
        try:
            _process().submit(_load)
        except BrokenExecutor:
            _process.cache_clear()


@cache
def _process() -> Any:
    return loky.ProcessPoolExecutor(
        1, timeout=_IDLE_SECONDS, initializer=_begin, initargs=(os.getpid(),)
    )


def _begin(parent_id: int) -> None:
    follow_parent(parent_id)
    # VTK and the drivers complain about each way of starting that they try before one works.
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)


def _load() -> None:
    from .studio import studio

    studio()


def _photograph(*arguments: Any) -> Pixels | None:
    from .studio import studio

    return studio().photograph(*arguments)
