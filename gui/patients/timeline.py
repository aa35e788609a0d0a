"""A patient's visits and surgery in a row, each with a menu, and the patients who are no case."""

from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtCore import QPointF, QRect, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QDialog, QMenu, QSizePolicy, QToolButton, QWidget

from backvalley.core.figures.look import LIGHT, Look
from backvalley.core.model.stages import Task, stage_title, stage_words
from backvalley.core.study.history import Event, timeline

from ..app.shell import Shell
from ..app.theme import apply_theme
from ..widgets.basics import (
    add_action,
    button,
    column,
    label,
    narrow_box,
    row,
    tool_button,
    tooltip,
    with_menu,
    write,
)
from . import editing

_HEIGHT, _LINE, _DOT = 48, 9, 4.5
# With more stops than this, the stages that the patient has no visit at are left out.
_MOST_STOPS = 7


class Stop(QToolButton):
    """A visit is a dot, a stage with no visit a ring, and the surgery a diamond."""

    def __init__(self) -> None:
        super().__init__()
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.shown = Event(None, None, None)
        self.title = self.detail = ""
        # That of its curve, while the visit is in the 3D view.
        self.colour: str | None = None
        self.is_first = self.is_last = False
        self.look: Look = LIGHT

    def sizeHint(self) -> QSize:
        return QSize(0, _HEIGHT)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        look, width, shown = self.look, self.width(), self.shown
        start, end = width // 2 * self.is_first, width // 2 if self.is_last else width
        with QPainter(self) as painter:
            painter.fillRect(start, _LINE - 1, end - start, 2, look.grid)
            ink = look.ink if shown.visit or shown.stage is None else look.muted
            write(painter, QRect(1, 16, width - 2, 16), self.title, ink, 11, bool(self.colour))
            write(painter, QRect(1, 31, width - 2, 14), self.detail, look.muted, 10)
            colour = QColor(self.colour or look.muted)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(colour, 1.3))
            painter.setBrush(QColor(look.background) if shown.stage and not shown.visit else colour)
            painter.translate(width / 2, _LINE)
            if shown.stage is None:
                painter.rotate(45)
                painter.drawRect(-3, -3, 6, 6)
            else:
                painter.drawEllipse(QPointF(), _DOT, _DOT)


class Timeline(QWidget):
    """`compare` is given two stages, to show in 3D."""

    def __init__(self, shell: Shell, compare: Callable[[Task], None] | None = None) -> None:
        super().__init__()
        self._shell, self._compare, self._patient_id = shell, compare, ""
        self._stops: list[Stop] = []
        self._line = row(gap=0)
        self.setFixedHeight(_HEIGHT)
        self.add = tool_button(
            "plus", "Add a visit", lambda: shell.importer.add_visit(self._patient_id)
        )
        self.setLayout(row(self._line, self.add, gap=2, grow=0))

    @property
    def stops(self) -> dict[str | None, Stop]:
        """By stage. The surgery's is None."""
        return {stop.shown.stage: stop for stop in self._stops if not stop.isHidden()}

    def show_patient(self, patient_id: str, colours: Mapping[str, str]) -> None:
        """`colours` has the stages that are in the 3D view."""
        state, cohort = self._shell.state, self._shell.state.study.cohort
        self._patient_id, events = patient_id, timeline(cohort, cohort.patient(patient_id))
        if len(events) > _MOST_STOPS:
            events = [each for each in events if each.visit or each.stage in (None, *cohort.stages)]
        while len(self._stops) < len(events):
            self._stops.append(stop := Stop())
            self._line.addWidget(with_menu(stop, partial(self._offer, stop)), 1)
        for place, stop in enumerate(self._stops):
            stop.setVisible(place < len(events))
        for stop, each in zip(self._stops, events, strict=False):
            stop.shown, stop.look = each, state.look
            stop.is_first, stop.is_last = each is events[0], each is events[-1]
            stop.colour = colours.get(each.stage) if each.stage and each.visit else None
            stop.title = stage_title(each.stage) if each.stage else "Surgery"
            day = state.gate.text(each.day.isoformat() if each.day else "no date")
            stop.detail = "no visit" if each.stage and not each.visit else day
            stop.setAccessibleName(f"{stop.title} {stop.detail}")
            use = "Click to compare or edit." if each.visit and self._compare else "Click to edit."
            stop.setToolTip(tooltip(f"{stop.accessibleName()}\n{use}"))
            stop.update()

    def _offer(self, stop: Stop, menu: QMenu) -> None:
        stage, stops = stop.shown.stage, self.stops
        if self._compare and stage and stop.shown.visit:
            for other, each in stops.items():
                if other and each.shown.visit and each is not stop:
                    text = f"Compare with “{stage_words(other)}”"
                    add_action(menu, text, partial(self._compare, (stage, other)))
            menu.addSeparator()
        editing.offer_visit_edits(menu, self._shell, self._patient_id, stage)


class AbsentPatients(QDialog):
    """Those with no visit at the task's first stage, whom the table cannot list."""

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell.window)
        self.setMinimumWidth(560)
        apply_theme(self)
        self.setWindowTitle("Patients who are not listed")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._state, self._ids = shell.state, list[str]()
        self.explanation, self.patient = label(role="muted", wrap=True), narrow_box()
        self.timeline = Timeline(shell)
        remove = button("Remove from the study…", lambda: editing.remove(shell, self._chosen))
        close = button("Close", self.reject, primary=True)
        close.setDefault(True)
        parts = self.explanation, self.patient, self.timeline, row(remove, None, close)
        self.setLayout(column(*parts, gap=12, margins=(14, 14, 14, 14)))
        self.patient.activated.connect(self._show)
        shell.state.study_opened.connect(self.reject)
        shell.state.study_changed.connect(self._list)
        shell.state.look_changed.connect(self._list)
        self._list()
        if self._ids:
            self.open()

    @property
    def _chosen(self) -> str:
        return self._ids[self.patient.currentIndex()]

    def _list(self) -> None:
        cohort, was = self._state.study.cohort, self._chosen if self._ids else None
        self._ids = [each.id for each in cohort.absent.values()]
        if not self._ids:
            self.accept()
            return
        self.explanation.setText(
            f"These patients have no visit at “{stage_words(cohort.stages[0])}”, so there is "
            "nothing to predict them from. Click a stage to add a visit, or to change one."
        )
        self.patient.clear()
        self.patient.addItems([self._state.case_name(each) for each in self._ids])
        self.patient.setCurrentIndex(self._ids.index(was) if was in self._ids else 0)
        self._show()

    def _show(self) -> None:
        self.timeline.show_patient(self._chosen, {})
