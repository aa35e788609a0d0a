"""The score table, with its tests and one sentence on what it shows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QAbstractItemView,
    QHeaderView,
    QMenu,
    QTableWidget,
    QTableWidgetItem,
    QToolButton,
)

from backvalley.core.evaluation import tables
from backvalley.core.evaluation.scores import (
    Comparison,
    Difference,
    Score,
    between,
    comparisons,
    scores,
    subgroups,
    verdict,
)
from backvalley.core.evaluation.statistics import SIGNIFICANCE, p_digits
from backvalley.core.evaluation.surfaces import SurfaceScore
from backvalley.core.figures.plots.choices import one_subgroup
from backvalley.core.model.privacy import public_attributes
from backvalley.core.model.table import Table
from backvalley.core.study.study import Study

from ..app import exporting
from ..app.background import Latest
from ..app.shell import Shell
from ..widgets.basics import Card, ShortLabel, add_action, label, row, tool_button, tooltip
from .focus import Focus
from .pickers import SWATCH, PairPickers, swatch

# An attribute, and the name of one of its subgroups.
Subgroup = tuple[str, str]
# An attribute with more values than this names patients rather than groups of them.
_MOST_SUBGROUPS = 30

_ROW_HEIGHT = 19
_MOST_ROWS = 8
_COLUMNS = {
    "Method": "Click a row to test that method.",
    "Error, {units}": "The mean over cases of the RMS error, with its 95% interval.",
    "Difference, mm": "This method less the one it is tested against, case by case, with its 95% "
    "interval, which is not corrected as the p beside it is. Negative is better.",
    "Paired p": "Paired t-test of the difference, Holm-corrected over all pairs of methods.",
    "At L3, spans": "The paper's figure: mean ± SD of the error at the mid-lumbar level.",
    "L3 p": "The paper's test: two-sample t-test at L3. It ignores pairing, and is uncorrected.",
    "Violations": "The share of training pairs that the metric and the outcomes order differently, "
    "seen from held-out cases.",
    "Tube, mm": "The mean radius of the range around a prediction.",
}
_TABLES = {
    "scores": "Scores",
    "comparisons": "Paired tests",
    "level_tests": "Tests at each level",
    "pointwise": "Errors along the back",
    "case_errors": "Each case's errors",
}
_SURFACE_TABLES = {f"surface_{n}": _TABLES[n] for n in ("scores", "comparisons", "case_errors")}
# The rest are about curves.
_SURFACE_COLUMNS = 4


@dataclass(frozen=True, eq=False)
class ScoreSummary:
    """The statistics behind the score table. They are worked out off the window's thread."""

    heading: str
    subgroup: Subgroup | None
    scores: Sequence[Score | SurfaceScore]
    comparisons: Sequence[Difference]
    verdict: str
    notes: tuple[str, ...]
    subgroups: list[Subgroup]
    tables: Callable[[], dict[str, Table]]

    @staticmethod
    def of(study: Study, subgroup: Subgroup | None) -> "ScoreSummary":
        """Of the whole cohort, if the subgroup is no longer there."""
        evaluation = whole = study.evaluation
        offered = [
            (attribute, name)
            for attribute in public_attributes(study.cohort)
            if len(groups := subgroups(whole, attribute)) <= _MOST_SUBGROUPS
            for name in groups
        ]
        subgroup = subgroup if subgroup in offered else None
        if subgroup:
            evaluation, _ = one_subgroup(whole, *subgroup)
        scored, compared = scores(evaluation), comparisons(evaluation)
        sentence = verdict(scored, compared)
        whom = f"{': '.join(subgroup)}, " if subgroup else ""
        heading = f"{whom}{len(evaluation.dataset):,} cases, {evaluation.folds}"
        build = partial(tables.all_tables, evaluation)
        return ScoreSummary(
            heading, subgroup, scored, compared, sentence, whole.notes, offered, build
        )

    @staticmethod
    def of_surfaces(study: Study) -> "ScoreSummary":
        found = study.surface_evaluation
        heading = f"{len(found.dataset):,} pairs of scans, {found.curves.folds}"
        return ScoreSummary(
            heading,
            None,
            found.scores,
            found.comparisons,
            found.verdict,
            found.notes,
            [],
            found.tables,
        )


