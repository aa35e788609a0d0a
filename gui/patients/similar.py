"""The past patients who looked most like this one."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QModelIndex, QObject, QRect, QSize, QStringListModel, Qt, Signal
from PySide6.QtGui import QImage, QPainter
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from backvalley.core.figures.scenes.building import cohort_framing
from backvalley.core.figures.scenes.camera import Camera, Projection
from backvalley.core.figures.scenes.meshes import Mesh, reduced
from backvalley.core.figures.scenes.scene import DASHES, Framing
from backvalley.core.figures.scenes.shapes import Stroke
from backvalley.core.figures.scenes.subject import COLOURS, STYLES, curves_of
from backvalley.core.figures.scenes.thumbnail import thumbnail
from backvalley.core.model.cohort import Visit
from backvalley.core.model.errors import InputError
from backvalley.core.model.privacy import public_attributes
from backvalley.core.outcomes import all_measures
from backvalley.core.study.forecaster import Neighbour

from ..app.background import Latest
from ..app.state import AppState
from ..app.theme import colours
from ..viewport.painting import PIXELS_PER_POINT, paint_shapes
from ..widgets.basics import Notice, ShortLabel, column, row, tooltip, write
from .case_summary import CaseSummary, straightening
from .case_table import Index
from .columns import ATTRIBUTES, CASE, CaseColumns
from .filters import Filters

_WIDTH, _HEIGHT, _MARGIN = 66, 78, 4
_KEPT_PICTURES = 120
_TRIANGLES = 20_000
# Sideways. At true scale, curves this small would all look straight.
_BARE_STRETCH = 3


class SimilarPatients(QWidget):
    # The ID of the case to overlay, or None.
    overlaid = Signal(object)

    def __init__(self, state: AppState) -> None:
        super().__init__()
        self._state = state
        self._summary: CaseSummary | None = None
        self._table = CaseColumns()
        self._overlay: str | None = None
        self.shown: list[Neighbour] = []
        self.filters = Filters()
        self.count = ShortLabel("muted")
        self.warning = Notice("warning")
        self._model = QStringListModel(self)
        self._rows = SimilarRows(self, state)
        self.list = QListView(uniformItemSizes=True)
        self.list.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.list.setModel(self._model)
        self.list.setItemDelegate(self._rows)
        self.list.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        self.list.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.list.setToolTip(tooltip("Click to overlay the curves. Double-click to open the case."))
        top = row(self.count, self.filters.button, grow=0)
        self.setLayout(column(top, self.filters, self.warning, self.list, gap=4))
        self.filters.changed.connect(self._list)
        self._rows.picture_ready.connect(self.list.viewport().update)
        self.list.clicked.connect(self._toggle)
        self.list.doubleClicked.connect(lambda index: state.select(self.shown[index.row()].case_id))

    def use(self, table: CaseColumns) -> None:
        """Without other patients' dates and identifying columns, in any mode."""
        public = public_attributes(table.cohort)
        kept = {k: c for k, c in table.columns.items() if k[0] != ATTRIBUTES or k[1] in public}
        self._table = replace(table, columns=kept)
        self.filters.use(self._table)
        self._list()

    def show_summary(self, summary: CaseSummary, overlay: str | None) -> None:
        changed, self._summary, self._overlay = summary is not self._summary, summary, overlay
        if changed:
            self._list()
            self.list.scrollToTop()
        self._highlight()

    def _list(self) -> None:
        if self._summary is None:
            return
        cohort, kept, everyone = self._table.cohort, self.filters.kept(), self._summary.neighbours
        self.shown = [
            each
            for each in everyone
            if each.case_id in cohort and kept[cohort.number(each.case_id) - 1]
        ]
        self._rows.measures = self._summary.forecaster.measures
        self._rows.use(self._table, self.shown)
        places = (cohort.number(each.case_id) - 1 for each in self.shown)
        self._model.setStringList([self._table.columns["", CASE].text(n) for n in places])
        self._highlight()
        close = sum(each.close for each in self.shown)
        standing = f"{close or 'none'} close"
        if self._rows.stretch != 1:
            standing += f"  ·  drawn ×{self._rows.stretch} sideways"
        if not everyone:
            self.count.say("Train the study to find similar patients.")
        elif self.filters.conditions:
            self.count.say(f"{len(self.shown)} of the {len(everyone)} nearest remain, {standing}")
        else:
            self.count.say(f"The {len(everyone)} nearest past patients, {standing}")
        self.warning.say(self._warning() if everyone and cohort.cases and not close else "")

    def _warning(self) -> str:
        if not self.shown:
            return "Nobody is left. Widen or remove a filter."
        who = "Nobody who passes the filters" if self.filters.conditions else "Nobody in the cohort"
        return f"{who} is close to this patient. These are only the least unlike."

    def _highlight(self) -> None:
        ids = [each.case_id for each in self.shown]
        if self._overlay in ids:
            self.list.setCurrentIndex(self._model.index(ids.index(self._overlay)))
        else:
            self.list.clearSelection()

    def _toggle(self, index: QModelIndex) -> None:
        case_id = self.shown[index.row()].case_id
        self.overlaid.emit(None if case_id in (self._overlay, self._state.case_id) else case_id)


