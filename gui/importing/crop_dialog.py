"""Cropping a scan to its patient: a box, drawn from behind and from the side."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QSizePolicy, QWidget

from backvalley.core.figures.look import Look
from backvalley.core.importing.relief import Overview
from backvalley.core.io.meshes.reading import Box, SurfaceFile
from backvalley.core.model.arrays import Floats

from ..app.background import Latest
from ..app.state import AppState
from ..widgets.basics import Card, button, column, label, row, write_message
from .back_view import as_image
from .base_dialog import WindowDialog

_HINT = "In either view, drag a box around the patient, from above the neck to below the buttocks."


class CropView(QWidget):
    # The box's new corners along this view's two axes, (2, 2) mm.
    boxed = Signal(object)

    def __init__(self, across: int, look: Look) -> None:
        """`across` is the axis of the patient frame that runs from right to left."""
        super().__init__()
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.axes, self._look = [across, 2], look
        self.overview: Overview | None = None
        self.box: Floats = np.zeros((2, 3))
        self._start = QPointF()

    def pixel(self, point: Floats) -> QPointF:
        x, y = (self._middle - point[self.axes]) * self._scale
        return QPointF(self.width() / 2 + x, self.height() / 2 + y)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if self.overview is None:
                write_message(painter, self.rect(), "Reading…", self._look.muted)
                return
            whole, box = (
                QRectF(self.pixel(high), self.pixel(low))
                for low, high in (self.overview.bounds, self.box)
            )
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            image = as_image(self.overview.pictures[self.axes[0]][::-1, ::-1])
            painter.setOpacity(0.3)
            painter.drawImage(whole, image)
            painter.setOpacity(1)
            painter.setPen(QPen(QColor(self._look.accent), 2))
            painter.drawRect(box)
            painter.setClipRect(box)
            painter.drawImage(whole, image)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._start = event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.overview:
            pixels = np.array([each.toTuple() for each in (self._start, event.position())])
            offsets = pixels - (self.width() / 2, self.height() / 2)
            self.boxed.emit(np.sort(self._middle - offsets / self._scale, axis=0))

    @property
    def _middle(self) -> Floats:
        assert self.overview
        return np.asarray(self.overview.bounds.mean(axis=0)[self.axes])

    @property
    def _scale(self) -> float:
        assert self.overview
        size = np.ptp(self.overview.bounds, axis=0)[self.axes]
        return float(0.95 * (np.array(self.size().toTuple()) / size).min())


class CropDialog(WindowDialog):
    def __init__(
        self,
        window: QWidget,
        state: AppState,
        source: SurfaceFile,
        done: Callable[[Box | None], None],
    ) -> None:
        super().__init__(window, state, "Crop the scan", 900, 600)
        self._done, self._reader = done, Latest(self)
        self.views = CropView(0, state.look), CropView(1, state.look)
        titles = "From behind", "From the right"
        cards = (Card(label(t, "heading"), v) for t, v in zip(titles, self.views, strict=True))
        self.whole = button("Use the whole scan", partial(self._close_with, None))
        self.whole.setEnabled(source.crop is not None)
        self.confirm.setText("Crop")
        self.confirm.setEnabled(False)
        footer = row(self.whole, None, self.cancel, self.confirm)
        self.lay_out(column(label(_HINT, wrap=True), row(*cards), footer))
        for view in self.views:
            view.boxed.connect(partial(self._resize, view))
        self._reader.request(partial(Overview.of, source), self._show)

    def finish(self) -> None:
        view = self.views[0]
        assert view.overview
        self._close_with(view.overview.in_file(view.box))

    def stop_reading(self) -> None:
        self._reader.drop()

    def _close_with(self, box: Box | None) -> None:
        self.accept()
        self._done(box)

    def _show(self, overview: Overview) -> None:
        box = overview.crop.copy()
        for view in self.views:
            view.overview, view.box = overview, box
        self.update()

    def _resize(self, view: CropView, corners: Floats) -> None:
        view.box[:, view.axes] = corners
        self.confirm.setEnabled(True)
        self.update()
