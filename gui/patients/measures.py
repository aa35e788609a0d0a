"""Tables of measures, and the choice of what counts as a change in them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate, combinations

from PySide6.QtCore import QEvent, QRect, Qt
from PySide6.QtGui import QHelpEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QMenu, QScrollArea, QToolTip, QWidget

from backvalley.core.evaluation.repeatability import LEAST_PAIRS
from backvalley.core.figures.look import AFTER, BEFORE, LIGHT, PREDICTED, Look
from backvalley.core.figures.scenes.subject import is_before, stage_names
from backvalley.core.geometry.measures import Measure
from backvalley.core.io.words import counted
from backvalley.core.model.cohort import Cohort, RepeatScans
from backvalley.core.model.stages import Task, stage_title, stage_words
from backvalley.core.study.history import VisitSheet
from backvalley.core.study.measure_sheet import NOT_PREDICTED, SAME, limit_note
from backvalley.core.study.repeat_scans import limits_source, measures_of, repeat_pairs

from ..app.shell import Shell
from ..widgets.basics import add_action, choice, column, label, row, tooltip, with_menu, write
from .case_summary import CaseSummary

_HEADER, _LOWEST_ROW, _HIGHEST_ROW = 24, 18, 28
# A column's width beside the others', its colour, and whether its text is "bold" or "quiet".
_Column = tuple[int, str | None, str]
_LABELS: _Column = (116, None, "")


class MeasureTable(QWidget):
    """Painted in one go, since it changes with every step through the cases."""

    def __init__(self) -> None:
        super().__init__()
        self.header: list[str] = []
        # The label, the values, and last the definition. Values past the header are not shown.
        self.cells: list[tuple[str, ...]] = []
        self._columns: Sequence[_Column] = ()
        self._look = LIGHT

    def show_summary(self, summary: CaseSummary, look: Look) -> None:
        """Before, predicted, its range, and any outcome."""
        subject = summary.subject
        before, predicted, after = stage_names(subject.cohort).values()
        reach = f"{subject.prediction.coverage:.0%} range" if subject.prediction else "Range"
        self.header = ["", before, predicted, reach, *([after] if subject.case.after else [])]
        self.cells = [
            (line.measure.label, *line.marked, _explained(line.measure, line.note))
            for line in summary.rows
        ]
        values = (70, BEFORE, ""), (80, PREDICTED, "bold"), (142, PREDICTED, "quiet")
        self._show([_LABELS, *values, (76, AFTER, "")][: len(self.header)], look)

    def show_visits(self, sheet: VisitSheet, cohort: Cohort, look: Look) -> None:
        """A column for each visit, with the chosen one in bold."""
        self.header = ["", *map(stage_title, sheet.stages), "Limit"]
        self.cells = [(*sheet.words(each), _explained(each)) for each in sheet.values]
        visits: list[_Column] = [
            (80, BEFORE if is_before(cohort, stage) else AFTER, "bold" * (stage == sheet.chosen))
            for stage in sheet.stages
        ]
        self._show([_LABELS, *visits, (42, None, "quiet")], look)

    def event(self, event: QEvent) -> bool:
        if not isinstance(event, QHelpEvent):
            return super().event(event)
        line = (event.pos().y() - _HEADER) // self._row_height
        text = self.cells[line][-1] if 0 <= line < len(self.cells) else ""
        QToolTip.showText(event.globalPos(), tooltip(text), self)
        return True

    def paintEvent(self, event: QPaintEvent) -> None:
        look, height = self._look, self._row_height
        edges = list(accumulate((each[0] for each in self._columns), initial=0))
        with QPainter(self) as painter:
            for line in range(1, len(self.cells)):
                painter.fillRect(0, _HEADER + line * height, self.width(), 1, look.grid)
            for place, (_, underline, style) in enumerate(self._columns):
                x, end = (edge * self.width() // edges[-1] for edge in edges[place : place + 2])
                write(
                    painter, QRect(x, 2, end - x, _HEADER - 5), self.header[place], look.muted, 11
                )
                if underline:
                    painter.fillRect(x + 3, _HEADER - 3, end - x - 6, 2, underline)
                for line, cells in enumerate(self.cells):
                    quiet = style == "quiet" or cells[place] == NOT_PREDICTED
                    grey = quiet or cells[place].startswith(SAME)
                    colour, size = look.muted if grey else look.ink, 10 if quiet else 11
                    bold = style == "bold" and not grey
                    box = QRect(x, _HEADER + line * height + 1, end - x, height - 1)
                    write(painter, box, cells[place], colour, size, bold, not place)

    def _show(self, columns: Sequence[_Column], look: Look) -> None:
        self._columns, self._look = columns, look
        self.setMinimumHeight(_HEADER + _LOWEST_ROW * len(self.cells))
        self.setAccessibleDescription("\n".join(", ".join(each[:-1]) for each in self.cells))
        self.update()

    @property
    def _row_height(self) -> int:
        """The rows close up to leave room for notices."""
        fitting = (self.height() - _HEADER) // max(len(self.cells), 1)
        return min(max(fitting, _LOWEST_ROW), _HIGHEST_ROW)


class MeasuresTab(QWidget):
    """The table, over a line on what counts as a change."""

    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self.table, self.note = MeasureTable(), label(role="muted", wrap=True)
        self.note.setStyleSheet("font-size: 11px;")
        tip = "Say which two stages show an unchanged back, to judge changes by your own scans"
        self.repeats = with_menu(choice("Repeat scans ▾", tip=tip), partial(_offer_repeats, shell))
        self.repeats.setCheckable(False)
        scroller = QScrollArea(widgetResizable=True)
        scroller.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        scroller.setWidget(self.table)
        self.setLayout(column(scroller, row(self.note, self.repeats, grow=0), gap=2, grow=0))

    def explain(self, lead: str, measures: Sequence[Measure]) -> None:
        self.note.setText(f"{lead}, by {limits_source(measures)}.")


def _explained(measure: Measure, note: str = "") -> str:
    return " ".join(filter(None, (measure.definition, note, limit_note(measure))))


def _offer_repeats(shell: Shell, menu: QMenu) -> None:
    cohort = shell.state.study.cohort
    chosen = cohort.repeats.stages if cohort.repeats else None
    add_action(menu, "Use the default limits", lambda: use_repeats(shell, None), checked=not chosen)
    menu.addSeparator()
    menu.addAction("Or two stages with no real change between them:").setEnabled(False)
    counts = {pair: len(repeat_pairs(cohort, pair)) for pair in combinations(cohort.all_stages, 2)}
    offered = [pair for pair, count in counts.items() if count >= LEAST_PAIRS or pair == chosen]
    for pair in offered:
        names = " and ".join(f"“{stage_words(stage)}”" for stage in pair)
        text = f"{names}  ({counted(counts[pair], 'patient')})"
        add_action(menu, text, partial(use_repeats, shell, pair), checked=pair == chosen)
    if not offered:
        menu.addAction(f"Scan {LEAST_PAIRS} patients twice on one day first").setEnabled(False)


def use_repeats(shell: Shell, stages: Task | None) -> None:
    """The scans are measured first, as a job that can be cancelled."""
    cohort, repeats = shell.state.study.cohort, stages and RepeatScans(stages)
    if stages != (cohort.repeats and cohort.repeats.stages):
        shell.jobs.start(
            "Measuring the repeat scans",
            partial(measures_of, replace(cohort, repeats=repeats)),
            lambda _: shell.state.edit(lambda s: s.with_cohort(replace(s.cohort, repeats=repeats))),
        )
