"""The review queue: every unconfirmed scan, least sure first, confirmed with one key each."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QIcon, QKeyEvent, QKeySequence, QPainter, QPixmap, QShortcut
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from backvalley.core.figures.look import AFTER, BEFORE
from backvalley.core.figures.scenes.subject import is_before
from backvalley.core.importing.curve_draft import Draft
from backvalley.core.importing.imported import ImportedVisit
from backvalley.core.importing.relief import COLOURS, RAKING, STYLES, Relief
from backvalley.core.importing.scans import confirm_curve, unconfirmed_edit
from backvalley.core.model.cohort import ORIGIN, Visit
from backvalley.core.model.errors import BackvalleyError
from backvalley.core.model.stages import stage_words
from backvalley.core.model.surface import SurfaceSource
from backvalley.core.study import edits
from backvalley.core.study.review import Place, other_scan, unchecked

from ..app import background
from ..app.dialogs import explanation, show_error
from ..app.state import AppState
from ..app.trainer import Trainer
from ..widgets.basics import Card, ShortLabel, button, choice, column, icon, label, row, tooltip
from .back_view import AMBER, BackView, Shown
from .base_dialog import WindowDialog
from .visit_dialog import CurveDialog

_THUMBNAIL, _TILE = QSize(84, 112), QSize(98, 150)
# How many scans after the present one are kept ready.
_AHEAD = 2
_KEYS = "Enter confirms  ·  arrows choose a scan  ·  drag a point to move it"
_SURE = "The thin lines and the brackets show how far the line and its ends may be off."


@dataclass(frozen=True, eq=False)
class _Step:
    """What one place held before a drag or a confirmation."""

    place: Place
    visit: Visit
    edited: Draft | None


class ReviewDialog(WindowDialog):
    """Each confirmation goes into the study at once. Training waits until the dialog closes."""

    def __init__(
        self, window: QWidget, state: AppState, trainer: Trainer, first: Place | None = None
    ) -> None:
        super().__init__(window, state, "Check the scans", 1320, 720)
        self.places = unchecked(state.study.cohort)
        self._trainer, self._was_training = trainer, trainer.running
        self._opened_on = self._cohort = state.study.cohort
        # Only those near the present place: a clinic's scans would not fit in memory.
        self._reliefs: dict[SurfaceSource, Relief] = {}
        # By a visit, and the confirmed one whose ends are carried to it.
        self._proposals: dict[tuple[Visit, Visit | None], Draft] = {}
        self._failures: dict[SurfaceSource | None, str] = {}
        self._thumbnails: dict[Place, tuple[Visit, QPixmap]] = {}
        self._edited: dict[Place, Draft] = {}
        self._history: list[_Step] = []
        self._working, self._settling, self._closed = False, False, False
        self._tracer = background.Latest(self)
        self._style, self._run = RAKING, object()

        self.sheet = self._contact_sheet()
        self.view, self.other_view = BackView(state.look), BackView(state.look)
        self.heading, self.other_heading = ShortLabel("title"), ShortLabel("title")
        self.note, self.other_note = label(wrap=True), label(role="muted", wrap=True)
        self.progress = label(role="heading")
        self.styles = {
            name: choice(name, partial(self._set_style, name), f"Key: {number}")
            for number, name in enumerate(STYLES, 1)
        }
        self.bare = choice("Hide the marks", self._refresh, "Key: H")
        self.own = button("Own proposal", self._take_own, tip="As found on this scan alone.")
        self.retrace = button("Find the valley", self._retrace, tip="Anew, between C7 and L5.")
        self.in_3d = button("Turn or crop…", self._edit_in_3d, tip="Open the scan in 3D.")
        self.undo = button("Undo", self._undo, tip="The last drag or confirmation.")
        self._arrange()
        keys = {"H": self.bare, **dict(zip("123", self.styles.values(), strict=True))}
        for key, control in keys.items():
            QShortcut(QKeySequence(key), self, control.click)
        QShortcut(QKeySequence.StandardKey.Undo, self, self.undo.click)

        trainer.hold()
        self.view.dragged.connect(lambda draft: self._edit(draft, draft.settled))
        self.sheet.setCurrentRow(self.places.index(first) if first in self.places else 0)
        self.sheet.currentRowChanged.connect(self._refresh)
        state.study_changed.connect(self._follow_study)
        self._follow_study()

    @property
    def place(self) -> Place:
        return self.places[max(self.sheet.currentRow(), 0)]

    def keyPressEvent(self, event: QKeyEvent) -> None:
        # A key that is held down would confirm scans that nobody saw.
        if not event.isAutoRepeat():
            super().keyPressEvent(event)

    def finish(self) -> None:
        """Confirm the curve on show, and go on to the next that is unconfirmed."""
        place, draft, at = self.place, self.view.draft, self.sheet.currentRow()
        if draft is None or self.view.is_dragging:
            return
        self._remember(place)
        visit = confirm_curve(self._imported(place, draft))
        self._edited.pop(place, None)
        self._store(place, visit)
        later = (*range(at + 1, len(self.places)), *range(at))
        following = next((row for row in later if self._is_open(self.places[row])), None)
        if following is None:
            self.state.announced.emit(f"All {len(self.places)} scans are checked.")
            self.accept()
        else:
            self.sheet.setCurrentRow(following)

    def stop_reading(self) -> None:
        self._closed = True
        self._tracer.drop()
        self.state.study_changed.disconnect(self._follow_study)
        # Another study may have taken this one's place.
        is_own = self.state.study.cohort is self._cohort
        for place, draft in self._edited.items() if is_own else ():
            self._store(place, unconfirmed_edit(self._imported(place, draft)))
        changed = self.state.study.cohort is not self._opened_on
        self._trainer.release(start=is_own and (changed or self._was_training))

    def _contact_sheet(self) -> QListWidget:
        sheet = QListWidget()
        sheet.setViewMode(QListWidget.ViewMode.IconMode)
        sheet.setMovement(QListWidget.Movement.Static)
        sheet.setIconSize(_THUMBNAIL)
        sheet.setGridSize(_TILE)
        sheet.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        sheet.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        sheet.setFixedWidth(3 * _TILE.width() + 16)
        sheet.setStyleSheet("font-size: 11px;")
        for place in self.places:
            item = QListWidgetItem(self._name(place, "\u2028"), sheet)
            item.setToolTip(tooltip(self._name(place)))
            item.setSizeHint(_TILE - QSize(2, 2))
        return sheet

    def _arrange(self) -> None:
        self.cancel.setText("Close")
        self.confirm.setText("Confirm and go on")
        for note in (self.note, self.other_note):
            # Or the picture would jump from one scan to the next.
            note.setFixedHeight(3 * note.fontMetrics().lineSpacing() + 2)
            note.setAlignment(Qt.AlignmentFlag.AlignTop)
        own = Card(self.heading, self.view, self.note, gap=4)
        other = Card(self.other_heading, self.other_view, self.other_note, gap=4)
        views = row(own, other)
        views.setStretch(0, 1)
        views.setStretch(1, 1)
        edit = self.own, self.retrace, self.in_3d, self.undo
        tools = row(*self.styles.values(), self.bare, None, *edit)
        badge = label("Synthetic", "badge")
        sheet = Card(row(self.progress, None, badge), self.sheet)
        badge.setVisible(self._cohort.synthetic)
        footer = row(label(_KEYS, "muted"), None, self.cancel, self.confirm)
        self.lay_out(column(row(sheet, column(tools, views), grow=1), footer))
        # The keys stay with the sheet, whatever is clicked.
        for control in (*self.styles.values(), self.bare, *edit, self.confirm):
            control.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.sheet.setFocus()

    def _name(self, place: Place, between: str = ", ") -> str:
        gate, name = self.state.gate, place.patient
        name = gate.case_name(name) if name in self._cohort else gate.text(name, "A patient")
        origin = self._cohort.patient(place.patient).attributes.get(ORIGIN)
        marked = origin == "synthetic" and "synthetic" not in name
        return f"{name}{' (synthetic)' if marked else ''}{between}{stage_words(place.stage)}"

    def _is_open(self, place: Place) -> bool:
        return place in self._edited or not place.visit(self._cohort).confirmed

    def _imported(self, place: Place, draft: Draft) -> ImportedVisit:
        visit = place.visit(self.state.study.cohort)
        return ImportedVisit(visit, surface=visit.surface, back=draft.back, draft=draft)

    def _remember(self, place: Place) -> None:
        self._history.append(_Step(place, place.visit(self._cohort), self._edited.get(place)))

    def _store(self, place: Place, visit: Visit) -> None:
        if visit is not place.visit(self.state.study.cohort):
            self.state.edit(lambda study: edits.with_visit(study, *place, visit), run=self._run)

    def _edit(self, meanwhile: Draft, settled: Callable[[], Draft]) -> None:
        """Tracing takes a moment, in which the curve cannot be confirmed."""

        def arrive(draft: Draft) -> None:
            self._settling, self._edited[place] = False, draft
            self._refresh()

        place = self.place
        self._remember(place)
        self._settling, self._edited[place] = True, meanwhile
        self._tracer.request(settled, arrive, lambda _: arrive(meanwhile))
        self._refresh()

    def _retrace(self) -> None:
        if draft := self.view.draft:
            self._edit(draft, draft.retraced)

    def _take_own(self) -> None:
        if draft := self.view.draft:
            own = Draft.of(draft.back, self.place.visit(self._cohort).curve)
            self._edit(own, lambda: own)

    def _undo(self) -> None:
        step = self._history.pop()
        self._tracer.drop()
        self._settling = False
        self._edited.pop(step.place, None)
        if step.edited:
            self._edited[step.place] = step.edited
        self._store(step.place, step.visit)
        self.sheet.setCurrentRow(self.places.index(step.place))
        self._refresh()

    def _edit_in_3d(self) -> None:
        place = self.place
        self._remember(place)
        if draft := self._edited.pop(place, None):
            self._store(place, unconfirmed_edit(self._imported(place, draft)))
        # Not as this dialog's child: Qt would hide and remake this one, to let it hold a 3D view.
        CurveDialog(self._window, self.state, self._trainer, *place)

    def _set_style(self, style: str) -> None:
        self._style = style
        self._refresh()

    def _follow_study(self) -> None:
        was, self._cohort = self._cohort, self.state.study.cohort
        for at, place in enumerate(self.places):
            if self.sheet.item(at).icon().isNull() or place.visit(was) is not place.visit(
                self._cohort
            ):
                self._show_tile(at)
        self._refresh()

    def _show_tile(self, at: int) -> None:
        place, ratio = self.places[at], self.devicePixelRatioF()
        visit, tile = place.visit(self._cohort), QPixmap(_THUMBNAIL * ratio)
        tile.setDevicePixelRatio(ratio)
        tile.fill(Qt.GlobalColor.transparent)
        with QPainter(tile) as painter:
            if place in self._thumbnails:
                painter.drawPixmap(0, 0, self._thumbnails[place][1])
            if visit.confirmed or (visit.doubt and visit.doubt.is_unsure):
                look = self.state.look
                mark = ("check-circle", look.accent) if visit.confirmed else ("help-circle", AMBER)
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(self.palette().base())
                painter.drawEllipse(_THUMBNAIL.width() - 22, 0, 22, 22)
                icon(*mark).paint(painter, _THUMBNAIL.width() - 22, 0, 22, 22)
        picture = QIcon(tile)
        picture.addPixmap(tile, QIcon.Mode.Selected)
        self.sheet.item(at).setIcon(picture)

    def _shown(self, place: Place, span: float, relief: Relief | None = None) -> Shown | None:
        visit = place.visit(self._cohort)
        assert visit.surface
        colour = BEFORE if is_before(self._cohort, place.stage) else AFTER
        relief = relief or self._reliefs.get(visit.surface)
        return Shown(relief, visit, colour, span) if relief else None

    def _pair(self, place: Place) -> tuple[Visit, Visit | None]:
        """The visit, and the confirmed one whose ends are carried to it, if any."""
        visit, other = place.visit(self._cohort), other_scan(self._cohort, place)
        source = other.visit(self._cohort) if other and visit.is_proposal else None
        usable = source and source.confirmed and source.surface not in self._failures
        return visit, source if usable else None

    def _refresh(self) -> None:
        place, cohort = self.place, self._cohort
        visit, other = place.visit(cohort), other_scan(cohort, place)
        span = max(each.visit(cohort).curve.span for each in (place, other) if each)
        draft = self._edited.get(place) or self._proposals.get(self._pair(place))
        shown = self._shown(place, span) if draft else None
        draft = draft if shown else None
        self.view.show_back(shown, draft, self._failures.get(visit.surface, "Reading…"))
        self.heading.say(self._name(place))
        self.note.setText(self._describe(place, draft) if draft else "")
        self._show_other(other, span, draft)
        for each in (place, other):
            if each and each in self.places and (seen := self._shown(each, span)):
                self._draw_thumbnail(each, seen.visit, seen.relief)
        coloured = bool(shown and COLOURS in shown.relief.pictures)
        style = self._style if coloured or self._style != COLOURS else RAKING
        for name, control in self.styles.items():
            control.setChecked(name == style)
        self.styles[COLOURS].setEnabled(coloured)
        for view in (self.view, self.other_view):
            view.picture_style, view.marked = style, not self.bare.isChecked()
        done = len(self.places) - sum(map(self._is_open, self.places))
        self.progress.setText(f"{done} of {len(self.places)} confirmed, least sure first")
        ready = draft if not self._settling else None
        self.confirm.setEnabled(bool(ready) and self.view.marked)
        self.own.setEnabled(bool(ready and visit.is_proposal and ready.curve is not visit.curve))
        self.retrace.setEnabled(bool(ready and ready.shaped))
        self.in_3d.setEnabled(bool(ready))
        self.undo.setEnabled(bool(self._history))
        self._work()

    def _describe(self, place: Place, draft: Draft) -> str:
        visit, length = place.visit(self._cohort), f"L5 to C7 is {draft.curve.span:.0f} mm."
        if not self._is_open(place):
            return f"{length} Confirmed."
        said = [length]
        if draft.curve is not visit.curve:
            carried = "C7 and L5 are carried from the confirmed visit alongside."
            said.append("Moved by hand." if place in self._edited else carried)
        if visit.doubt and not visit.confirmed:
            said += visit.doubt.reasons or [_SURE] * bool(visit.doubt.line and not said[1:])
        return " ".join(said)

    def _show_other(self, other: Place | None, span: float, draft: Draft | None) -> None:
        if other is None:
            self.other_view.show_back(None, None, "This patient has no other scan.")
            self.other_heading.say("")
            self.other_note.setText("")
            return
        visit = other.visit(self._cohort)
        waiting = self._failures.get(visit.surface, "Reading…")
        self.other_view.show_back(self._shown(other, span), None, waiting)
        self.other_heading.say(f"Alongside: {stage_words(other.stage)}")
        length = f"L5 to C7 is {visit.curve.span:.0f} mm"
        if draft:
            gain = visit.curve.span - draft.curve.span
            length += f", {abs(gain):.0f} mm {'longer' if gain > 0 else 'shorter'}"
        self.other_note.setText(f"{length}. {'Confirmed' if visit.confirmed else 'Unconfirmed'}.")

    def _work(self) -> None:
        """Start the most urgent task, unless one is running."""

        def arrive(future: Future[Any]) -> None:
            self._working = False
            if self._closed:
                return
            if error := future.exception():
                self._failures[source] = self.state.gate.message(explanation(error))
                if not isinstance(error, BackvalleyError):
                    show_error(error)
            else:
                keep(future.result())
            self._refresh()

        if not (self._working or self._closed) and (task := next(self._tasks(), None)):
            source, work, keep = task
            self._working = True
            background.submit(background.GENERAL, work, arrive)

    def _tasks(self) -> Iterator[tuple[SurfaceSource, Callable[[], Any], Callable[[Any], None]]]:
        """The present scan, the next ones, and then the sheet: the surface, work, and its use."""
        cohort, at = self._cohort, self.sheet.currentRow()
        ahead = [each for each in self.places[at + 1 :] + self.places[:at] if self._is_open(each)]
        near = [self.place, *ahead[:_AHEAD], *(step.place for step in self._history[-1:])]
        sources = {
            place: [it.visit(cohort).surface for it in (place, other_scan(cohort, place)) if it]
            for place in near
        }
        kept, pairs = set().union(*sources.values()), list(map(self._pair, near))
        self._reliefs = {key: each for key, each in self._reliefs.items() if key in kept}
        self._proposals = {key: each for key, each in self._proposals.items() if key in pairs}
        reliefs = self._reliefs
        for place, pair in zip(near, pairs, strict=True):
            for source in sources[place]:
                if source and source not in reliefs and source not in self._failures:
                    yield source, partial(Relief.of, source), partial(reliefs.__setitem__, source)
            visit, other = pair
            if (
                visit.surface
                and visit.surface not in self._failures
                and pair not in self._proposals
            ):
                carried = (
                    (other.curve, reliefs[other.surface].back) if other and other.surface else None
                )
                work = partial(Draft.first, reliefs[visit.surface].back, visit, carried)
                yield visit.surface, work, partial(self._proposals.__setitem__, pair)
        for place in self.places[max(at - 6, 0) :] + self.places:
            visit = place.visit(cohort)
            if visit.surface and not (
                self._is_drawn(place, visit) or visit.surface in self._failures
            ):
                read = partial(_relief, reliefs.get(visit.surface), visit.surface)
                yield visit.surface, read, partial(self._draw_thumbnail, place, visit)

    def _is_drawn(self, place: Place, visit: Visit) -> bool:
        return place in self._thumbnails and self._thumbnails[place][0].curve is visit.curve

    def _draw_thumbnail(self, place: Place, visit: Visit, relief: Relief) -> None:
        if self._is_drawn(place, visit):
            return
        shown = self._shown(place, visit.curve.span, relief)
        assert shown
        thumbnail = replace(shown, visit=visit).thumbnail(_THUMBNAIL, self.devicePixelRatioF())
        self._thumbnails[place] = visit, thumbnail
        self._show_tile(self.places.index(place))


def _relief(at_hand: Relief | None, source: SurfaceSource) -> Relief:
    return at_hand or Relief.of(source, colours=False)
