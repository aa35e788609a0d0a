"""The off-screen window. Only the rendering process imports this."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import vtkmodules.vtkRenderingOpenGL2  # noqa: F401  (registers the OpenGL classes)
from numpy.typing import NDArray
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkUnsignedCharArray
from vtkmodules.vtkRenderingCore import vtkRenderer, vtkRenderWindow

from ..look import Look
from .camera import Camera
from .renderer import SceneRenderer
from .scene import Scene


class OffscreenWindow:
    """As much of a plotter as a SceneRenderer needs, without pyvista's slow start."""

    def __init__(self) -> None:
        self.render_window = vtkRenderWindow()
        self.render_window.SetOffScreenRendering(True)
        self.renderer = vtkRenderer()
        self.render_window.AddRenderer(self.renderer)
        self._scene_renderer = SceneRenderer(self)

    def render(
        self, scenes: Sequence[Scene], camera: Camera, look: Look, width: int, height: int
    ) -> NDArray[np.uint8] | None:
        """None where there is no working OpenGL."""
        window, pixels = self.render_window, vtkUnsignedCharArray()
        window.SetSize(width, height)
        self._scene_renderer.show(scenes, look)
        self._scene_renderer.aim(camera, width, height)
        window.Render()
        if not window.GetInitialized():
            return None
        window.GetPixelData(0, 0, width - 1, height - 1, True, pixels, False)
        # A large mesh must not stay in memory between figures.
        self._scene_renderer.show((), look)
        return np.array(vtk_to_numpy(pixels).reshape(height, width, 3)[::-1])


@cache
def offscreen_window() -> OffscreenWindow:
    return OffscreenWindow()
