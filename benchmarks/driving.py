"""Driving the real window, and timing its frames and its stalls."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import pyvista
from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtWidgets import QApplication
from pyvistaqt import QtInteractor

from backvalley.core.demo.trunk import DemoSurface
from backvalley.gui.app import background

from .harness import Run, measure


@dataclass(frozen=True)
class Watched:
    # From the action until the last of its background work is done.
    seconds: float
    # The longest that a 1 ms timer had to wait meanwhile.
    stall: float


def spin(seconds: float, until: Any = None) -> None:
    loop = QEventLoop()
    QTimer.singleShot(round(1000 * seconds), loop, loop.quit)
    if until is not None:
        until.connect(loop.quit)
    loop.exec()


def settle() -> None:
    for _ in range(2):
        spin(0.25)
        while not background.is_idle():
            spin(0.02)


def frames(view: Any, change: Callable[[], Any], count: int) -> Run:
    """From a change of the camera until its picture is on screen."""

    def frame() -> None:
        change()
        spin(30, view.frameSwapped)

    frame()
    return measure(frame, count)


def orbit(viewport: Any, count: int = 12) -> Run:
    return frames(
        viewport.plotter, lambda: viewport.set_camera(viewport.camera.orbited(2, 0)), count
    )


def confirm() -> None:
    QApplication.activeModalWidget().confirm.click()


def bare_frame(triangles: int, size: Any, **settings: Any) -> Run:
    surface = DemoSurface(0, 0, "before", triangles).load()
    view = QtInteractor(**settings)
    view.resize(size)
    view.add_mesh(pyvista.PolyData.from_regular_faces(surface.vertices, surface.faces))
    view.view_xz(negative=True)
    view.show()
    spin(0.3)

    def turn() -> None:
        view.camera.azimuth += 2
        view.update()

    run = frames(view, turn, 12 if triangles < 1e6 else 5)
    view.close()
    return run


def watch(action: Callable[[], Any]) -> Watched:
    ticks = [time.perf_counter()]
    busy_until = 0.0

    def tick() -> None:
        nonlocal busy_until
        ticks.append(time.perf_counter())
        if not background.is_idle() or len(ticks) == 2:
            busy_until = ticks[-1]

    timer = QTimer(interval=1, timerType=Qt.TimerType.PreciseTimer, timeout=tick)
    timer.start()
    action()
    settle()
    timer.stop()
    return Watched(busy_until - ticks[0], max(b - a for a, b in pairwise(ticks)))