class ScoreCard(Card):
    # The `ScoreSummary` now on show.
    answered = Signal(object)

    def __init__(self, shell: Shell, focus: Focus) -> None:
        self._shell, self._state, self._focus = shell, shell.state, focus
        self.summary: ScoreSummary | None = None
        self._asked: object = None
        self.heading, self.notes = ShortLabel("heading"), ShortLabel("muted")
        self.verdict = label(wrap=True)
        self.pair = PairPickers(focus)
        self.export = tool_button("table-arrow-down", "Export a table")
        self.table = _empty_table()
        self.table.cellClicked.connect(self._test_row)
        top = row(self.heading, self.pair, self.export, grow=0)
        super().__init__(top, self.table, self.verdict, self.notes, gap=3, margins=(10, 6, 10, 8))
        self._latest = Latest(self, dropped_by=[shell.state.study_changed])
        menu = QMenu(self.export)
        self._exports = {
            name: add_action(menu, f"{text}…", partial(self._save, name))
            for name, text in (_TABLES | _SURFACE_TABLES).items()
        }
        self.export.setMenu(menu)
        self.export.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)

    def refresh(self, subgroup: Subgroup | None) -> None:
        study, focus = self._state.study, self._focus
        self.pair.refresh()
        if (asked := (self._state.forecaster, subgroup, focus.surfaces)) != self._asked:
            self._asked, self.summary = asked, None
            self._latest.drop()
            if focus.trained and focus.surfaces:
                self._latest.request(lambda: ScoreSummary.of_surfaces(study), self._take)
            elif focus.trained:
                self._latest.request(lambda: ScoreSummary.of(study, subgroup), self._take)
        self._show()

    def _take(self, summary: ScoreSummary) -> None:
        self.summary = summary
        self._show()
        self.answered.emit(summary)

    def _show(self) -> None:
        found, focus = self.summary, self._focus
        # The last figures stay, greyed, while the next are worked out.
        for part in (self.table, self.verdict, self.export):
            part.setEnabled(found is not None)
        self.table.setVisible(bool(focus.trained))
        if not focus.trained:
            self.table.setRowCount(0)
            self.heading.say("Scores")
            self.verdict.setText("Scores and paired tests appear here once a method is trained.")
            self.notes.hide()
        elif found is None:
            self.heading.say("Scoring…")
        if found is None:
            return
        self.heading.say(found.heading)
        self.verdict.setText(found.verdict)
        count = len(found.notes)
        self.notes.say(
            f"{count} notes. " * (count > 1) + " ".join(found.notes), "\n".join(found.notes)
        )
        self.notes.setVisible(bool(count))
        for name, action in self._exports.items():
            action.setVisible((name in _SURFACE_TABLES) == focus.surfaces)
        for name in ("comparisons", "level_tests", "surface_comparisons"):
            self._exports[name].setEnabled(bool(found.comparisons))
        self._fill(found)

    def _fill(self, found: ScoreSummary) -> None:
        table, focus = self.table, self._focus
        first, second = focus.pair or (None, None)
        for column, (title, tip) in enumerate(_COLUMNS.items()):
            item = _cell(title.format(units=focus.units), column)
            item.setToolTip(tooltip(tip))
            table.setHorizontalHeaderItem(column, item)
            table.setColumnHidden(column, focus.surfaces and column >= _SURFACE_COLUMNS)
        table.setRowCount(len(found.scores))
        table.clearSelection()
        for place, score in enumerate(found.scores):
            key = score.method.key
            tested = between(found.comparisons, key, second) if second and key != second else None
            texts = _texts(score, tested, focus.units, whole=found.subgroup is None)
            items = [_cell(text, column) for column, text in enumerate(texts)]
            items[0].setIcon(swatch(score.method, self._state.look))
            items[0].setToolTip(tooltip(f"{score.method.label}\n{score.method.text}"))
            if tested:
                font = table.font()
                font.setBold(tested.p < SIGNIFICANCE)
                items[3].setFont(font)
                items[2].setToolTip(tooltip(tested.sentence))
            for column, item in enumerate(items):
                table.setItem(place, column, item)
            if key == first:
                table.selectRow(place)
        for column, title in list(enumerate(_COLUMNS))[1:]:
            # Qt's own fit leaves room for a sorting arrow, which the names need more.
            heading = table.fontMetrics().horizontalAdvance(title.format(units=focus.units))
            gap = 40 if focus.surfaces else 4
            table.setColumnWidth(column, max(table.sizeHintForColumn(column), heading + 6) + gap)
        rows = min(len(found.scores), _MOST_ROWS)
        table.setFixedHeight(table.horizontalHeader().sizeHint().height() + _ROW_HEIGHT * rows + 2)

    def _test_row(self, place: int) -> None:
        if self.summary:
            self._focus.test(first=self.summary.scores[place].method.key)

    def _save(self, name: str) -> None:
        found = self.summary
        if found is None:
            return

        def build(_: object) -> dict[str, Table]:
            return found.tables()

        def save(built: dict[str, Table]) -> None:
            exporting.save_table(self._shell, name, _of_subgroup(built[name], found.subgroup))

        self._shell.jobs.start("Making the table", build, save)


