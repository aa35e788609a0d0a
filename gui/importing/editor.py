"""The curve editor: a back from behind, whose curve's ends are clicked and points dragged."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QPushButton

from backvalley.core.figures.look import Look
from backvalley.core.figures.scenes.meshes import Mesh
from backvalley.core.figures.scenes.scene import Framing, Handle, Line, Scene, Skin, level_labels
from backvalley.core.importing.curve_draft import Draft
from backvalley.core.importing.imported import ImportedVisit
from backvalley.core.model.arrays import Floats
from backvalley.core.model.errors import InputError

from ..app.background import Latest
from ..viewport.viewport import Viewport
from ..widgets.basics import Card, button, label, row

# Each end's place among the control points, and where to find it.
_ENDS = {
    "C7": (-1, "the bump at the base of the neck"),
    "L5": (0, "on the midline, just above the dimples of the pelvis"),
}
_DRAG = "Check C7 and L5. Drag any point to move the curve along the skin."
_ORBIT = "Drag to turn the view, and scroll to zoom."


# One step of the editor's history: the visit, and the scene that its curve is drawn into.
Step = tuple[ImportedVisit, Scene]


def first_step(imported: ImportedVisit) -> Step:
    """This loads the surface, so it belongs off the window's thread."""
    visit, back = imported.found, imported.back
    mesh = Mesh.for_screen(imported.surface.load()) if imported.surface else None
    framing = Framing()
    if visit:
        x, y, z = ((visit.curve.l5 + visit.curve.c7) / 2).tolist()
        framing = Framing((x, y, z), 1.1 * visit.curve.span, 1.45 * visit.curve.span)
    elif mesh and len(mesh.surface.vertices):
        framing = Framing.around(mesh.surface.vertices)
    draft = Draft.first(back, visit) if visit and back else None
    backdrop = Scene(framing, skins=(Skin(mesh),) if mesh else (), synthetic=imported.synthetic)
    return replace(imported, draft=draft), backdrop


