"""The figure as it will print, drawn off the window's thread by the code that exports it."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QRectF, QSizeF, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from backvalley.core.figures.export.journals import MM_PER_INCH, Page
from backvalley.core.figures.export.layout import layout_of
from backvalley.core.model.errors import BackvalleyError
from backvalley.core.model.privacy import HIDDEN
from backvalley.core.study.forecaster import Forecaster
from backvalley.core.study.saved_figures import SavedFigure

from ..app.background import PLOTTING, Latest
from ..app.dialogs import explanation
from ..app.state import AppState
from ..app.theme import colours
from ..widgets.basics import write_message

if TYPE_CHECKING:
    from backvalley.core.figures.export.drawing import Made
    from backvalley.core.figures.export.publishing import Composed

_MARGIN = 14
_RESIZE_DELAY_MS = 150
# Below this, text is drawn larger and shrunk: it would otherwise be a smear of pixels.
_LEAST_DPI = 130


def figure_image(
    saved: SavedFigure, forecaster: Forecaster, dpi: float | None = None
) -> "tuple[QImage, Made[Composed]]":
    """By default at the figure's own resolution. Slow: keep it off the window's thread."""
    from backvalley.core.figures.export.drawing import picture
    from backvalley.core.figures.export.publishing import drawing_of

    drawing = drawing_of(saved, forecaster)
    dpi = dpi or drawing.page.dpi
    drawn, made = picture(drawing, dpi)
    pixels = drawn.tobytes()
    image = QImage(pixels, *drawn.size, 3 * drawn.width, QImage.Format.Format_RGB888).copy()
    # Programs that it is pasted into read its printed size from these.
    image.setDotsPerMeterX(round(dpi / MM_PER_INCH * 1000))
    image.setDotsPerMeterY(round(dpi / MM_PER_INCH * 1000))
    return image, made


class Preview(QWidget):
    # `made`, `page` or `message` changed.
    changed = Signal()

    def __init__(self, state: AppState) -> None:
        super().__init__()
        self.setMinimumSize(240, 200)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.page: Page | None = None
        # None until the figure now asked for is on screen.
        self.made: Made[Composed] | None = None
        self.message = ""
        self._state = state
        self._subject: tuple[SavedFigure, Forecaster] | None = None
        self._image: QImage | None = None
        self._dpi = 0.0
        self._actual_size = self._grey = self._shows_skin = False
        self._latest = Latest(self, PLOTTING)
        self._settled = QTimer(self, singleShot=True, interval=_RESIZE_DELAY_MS)
        self._settled.timeout.connect(self._render)
        state.look_changed.connect(self._hide_skin)

    @property
    def zoom(self) -> float:
        """The size on screen over the size in print."""
        assert self.page
        return self.sheet().width() / self.page.width_mm * MM_PER_INCH / self.physicalDpiX()

    def sheet(self) -> QRectF:
        """Where the page lies."""
        assert self.page
        size = QSizeF(self.page.width_mm, self.page.height_mm)
        room = QSizeF(self.width() - 2 * _MARGIN, self.height() - 2 * _MARGIN)
        if self._actual_size:
            room = room.boundedTo(size * self.physicalDpiX() / MM_PER_INCH)
        return self._centred(size.scaled(room, Qt.AspectRatioMode.KeepAspectRatio))

    def show_figure(self, saved: SavedFigure, forecaster: Forecaster) -> None:
        self._subject, self.made, self.message, self._dpi = (saved, forecaster), None, "", 0.0
        self._shows_skin = any(panel.options.get("scan_colours") for panel in saved.panels)
        if self._hide_skin():
            return
        try:
            self.page = layout_of(saved, forecaster.study.cohort.synthetic).page
        except BackvalleyError as error:
            self._fail(error)
            return
        self._render()
        self._announce()

    def show_message(self, message: str) -> None:
        self._latest.drop()
        self._subject = self._image = self.made = self.page = None
        self.message = message
        self._announce()

    def set_actual_size(self, on: bool) -> None:
        self._actual_size = on
        self._render()
        self._announce()

    def set_grey(self, on: bool) -> None:
        self._grey = on
        self.update()

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.Show):
            self._settled.start()
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        named = colours(self._state.dark)
        with QPainter(self) as painter:
            painter.setRenderHints(
                QPainter.RenderHint.SmoothPixmapTransform | QPainter.RenderHint.Antialiasing
            )
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(named["window"]))
            painter.drawRoundedRect(self.rect(), 6, 6)
            if self.page:
                self._paint_sheet(painter)
            if self._image is None:
                write_message(painter, self.rect(), self.message or "Drawing…", named["muted"])

    def _paint_sheet(self, painter: QPainter) -> None:
        sheet = self.sheet()
        painter.setBrush(QColor(0, 0, 0, 14))
        for spread in (1, 2, 4):
            painter.drawRoundedRect(sheet.adjusted(-spread, 1 - spread, spread, spread + 1), 3, 3)
        painter.fillRect(sheet, Qt.GlobalColor.white)
        if (image := self._image) is None:
            return
        if self._grey:
            image = image.convertToFormat(QImage.Format.Format_Grayscale8)
        # The last drawing fades while the next is made, so it is not taken for the new one.
        painter.setOpacity(1.0 if self.made else 0.25)
        size = QSizeF(image.size()).scaled(sheet.size(), Qt.AspectRatioMode.KeepAspectRatio)
        painter.drawImage(self._centred(size), image)

    def _centred(self, size: QSizeF) -> QRectF:
        width, height = round(size.width()), round(size.height())
        return QRectF((self.width() - width) // 2, (self.height() - height) // 2, width, height)

    def _hide_skin(self) -> bool:
        if hidden := self._shows_skin and self._state.gate.presenting:
            self.show_message(f"{HIDDEN}: this figure shows the scan's own colours.")
        return hidden

    def _render(self) -> None:
        if self._subject is None or self.page is None or not self.isVisible():
            return
        dpi = self.sheet().width() * self.devicePixelRatioF() / self.page.width_mm * MM_PER_INCH
        dpi *= 2 if dpi < _LEAST_DPI else 1
        if dpi != self._dpi:
            subject, self._dpi = self._subject, dpi
            self._latest.request(lambda: figure_image(*subject, dpi), self._show, self._fail)

    def _show(self, drawn: "tuple[QImage, Made[Composed]]") -> None:
        self._image, self.made = drawn
        self._announce()

    def _fail(self, error: BaseException) -> None:
        self.show_message(explanation(error))

    def _announce(self) -> None:
        self.update()
        self.changed.emit()
