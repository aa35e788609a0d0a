"""A place for a 3D viewport, which is built only when there is first something to show."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSizePolicy, QWidget

from backvalley.core.figures.scenes.camera import VIEWS, Camera
from backvalley.core.figures.scenes.comparison_figures import OBLIQUE

from ..app.dialogs import explanation
from ..app.state import AppState
from ..widgets.basics import column, label
from .picker import Picker

if TYPE_CHECKING:
    from backvalley.core.figures.scenes.scene import Scene

    from ..viewport.viewport import Viewport


class ScenePane(QWidget):
    def __init__(self, state: AppState, first: Camera) -> None:
        super().__init__()
        self._state = state
        self.viewport: Viewport | None = None
        self.message = label(role="muted", wrap=True)
        self.message.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.views = Picker(
            "The side that faces you. Drag to turn, and scroll to zoom.",
            self._look_from,
            [
                *((Camera(view=view), f"From the {view}") for view in VIEWS),
                (OBLIQUE, "At an angle"),
            ],
            letters=11,
        )
        self.views.show_value(first)
        self.views.activated.connect(self._look_from)
        self._layout = column(self.message)
        self.setLayout(self._layout)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    @property
    def camera_options(self) -> dict[str, Any]:
        camera = self.viewport.camera if self.viewport else self.views.value
        return camera.model_dump()

    @property
    def is_showing(self) -> bool:
        return self.message.isHidden()

    def show_scenes(self, scenes: Sequence["Scene"]) -> None:
        if self.viewport is None:
            from ..viewport.viewport import Viewport

            self.viewport = Viewport()
            self.viewport.setMinimumHeight(120)
            self._layout.addWidget(self.viewport)
            self._look_from()
        self.message.hide()
        self.viewport.show()
        self.viewport.show_scenes(scenes, self._state.look)

    def say(self, message: str) -> None:
        self.message.setText(message)
        self.message.show()
        if self.viewport:
            self.viewport.hide()
            self.viewport.show_scenes((), self._state.look)

    def fail(self, error: BaseException) -> None:
        self.say(explanation(error))

    def shut_down(self) -> None:
        if self.viewport:
            self.viewport.shut_down()

    def _look_from(self) -> None:
        if self.viewport:
            self.viewport.set_camera(self.views.value)