class Editor(Card):
    # Another step is on show, or none. Not sent while a point is being dragged.
    changed = Signal()

    def __init__(self, viewport: Viewport, look: Look, colour: str) -> None:
        super().__init__()
        # Or Undo would go on reaching the text field that was typed in last.
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.imported: ImportedVisit | None = None
        self.backdrop = Scene(Framing())
        self.colour = colour
        self._viewport = viewport
        self._look = look
        self._past: list[Step] = []
        self._future: list[Step] = []
        self._pulled: Draft | None = None
        self._placing: str | None = None
        self._tracer, self.is_tracing = Latest(self), False
        # On a back with no curve yet, the end that was clicked first.
        self._lone_end: dict[str, Floats] = {}
        self.place = {name: self._end_button(name) for name in _ENDS}
        self.retrace = button(
            "Find the valley", self._retrace, tip="Trace the curve anew between C7 and L5."
        )
        self.undo = self._step_button("Undo", QKeySequence.StandardKey.Undo)
        self.redo = self._step_button("Redo", QKeySequence.StandardKey.Redo)
        self.hint = label(role="muted", wrap=True)
        views = (
            button("Behind", lambda: viewport.look_from("back"), tip="Look from behind."),
            button("Side", lambda: viewport.look_from("right"), tip="Look from the right."),
        )
        tools = row(*self.place.values(), self.retrace, self.undo, self.redo, None, *views)
        self.body.addLayout(tools)
        self.body.addWidget(viewport, 1)
        self.body.addWidget(self.hint)
        viewport.picked.connect(self._pick)
        viewport.handle_dragged.connect(self._pull)
        viewport.handle_released.connect(self._let_go)
        self._enable()

    def show_message(self, message: str) -> None:
        """In place of everything, as while a file is read."""
        self.imported, self._past, self._future = None, [], []
        self.stop_tracing()
        self._viewport.show_message(message, self._look)
        self._enable()
        self.changed.emit()

    def push(self, step: Step) -> None:
        if self.imported:
            self._past.append((self.imported, self.backdrop))
        self._future.clear()
        self._show(step)

    def redraw(self) -> None:
        if self.imported is None:
            return
        draft, points = self._pulled or self.imported.draft, list(self._lone_end.items())
        curve = draft.curve if draft else self.imported.curve
        if draft:
            l5, *inner, c7 = draft.controls
            points = [("L5", l5), *(("", point) for point in inner), ("C7", c7)]
        scene = replace(
            self.backdrop,
            lines=(Line(curve.points, self.colour),) if curve else (),
            labels=level_labels(curve) if curve and not draft else (),
            handles=tuple(Handle(point, self.colour, name) for name, point in points),
            spine=None if self.backdrop.skins else curve,
        )
        if self._pulled:
            self._viewport.show_marks(scene)
        else:
            self._viewport.show_scenes([scene], self._look)

    def _end_button(self, name: str) -> QPushButton:
        def toggle() -> None:
            self._placing = None if self._placing == name else name
            self._enable()

        made = button(f"Place {name}", toggle, tip=f"Then click {name}: {_ENDS[name][1]}.")
        made.setCheckable(True)
        return made

    def _step_button(self, name: str, key: QKeySequence.StandardKey) -> QPushButton:
        def step() -> None:
            stacks = self._past, self._future
            source, target = stacks if name == "Undo" else stacks[::-1]
            assert self.imported
            target.append((self.imported, self.backdrop))
            self._show(source.pop())

        made = button(name, step, tip=QKeySequence(key).toString())
        QShortcut(key, self, made.click)
        return made

    def _show(self, step: Step) -> None:
        (self.imported, self.backdrop), self._pulled, self._lone_end = step, None, {}
        self.stop_tracing()
        self._placing = "C7" if self.imported.back and not self.imported.draft else None
        self.redraw()
        self._enable()
        self.changed.emit()

    def _enable(self) -> None:
        imported = self.imported
        drawable = bool(imported and imported.back)
        for name, place in self.place.items():
            place.setChecked(name == self._placing)
        for tool in (*self.place.values(), self.retrace, self.undo, self.redo):
            tool.setVisible(drawable or bool(self._past or self._future))
            tool.setEnabled(drawable)
        self.retrace.setEnabled(bool(imported and imported.draft and imported.draft.shaped))
        self.undo.setEnabled(bool(self._past))
        self.redo.setEnabled(bool(self._future))
        if self._placing:
            self.hint.setText(f"Click {self._placing}: {_ENDS[self._placing][1]}.")
        else:
            self.hint.setText(_DRAG if imported and imported.draft else _ORBIT if imported else "")

    def _keep(self, draft: Draft) -> None:
        assert self.imported
        self.push((replace(self.imported, draft=draft), self.backdrop))

    def _trace(self, trace: Callable[[], Draft]) -> None:
        """Tracing the valley takes too long for the window's thread."""

        def refuse(error: BaseException) -> None:
            self.is_tracing, self._pulled = False, None
            self.redraw()
            self.changed.emit()
            if not isinstance(error, InputError):
                raise error
            self.hint.setText(str(error))

        self.is_tracing = True
        self._tracer.request(trace, self._keep, refuse)
        self.changed.emit()

    def stop_tracing(self) -> None:
        self.is_tracing = False
        self._tracer.drop()

    def _retrace(self) -> None:
        assert self.imported and self.imported.draft
        self._trace(self.imported.draft.retraced)

    def _pull(self, index: int, point: Floats) -> None:
        if self.imported and self.imported.draft:
            # At the edge of a small scan, the nearest skin can be too close to the other end.
            with suppress(InputError):
                self._pulled = self.imported.draft.with_control(index, point)
            self.redraw()

    def _let_go(self) -> None:
        if self._pulled and self._pulled.shaped:
            self._keep(self._pulled)
        elif self._pulled:
            self._trace(self._pulled.retraced)

    def _pick(self, point: Floats) -> None:
        imported, name = self.imported, self._placing
        if not (imported and name and imported.back):
            return
        point = np.asarray(point, dtype=float)
        ends = {**self._lone_end, name: point}
        if imported.draft:
            self._trace(partial(imported.draft.with_end, _ENDS[name][0], point))
        elif len(ends) == 2:
            self._trace(partial(Draft.between, imported.back, ends["L5"], ends["C7"]))
        else:
            self._lone_end, self._placing = ends, next(end for end in _ENDS if end != name)
            self.redraw()
            self._enable()
