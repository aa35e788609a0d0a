"""The Patients workspace: browse the cases, see each in 3D, and read its prediction."""

from backvalley.core.figures.scenes.building import case_scenes
from backvalley.core.figures.scenes.options import SceneOptions

from ..background import Latest
from ..shell import Shell
from ..viewport.viewport import Viewport
from ..widgets.basics import column
from ..workspace import Workspace


class PatientsWorkspace(Workspace):
    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self.viewport = Viewport()
        self._latest = Latest(self)
        self.setLayout(column(self.viewport))

    def refresh(self, changes: set[str]) -> None:
        forecaster, look = self.state.forecaster, self.state.look
        options = SceneOptions(case=self.state.case_id)
        if options.case:
            self._latest.request(
                lambda: case_scenes(forecaster, options),
                lambda scenes: self.viewport.show_scenes(scenes, look),
            )

    def shut_down(self) -> None:
        self.viewport.shut_down()
