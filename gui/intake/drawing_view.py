"""A viewport in which a curve can follow the pointer without the skin being rendered again."""

from backvalley.core.figures.scenes.scene import Scene

from ..viewport.viewport import Viewport


class DrawingView(Viewport):
    def show_marks(self, scene: Scene) -> None:
        """Its skin and framing must be those on show."""
        self.scenes, self._shapes = (scene,), None
        self.glass.update()
