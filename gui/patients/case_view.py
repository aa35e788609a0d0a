"""The middle pane: who the patient is, and the back in 3D."""

import math
from collections.abc import Sequence

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from backvalley.core.figures.scenes.building import compared_stages
from backvalley.core.figures.scenes.camera import Camera
from backvalley.core.figures.scenes.scene import Scene
from backvalley.core.figures.scenes.subject import Subject, stage_names
from backvalley.core.model.errors import InputError

from ..app.background import Latest
from ..app.dialogs import show_error
from ..app.state import AppState
from ..viewport.viewport import Viewport
from ..widgets.attributes import attribute_text, plain_title
from ..widgets.basics import Card, ShortLabel, button, column, literal, row, tool_button
from .layers import LayerBar, view_buttons
from .parts import choice, with_menu
from .player import Player

# The full surfaces are compared only once the user has stopped on a case.
_SETTLE_MS = 350
_SURFACE_ERROR = (
    "The RMS distance over the back, from L5 to C7, between the predicted trunk and the one that "
    "was scanned afterwards, on the full surfaces."
)


class CaseView(Card):
    def __init__(self, state: AppState) -> None:
        super().__init__()
        self._state = state
        self._subject: Subject | None = None
        self._comparing = Latest(self)
        self._settled = QTimer(self, singleShot=True, interval=_SETTLE_MS)
        self._settled.timeout.connect(self._compare_surfaces)
        self.name, self.facts = ShortLabel("title"), ShortLabel("muted")
        self.edit = tool_button("pencil-outline", "Edit, exclude or remove this case")
        self.export = tool_button("export-variant", "Save the view, the trunk or an animation")
        self.report = button(
            "Report", lambda: None, symbol="file-document-outline", tip="Save a one-page PDF"
        )
        self.bar, self.viewport, self.player = LayerBar(), Viewport(), Player()
        self.pair = with_menu(choice("", tip="Which two trunks are compared"), self.bar.offer_pairs)
        self.pair.setCheckable(False)
        self.views = view_buttons(self.viewport.look_from)
        self.illustration = ShortLabel("muted")
        self.illustration.setStyleSheet("font-size: 11px;")
        self._lay_out()
        self.viewport.camera_changed.connect(self._show_camera)
        self.player.moved.connect(self._slide)
        for widget in self.bar.modes.values():
            widget.pressed.connect(self.player.stop)
        self._show_camera()

    def show_case(self, subject: Subject, scenes: Sequence[Scene]) -> None:
        options = self.bar.options
        self.viewport.show_scenes(scenes, self._state.look)
        self.bar.show_subject(subject)
        self._show_identity(subject)
        names, pair = stage_names(subject.cohort), compared_stages(subject, options)
        comparing = pair is not None and options.surface in ("overlaid", "distance")
        self.pair.setText(literal(" and ".join(names[stage] for stage in pair or ()) + " ▾"))
        self.pair.setVisible(comparing)
        self.player.setVisible(bool(subject.scanned) and not comparing)
        self.player.setEnabled("predicted" in subject.scanned)
        self.player.start.setText(names["before"][:14])
        moved = options.surface == "predicted" and "predicted" in subject.scanned
        self.player.frame_shown(options.progress if moved else 0.0)
        self.illustration.setVisible(bool(subject.scanned))
        self._enable(True)
        if subject is not self._subject:
            self._subject = subject
            self._comparing.drop()
            self._say_illustration()
            self._settled.start()

    def show_message(self, title: str, message: str) -> None:
        self._subject = None
        self._comparing.drop()
        self.player.stop()
        self.name.say(title)
        for line in (self.facts, self.illustration):
            line.say("")
        self.viewport.show_message(message, self._state.look)
        self._enable(False)

    def shut_down(self) -> None:
        self._settled.stop()
        self.player.stop()
        self.viewport.shut_down()

    def _lay_out(self) -> None:
        identity = column(self.name, self.facts)
        identity.setSpacing(1)
        top = row(identity, self.edit, self.export, self.report)
        top.setSpacing(4)
        top.setStretch(0, 1)
        views = row(*self.views.values())
        views.setSpacing(0)
        bottom = row(views, None, self.player, self.pair)
        bottom.setStretch(2, 100)
        bottom.setStretch(1, 1)
        self._controls = QWidget(minimumHeight=28)
        self._controls.setLayout(bottom)
        self.body.setSpacing(6)
        self.body.addLayout(top)
        for part in (self.bar, self.viewport, self._controls, self.illustration):
            self.body.addWidget(part)
        self.pair.hide()

    def _enable(self, enabled: bool) -> None:
        for part in (self.export, self.report, self.bar, self._controls):
            part.setEnabled(enabled)
        self.edit.setEnabled(self._state.case_id is not None)

    def _show_identity(self, subject: Subject) -> None:
        case = subject.case
        facts = [
            f"{plain_title(name)} {attribute_text(case.attributes[name])}"
            for name in self._state.gate.attributes
            if case.attributes.get(name) is not None
        ]
        self.name.say(self._state.case_name(case.id))
        self.facts.say("  ·  ".join(facts) or "No attributes")

    def _show_camera(self) -> None:
        camera = self.viewport.camera
        for view, widget in self.views.items():
            widget.setChecked((camera.axes == Camera(view=view).axes).all().item())

    def _slide(self, progress: float) -> None:
        self.bar.change(surface="predicted" if progress else "before", progress=progress or 1.0)

    def _say_illustration(self, error_mm: float = math.nan) -> None:
        if self._subject is None or "predicted" not in self._subject.scanned:
            self.illustration.say("")
        elif math.isnan(error_mm):
            self.illustration.say("The predicted trunk is an illustration, not a scan.")
        else:
            text = f"The predicted trunk is an illustration, {error_mm:.1f} mm from the true back."
            self.illustration.say(text, _SURFACE_ERROR)

    def _compare_surfaces(self) -> None:
        def failed(error: BaseException) -> None:
            # A missing file has its own notice.
            if not isinstance(error, InputError):
                show_error(error)

        if self._subject and {"predicted", "after"} <= set(self._subject.scanned):
            self._comparing.request(self._subject.surface_error, self._say_illustration, failed)
