"""The selected case in 3D, with each method's prediction beside the others under one camera."""

import html
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QLabel, QWidget

from backvalley.core.figures.scenes.camera import Camera
from backvalley.core.figures.scenes.meshes import SCREEN_TRIANGLES, Mesh, reduced
from backvalley.core.study.saved_figures import Panel

from ..app.background import Latest
from ..app.state import AppState
from ..widgets.basics import ShortLabel, column, row
from .focus import Focus
from .panes import ScenePane

if TYPE_CHECKING:
    from backvalley.core.figures.scenes.comparison_figures import MethodScene
    from backvalley.core.figures.scenes.scene import Scene

_SAMPLES = {"solid": "━━", "dashed": "╍╍", "dotted": "┉┉"}


class SideBySide(QWidget):
    def __init__(self, state: AppState, focus: Focus, answered: Callable[[], None]) -> None:
        super().__init__()
        self._state, self._focus, self._answered = state, focus, answered
        self._latest = Latest(self)
        self._asked: object = None
        self.pane, self.name, self.problem = (
            ScenePane(state, Camera()),
            ShortLabel("heading"),
            ShortLabel("muted"),
        )
        self.tube = QCheckBox("Range")
        self.tube.setToolTip("The tube around each predicted curve")
        self.tube.toggled.connect(self.refresh)
        self.titles: list[tuple[ShortLabel, ShortLabel]] = []
        self._titles = row(gap=6)
        self.legend = QLabel(textFormat=Qt.TextFormat.RichText)
        controls = row(self.name, self.legend, self.tube, self.pane.views, grow=0)
        self.setLayout(column(controls, self._titles, self.pane, self.problem, gap=2))
        self.problem.hide()

    @property
    def panel(self) -> Panel | None:
        if not self.pane.is_showing:
            return None
        chosen = {
            "case": self._state.case_id,
            "methods": [method.key for method in self._focus.shown],
            "tube": self.tube.isChecked(),
            "surface": self._focus.surfaces,
        }
        return Panel(kind="side-by-side", options=self.pane.camera_options | chosen)

    def refresh(self) -> None:
        state, methods, tube = self._state, self._focus.shown, self.tube.isChecked()
        forecaster, case_id, surfaces = state.forecaster, state.case_id, self._focus.surfaces
        asked = forecaster, case_id, methods, tube, surfaces, state.look
        if asked == self._asked:
            return
        self._asked = asked
        if case_id is None or not methods:
            self._latest.drop()
            self._show([], "")
            self.pane.say(self._focus.why_nothing)
            return

        def work() -> "list[MethodScene]":
            from backvalley.core.figures.scenes.comparison_figures import method_scenes

            found = method_scenes(forecaster, case_id, methods, tube, surfaces)
            return [replace(each, scene=_for_pane(each.scene, len(found))) for each in found]

        # The name waits for its picture, so that the two always belong together.
        name = state.case_name(case_id)
        self.name.say("Working…")
        self._latest.request(work, lambda found: self._show(found, name), self._fail)

    def _fail(self, error: BaseException) -> None:
        self._show([], "")
        self.pane.fail(error)
        self._answered()

    def _show(self, found: "list[MethodScene]", name: str) -> None:
        self.name.say(name)
        while len(self.titles) < len(found):
            self.titles.append((ShortLabel("heading"), ShortLabel("muted")))
            both = column(*self.titles[-1], gap=0)
            self._titles.addLayout(both)
        for place, labels in enumerate(self.titles):
            self._titles.setStretch(place, int(place < len(found)))
            for each in labels:
                each.setAlignment(Qt.AlignmentFlag.AlignCenter)
                each.setVisible(place < len(found))
        lacks = "no pair of scans" if self._focus.surfaces else "no outcome yet"
        for (title, error), shown in zip(self.titles, found, strict=False):
            title.say(shown.method.label)
            error.say(lacks if shown.error_mm is None else f"{shown.error_mm:.1f} mm off")
        problem = next((each.problem for each in found if each.problem), None)
        cause = self._state.gate.message(problem.cause) if problem else ""
        self.problem.say(cause and f"The trunk is not shown. {cause}")
        self.problem.setVisible(problem is not None)
        self.legend.setText(_legend(found[0].scene) if found else "")
        if found:
            self.pane.show_scenes([_unlabelled(each.scene) for each in found])
        self._answered()


def _legend(scene: "Scene") -> str:
    return " &nbsp;".join(
        f'<span style="color: {line.colour}">{_SAMPLES[line.style]}</span> '
        f"{html.escape(line.label[:16])}"
        for line in scene.lines
    )


def _for_pane(scene: "Scene", panes: int) -> "Scene":
    """The panes share one view's triangles, so that a frame costs no more for having several."""
    skins = (
        replace(skin, mesh=Mesh.of(reduced(skin.mesh.surface, SCREEN_TRIANGLES // panes)))
        for skin in scene.skins
    )
    return replace(scene, skins=tuple(skins))


def _unlabelled(scene: "Scene") -> "Scene":
    """The viewport's own legend would cover the first trunk."""
    return replace(
        scene,
        lines=tuple(replace(line, label="") for line in scene.lines),
        skins=tuple(replace(skin, label="") for skin in scene.skins),
        tube=scene.tube and replace(scene.tube, label=""),
    )
