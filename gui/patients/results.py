"""The right pane: the method that predicts, its five answers, and every measure."""

from collections.abc import Sequence
from functools import partial
from itertools import accumulate

from PySide6.QtCore import QEvent, QRect, Qt, Signal
from PySide6.QtGui import QHelpEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QGridLayout, QMenu, QScrollArea, QTabWidget, QToolTip, QWidget

from backvalley.core.figures.look import LIGHT, Look
from backvalley.core.figures.scenes.subject import COLOURS, CurveRole, stage_names
from backvalley.core.study.history import has_history
from backvalley.core.study.measure_sheet import NOT_PREDICTED, MeasureRow
from backvalley.core.study.study import PAPER_METHOD

from ..app.shell import Shell
from ..app.state import AppState
from ..widgets.basics import (
    Card,
    ShortLabel,
    add_action,
    choice,
    column,
    label,
    literal,
    row,
    tooltip,
    with_menu,
    write,
)
from .case_summary import QUESTIONS, Answer, CaseSummary, answers
from .notices import Notices
from .plots import CurvesPlot, ErrorPlot, HistoryPlot
from .similar import SimilarPatients

_LONGEST_NAME = 14

_HEADER, _LOWEST_ROW, _HIGHEST_ROW = 24, 18, 28
# Each column's stage, and its width beside the others'.
_COLUMNS: tuple[tuple[CurveRole | None, int], ...] = (
    (None, 116),
    ("before", 70),
    ("predicted", 76),
    ("predicted", 150),
    ("after", 70),
)
_PREDICTED, _RANGE = 2, 3


class Results(Card):
    def __init__(self, shell: Shell) -> None:
        self.method, self.notices = MethodPicker(shell.state), Notices(shell)
        self.headline, self.tabs = Headline(), QTabWidget()
        self.hint = label("A patient's prediction and measures appear here.", "muted", wrap=True)
        super().__init__(self.method, self.headline, self.notices, self.tabs, self.hint)
        self._state = shell.state
        self._shown: tuple[object, ...] = ()
        self.measures, self.similar = MeasureTable(), SimilarPatients(shell.state)
        self.curves, self.errors, self.history = CurvesPlot(), ErrorPlot(), HistoryPlot()
        scroller = QScrollArea(widgetResizable=True)
        scroller.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        scroller.setWidget(self.measures)
        self.tabs.addTab(scroller, "Measures")
        self.tabs.addTab(self.curves, "Curves")
        self.tabs.addTab(self.errors, "Error by level")
        self.tabs.addTab(self.similar, "Similar patients")
        self.tabs.addTab(self.history, "Over time")
        self.hint.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setMinimumWidth(480)
        self.show_summary(None)

    def show_summary(self, summary: CaseSummary | None, overlay: str | None = None) -> None:
        look = self._state.look
        for part in (self.method, self.headline, self.tabs):
            part.setVisible(summary is not None)
        self.hint.setVisible(summary is None)
        self.notices.show_summary(summary)
        shown, self._shown = self._shown, (summary, overlay, look)
        self.method.show_summary(summary)
        if summary is None or shown == self._shown:
            return
        self.headline.show_answers(answers(summary, self._state.case_name))
        self.measures.show_summary(summary, look)
        self.curves.show_summary(summary, overlay, look)
        self.errors.show_summary(summary, look)
        self.history.show_summary(summary, look)
        cohort, case = summary.subject.cohort, summary.subject.case
        followed = has_history(cohort, case.as_patient(cohort.stages))
        self.tabs.setTabVisible(self.tabs.indexOf(self.history), followed)
        self.similar.show_summary(summary, overlay)


class Headline(QWidget):
    """The five answers at the top of the right pane."""

    def __init__(self) -> None:
        super().__init__()
        self.questions = [label(question, "muted") for question in QUESTIONS]
        self.mains = [ShortLabel() for _ in QUESTIONS]
        self.details = [ShortLabel("muted") for _ in QUESTIONS]
        self.setStyleSheet(
            "ShortLabel { font-size: 11px; }"
            'ShortLabel[role=""] { font-size: 14px; font-weight: 600; }'
        )
        grid = QGridLayout(self)
        grid.setHorizontalSpacing(10)
        grid.setVerticalSpacing(0)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setColumnStretch(1, 1)
        for place, question in enumerate(self.questions):
            grid.addWidget(question, 3 * place, 0)
            grid.addWidget(self.mains[place], 3 * place, 1)
            grid.addWidget(self.details[place], 3 * place + 1, 1)
            if place:
                grid.setRowMinimumHeight(3 * place - 1, 6)

    def show_answers(self, answers: Sequence[Answer]) -> None:
        for place, answer in enumerate(answers):
            self.questions[place].setToolTip(tooltip(answer.definition))
            self.mains[place].say(answer.main, answer.definition)
            self.details[place].say(answer.detail)