def _of_subgroup(table: Table, subgroup: Subgroup | None) -> Table:
    """Named in every row, and with no tube: its patients get the whole cohort's."""
    if subgroup is None:
        return table
    kept = [place for place, name in enumerate(table.header) if name != "tube_radius_mm"]
    header, *rows = ([each[place] for place in kept] for each in (table.header, *table.rows))
    return Table([subgroup[0], *map(str, header)], [[subgroup[1], *each] for each in rows])


def _ends(form: str, interval: tuple[float, float] | None) -> str:
    return form.format(*interval) if interval else ""


def _texts(
    score: Score | SurfaceScore, tested: Difference | None, units: str, *, whole: bool
) -> list[str]:
    if units == "mm" or isinstance(score, SurfaceScore):
        error = f"{score.rmse_mm:.1f}" + _ends(" ({:.1f}–{:.1f})", score.interval_mm)
    else:
        error = f"{score.rmse:.4f}" + _ends(" ({:.3f}–{:.3f})", score.interval)
    difference = p = paper_p = "–"
    if tested:
        ends = _ends(" ({:z.1f} to {:z.1f})", tested.interval_mm)
        difference = f"{tested.difference_mm:+z.1f}{ends}".replace("-", "−")
    if tested and tested.interval_mm:
        p = p_digits(tested.p)
        paper_p = p_digits(tested.mid_lumbar_p) if isinstance(tested, Comparison) else paper_p
    if isinstance(score, SurfaceScore):
        return [score.method.label, error, difference, p]
    spread = "" if score.mid_lumbar_sd is None else f" ± {score.mid_lumbar_sd:.3f}"
    return [
        *(score.method.label, error, difference, p),
        *(f"{score.mid_lumbar_mean:.3f}{spread}", paper_p),
        "–" if score.violation_rate is None else f"{score.violation_rate:.1%}",
        f"{score.tube_radius_mm:.1f}" if whole and score.tube_radius_mm is not None else "–",
    ]


def _cell(text: str, column: int) -> QTableWidgetItem:
    item = QTableWidgetItem(text)
    side = Qt.AlignmentFlag.AlignRight if column else Qt.AlignmentFlag.AlignLeft
    item.setTextAlignment(side | Qt.AlignmentFlag.AlignVCenter)
    return item


def _empty_table() -> QTableWidget:
    table = QTableWidget(0, len(_COLUMNS))
    table.setShowGrid(False)
    table.setWordWrap(False)
    table.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
    table.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
    table.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
    table.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    table.setStyleSheet("QTableWidget, QHeaderView { font-size: 11px; }")
    table.setIconSize(SWATCH)
    table.setHorizontalHeaderLabels([""] * len(_COLUMNS))
    table.setFixedHeight(_ROW_HEIGHT * _MOST_ROWS)
    across, down = table.horizontalHeader(), table.verticalHeader()
    table.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    across.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
    across.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
    across.setHighlightSections(False)
    down.hide()
    down.setMinimumSectionSize(_ROW_HEIGHT)
    down.setDefaultSectionSize(_ROW_HEIGHT)
    return table
