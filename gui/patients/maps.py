"""One visit's maps, cross-sections and rotation, with landmarks that can be corrected."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QLineF, QPointF, Qt, Signal
from PySide6.QtGui import QColor, QContextMenuEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QMenu, QToolButton, QWidget

from backvalley.core.figures.look import LIGHT
from backvalley.core.figures.plots.topography import Part, draw_sheet
from backvalley.core.model.cohort import Point, Visit
from backvalley.core.model.errors import InputError
from backvalley.core.model.stages import stage_title, stage_words
from backvalley.core.outcomes.topography import FIXED_LANDMARKS, corrected_topography, landmark_at
from backvalley.core.runtime.progress import Progress
from backvalley.core.study import edits

from ..app import exporting
from ..app.background import Latest
from ..app.dialogs import explanation
from ..app.shell import Shell
from ..widgets.basics import (
    ShortLabel,
    add_action,
    choice,
    column,
    label,
    narrow_box,
    row,
    with_menu,
)
from ..widgets.plot_view import PlotView, Spot

if TYPE_CHECKING:
    from backvalley.core.geometry.topography.topography import Topography

# Each part's button, and the line under it.
_PARTS: dict[Part, tuple[str, str]] = {
    "depth": ("Depth", "Contours are 5 mm apart. Drag a landmark, or right-click to remove it."),
    "curvature": ("Curvature", "Orange skin bulges, and purple skin is hollow."),
    "asymmetry": ("Asymmetry", "Orange stands out from the back's mirror image. Grey is left out."),
    "sections": ("Sections", "Cuts across the back. Skin that stands out is drawn upwards."),
    "rotation": ("Rotation", "The side that stands out. Humps count from the dashed twist."),
    "all": ("All", "The back from behind. Levels are approximate."),
}
# In pixels: how near the pointer takes hold of a landmark, and the least move that is a drag.
_REACH, _LEAST_DRAG = 12, 3


def _names() -> Mapping[str, str]:
    # It needs scipy, which is loaded by the time that a map shows.
    from backvalley.core.geometry.topography.landmarks import LANDMARKS

    return LANDMARKS


class LandmarkMap(PlotView):
    """Its `result` is the `Topography` whose depth map is on screen, or else None."""

    # A landmark's key, and the `Spot` where it was put, or None if it was removed.
    put = Signal(str, object)
    released = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Map of the back")
        # The landmark that follows the pointer, and the one that is pointed at.
        self.held: str | None = None
        self._near: str | None = None
        self._pointer = QPointF()
        self._pressed: QPointF | None = None

    @property
    def places(self) -> dict[str, QPointF]:
        """Where each landmark is on screen."""
        back, figure = self.result, self.figure
        if back is None or figure is None:
            return {}
        x, _, z = back.relief.curve.l5
        return {
            key: self.position_of(Spot(figure.axes[0], x - point[0], point[2] - z))
            for key, point in back.landmarks.items()
        }

    def hold(self, key: str | None) -> None:
        """The next click puts this landmark down."""
        self.held, self._pressed = key, None
        self._follow(self._pointer)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._follow(event.position())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._follow(event.position())
        is_left = event.button() == Qt.MouseButton.LeftButton
        if is_left and not self.held and self._near not in FIXED_LANDMARKS:
            self.held, self._pressed = self._near, event.position()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        key, start, end = self.held, self._pressed, event.position()
        self.hold(None)
        self.released.emit()
        is_moved = start is None or QLineF(start, end).length() >= _LEAST_DRAG
        is_left = event.button() == Qt.MouseButton.LeftButton
        if key and is_left and is_moved and self.result and (spot := self.spot_at(end)):
            self.put.emit(key, spot)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        self.hold(None)
        self.released.emit()
        self._follow(QPointF(event.pos()))
        if (key := self._near) and key not in FIXED_LANDMARKS:
            menu = QMenu(self)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            add_action(menu, f"Remove: {_names()[key]}", lambda: self.put.emit(key, None))
            menu.popup(event.globalPos())

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not (places := self.places):
            return
        places |= {self.held: self._pointer} if self.held else {}
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(QColor(LIGHT.background), 1.5))
            painter.setBrush(QColor(LIGHT.ink))
            for each in places.keys() & {*self.result.corrections, self.held}:
                painter.drawEllipse(places[each], 5, 5)
            if (key := self.held or self._near) and key in places:
                text = _names()[key] + ": moves with the curve" * (key in FIXED_LANDMARKS)
                box = painter.fontMetrics().boundingRect(text).adjusted(-6, -2, 6, 2)
                box.moveCenter((places[key] - QPointF(0, 22)).toPoint())
                painter.drawRoundedRect(box, 4, 4)
                painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)

    def _follow(self, pointer: QPointF) -> None:
        gaps = {key: QLineF(place, pointer).length() for key, place in self.places.items()}
        near = min(gaps, key=gaps.__getitem__, default=None)
        self._pointer, self._near = pointer, near if near and gaps[near] <= _REACH else None
        movable = self._near and self._near not in FIXED_LANDMARKS
        shape = Qt.CursorShape.OpenHandCursor if movable else Qt.CursorShape.ArrowCursor
        self.setCursor(Qt.CursorShape.CrossCursor if self.held else shape)
        self.update()


class MapsView(QWidget):
    stage_changed = Signal()

    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self._shell, self._state = shell, shell.state
        self.part: Part = "depth"
        # Whose scan is asked for, and at which stage. None where the patient has no scan.
        self.stage: str | None = None
        self._patient_id, self._chosen = "", ""
        self._scans: dict[str, Visit] = {}
        self._back: Topography | None = None
        self._shown: tuple[object, ...] = ()
        self._loading = Latest(self)
        self.parts: dict[Part, QToolButton] = {
            part: choice(text, partial(self.show_part, part), tip)
            for part, (text, tip) in _PARTS.items()
        }
        self.plot, self.visit, self.hint = LandmarkMap(), narrow_box(), ShortLabel("muted")
        self.visit.setAccessibleName("Visit")
        self.visit.setMinimumWidth(200)
        self.hint.setStyleSheet("font-size: 11px;")
        tip = "Add a landmark that was not found, remove a wrong one, or go back to those found"
        self.landmarks = with_menu(choice("Landmarks ▾", tip=tip), self._offer)
        self.landmarks.setCheckable(False)
        self.corrected = ShortLabel("muted")
        top = row(*self.parts.values(), None, self.landmarks, gap=2)
        bottom = row(label("Visit", "muted"), self.visit, self.corrected, grow=2)
        self.setLayout(column(top, self.plot, bottom, self.hint, gap=6, grow=1))
        self.visit.activated.connect(lambda place: self.choose(list(self._scans)[place]))
        self.plot.put.connect(self._put)
        self.plot.released.connect(lambda: self.hint.say(_PARTS[self.part][1]))
        self.show_part(self.part)

    def show_patient(self, patient_id: str) -> None:
        """At the stage last chosen, or else at the latest scan."""
        cohort, look = self._state.study.cohort, self._state.look
        own, was = cohort.patient(patient_id).visits, (self._patient_id, self.stage)
        scans = {s: own[s] for s in cohort.all_stages if s in own and own[s].surface}
        if patient_id == self._patient_id and scans.keys() - self._scans.keys():
            self._chosen = next(stage for stage in scans if stage not in self._scans)
        self._patient_id, self._scans = patient_id, scans
        self.stage = self._chosen if self._chosen in scans else next(reversed(scans), None)
        visit = scans.get(self.stage or "")
        self.visit.clear()
        for stage, each in scans.items():
            day = self._state.gate.text(f", {each.date}" if each.date else "")
            self.visit.addItem(stage_title(stage) + day)
        self.visit.setCurrentIndex(list(scans).index(self.stage) if self.stage else -1)
        count = len(visit.landmarks) if visit else 0
        self.corrected.say(f"Landmarks corrected by hand: {count}" if count else "")
        shown, self._shown = self._shown, (visit, look)
        if shown == self._shown:
            return
        self._loading.drop()
        if was != (patient_id, self.stage) or visit is None:
            self._say("Reading the scan…" if visit else "This patient has no scan to map.")
        if visit:
            self._loading.request(partial(_measured, visit), self._show, self._fail)

    def choose(self, stage: str) -> None:
        self._chosen = stage
        self.show_patient(self._patient_id)
        self.stage_changed.emit()

    def show_part(self, part: Part) -> None:
        self.part = part
        self.plot.hold(None)
        for each, widget in self.parts.items():
            widget.setChecked(each == part)
        self.hint.say(_PARTS[part][1])
        if back := self._back:
            look = self._state.look

            def draw(figure: Any) -> "Topography | None":
                draw_sheet(figure, back, look, part)
                return back if part == "depth" else None

            self.plot.show_plot(draw, look)

    def save(self) -> None:
        """Ask for a file, and save what is on show there."""
        back, part, state = self._back, self.part, self._state
        if back is None or state.case is None:
            return
        synthetic = state.study.cohort.synthetic or state.case.is_stray

        def write(path: Path, _: Progress) -> None:
            from backvalley.core.figures.export.drawing import save_drawing
            from backvalley.core.figures.export.journals import JOURNALS

            draw = partial(draw_sheet, back=back, look=JOURNALS["plos"].look, part=part)
            save_drawing(draw, path, synthetic=synthetic, journal="plos", width=170.0, aspect=1.0)

        kinds = {".png": "PNG image"} | exporting.FIGURE_FILES
        exporting.ask_and_write(self._shell, "Save the maps", "maps.png", kinds, write)

    def _show(self, back: "Topography") -> None:
        self._back = back
        self.landmarks.setEnabled(True)
        self.show_part(self.part)

    def _fail(self, error: BaseException) -> None:
        self._say(explanation(error))

    def _say(self, message: str) -> None:
        self._back = None
        self.landmarks.setEnabled(False)
        self.plot.hold(None)
        self.plot.show_message(message, self._state.look)

    def _offer(self, menu: QMenu) -> None:
        if not (self._back and self.stage):
            return
        found, names = self._back.landmarks, _names()
        movable = [key for key in names if key not in FIXED_LANDMARKS]
        lists: dict[str, tuple[list[str], Callable[[str], None]]] = {
            "Add": ([key for key in movable if key not in found], self._add),
            "Remove": ([key for key in movable if key in found], lambda key: self._put(key, None)),
        }
        for title, (keys, act) in lists.items():
            submenu = menu.addMenu(title)
            submenu.setEnabled(bool(keys))
            for key in keys:
                add_action(submenu, names[key], partial(act, key))
        is_corrected = bool(self._scans[self.stage].landmarks)
        add_action(menu, "Reset to those found", lambda: self._correct({}), enabled=is_corrected)
        menu.addSeparator()
        edit = partial(self._shell.importer.edit_curve, self._patient_id, self.stage)
        add_action(menu, "Move C7, L5 or the curve…", edit)

    def _add(self, key: str) -> None:
        self.show_part("depth")
        self.plot.hold(key)
        self.hint.say(f"{_names()[key]}: click where it is. A right click cancels.")

    def _put(self, key: str, spot: Spot | None) -> None:
        if not (self._back and self.stage):
            return
        x, _, z = self._back.relief.curve.l5.tolist()
        try:
            point = landmark_at(self._back, key, x - spot.x, z + spot.y) if spot else None
        except InputError as error:
            self.hint.say(f"{error.cause} {error.cure}")
        else:
            self._correct({**self._scans[self.stage].landmarks, key: point})

    def _correct(self, landmarks: Mapping[str, Point | None]) -> None:
        whose, stage = self._patient_id, self.stage
        assert stage
        self._state.edit(lambda now: edits.with_landmarks(now, whose, stage, landmarks))
        study = self._state.study
        if any(study.status(each.key) == "stale" for each in study.outcome_methods):
            self._shell.trainer.start()
        done = "corrected" if landmarks else "reset"
        self._state.announced.emit(
            f"The landmarks at “{stage_words(stage)}” are {done}. Undo takes it back."
        )


def _measured(visit: Visit) -> "Topography":
    """With its landmarks found, which the window's thread then only reads."""
    back = corrected_topography(visit)
    _ = back.landmarks
    return back