class MethodPicker(QWidget):
    """Which method predicts: the recommended one, the learned metric, or any other from a menu."""

    changed = Signal()

    def __init__(self, state: AppState) -> None:
        super().__init__()
        self._state = state
        self._chosen: str | None = None
        self.recommended = choice("", lambda: self.choose(None))
        self.learned = choice("", lambda: self.choose(self._learned_key))
        self.others = with_menu(choice(""), self._offer)
        self._lead = label("Predicted by ", "muted")
        self.origin = ShortLabel("muted")
        self.origin.setStyleSheet("font-size: 11px;")
        buttons = row(self._lead, self.recommended, self.learned, self.others, None, gap=2)
        self.setLayout(column(buttons, self.origin, gap=4))

    @property
    def key(self) -> str | None:
        """None only in a study without methods."""
        keys = [method.key for method in self._state.study.methods]
        if self._chosen in keys:
            return self._chosen
        return self._state.forecaster.default_key if keys else None

    def choose(self, key: str | None) -> None:
        self._chosen = key
        self.changed.emit()

    def show_summary(self, summary: CaseSummary | None) -> None:
        study, key = self._state.study, self.key
        default = self._state.forecaster.default_key if key else None
        fixed = bool(summary and summary.is_saved and summary.subject.case.after)
        other = None if key in (default, self._learned_key) else key
        learned = study.method(self._learned_key) if self._learned_key else None
        for widget, own, tip in (
            (self.recommended, default, "The recommended method."),
            (
                self.learned,
                self._learned_key,
                learned and (learned.unavailable or learned.spec.description),
            ),
            (self.others, other, "Click for the other methods."),
        ):
            name = study.method(own).label if own else "Other"
            short = name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 1]}…"
            widget.setText(literal(f"{short} ▾" if widget is self.others else short))
            widget.setToolTip(tooltip(f"{name}\n{tip}"))
            widget.setChecked(own == key and not fixed)
            widget.setEnabled(summary is not None and not fixed)
            widget.setVisible(own is not None or (widget is self.others and key is not None))
        self.origin.say(_origin(summary) if summary else "")

    @property
    def _learned_key(self) -> str | None:
        entry = self._state.study.first_of_kind(PAPER_METHOD)
        return entry.key if entry and entry.key != self._state.forecaster.default_key else None

    def _offer(self, menu: QMenu) -> None:
        study = self._state.study
        for method in study.methods:
            text = method.label if study.result(method.key) else f"{method.label} (not trained)"
            add_action(menu, text, partial(self.choose, method.key), checked=method.key == self.key)


def _origin(summary: CaseSummary) -> str:
    prediction = summary.subject.prediction
    if prediction is None:
        return "No prediction yet."
    if summary.is_saved:
        return f"As saved on {prediction.made_on:%Y-%m-%d}, by {prediction.method}."
    if prediction.held_out:
        return "Held out: predicted without this patient's outcome."
    members = f"{prediction.accuracy.cases:,} {summary.subject.cohort.members}"
    return f"Predicted from {members}, who do not include this one."


def _explained(line: MeasureRow) -> str:
    sentences = [line.measure.definition, line.note]
    if line.measure.smallest_change:
        least = line.measure.describe_change()
        sentences += [f"A change of up to {least} is grey: a second scan may differ as much."]
    return " ".join(filter(None, sentences))


class MeasureTable(QWidget):
    """Painted in one go, since it changes with every step through the cases."""

    def __init__(self) -> None:
        super().__init__()
        # Without the last column while there is no outcome.
        self.header: list[str] = []
        # The label, before, predicted, its range, actual, and the definition.
        self.cells: list[tuple[str, ...]] = []
        self._unchanged: list[tuple[bool, ...]] = []
        self._look = LIGHT

    def show_summary(self, summary: CaseSummary, look: Look) -> None:
        subject, self._look = summary.subject, look
        before, predicted, after = stage_names(subject.cohort).values()
        reach = f"{subject.prediction.coverage:.0%} range" if subject.prediction else "Range"
        self.header = ["", before, predicted, reach, *([after] if subject.case.after else [])]
        self.cells = [(line.measure.label, *line.words, _explained(line)) for line in summary.rows]
        self._unchanged = [(False, *line.unchanged) for line in summary.rows]
        self.setMinimumHeight(_HEADER + _LOWEST_ROW * len(self.cells))
        self.setAccessibleDescription("\n".join(", ".join(each[:-1]) for each in self.cells))
        self.update()

    def event(self, event: QEvent) -> bool:
        if not isinstance(event, QHelpEvent):
            return super().event(event)
        line = (event.pos().y() - _HEADER) // self._row_height
        text = self.cells[line][-1] if 0 <= line < len(self.cells) else ""
        QToolTip.showText(event.globalPos(), tooltip(text), self)
        return True

    def paintEvent(self, event: QPaintEvent) -> None:
        look, height, columns = self._look, self._row_height, _COLUMNS[: len(self.header)]
        edges = list(accumulate((width for _, width in columns), initial=0))
        with QPainter(self) as painter:
            for line in range(1, len(self.cells)):
                painter.fillRect(0, _HEADER + line * height, self.width(), 1, look.grid)
            for place, (stage, _) in enumerate(columns):
                x, end = (edge * self.width() // edges[-1] for edge in edges[place : place + 2])
                write(
                    painter, QRect(x, 2, end - x, _HEADER - 5), self.header[place], look.muted, 11
                )
                if stage:
                    painter.fillRect(x + 3, _HEADER - 3, end - x - 6, 2, COLOURS[stage])
                for line, cells in enumerate(self.cells):
                    quiet = place == _RANGE or cells[place] == NOT_PREDICTED
                    grey = quiet or self._unchanged[line][place]
                    colour, size = look.muted if grey else look.ink, 10 if quiet else 11
                    bold = place == _PREDICTED and not grey
                    box = QRect(x, _HEADER + line * height + 1, end - x, height - 1)
                    write(painter, box, cells[place], colour, size, bold, not place)

    @property
    def _row_height(self) -> int:
        """The rows close up to leave room for notices."""
        fitting = (self.height() - _HEADER) // max(len(self.cells), 1)
        return min(max(fitting, _LOWEST_ROW), _HIGHEST_ROW)
