"""Scenes in a pyvista plotter: the skins, the tube and the arrows. `marks` adds the rest."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.vtkCommonCore import VTK_TYPE_INT32, vtkPoints
from vtkmodules.vtkCommonDataModel import vtkCellArray, vtkPolyData
from vtkmodules.vtkRenderingCore import vtkActor, vtkLight, vtkPolyDataMapper, vtkRenderer

from ...model.arrays import Floats, Ints
from ...model.surface import Colours
from ..look import Look
from .camera import Camera, Projection, panes
from .meshes import Mesh
from .scene import Scene, arrows_mesh, tube_mesh
from .shapes import rgb

_TUBE_OPACITY = 0.2
_CAMERA_MM = 6000.0
# Moving a solid this far towards a parallel camera brings it clear of the skin, in the same place.
_LIFT_MM = 2000.0
# Elevation, azimuth and strength. Light that grazes the back is what shows its relief.
_LIGHTS = ((42, -42, 0.62), (20, 58, 0.3), (-10, 0, 0.14))


class SceneRenderer:
    """Keeps its renderers and actors from one scene to the next. It never renders."""

    def __init__(self, plotter: Any) -> None:
        self._window = plotter.render_window
        # Multisampling triples the cost of a frame in software, and loses translucent meshes.
        self._window.SetMultiSamples(0)
        self._panes = [_Pane(plotter.renderer)]
        self._scenes: Sequence[Scene] = ()

    def show(self, scenes: Sequence[Scene], look: Look) -> None:
        self._scenes = scenes = scenes or [Scene()]
        while len(self._panes) < len(scenes):
            self._panes.append(_Pane(vtkRenderer()))
            self._window.AddRenderer(self._panes[-1].renderer)
        for place, pane in enumerate(self._panes):
            shown = place < len(scenes)
            pane.show(scenes[place] if shown else Scene())
            pane.renderer.SetDraw(shown)
            if shown:
                pane.renderer.SetViewport(place / len(scenes), 0, (place + 1) / len(scenes), 1)
                pane.renderer.SetBackground(*rgb(look.background) / 255)

    def aim(self, camera: Camera, width: float, height: float) -> None:
        projections = panes(camera, [scene.framing for scene in self._scenes], width, height)
        for pane, projection in zip(self._panes, projections, strict=False):
            pane.aim(projection)


class _Pane:
    def __init__(self, renderer: Any) -> None:
        self.renderer = renderer
        self._skins: list[_Solid] = []
        self._lifted: list[_Solid] = []
        renderer.SetUseFXAA(True)
        # Translucent solids show only their near side, so plain blending is right, and quicker.
        renderer.SetUseOIT(False)
        renderer.RemoveAllLights()
        for elevation, azimuth, strength in _LIGHTS:
            light = vtkLight()
            light.SetLightTypeToCameraLight()
            light.SetDirectionAngle(elevation, azimuth)
            light.SetIntensity(strength)
            renderer.AddLight(light)

    def show(self, scene: Scene) -> None:
        for solid, skin in zip(self._take(self._skins, len(scene.skins)), scene.skins, strict=True):
            if skin.bar and skin.values is not None:
                solid.show(skin.mesh, skin.bar.rgb(skin.values), skin.opacity, 0.4)
            elif skin.is_painted and skin.mesh.surface.colours is not None:
                # A photograph has its own shading.
                solid.show(skin.mesh, skin.mesh.surface.colours, skin.opacity, 0.6)
            else:
                solid.show(skin.mesh, rgb(skin.colour), skin.opacity, 0.27)
        lifted = self._take(self._lifted, len(scene.arrows) + (scene.tube is not None))
        for solid, arrows in zip(lifted, scene.arrows, strict=False):
            mesh, colours = arrows_mesh(arrows), rgb(arrows.colour)
            if arrows.bar:
                each = arrows.bar.rgb(np.linalg.norm(arrows.vectors, axis=1))
                colours = each.repeat(len(mesh.normals) // len(each), axis=0)
            solid.show(mesh, colours, 1.0, 0.5)
        if scene.tube:
            lifted[-1].show(tube_mesh(scene.tube), rgb(scene.tube.colour), _TUBE_OPACITY, 0.6)

    def aim(self, projection: Projection) -> None:
        _, up, towards = projection.axes
        camera = self.renderer.GetActiveCamera()
        camera.SetParallelProjection(True)
        camera.SetParallelScale(projection.height / projection.per_mm / 2)
        camera.SetFocalPoint(*projection.focus)
        camera.SetPosition(*(projection.focus + _CAMERA_MM * towards))
        camera.SetViewUp(*up)
        camera.SetClippingRange(_CAMERA_MM - 2 * _LIFT_MM, _CAMERA_MM + _LIFT_MM)
        for solid in self._lifted:
            # Arrows stay in front of the tube, which would tint them off their colour bar.
            share = 1.0 if solid.actor.GetProperty().GetOpacity() == 1 else 0.7
            solid.actor.SetPosition(*(share * _LIFT_MM * towards))

    def _take(self, pool: "list[_Solid]", count: int) -> "list[_Solid]":
        while len(pool) < count:
            pool.append(_Solid())
            self.renderer.AddActor(pool[-1].actor)
        for spare in pool[count:]:
            spare.hide()
        return pool[:count]


class _Solid:
    def __init__(self) -> None:
        self._data = vtkPolyData()
        self._mesh: Mesh | None = None
        self._faces: Ints | None = None
        mapper = vtkPolyDataMapper()
        mapper.SetInputData(self._data)
        self.actor = vtkActor()
        self.actor.SetMapper(mapper)

    def show(self, mesh: Mesh, colours: Floats | Colours, opacity: float, ambient: float) -> None:
        if mesh is not self._mesh:
            self._fill(mesh)
        # Even one colour is given for each vertex, so that no layer has a new shader to compile.
        at_vertices = np.broadcast_to(colours.astype(np.uint8), mesh.normals.shape).copy()
        self._data.GetPointData().SetScalars(numpy_to_vtk(at_vertices))
        finish = self.actor.GetProperty()
        finish.SetOpacity(opacity)
        finish.SetBackfaceCulling(opacity < 1)
        finish.SetAmbient(ambient)
        finish.SetDiffuse(1.2 - ambient)
        self.actor.SetVisibility(True)

    def hide(self) -> None:
        self.actor.SetVisibility(False)
        self._data.Initialize()
        self._mesh = self._faces = None

    def _fill(self, mesh: Mesh) -> None:
        points = vtkPoints()
        points.SetData(numpy_to_vtk(mesh.surface.vertices))
        self._data.SetPoints(points)
        self._data.GetPointData().SetNormals(numpy_to_vtk(mesh.normals))
        faces = mesh.surface.faces
        if faces is not self._faces:
            cells = vtkCellArray()
            cells.SetData(3, numpy_to_vtk(faces.ravel(), deep=True, array_type=VTK_TYPE_INT32))
            self._data.SetPolys(cells)
        self._mesh, self._faces = mesh, faces
