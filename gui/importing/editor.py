"""The curve editor: a back from behind, whose curve's ends are clicked and points dragged."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QPushButton

from backvalley.core.figures.look import Look
from backvalley.core.figures.scenes.meshes import Mesh
from backvalley.core.figures.scenes.scene import Framing, Handle, Line, Scene, Skin, level_labels
from backvalley.core.importing.curve_draft import Draft
from backvalley.core.importing.visit_import import ImportedVisit
from backvalley.core.model.arrays import Floats
from backvalley.core.model.cohort import Visit
from backvalley.core.model.curve import Curve
from backvalley.core.model.errors import InputError

from ..viewport.viewport import Viewport
from ..widgets.basics import Card, button, label, row

# Each end's place among the control points, and where to find it.
_ENDS = {
    "C7": (-1, "the bump at the base of the neck"),
    "L5": (0, "on the midline, just above the dimples of the pelvis"),
}
_DRAG = "Check C7 and L5. Drag any point to move the curve along the skin."
_ORBIT = "Drag to turn the view, and scroll to zoom."


@dataclass(frozen=True, eq=False)
class Snapshot:
    """What the curve editor shows at one step of its history."""

    imported: ImportedVisit
    mesh: Mesh | None
    framing: Framing
    draft: Draft | None

    @staticmethod
    def of(imported: ImportedVisit) -> "Snapshot":
        """This loads the surface, so it belongs off the window's thread."""
        visit, back = imported.visit, imported.back
        mesh = Mesh.for_screen(imported.source.load()) if imported.source else None
        framing = Framing()
        if visit:
            x, y, z = ((visit.curve.l5 + visit.curve.c7) / 2).tolist()
            framing = Framing((x, y, z), 1.1 * visit.curve.span, 1.45 * visit.curve.span)
        elif mesh and len(mesh.surface.vertices):
            framing = Framing.around(mesh.surface.vertices)
        draft = Draft.of(back, visit.curve, shaped=visit.confirmed) if visit and back else None
        return Snapshot(imported, mesh, framing, draft)

    @property
    def curve(self) -> Curve | None:
        holder = self.draft or self.imported.visit
        return holder.curve if holder else None

    def confirmed(self) -> Visit:
        assert self.curve
        return self.imported.confirmed(self.curve)

    def scene(self, colour: str, clicked: Mapping[str, Floats]) -> Scene:
        """`clicked` are ends that have no curve between them yet."""
        curve, draft, points = self.curve, self.draft, list(clicked.items())
        if draft:
            l5, *inner, c7 = draft.controls
            points = [("L5", l5), *(("", point) for point in inner), ("C7", c7)]
        return Scene(
            self.framing,
            skins=(Skin(self.mesh),) if self.mesh else (),
            lines=(Line(curve.points, colour),) if curve else (),
            labels=level_labels(curve) if curve and not draft else (),
            handles=tuple(Handle(point, colour, name) for name, point in points),
            spine=None if self.mesh else curve,
            synthetic=self.imported.synthetic,
        )


class Editor(Card):
    # Another snapshot is on show, or none. Not sent while a point is being dragged.
    changed = Signal()

    def __init__(self, viewport: Viewport, look: Look, colour: str) -> None:
        super().__init__()
        # Or Undo would go on reaching the text field that was typed in last.
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.snapshot: Snapshot | None = None
        self.colour = colour
        self._viewport = viewport
        self._look = look
        self._past: list[Snapshot] = []
        self._future: list[Snapshot] = []
        self._pulled: Draft | None = None
        self._placing: str | None = None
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
        self.snapshot, self._past, self._future = None, [], []
        self._viewport.show_message(message, self._look)
        self._enable()
        self.changed.emit()

    def push(self, snapshot: Snapshot) -> None:
        if self.snapshot:
            self._past.append(self.snapshot)
        self._future.clear()
        self._show(snapshot)

    def redraw(self) -> None:
        snapshot = self.snapshot
        if snapshot is None:
            return
        shown = replace(snapshot, draft=self._pulled) if self._pulled else snapshot
        scene = shown.scene(self.colour, self._lone_end)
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
            assert self.snapshot
            target.append(self.snapshot)
            self._show(source.pop())

        made = button(name, step, tip=QKeySequence(key).toString())
        QShortcut(key, self, made.click)
        return made

    def _show(self, snapshot: Snapshot) -> None:
        self.snapshot, self._pulled, self._lone_end = snapshot, None, {}
        self._placing = "C7" if snapshot.imported.back and not snapshot.draft else None
        self.redraw()
        self._enable()
        self.changed.emit()

    def _enable(self) -> None:
        snapshot = self.snapshot
        drawable = bool(snapshot and snapshot.imported.back)
        for name, place in self.place.items():
            place.setChecked(name == self._placing)
        for tool in (*self.place.values(), self.retrace, self.undo, self.redo):
            tool.setVisible(drawable or bool(self._past or self._future))
            tool.setEnabled(drawable)
        self.retrace.setEnabled(bool(snapshot and snapshot.draft and snapshot.draft.shaped))
        self.undo.setEnabled(bool(self._past))
        self.redo.setEnabled(bool(self._future))
        if self._placing:
            self.hint.setText(f"Click {self._placing}: {_ENDS[self._placing][1]}.")
        else:
            self.hint.setText(_DRAG if snapshot and snapshot.draft else _ORBIT if snapshot else "")

    def _commit(self, draft: Draft) -> None:
        assert self.snapshot
        self.push(replace(self.snapshot, draft=draft))

    def _retrace(self) -> None:
        assert self.snapshot and self.snapshot.draft
        self._commit(self.snapshot.draft.retraced())

    def _pull(self, index: int, point: Floats) -> None:
        if self.snapshot and self.snapshot.draft:
            # At the edge of a small scan, the nearest skin can be too close to the other end.
            with suppress(InputError):
                self._pulled = self.snapshot.draft.with_control(index, point)
            self.redraw()

    def _let_go(self) -> None:
        if self._pulled:
            self._commit(self._pulled.settled())

    def _pick(self, point: Floats) -> None:
        snapshot, name = self.snapshot, self._placing
        if not (snapshot and name and snapshot.imported.back):
            return
        ends = (
            {"L5": snapshot.curve.l5, "C7": snapshot.curve.c7} if snapshot.curve else self._lone_end
        )
        ends = {**ends, name: np.asarray(point, dtype=float)}
        if len(ends) < 2:
            self._lone_end, self._placing = ends, next(end for end in _ENDS if end != name)
            self.redraw()
            self._enable()
            return
        try:
            traced = Draft.between(snapshot.imported.back, ends["L5"], ends["C7"])
        except InputError as error:
            self.hint.setText(str(error))
            return
        # A curve that was shaped by hand keeps its shape.
        kept = snapshot.draft if snapshot.draft and snapshot.draft.shaped else None
        self._commit(kept.with_control(_ENDS[name][0], point) if kept else traced)