class SimilarRows(QStyledItemDelegate):
    """How a similar patient is drawn: the back before and after, and who the patient was."""

    picture_ready = Signal()

    def __init__(self, parent: QObject, state: AppState) -> None:
        super().__init__(parent)
        self.measures = all_measures()
        self._state = state
        self._table = CaseColumns()
        self._neighbours: Sequence[Neighbour] = ()
        self._framing = Framing()
        self.stretch = 1
        self._pictures: dict[Visit, QImage] = {}
        self._making = Latest(self)
        self._busy = False

    def use(self, table: CaseColumns, neighbours: Sequence[Neighbour]) -> None:
        if table.cohort is not self._table.cohort and table.cohort.cases:
            self._framing = replace(cohort_framing(table.cohort), width=1.0)
            self._pictures.clear()
            self._making.drop()
            self._busy = False
        self._table, self._neighbours = table, neighbours
        scanned = any(table.cohort[each.case_id].before.surface for each in neighbours)
        self.stretch = _BARE_STRETCH if neighbours and not scanned else 1

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(2 * _WIDTH, _HEIGHT + 2 * _MARGIN)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        neighbour, look, box = self._neighbours[index.row()], self._state.look, option.rect
        case = self._table.cohort[neighbour.case_id]
        painter.save()
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(box, colours(self._state.dark)["selected"])
        painter.fillRect(box.x(), box.bottom(), box.width(), 1, look.grid)
        self._describe(painter, box, neighbour)
        painter.translate(box.x(), box.y() + _MARGIN)
        project = self._projection(1 / PIXELS_PER_POINT)
        for visit, (stage, curve) in zip(
            (case.before, case.after), curves_of(case).items(), strict=False
        ):
            if visit and (picture := self._picture(visit, painter.device().devicePixelRatioF())):
                painter.drawImage(QRect(0, 0, _WIDTH, _HEIGHT), picture)
            plumb = project(np.array([curve.l5, (0, 0, curve.c7[2])]))
            points = project(curve.resampled(30) * (self.stretch, 1, 1))
            line = Stroke(points, COLOURS[stage], 1.4, DASHES[STYLES[stage]])
            paint_shapes(painter, [Stroke(plumb, look.muted, 0.3), line])
            painter.translate(_WIDTH, 0)
        painter.restore()

    def _describe(self, painter: QPainter, box: QRect, neighbour: Neighbour) -> None:
        look, columns = self._state.look, self._table.columns
        place = self._table.cohort.number(neighbour.case_id) - 1
        text = box.adjusted(2 * _WIDTH + 8, _MARGIN + 2, -4, -_MARGIN)
        title = QRect(text.x(), text.y(), text.width() - 58, 16)
        write(painter, title, columns["", CASE].text(place), look.ink, 12, bold=True, left=True)
        standing = QRect(title.right(), title.y(), 58, 16)
        if neighbour.close:
            write(painter, standing, "close", look.muted, 11)
        else:
            write(painter, standing, "not close", colours(self._state.dark)["warning"], 11)
        points = self._state.study.settings.points
        change = straightening(self._table.cohort.cases[place], points, self.measures)
        below = QRect(text.x(), text.y() + 18, text.width(), 16)
        write(painter, below, change, look.ink, 11, left=True)
        facts = [
            f"{column.title} {column.text(place)}".replace(" ", "\N{NO-BREAK SPACE}")
            for key, column in columns.items()
            if key[0] == ATTRIBUTES and not np.isnan(column.values[place])
        ]
        painter.setPen(look.muted)
        painter.drawText(text.adjusted(0, 36, 0, 0), Qt.TextFlag.TextWordWrap, ",  ".join(facts))

    def _projection(self, scale: float) -> Projection:
        return Projection(Camera(zoom=1.04), self._framing, _WIDTH * scale, _HEIGHT * scale)

    def _picture(self, visit: Visit, ratio: float) -> QImage | None:
        """Only rows in sight are painted, so only their surfaces are read, one at a time."""
        if visit.surface and visit not in self._pictures and not self._busy:
            self._busy = True
            work = partial(_pictured, visit, self._projection(ratio))
            self._making.request(work, partial(self._keep, visit))
        return self._pictures.get(visit)

    def _keep(self, visit: Visit, picture: QImage) -> None:
        self._pictures[visit], self._busy = picture, False
        if len(self._pictures) > _KEPT_PICTURES:
            del self._pictures[next(iter(self._pictures))]
        self.picture_ready.emit()


def _pictured(visit: Visit, project: Projection) -> QImage:
    """Empty where the file cannot be read: the curve alone is then the picture."""
    assert visit.surface
    try:
        surface = reduced(visit.surface.load(), _TRIANGLES).shifted(-visit.curve.l5)
    except InputError:
        return QImage()
    pixels = thumbnail(Mesh.of(surface), project)
    height, width, _ = pixels.shape
    return QImage(pixels.data, width, height, QImage.Format.Format_RGBA8888_Premultiplied).copy()
