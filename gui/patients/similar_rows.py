"""How a similar patient is drawn: the back before and after, and who the patient was."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QObject, QRect, QSize, Qt, Signal
from PySide6.QtGui import QImage, QPainter
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem

from backvalley.core.figures.scenes.building import cohort_framing
from backvalley.core.figures.scenes.camera import Camera, Projection
from backvalley.core.figures.scenes.meshes import Mesh, reduced
from backvalley.core.figures.scenes.scene import DASHES, Framing
from backvalley.core.figures.scenes.shapes import Stroke
from backvalley.core.figures.scenes.subject import COLOURS, STYLES, curves_of
from backvalley.core.figures.scenes.thumbnail import thumbnail
from backvalley.core.model.cohort import Visit
from backvalley.core.model.errors import InputError
from backvalley.core.study.forecaster import Neighbour

from ..app.background import Latest
from ..app.state import AppState
from ..app.theme import colours
from ..viewport.painting import PIXELS_PER_POINT, paint_shapes
from .answers import straightening
from .case_table import Index
from .columns import ATTRIBUTES, CASE, CaseColumns
from .parts import write

_WIDTH, _HEIGHT, _MARGIN = 66, 78, 4
_KEPT_PICTURES = 120
_TRIANGLES = 20_000
# Sideways. At true scale, curves this small would all look straight.
_BARE_STRETCH = 3


class SimilarRows(QStyledItemDelegate):
    picture_ready = Signal()

    def __init__(self, parent: QObject, state: AppState) -> None:
        super().__init__(parent)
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
        change = straightening(self._table.cohort.cases[place], self._state.study.settings.points)
        write(
            painter,
            QRect(text.x(), text.y() + 18, text.width(), 16),
            change,
            look.ink,
            11,
            left=True,
        )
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
